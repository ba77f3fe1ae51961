"""The pass that fits voices to a recording: separate a sample of it, recolour them, and repeat."""

from collections.abc import Sequence

import numpy as np

from unmingle.arrays import Floats, Indices
from unmingle.names import found_names
from unmingle.networks.blind import blind_masks, share_with_both
from unmingle.networks.inputs import STRIDE
from unmingle.networks.refiner import RECIPE, Refiner, RefinerMasker, stand_in
from unmingle.progress import Progress, no_progress
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.stft import Framing
from unmingle.survey import Survey, power_at
from unmingle.threads import single_threaded_products
from unmingle.voices.recipe import Analyser
from unmingle.voices.voice import Voice

# A long recording's sample is so many stretches of so many frames, 2 s each, evenly spaced.
_STRETCHES, _STRETCH_FRAMES = 16, 64
# One more round gains less than 0.1 dB. A stand-in has further to go than an enrolled voice.
_ROUNDS, _LONE_ROUNDS, _BLIND_ROUNDS = 1, 2, 3


def known_masker(voices: Sequence[Voice], survey: Survey) -> RefinerMasker:
    refiner = Refiner(voices, survey.bandwidth) if voices else None
    if refiner:
        with single_threaded_products():
            refiner = refiner.adapted(_sample(survey), _ROUNDS if voices[1:] else _LONE_ROUNDS)
    return RefinerMasker([voice.name for voice in voices], refiner, survey.audio.rate)


def overlapped_share(survey: Survey) -> float:
    """About how much of a recording's speech has two people in it."""
    with single_threaded_products():
        return share_with_both(_sample(survey))


def blind_masker(survey: Survey) -> RefinerMasker:
    """For two people who talk at once. ``speaker-1`` is whoever starts."""
    with single_threaded_products():
        refiner, energy = found_blind(_sample(survey), survey.bandwidth)
    heard = energy.cumsum(axis=1)
    onsets = (heard < 0.02 * heard[:, -1:]).sum(axis=1)
    in_order = [refiner.voices[place] for place in onsets.argsort(kind="stable")]
    return RefinerMasker(found_names(2), Refiner(in_order, survey.bandwidth), survey.audio.rate)


def found_blind(
    features: Floats, bandwidth: Bandwidth, rounds: int = _BLIND_ROUNDS
) -> tuple[Refiner, Floats]:
    """Two voices from frames that are ``STRIDE`` apart, and their energy in each frame."""
    refiner, masks = Refiner([stand_in()] * 2, bandwidth), blind_masks(features)
    for _ in range(rounds - 1):
        refiner = refiner.recoloured(features, masks)
        masks = refiner.strided_masks(features)
    return refiner.recoloured(features, masks), ((masks * features) ** 2).sum(axis=2)


def strided(rate: int) -> Framing:
    """The frames that a network sees at once."""
    framing = RECIPE.framing(rate)
    return Framing(rate, framing.hop * STRIDE, framing.overlap // STRIDE)


def stretches_of(frames: Indices) -> Indices:
    """As many of these frames as are enough to adapt to, about 33 s."""
    if len(frames) <= _STRETCHES * _STRETCH_FRAMES:
        return frames
    middles = (np.arange(_STRETCHES) + 0.5) * len(frames) / _STRETCHES
    starts = (middles - _STRETCH_FRAMES / 2).astype(np.intp)
    return frames.take(starts[:, None] + np.arange(_STRETCH_FRAMES)).ravel()


def _sample(survey: Survey) -> Floats:
    framing = strided(survey.audio.rate)
    return features_at(survey, framing, stretches_of(np.arange(framing.count(survey.frames))))


def features_at(
    survey: Survey, framing: Framing, frames: Indices, progress: Progress = no_progress
) -> Floats:
    """The features of these frames, which are in order. Those that pass the end are silent."""
    analyser = Analyser(RECIPE, survey.audio.rate)
    features, done = np.zeros((len(frames), RECIPE.bands), np.float32), 0
    for power in power_at(survey.audio, framing, frames):
        features[done : done + len(power)] = analyser.features(power)
        done += len(power)
        progress("enrolling", done / max(len(frames), 1))
    return features
