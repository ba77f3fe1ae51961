"""Every feature's time and memory, through each interface, beside its peer or its floor.

python -m benchmarks.speed [features] [start] [cores] [live] [--only WORD]

The peer of a separation is torchaudio's Conv-TasNet, untrained, on the same audio at 8 kHz. The
floor of an enrolment is its matrix products at the rate measured here; that of the rest is reading
and writing their audio. benchmarks.pages times the page.
"""

import argparse
import csv
import importlib.util
import os
import runpy
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile
import soxr

import unmingle
from benchmarks import cases
from benchmarks.cases import RATE
from benchmarks.measuring import UNMINGLE, command_cost, cpu_seconds, show
from unmingle.threads import single_threaded_products
from unmingle.voices.recipe import PRESETS

CONVERSATION = 6
# Conv-TasNet is quickest on clips of about this length, so that is how it gets longer audio.
_PEERS_CLIP_SECONDS = 4


@dataclass(frozen=True)
class Feature:
    name: str
    seconds: float
    call: Callable[[], object]
    arguments: list[object]
    yardstick: str
    yardstick_seconds: float
    stdin: Path | None = None


@cache
def conv_tasnet_rate() -> float:
    """Processor seconds for each second of audio."""
    import torch

    # The model's file needs only torch, while torchaudio itself loads beside one torch alone.
    package = Path(importlib.util.find_spec("torchaudio").origin).parent
    model = runpy.run_path(str(package / "models/conv_tasnet.py"))["conv_tasnet_base"]().eval()
    torch.set_num_threads(1)
    clip = soxr.resample(talk().mixture[: _PEERS_CLIP_SECONDS * RATE], RATE, 8_000)
    with torch.inference_mode():
        return cpu_seconds(partial(model, torch.from_numpy(clip)[None, None])) / _PEERS_CLIP_SECONDS


def product_seconds(operations: float) -> float:
    square = np.ones((512, 512), np.float32)
    with single_threaded_products():
        return operations * cpu_seconds(lambda: square @ square, 20) / (2 * 512**3)


@cache
def talk() -> cases.Case:
    return cases.conversation(CONVERSATION)


def written(path: Path, samples: np.ndarray, seconds: float) -> Path:
    soundfile.write(path, np.resize(samples, round(seconds * RATE)), RATE, "PCM_16")
    return path


def saved_voices(folder: Path) -> tuple[list[unmingle.Voice], list[str]]:
    voices = [cases.voice(name) for name in talk().sources]
    for name in cases.speakers():
        cases.voice(name).save(folder / "voices" / f"{name}.voice", force=True)
    return voices, [f"--voice={folder}/voices/{voice.name}.voice" for voice in voices]


def copying(*files: Path) -> tuple[str, float]:
    def copy() -> None:
        for file in files:
            soundfile.write(copies, *soundfile.read(file, dtype="float32"), "FLOAT")

    with tempfile.TemporaryDirectory() as folder:
        copies = Path(folder, "copy.wav")
        return "reading and writing", cpu_seconds(copy)


def streamed(file: Path, voices: list[unmingle.Voice]) -> None:
    stream = unmingle.Stream(voices, RATE)
    for block in soundfile.blocks(file, RATE // 50, dtype="float32"):
        stream.push(block)


def separations(folder: Path, scale: int) -> Iterator[Feature]:
    voices, given = saved_voices(folder)
    seconds, out = 20 * scale, ["-o", folder / "out", "-f"]
    file = written(folder / "talk.wav", talk().mixture, seconds)
    clip = written(folder / "clip.wav", cases.pairs("other")[7].mixture, 3 * scale)
    marks = folder / "marks.txt"
    firsts = {
        speaker: start for speaker, _, start in cases.conversation_entries(CONVERSATION)[1::-1]
    }
    marks.write_text("".join(f"{at + 2}\t{at + 3}\t{name}\n" for name, at in firsts.items()))
    ways = {
        "two voices": (file, voices, {}, given),
        "one voice": (file, voices[0], {}, given[:1]),
        "plain NMF": (file, voices, {"refine": False}, [*given, "--no-refine"]),
        "16 voices in a folder": (file, folder / "voices", {}, ["--voice", folder / "voices"]),
        "conversation": (file, None, {}, []),
        "labels": (file, None, {"labels": marks}, ["--labels", marks]),
        "blind": (clip, None, {"speakers": 2}, ["--speakers", 2]),
    }
    for name, (source, who, options, flags) in ways.items():
        length = soundfile.info(source).duration
        call = partial(unmingle.separate, source, who, threads=1, **options)
        peer = "Conv-TasNet", length * conv_tasnet_rate()
        yield Feature(f"separate, {name}", length, call, ["separate", source, *flags, *out], *peer)
    peer = "Conv-TasNet", seconds * conv_tasnet_rate()
    call = partial(unmingle.separate_files, file, folder / "out", voices, report=True, force=True)
    yield Feature("report", seconds, call, ["separate", file, *given, "--report", *out], *peer)
    raw = folder / "talk.raw"
    soundfile.read(file, dtype="int16")[0].tofile(raw)
    call = partial(streamed, file, voices)
    yield Feature("stream", seconds, call, ["stream", *given, "--rate", RATE], *peer, raw)
    call = partial(unmingle.identify, file, folder / "voices")
    line = ["identify", file, "--voice", folder / "voices"]
    yield Feature("identify", seconds, call, line, *copying(file))


def others(folder: Path, scale: int) -> Iterator[Feature]:
    seconds = 20 * scale
    first, second = (written(folder / f"{n}.wav", s, seconds) for n, s in talk().sources.items())
    mixture = written(folder / "talk.wav", talk().mixture, seconds)
    call = partial(unmingle.score, {"a": mixture}, {"a": first, "b": second})
    line = ["score", mixture, "-r", first, "-r", second]
    yield Feature("score", seconds, call, line, *copying(mixture, first, second))

    gaps = [(at + 0.5, at + 0.56) for at in range(0, seconds, 10)]
    line = ["fill", first, *(f"--gap={a}-{b}" for a, b in gaps), "-o", folder / "filled.wav", "-f"]
    yield Feature("fill", seconds, partial(unmingle.fill, first, gaps), line, *copying(first))

    speech = np.concatenate([cases.read(file) for file in cases.recordings("2428")])
    sample, recipe = written(folder / "sample.wav", speech, seconds), PRESETS["default"]
    # Two products for each update of the activations, and two more for every other one.
    frames = unmingle.enroll(sample).seconds / recipe.hop_seconds
    floor = product_seconds(6 * frames * recipe.atoms * recipe.bands * recipe.learning.iterations)
    line = ["enroll", sample, "-o", folder / "sample.voice", "-f"]
    yield Feature("enroll", seconds, partial(unmingle.enroll, sample), line, "its products", floor)

    data = cases.DATA / "digits-fsdd"
    rows = cases.rows(data / "train.csv")
    rows = [rows[place] for place in np.random.default_rng(0).permutation(len(rows))[: 60 * scale]]
    files = [data / row["file"] for row in rows]
    with (folder / "index.csv").open("w", newline="") as index:
        csv.writer(index).writerows(
            [("file", "text"), *((data / r["file"], r["text"]) for r in rows)]
        )
    length = sum(soundfile.info(file).duration for file in files)
    line = ["train", folder / "index.csv", "-o", folder / "own.model", "-f"]
    call = partial(unmingle.train, folder / "index.csv")
    yield Feature("train", length, call, line, *copying(*files))

    digits = soxr.resample(np.concatenate([cases.read(file) for file in files]), 8_000, RATE)
    clip = written(folder / "digits.wav", digits + np.roll(digits, len(digits) // 2), 2 * scale)
    line = ["decode", clip, "-o", folder / "out", "-f"]
    peer = "Conv-TasNet", 2 * scale * conv_tasnet_rate()
    yield Feature("decode", 2 * scale, partial(unmingle.decode, clip), line, *peer)


def features(folder: Path, only: str) -> None:
    show("feature", "audio, s", "library", "command", "on 2 cores", "MB", "beside", "s", "ratio")
    for scale in (1, 10):
        for feature in (
            f for kind in (separations, others) for f in kind(folder, scale) if only in f.name
        ):
            own = cpu_seconds(feature.call, 2 if scale == 1 else 1)
            costs = []
            for cores in (1, 2):
                with Path(feature.stdin or os.devnull).open("rb") as stdin:
                    costs.append(
                        command_cost([*UNMINGLE, *feature.arguments], cores=cores, stdin=stdin)
                    )
            times = f"{own:.3f}", costs[0].seconds, costs[1].seconds, round(costs[1].megabytes)
            beside = feature.yardstick, f"{feature.yardstick_seconds:.3f}"
            show(
                feature.name,
                round(feature.seconds),
                *times,
                *beside,
                feature.yardstick_seconds / own,
            )


def start(folder: Path) -> None:
    # Both sides run from compiled bytecode, as they do after `pip install`.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
    clip = written(folder / "clip.wav", talk().mixture, 5)
    separate = ["separate", clip, *saved_voices(folder)[1], "-o", folder / "out", "-f"]
    for arguments, imports in ((["--help"], "numpy"), (separate, "numpy, soundfile, onnxruntime")):
        lines = [*UNMINGLE, *arguments], [sys.executable, "-c", f"import {imports}"]
        ours, floor = np.min([[command_cost(line).seconds for line in lines] for _ in range(7)], 0)
        show(
            f"{arguments[0]}, importing {imports}, ratio",
            f"{ours:.3f}",
            f"{floor:.3f}",
            ours / floor,
        )


def cores(folder: Path) -> None:
    file = written(folder / "long.wav", talk().mixture, 900)
    for name, given in (("two voices", saved_voices(folder)[1]), ("conversation", [])):
        line = [*UNMINGLE, "separate", file, *given, "-o", folder / "out", "-f"]
        rounds = [[command_cost(line, cores=count).seconds for count in (1, 2)] for _ in range(3)]
        one, two = np.min(rounds, axis=0)
        show(f"15 minutes, {name}: one core, two, ratio", one, two, one / two)


def live(folder: Path) -> None:
    for rate in (16_000, 48_000):
        stream, times = unmingle.Stream(saved_voices(folder)[0], rate), []
        for block in soxr.resample(talk().mixture[: 30 * RATE], RATE, rate).reshape(-1, rate // 50):
            began = time.perf_counter()
            stream.push(block)
            times.append(time.perf_counter() - began)
        slow = float(1_000 * np.percentile(times, 99))
        show(f"live at {rate} Hz, ms: delay, 99% of 20 ms blocks", 1_000 * stream.delay, slow)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (features, start, cores, live)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--only", default="", help="features with this word in their names")
    options = parser.parse_args()
    parts["features"] = partial(features, only=options.only)
    with tempfile.TemporaryDirectory() as name, single_threaded_products():
        for part in options.parts or parts:
            parts[part](Path(name))
