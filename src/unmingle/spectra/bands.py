"""Triangular filter banks, defined in Hz so that they mean the same at every rate."""

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Floats


def mel_centres(count: int, top_hz: float) -> NDArray[np.float64]:
    """``count`` band centres from 0 Hz to ``top_hz``, evenly spaced on the mel scale."""
    return 700 * np.expm1(np.linspace(0, np.log1p(top_hz / 700), count))


def harmonic_centres(count: int, top_hz: float, bin_hz: float) -> NDArray[np.float64]:
    """Centres one bin apart, so that low harmonics stay apart, and then evenly spaced in log."""
    knees = np.arange(1, count - 1)
    ratios = (top_hz / (knees * bin_hz)) ** (1 / (count - 1 - knees))
    first = np.flatnonzero(knees * (ratios - 1) >= 1)[0]
    knee = int(knees[first])
    return np.append(np.arange(knee) * bin_hz, np.geomspace(knee * bin_hz, top_hz, count - knee))


class Bands:
    """Maps between the bins of one framing and bands with the given centres."""

    def __init__(self, centres: NDArray[np.float64], frequencies: NDArray[np.float64]) -> None:
        self.centres = centres
        inside = frequencies[frequencies <= centres[-1]]
        position = np.interp(inside, centres, np.arange(len(centres)))
        weights = np.maximum(1 - np.abs(position[:, None] - np.arange(len(centres))), 0)
        #: ``(bins up to the top band, bands)``; each bin's weights sum to one.
        self.weights: Floats = weights.astype(np.float32)
        self._spread = np.ascontiguousarray(self.weights.T)

    def gather(self, values: Floats) -> Floats:
        """Sum ``(..., bins)`` into ``(..., bands)``. Bands past the Nyquist frequency are zero."""
        return values[..., : len(self.weights)] @ self.weights

    def spread(self, masks: Floats) -> Floats:
        """Interpolate ``(..., bands)`` to the bins up to the top band."""
        spread: Floats = masks @ self._spread
        return spread
