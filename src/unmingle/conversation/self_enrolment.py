"""Learning each person's voice from where they speak alone."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from unmingle.arrays import Flags, Floats, Indices
from unmingle.conversation.listening import FRAME_SECONDS
from unmingle.networks.refiner import RECIPE
from unmingle.progress import Progress
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.stft import Framing
from unmingle.survey import Survey, power_at
from unmingle.voices.enrolment import SHORTEST_SECONDS, learn_dictionary
from unmingle.voices.recipe import Analyser, is_speech
from unmingle.voices.voice import Voice

# More frames or iterations than these separate the same recording no better.
_MOST_FRAMES = 3_000
_QUICK = replace(RECIPE, learning=replace(RECIPE.learning, iterations=21))


def on_grid(framing: Framing, frames: ArrayLike, count: int) -> Indices:
    """Which of ``count`` frames of who-speaks-when each of these spectrogram frames falls in."""
    return (framing.times(frames) / FRAME_SECONDS).astype(np.intp).clip(0, count - 1)


def solo_speech(survey: Survey, solo: Flags, progress: Progress) -> list[Floats]:
    """For each row of ``solo``, features from frames spread evenly over all of it."""
    analyser = Analyser(RECIPE, survey.audio.rate)
    count = analyser.framing.count(survey.frames)
    grid = on_grid(analyser.framing, np.arange(count), solo.shape[1])
    wanted = []
    for row in solo:
        frames = np.flatnonzero(row[grid])
        wanted.append(frames[:: 1 + len(frames) // _MOST_FRAMES])
    frames = np.sort(np.concatenate([np.zeros(0, np.intp), *wanted]))
    features, done = np.zeros((len(frames), RECIPE.bands), np.float32), 0
    for power in power_at(survey.audio, analyser.framing, frames):
        features[done : done + len(power)] = analyser.features(power)
        done += len(power)
        progress("enrolling", done / max(len(frames), 1))
    return [features[frames.searchsorted(own)] for own in wanted]


def voice_from(features: Floats, seconds: float, bandwidth: Bandwidth) -> Voice | None:
    """A voice, not yet named, if these frames out of so many ``seconds`` hold enough speech."""
    speech = features[is_speech(features)] if features.any() else features[:0]
    seconds = round(seconds * len(speech) / max(len(features), 1), 2)
    if seconds < SHORTEST_SECONDS:
        return None
    dictionary = learn_dictionary(RECIPE.training_frames(speech), _QUICK)
    return Voice("", dictionary, RECIPE, bandwidth, seconds)
