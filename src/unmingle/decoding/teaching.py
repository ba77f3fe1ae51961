"""Making a recogniser from recordings and their words."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from unmingle.arrays import Floats
from unmingle.audio.reading import open_audio
from unmingle.decoding.alignment import FEWEST_STATES, align
from unmingle.decoding.clips import read_clip
from unmingle.decoding.features import COARSE, HOP_SECONDS, OVERLAP, filter_bank
from unmingle.decoding.learning import learn_network
from unmingle.decoding.lessons import Lesson, read_grammar, read_lessons, vocabulary
from unmingle.decoding.missing import learn_gaussians
from unmingle.decoding.recogniser import Recogniser, packed
from unmingle.decoding.simulation import FREQUENCIES, Recording, Simulator
from unmingle.errors import UnmingleError
from unmingle.progress import Progress, no_progress
from unmingle.threads import single_threaded_products

#: The spectrograms of this much sound take about 2 GB while a model trains.
MOST_HOURS = 3
LEAST_EFFORT, MOST_EFFORT = 0.01, 100
# At an effort of one. A longer run can fill a wider network, and see through heavier disguises.
_STEPS, _WIDTH, _VARIETY = 650, 96, 0.5
_MOST_VARIETY = 1.08


def train(
    index: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    grammar: str | os.PathLike[str] | None = None,
    *,
    effort: float = 1.0,
    progress: Progress = no_progress,
) -> Recogniser:
    """Learn a small vocabulary from recordings of one person at a time. No word times are needed.

    ``index`` is a CSV list, or several, with the columns ``file`` and ``text``, and perhaps
    ``speaker``. ``grammar`` is a file with one line of words for each position in a sentence.
    ``effort`` multiplies the length of the training.

    >>> train("index.csv").save("commands.model")
    """
    if not LEAST_EFFORT <= effort <= MOST_EFFORT:
        raise UnmingleError(
            f"the effort must be from {LEAST_EFFORT} to {MOST_EFFORT}, not {effort:g}"
        )
    lists = [*map(Path, [index] if isinstance(index, str | os.PathLike) else index)]
    if not lists:
        raise UnmingleError("give at least one list of recordings")
    lessons = [lesson for path in lists for lesson in read_lessons(path)]
    words = vocabulary(lessons)
    positions = None if grammar is None else read_grammar(Path(grammar), words)
    with single_threaded_products():
        powers = _spectrograms(lessons, progress)
        bank = filter_bank(COARSE, FREQUENCIES)
        sentences = [[words.index(word) for word in lesson.words] for lesson in lessons]
        topology, states, spans = align([p @ bank for p in powers], sentences, len(words), progress)
        recordings = list(map(Recording, powers, states, spans, (each.speaker for each in lessons)))
        gaussians = learn_gaussians(
            Simulator(recordings, _VARIETY), topology.states, min(effort, 1)
        )
        simulator = Simulator(recordings, min(_VARIETY * effort**0.3, _MOST_VARIETY))
        width, steps = 16 * round(_WIDTH / 16 * effort**0.11), round(_STEPS * effort)
        network = learn_network(simulator, topology, width=width, steps=steps, progress=progress)
        frames = 1 + np.bincount(simulator.talkers(128, 80)[1].ravel(), minlength=topology.states)
    examples = Counter(word for lesson in lessons for word in lesson.words)
    shares = (frames / frames.sum()).astype(np.float32)
    tensors = packed(topology, [examples[word] for word in words], shares, gaussians, network)
    sources = [*lists, *([] if grammar is None else [Path(grammar)]), *(e.path for e in lessons)]
    return Recogniser(words, positions, tensors, tuple(sources))


def _spectrograms(lessons: Sequence[Lesson], progress: Progress) -> list[Floats]:
    powers, frames = [], 0
    for lesson in lessons:
        try:
            power = read_clip(open_audio(lesson.path))[1][:, : len(FREQUENCIES)]
        except UnmingleError as error:
            raise UnmingleError(f"{lesson.place}: {error}") from error
        if not power.any():
            raise UnmingleError(f"{lesson.place}: {lesson.path} is silent")
        if len(power) < OVERLAP + FEWEST_STATES * len(lesson.words):
            raise UnmingleError(f"{lesson.place}: {lesson.path} is too short for its text")
        frames += len(power)
        if frames * HOP_SECONDS > MOST_HOURS * 3600:
            raise UnmingleError(
                f"{lesson.place}: the recordings pass {MOST_HOURS} hours, the limit"
            )
        powers.append(np.pad(power, ((0, 0), (0, len(FREQUENCIES) - power.shape[1]))))
        progress("reading", len(powers) / len(lessons))
    return powers
