"""Learning each person's voice from where they speak alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from unmingle.arrays import Flags, Floats, Indices
from unmingle.conversation.listening import FRAME_SECONDS
from unmingle.networks.adaptation import features_at, stretches_of, strided
from unmingle.networks.refiner import RECIPE, Refiner, stand_in
from unmingle.progress import Progress
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.stft import Framing
from unmingle.survey import Survey
from unmingle.threads import single_threaded_products
from unmingle.voices.enrolment import SHORTEST_SECONDS, learn_dictionary
from unmingle.voices.recipe import is_speech
from unmingle.voices.voice import Voice

# More frames or iterations than these separate the same recording no better.
_MOST_FRAMES = 3_000
_QUICK = replace(RECIPE, learning=replace(RECIPE.learning, iterations=21))
_STAND_IN_ROUNDS = 3


def on_grid(framing: Framing, frames: ArrayLike, count: int) -> Indices:
    """Which of ``count`` frames of who-speaks-when each of these spectrogram frames falls in."""
    return (framing.times(frames) / FRAME_SECONDS).astype(np.intp).clip(0, count - 1)


def solo_speech(survey: Survey, solo: Flags, progress: Progress) -> list[Floats]:
    """For each row of ``solo``, features from frames spread evenly over all of it."""
    framing = RECIPE.framing(survey.audio.rate)
    grid = on_grid(framing, np.arange(framing.count(survey.frames)), solo.shape[1])
    wanted = []
    for row in solo:
        frames = np.flatnonzero(row[grid])
        wanted.append(frames[:: 1 + len(frames) // _MOST_FRAMES])
    frames = np.sort(np.concatenate([np.zeros(0, np.intp), *wanted]))
    features = features_at(survey, framing, frames, progress)
    return [features[frames.searchsorted(own)] for own in wanted]


def voice_from(features: Floats, seconds: float, bandwidth: Bandwidth) -> Voice | None:
    """A voice, not yet named, if these frames out of so many ``seconds`` hold enough speech."""
    speech = features[is_speech(features)] if features.any() else features[:0]
    seconds = round(seconds * len(speech) / max(len(features), 1), 2)
    if seconds < SHORTEST_SECONDS:
        return None
    dictionary = learn_dictionary(RECIPE.training_frames(speech), _QUICK)
    return Voice("", dictionary, RECIPE, bandwidth, seconds)


def with_stand_ins(cast: Sequence[Voice | None], speaking: Flags, survey: Survey) -> list[Voice]:
    """Whoever has no voice gets a stand-in, fitted to where they speak over the others."""
    voices = [voice or stand_in() for voice in cast]
    framing = strided(survey.audio.rate)
    talk = speaking[:, on_grid(framing, np.arange(framing.count(survey.frames)), speaking.shape[1])]
    frames = stretches_of(np.flatnonzero(talk[[voice is None for voice in cast]].any(axis=0)))
    people = np.flatnonzero(talk[:, frames].any(axis=1)).tolist()
    if len(people) < 2:
        return voices
    with single_threaded_products():
        features = features_at(survey, framing, frames)
        refiner = Refiner([voices[person] for person in people], survey.bandwidth)
        for _ in range(_STAND_IN_ROUNDS):
            masks = refiner.strided_masks(features) * talk[people][:, frames, None]
            refiner = refiner.recoloured(features, masks)
    for person, voice in zip(people, refiner.voices, strict=True):
        voices[person] = cast[person] or voice
    return voices
