"""The test mixtures that the data's README defines, all at 16 kHz."""

import csv
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

import unmingle
from unmingle import Turn, Voice

DATA = Path(os.environ.get("UNMINGLE_DATA", Path(__file__).resolve().parents[2] / "shared/data"))
VOICES = DATA / "voices"
RATE = 16_000


@dataclass(frozen=True)
class Case:
    """A mixture, and each person's sound in it."""

    sources: dict[str, np.ndarray]
    noise: np.ndarray | float = 0.0
    #: "same" or "opposite", for a pair.
    sexes: str = ""

    @property
    def mixture(self) -> np.ndarray:
        return sum(self.sources.values()) + self.noise

    def scores(self, tracks: dict[str, np.ndarray]) -> dict[str, unmingle.Score]:
        """``rest`` is nobody's track."""
        people = {name: track for name, track in tracks.items() if name != "rest"}
        return unmingle.score(people or {"": self.mixture}, self.sources, self.mixture)

    def improvement(self, tracks: dict[str, np.ndarray]) -> float:
        return float(np.mean([s.si_sdr_improvement for s in self.scores(tracks).values()]))


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def read(path: Path) -> np.ndarray:
    return soundfile.read(path, dtype="float32")[0]


def level(samples: np.ndarray) -> np.ndarray:
    return samples * np.float32(0.05 / np.sqrt(np.mean(samples**2)))


def speakers() -> list[str]:
    return [row["speaker"] for row in rows(VOICES / "speakers.csv")]


def recordings(speaker: str, part: str = "enrol") -> list[Path]:
    return [path for path in sorted((VOICES / speaker / part).iterdir()) if path.suffix != ".txt"]


@cache
def voice(speaker: str, preset: str = "default", seconds: int | None = None) -> Voice:
    """Enrolled from all of the speaker's ``enrol`` folder, or from its first ``seconds``."""
    if seconds is None:
        return unmingle.enroll(recordings(speaker), speaker, preset=preset)
    start = np.concatenate([read(path) for path in recordings(speaker)])[: seconds * RATE]
    return unmingle.enroll(start, speaker, preset=preset, sample_rate=RATE)


def mixed(files: dict[str, Path], sexes: str = "") -> Case:
    sounds = {speaker: read(file) for speaker, file in files.items()}
    length = min(map(len, sounds.values()))
    return Case({speaker: level(sound[:length]) for speaker, sound in sounds.items()}, sexes=sexes)


def _listed(kind: str) -> Iterator[tuple[dict[str, Path], str]]:
    for row in rows(VOICES / f"pairs-{kind}.csv"):
        yield {row[f"speaker_{x}"]: VOICES / row[f"file_{x}"] for x in "ab"}, row["sexes"]


def pairs(kind: str) -> list[Case]:
    """``kind`` is "same" or "other": the recording that the enrolment came from, or another."""
    return [mixed(files, sexes) for files, sexes in _listed(kind)]


def trios() -> list[Case]:
    order, cases = speakers(), []
    for files, _ in _listed("other"):
        after = order.index(list(files)[1]) + 1
        third = next(name for name in order[after:] + order[:after] if name not in files)
        cases.append(mixed(files | {third: recordings(third, "other")[0]}))
    return cases


def lone_speakers() -> list[tuple[np.ndarray, str, str]]:
    """The first file of each of ``pairs-other``, its speaker, and the one who is absent."""
    return [(level(read(next(iter(files.values())))), *files) for files, _ in _listed("other")]


def in_room(case: Case, seed: int, second_db: float = 0.0) -> Case:
    """Everybody 1 to 2 m from one microphone, an RT60 of 0.4 s, and noise 15 dB down."""
    import pyroomacoustics
    import scipy.signal
    import soxr

    random = np.random.default_rng(seed)
    size, microphone = [6.0, 5.0, 3.0], np.array([3.1, 2.4, 1.2])
    absorption, order = pyroomacoustics.inverse_sabine(0.4, size)
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size, fs=RATE, materials=walls, max_order=order)
    room.add_microphone(microphone)
    for angle in random.uniform(0, 2 * np.pi, len(case.sources)):
        direction = np.array([np.cos(angle), np.sin(angle), 0])
        room.add_source(microphone + random.uniform(1, 2) * direction)
    room.compute_rir()
    sources = {}
    for place, (name, dry) in enumerate(case.sources.items()):
        wet = scipy.signal.oaconvolve(dry, room.rir[0][place])[: len(dry)]
        gain = dry.std() / wet.std() * 10 ** (second_db * (place == 1) / 20)
        sources[name] = (wet * gain).astype(np.float32)
    speech = sum(sources.values())
    sounds = sorted(DATA.glob("noise/**/[45]-*"))
    sound, rate = soundfile.read(sounds[random.integers(len(sounds))], dtype="float32")
    noise = np.resize(soxr.resample(sound, rate, RATE), len(speech))
    return Case(sources, noise * np.float32(speech.std() / noise.std() * 10 ** (-15 / 20)))


def laid_out(entries: list[tuple[str, Path, float]]) -> Case:
    """Each (speaker, file, start in seconds), levelled, on its speaker's track."""
    load = cache(lambda file: level(read(file)))
    placed = [(speaker, load(file), round(start * RATE)) for speaker, file, start in entries]
    length = max(start + len(sound) for _, sound, start in placed)
    sources = {speaker: np.zeros(length, np.float32) for speaker, _, _ in placed}
    for speaker, sound, start in placed:
        sources[speaker][start : start + len(sound)] += sound
    return Case(sources)


def conversation_entries(number: int) -> list[tuple[str, Path, float]]:
    listed = [r for r in rows(VOICES / "conversations.csv") if int(r["conversation"]) == number]
    return [(row["speaker"], VOICES / row["file"], float(row["start"])) for row in listed]


def conversation(number: int) -> Case:
    """``number`` is from 1 to 8."""
    return laid_out(conversation_entries(number))


def true_turns(file: Path, recording: str) -> list[Turn]:
    lines = [line.split() for line in file.read_text(encoding="utf-8").splitlines()]
    return [Turn(f[7], float(f[3]), float(f[3]) + float(f[4])) for f in lines if f[1] == recording]
