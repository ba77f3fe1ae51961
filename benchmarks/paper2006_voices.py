"""Voices for the 2006 paper's experiments. They take minutes to learn, so they are kept."""

import hashlib
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from benchmarks import cases
from unmingle import Voice
from unmingle.audio.reading import open_audio
from unmingle.voices import enrolment
from unmingle.voices.recipe import PRESETS, Recipe

PAPER = PRESETS["schmidt2006"]
#: Delete it after changing the code.
KEPT = Path(__file__).resolve().parents[1] / "runs" / "paper2006"
COMPLETE, ALIGNED, FREE = "complete", "segmented, with transcripts", "segmented, with none"
Result = TypeVar("Result")


@dataclass(frozen=True)
class Learnt:
    voice: Voice
    #: Processor seconds.
    factorising: float
    recognising: float


def kept(key: object, make: Callable[[], Result]) -> tuple[Result, float]:
    """What ``make`` gives and the processor time that it took, now or in an earlier run."""
    file = KEPT / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    if not file.exists():
        start = time.process_time()
        result = make(), time.process_time() - start
        KEPT.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(result))
    return pickle.loads(file.read_bytes())


@cache
def samples(speaker: str, *, transcripts: bool) -> list[enrolment.Sample]:
    """An array has no transcript beside it."""
    files = cases.recordings(speaker)
    sources = files if transcripts else map(cases.read, files)
    return [enrolment.analysed(open_audio(source, cases.RATE), PAPER) for source in sources]


def learnt(speaker: str, way: str, recipe: Recipe = PAPER, every: int = 1) -> Learnt:
    """The steps of ``enroll``, timed apart, on one training frame in ``every``."""
    analysed = samples(speaker, transcripts=way != FREE)
    speech = np.ascontiguousarray(enrolment.training_frames(analysed, recipe)[::every])
    key, labels, recognising = (speaker, way, recipe, every), None, 0.0
    if way == COMPLETE:
        dictionary, factorising = kept(key, lambda: enrolment.learn_dictionary(speech, recipe))
    else:
        frames, recognising = kept(key[:2], lambda: enrolment.phoneme_labels(analysed, recipe))
        (dictionary, labels), factorising = kept(
            key, lambda: enrolment.learn_phoneme_dictionary(speech, frames[::every], recipe)
        )
    seconds = len(speech) * recipe.hop_seconds
    voice = Voice(speaker, dictionary, recipe, enrolment.widest(analysed), seconds, labels)
    return Learnt(voice, factorising, recognising)


def chosen(count: int) -> list[str]:
    """The first speakers of each sex, in equal numbers."""
    listed = cases.rows(cases.VOICES / "speakers.csv")
    by_sex = [[row["speaker"] for row in listed if row["sex"] == sex] for sex in "FM"]
    return [speaker for speakers in by_sex for speaker in speakers[: count // 2]]
