"""Memory and time at ten times the length, from file to file, with known voices.

Each file is one minute of two people talking at once, over and over. So its last minute should
score as its first, and two minutes, whose blocks meet in different places, should be the same.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks import cases
from benchmarks.archives import save_voice
from benchmarks.measuring import UNMINGLE, command_cost, show
from unmingle.audio.writing import TrackWriter
from unmingle.scores import snr
from unmingle.voices.recipe import PRESETS

#: The longer file's minutes, its rate, and each channel's gain.
FILES = {"hour": (60, 44_100, [1.0]), "three-hours": (180, 48_000, [1.0, 0.7])}
HOPS_IN_A_MINUTE = 3_750


def a_minute(rate: int, gains: list[float]) -> cases.Case:
    """The first pair of opposite sexes, for a whole number of hops."""
    frames = HOPS_IN_A_MINUTE * PRESETS["default"].framing(rate).hop
    sources = {}
    for speaker in next(case for case in cases.pairs("same") if case.sexes == "opposite").sources:
        sound = np.concatenate([cases.read(file) for file in cases.recordings(speaker, "same")])
        sound = np.resize(soxr.resample(cases.level(sound), cases.RATE, rate), frames)
        sources[speaker] = np.outer(sound, np.float32(gains))
    return cases.Case(sources)


def ten_times(minutes: int, rate: int, gains: list[float], folder: Path) -> None:
    case, costs = a_minute(rate, gains), []
    mixture = case.mixture
    voices = [f"--voice={save_voice(folder, speaker)}" for speaker in case.sources]

    def minute(number: int) -> dict[str, np.ndarray]:
        part = {"frames": len(mixture), "start": number * len(mixture), "always_2d": True}
        return {n: soundfile.read(folder / f"talk/{n}.wav", **part)[0] for n in case.sources}

    show("minutes", "peak MB", "seconds", "processor seconds")
    for length in minutes // 10, minutes:
        with soundfile.SoundFile(folder / "talk.wav", "w", rate, len(gains)) as file:
            for _ in range(length):
                file.write(mixture)
        command = [*UNMINGLE, "separate", folder / "talk.wav", "-o", folder, "-f", *voices]
        costs.append(list(vars(cost := command_cost(command)).values()))
        show(length, cost.megabytes, cost.seconds, cost.cpu_seconds)
    seconds, cpu_seconds, megabytes = np.divide(*costs[::-1])
    show("ratio", megabytes, seconds, cpu_seconds)
    for name, number in ("first", 0), ("last", minutes - 1):
        show(f"SI-SDR improvement in the {name} minute, dB", case.improvement(minute(number)))
    early, late = minute(1), minute(minutes - 2)
    show("two minutes' tracks differ by, dB", -min(snr(early[n], late[n]) for n in early))


def past_4_gb(folder: Path) -> None:
    """Write a track of 3 h 10 min at 48 kHz in stereo, and read its end with both readers."""
    import av

    block, count = np.random.default_rng(0).random((48_000 * 60, 2), np.float32), 190
    with TrackWriter(path := folder / "track.wav", 48_000, 2, count * len(block)) as writer:
        for _ in range(count):
            writer.write(block)
    whole = np.array_equal(soundfile.read(path, start=-len(block), dtype="float32")[0], block)
    with av.open(path) as container:
        minutes = container.duration / av.time_base / 60
    show("GB", "minutes, by FFmpeg", "the last minute reads back")
    show(path.stat().st_size / 1e9, minutes, whole)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "case", choices=[*FILES, "past-4-gb"], help="three-hours needs 16 GB of disk"
    )
    parser.add_argument("--minutes", type=int, help="another length for the longer file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.case in FILES:
            minutes, *layout = FILES[options.case]
            ten_times(options.minutes or minutes, *layout, Path(folder))
        else:
            past_4_gb(Path(folder))


if __name__ == "__main__":
    main()
