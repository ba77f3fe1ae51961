"""The recogniser that hears only some subbands of each frame, and marginalises the rest."""

import numpy as np

from unmingle.arrays import Floats, Indices
from unmingle.decoding.boundaries import SUBBANDS, subband_of, subband_sums
from unmingle.decoding.features import COARSE, FINE, filter_bank, log_levels, reference
from unmingle.decoding.gaussians import Gaussians, Marginal, fit_gaussians
from unmingle.decoding.simulation import Simulator

#: A set of subbands is a number with a bit for each.
EVERY_SUBBAND = 2**SUBBANDS - 1

_POOLING = filter_bank(COARSE, FINE)
_SUBBAND = subband_of(COARSE)
# Slopes in time are taken for the lower and the upper half of each subband.
_HALF = 2 * _SUBBAND + [
    at > np.flatnonzero(subband == _SUBBAND).mean() for at, subband in enumerate(_SUBBAND)
]
_HALVES = (np.eye(2 * SUBBANDS)[_HALF] / np.bincount(_HALF)).astype(np.float32)
_FEATURE_SUBBAND = np.r_[_SUBBAND, np.arange(SUBBANDS).repeat(2)]
_IS_LEVEL = np.arange(len(_FEATURE_SUBBAND)) < len(COARSE)
FEATURES = len(_FEATURE_SUBBAND)

_COMPONENTS = 4
_CLIPS, _FRAMES = 32, 80
_FRAMES_PER_STATE = 2_000
# Frames scored at once, so that their standard scores stay in the cache.
_CACHED_FRAMES = 32
# Where a talker is the louder, the other is taken to be at least 3 dB down.
_LEAK = 0.5


def spectral_features(power: Floats, regions: Indices) -> Floats:
    """Log band levels and their slopes, from ``(frames, fine bands)`` over its ``reference``.

    No slope reaches across the edge of a region, beyond which the talker may be another.
    """
    levels = log_levels(power @ _POOLING)
    halves = levels @ _HALVES
    inside = np.pad((regions[1:] == regions[:-1]).repeat(2, axis=1), ((1, 1), (0, 0)))
    steps = np.diff(halves, axis=0, prepend=halves[:1], append=halves[-1:]) * inside
    counts = np.maximum(inside[1:].astype(np.float32) + inside[:-1], 1)
    return np.hstack([levels, 2 * (steps[1:] + steps[:-1]) / counts])


def learn_gaussians(simulator: Simulator, states: int, effort: float) -> Gaussians:
    """Fit the states to talkers as they sound where they are the louder of two."""
    features, labels = [], []
    for _ in range(1 + int(effort * states * _FRAMES_PER_STATE) // (2 * _CLIPS * _FRAMES)):
        power, said = simulator.talkers(_CLIPS, _FRAMES)
        levels = subband_sums(power, FINE) + np.float32(1e-12)
        leak = np.minimum(_LEAK * levels / levels[::-1], 1)[..., subband_of(FINE)]
        heard = (power + leak * power[::-1]) / reference(power.sum(axis=0))
        clips = np.arange(2 * _CLIPS).repeat(_FRAMES)[:, None].repeat(SUBBANDS, axis=1)
        features.append(spectral_features(heard.reshape(-1, len(FINE)), clips))
        labels.append(said.ravel())
    return fit_gaussians(
        np.concatenate(features), np.concatenate(labels), states, components=_COMPONENTS
    )


class MissingData:
    """The Gaussians, made ready for every set of subbands."""

    def __init__(self, gaussians: Gaussians) -> None:
        self._states = gaussians.means.shape[1]
        sets = (np.arange(EVERY_SUBBAND + 1)[:, None] >> _FEATURE_SUBBAND) & 1 == 1
        self._marginals = [Marginal(gaussians, seen, _IS_LEVEL & ~seen) for seen in sets]

    def scores(self, features: Floats, shared: Indices) -> Floats:
        """``(frames, sets of subbands, states)``: the log-likelihood if just that set is seen.

        ``shared`` is each frame's set that is always seen. Sets that lack it are not scored.
        """
        scores = np.zeros((len(features), EVERY_SUBBAND + 1, self._states), np.float32)
        for seen, marginal in enumerate(self._marginals):
            frames = np.flatnonzero(shared & seen == shared)
            for at in range(0, len(frames), _CACHED_FRAMES):
                some = frames[at : at + _CACHED_FRAMES]
                scores[some, seen] = marginal.scores(features[some])
        return scores
