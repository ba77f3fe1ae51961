"""The training speech, noise and rooms, decoded once and kept beside the checkpoints."""

import argparse
import csv
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from unmingle.voices.recipe import MODEL_RATE

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
#: Readers with three or more chapters each, never trained on: designs are chosen on them.
SET_ASIDE = ("ls-5338", "ls-6313", "ls-7850", "ls-5536", "ls-6241", "ls-8297")
# Enough for a short enrolment and one stretch of other speech.
SHORTEST_SECONDS = 9
ROOMS = 200


@dataclass(frozen=True)
class Speaker:
    """All of one person's speech, end to end, with each recording's files together."""

    name: str
    samples: np.ndarray
    #: Where the second recording starts, or 0 if there is only one.
    second_recording: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / MODEL_RATE


@dataclass(frozen=True)
class Corpus:
    speakers: list[Speaker]
    set_aside: list[Speaker]
    noises: list[np.ndarray]
    #: ``(rooms, positions, samples)`` impulse responses.
    rooms: np.ndarray

    @classmethod
    def load(cls, data: Path, cache: Path) -> "Corpus":
        file, rooms = cache / "corpus.npz", cache / "rooms.npy"
        cache.mkdir(parents=True, exist_ok=True)
        if not file.exists():
            np.savez(file, **_speech(data), **_noises(data))
        if not rooms.exists():
            np.save(rooms, _rooms().astype(np.float16))
        stored = np.load(file)
        names = [key for key in stored if f"second-{key}" in stored]
        everyone = [Speaker(name, stored[name], int(stored[f"second-{name}"])) for name in names]
        usable = [speaker for speaker in everyone if speaker.seconds >= SHORTEST_SECONDS]
        return cls(
            [speaker for speaker in usable if speaker.name not in SET_ASIDE],
            [speaker for speaker in usable if speaker.name in SET_ASIDE],
            [stored[key] for key in stored if key.startswith("noise-")],
            np.load(rooms).astype(np.float32),
        )

    def chances(self) -> np.ndarray:
        """How often to draw each speaker: more speech counts for more, but not in proportion."""
        weights = np.array(
            [s.seconds**0.55 * (0.45 if s.name.startswith("so-") else 1) for s in self.speakers]
        )
        return weights / weights.sum()


def _read(path: Path) -> np.ndarray:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(samples.mean(axis=1), rate, MODEL_RATE)


def _rows(index: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(index.read_text(encoding="utf-8").splitlines()))


def _trimmed(samples: np.ndarray) -> np.ndarray:
    """Levelled, with at most 0.2 s of silence at either end."""
    step = MODEL_RATE // 50
    energy = (samples[: len(samples) // step * step].reshape(-1, step) ** 2).mean(axis=1)
    loud = np.flatnonzero(energy > 0.02 * energy.mean())
    kept = samples[max(loud[0] - 10, 0) * step : (loud[-1] + 10) * step]
    return (kept / kept.std()).astype(np.float16)


def _speech(data: Path) -> dict[str, np.ndarray]:
    recordings = defaultdict(lambda: defaultdict(list))
    rows = _rows(data / "train" / "index.csv")
    with ThreadPoolExecutor() as threads:
        decoded = threads.map(lambda row: _trimmed(_read(data / "train" / row["file"])), rows)
        for row, samples in zip(rows, decoded, strict=True):
            recordings[row["speaker"]][row["recording"]].append(samples)
    arrays = {}
    for name, parts in recordings.items():
        joined = sorted((np.concatenate(files) for files in parts.values()), key=len, reverse=True)
        arrays[name] = np.concatenate(joined)
        arrays[f"second-{name}"] = np.array(len(joined[0]) if len(joined) > 1 else 0)
    return arrays


def _noises(data: Path) -> dict[str, np.ndarray]:
    files = [row["file"] for row in _rows(data / "noise" / "index.csv")]
    kept = [file for file in files if not Path(file).name.startswith(("4-", "5-"))]
    return {f"noise-{number}": _read(data / "noise" / file) for number, file in enumerate(kept)}


def _rooms() -> np.ndarray:
    import pyroomacoustics

    random = np.random.default_rng(0)
    responses = np.zeros((ROOMS, 4, MODEL_RATE * 4 // 10), np.float32)
    for room_responses in responses:
        size = random.uniform([4, 4, 2.5], [8, 6, 3.5])
        absorption, order = pyroomacoustics.inverse_sabine(random.uniform(0.2, 0.6), size)
        room = pyroomacoustics.ShoeBox(
            size,
            fs=MODEL_RATE,
            materials=pyroomacoustics.Material(absorption),
            max_order=min(order, 40),
        )
        microphone = size / 2 + random.uniform(-0.3, 0.3, 3)
        room.add_microphone(microphone)
        for angle in random.uniform(0, 2 * np.pi, len(room_responses)):
            offset = random.uniform(0.4, 2) * np.array([np.cos(angle), np.sin(angle), 0.1])
            room.add_source(np.clip(microphone + offset, 0.2, size - 0.2))
        room.compute_rir()
        for kept, response in zip(room_responses, room.rir[0], strict=True):
            kept[: len(response)] = response[: len(kept)] / np.linalg.norm(response)
    return responses


def add_folder_options(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--data", type=Path, default=DATA, help="holds train/ and noise/")
    parser.add_argument(
        "--runs", type=Path, default=Path("runs"), help="for caches and checkpoints"
    )
    return parser
