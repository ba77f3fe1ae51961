"""The pass that fits voices to a recording: separate a sample of it, recolour them, and repeat."""

from collections.abc import Sequence

import numpy as np

from unmingle.arrays import Floats
from unmingle.names import found_names
from unmingle.networks.blind import blind_masks
from unmingle.networks.inputs import STRIDE
from unmingle.networks.refiner import RECIPE, Refiner, RefinerMasker, stand_in
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.stft import Framing
from unmingle.survey import Survey, power_at
from unmingle.threads import single_threaded_products
from unmingle.turns import overlap_of, turns_in_tracks
from unmingle.voices.recipe import Analyser
from unmingle.voices.voice import Voice

#: Such a clip is its own sample, whole.
LONGEST_BLIND_SECONDS = 30.0
# A longer recording's sample is so many stretches of so many frames, 2 s each, evenly spaced.
_STRETCHES, _STRETCH_FRAMES = 16, 64
# One more round gains less than 0.1 dB. A stand-in has further to go than an enrolled voice.
_ROUNDS, _LONE_ROUNDS, _BLIND_ROUNDS = 1, 2, 3


def known_masker(voices: Sequence[Voice], survey: Survey) -> RefinerMasker:
    refiner = Refiner(voices, survey.bandwidth) if voices else None
    if refiner:
        with single_threaded_products():
            refiner = refiner.adapted(_sample(survey), _ROUNDS if voices[1:] else _LONE_ROUNDS)
    return RefinerMasker([voice.name for voice in voices], refiner, survey.audio.rate)


def blind_masker(survey: Survey) -> tuple[RefinerMasker, float]:
    """For two people in a short clip; and the share of the speech in which both have the turn."""
    with single_threaded_products():
        refiner, energy = found_blind(_sample(survey), survey.bandwidth)
    names, rate = found_names(2), survey.audio.rate
    overlap = overlap_of(turns_in_tracks(names, energy, _strided(rate), survey.seconds))
    heard = energy.cumsum(axis=1)
    onsets = (heard < 0.02 * heard[:, -1:]).sum(axis=1)
    in_order = [refiner.voices[place] for place in onsets.argsort(kind="stable")]
    return RefinerMasker(names, Refiner(in_order, survey.bandwidth), rate), overlap


def found_blind(
    features: Floats, bandwidth: Bandwidth, rounds: int = _BLIND_ROUNDS
) -> tuple[Refiner, Floats]:
    """Two voices from frames that are ``STRIDE`` apart, and their energy in each frame."""
    refiner, masks = Refiner([stand_in()] * 2, bandwidth), blind_masks(features)
    for _ in range(rounds - 1):
        refiner = refiner.recoloured(features, masks)
        masks = refiner.strided_masks(features)
    return refiner.recoloured(features, masks), ((masks * features) ** 2).sum(axis=2)


def _strided(rate: int) -> Framing:
    framing = RECIPE.framing(rate)
    return Framing(rate, framing.hop * STRIDE, framing.overlap // STRIDE)


def _sample(survey: Survey) -> Floats:
    """The features of up to 33 s of the recording, and then of one silent frame."""
    analyser, framing = Analyser(RECIPE, survey.audio.rate), _strided(survey.audio.rate)
    frames = np.arange(survey.frames // framing.hop)
    if len(frames) > _STRETCHES * _STRETCH_FRAMES:
        middles = (np.arange(_STRETCHES) + 0.5) * len(frames) / _STRETCHES
        starts = (middles - _STRETCH_FRAMES / 2).astype(np.intp)
        frames = (starts[:, None] + np.arange(_STRETCH_FRAMES)).ravel()
    parts = map(analyser.features, power_at(survey.audio, framing, frames))
    return np.concatenate([*parts, np.zeros((1, RECIPE.bands), np.float32)])
