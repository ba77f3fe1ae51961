"""Whole conversations with no samples: quality, count, swaps, diarisation error and cost.

python -m benchmarks.conversations [plain] [room] [labels] [meetings] [lone] [hour] [cost]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

import unmingle
from benchmarks import cases
from benchmarks.cases import DATA, RATE, VOICES, Case
from benchmarks.measuring import UNMINGLE, command_cost, cpu_seconds, show
from unmingle import Turn
from unmingle.audio.labels import as_rttm

NUMBERS = range(1, 9)
_FRAME = RATE // 50


def truth(number: int) -> list[Turn]:
    return cases.true_turns(VOICES / "conversations.rttm", str(number))


def separated(case: Case, labels: list[Turn] | None = None) -> unmingle.Result:
    with tempfile.TemporaryDirectory() as folder:
        file = labels and Path(folder, "turns.rttm")
        if file:
            file.write_text(as_rttm(labels, "talk"))
        return unmingle.separate(case.mixture, sample_rate=RATE, labels=file)


def has_turn(case: Case, turns: list[Turn]) -> dict[str, np.ndarray]:
    talking = {name: np.zeros(len(source), bool) for name, source in case.sources.items()}
    for turn in turns:
        talking[turn.speaker][round(turn.start * RATE) : round(turn.end * RATE)] = True
    return talking


def passed_on(case: Case, turns: list[Turn]) -> float:
    """The score for giving the mixture to whoever truly has the turn."""
    mixture = case.mixture
    return case.improvement({name: mixture * on for name, on in has_turn(case, turns).items()})


def first_solo_seconds(case: Case, turns: list[Turn], seconds: float) -> list[Turn]:
    talking, marks = has_turn(case, turns), []
    at_once = sum(on.astype(np.int8) for on in talking.values())
    for name, on in talking.items():
        alone = on & (at_once == 1)
        alone &= alone.cumsum() <= seconds * RATE
        edges = np.flatnonzero(np.diff(alone, prepend=False, append=False)).reshape(-1, 2)
        marks += [Turn(name, start / RATE, stop / RATE) for start, stop in edges]
    return marks


def frame_energy(samples: np.ndarray) -> np.ndarray:
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    return np.einsum("ts,ts->t", frames, frames)


def kept_solo(case: Case, tracks: dict[str, np.ndarray]) -> float:
    """For the worst-served person, the share of solo frames in which their track is loudest."""
    loud = {name: frame_energy(s) > _FRAME * 0.005**2 for name, s in case.sources.items()}
    sounding = sum((frame_energy(source) > 0).astype(int) for source in case.sources.values())
    loudest = np.array(list(tracks))[np.argmax([frame_energy(t) for t in tracks.values()], axis=0)]
    return min(
        float(np.mean(loudest[loud[name] & (sounding == 1)] == score.track))
        for name, score in case.scores(tracks).items()
    )


def add_errors(metric: DiarizationErrorRate, true, found, seconds: float) -> float:
    annotations = [Annotation(), Annotation()]
    for annotation, turns in zip(annotations, (true, found), strict=True):
        for number, turn in enumerate(turns):
            annotation[Segment(turn.start, turn.end), number] = turn.speaker
    return metric(*annotations, uem=Timeline([Segment(0, seconds)]))


def table(header: list[str], rows) -> None:
    show(*header)
    figures = []
    for name, *row in rows:
        show(name, *row)
        figures.append(row)
    show("mean", *np.mean(figures, axis=0).tolist())


def plain() -> None:
    # pyannote's collar is the whole width: this is the stricter reading of 0.25 s.
    metric = DiarizationErrorRate(collar=0.25)

    def row(number: int):
        case = cases.conversation(number)
        result = separated(case)
        error = add_errors(metric, truth(number), result.turns, len(case.mixture) / RATE)
        counts = len(case.sources), len(result.tracks) - 1
        kept = 100 * kept_solo(case, result.tracks)
        return number, *counts, case.improvement(result.tracks), kept, 100 * error

    table(["conversation", "people", "found", "dB", "solo kept %", "error %"], map(row, NUMBERS))
    show("diarisation error over all, %", 100 * abs(metric))


def room() -> None:
    def row(number: int):
        case = cases.in_room(cases.conversation(number), number, second_db=-10)
        tracks = separated(case).tracks
        counts = len(case.sources), len(tracks) - 1
        return number, *counts, case.improvement(tracks), passed_on(case, truth(number))

    table(["in a room", "people", "found", "dB", "true turns, passed on"], map(row, NUMBERS))


def labels() -> None:
    def row(number: int):
        case, turns = cases.conversation(number), truth(number)
        marks = turns, first_solo_seconds(case, turns, 10)
        return number, *(case.improvement(separated(case, marked).tracks) for marked in marks)

    table(["labels", "true turns, dB", "first 10 s alone, dB"], map(row, NUMBERS))


def meetings() -> None:
    metric = DiarizationErrorRate()
    for file in sorted((DATA / "meetings").glob("*.flac")):
        true = cases.true_turns(file.with_suffix(".rttm"), file.stem)
        result = unmingle.separate(file)
        error = add_errors(metric, true, result.turns, soundfile.info(file).duration)
        show(file.stem, len({turn.speaker for turn in true}), len(result.tracks) - 1, 100 * error)
    show("diarisation error over all meetings, %", 100 * abs(metric))


def lone() -> None:
    counts = []
    for speaker in cases.speakers():
        files = cases.recordings(speaker)[:8]
        speech = np.concatenate([cases.level(cases.read(file)) for file in files])
        counts.append(len(unmingle.separate(speech, sample_rate=RATE).tracks) - 1)
    show("lone speakers who get one track", counts.count(1), len(counts))


def an_hour() -> Case:
    """Conversation 7 again and again, reshuffled, less one person for the middle half hour."""
    random, entries, start = np.random.default_rng(0), [], 0.0
    listed = cases.conversation_entries(7)
    seconds = {file: soundfile.info(file).duration for _, file, _ in listed}
    ends = dict.fromkeys((speaker for speaker, _, _ in listed), 0.0)
    while start < 3_600:
        for speaker, file, _ in (listed[place] for place in random.permutation(len(listed))):
            if start < 3_600 and not (speaker == listed[0][0] and 890 < start < 2_700):
                start = max(start, ends[speaker])
                entries.append((speaker, file, start))
                ends[speaker] = start + seconds[file]
                start += seconds[file] * random.uniform(0.65, 1.05)
    return cases.laid_out(entries)


def hour() -> None:
    case = an_hour()
    with tempfile.TemporaryDirectory() as folder:
        for name, minutes in (("short", 6), ("long", 61)):
            file = Path(folder, f"{name}.wav")
            soundfile.write(file, case.mixture[: minutes * 60 * RATE], RATE, "FLOAT")
            spent = command_cost([*UNMINGLE, "separate", file, "-o", folder])
            show(f"{minutes} minutes: CPU s, MB", spent.cpu_seconds, spent.megabytes)
        tracks = {path.stem: cases.read(path) for path in Path(folder, "long").glob("*.wav")}
    kept = 100 * kept_solo(case, tracks)
    show("an hour: people found, dB, solo kept %", len(tracks) - 1, case.improvement(tracks), kept)


def cost() -> None:
    for number in (1, 7):
        case = cases.conversation(number)
        given = None, [cases.voice(name) for name in case.sources]
        found, enrolled = (
            cpu_seconds(lambda v=v, m=case.mixture: unmingle.separate(m, v, sample_rate=RATE), 1)
            for v in given
        )
        show(f"conversation {number}: CPU s, with voices, ratio", found, enrolled, found / enrolled)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (plain, room, labels, meetings, lone, hour, cost)}
    for name in sys.argv[1:] or parts:
        parts[name]()
