"""Which frequencies a recording holds, since a telephone's silence above 3.4 kHz is no evidence."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Floats

# Full-band speech at 8 kHz lies 10 to 25 dB below its density between 1 and 3 kHz.
_EMPTY_TREBLE = 10 ** (-35 / 10)
# Below 240 Hz even a high voice comes within 15 dB of its density from 300 to 1,000 Hz.
_EMPTY_BASS = 10 ** (-15 / 10)
_TELEPHONE_LOW_HZ = 300.0
_NARROWEST_HIGH_HZ = 3_000.0
# The part of a filter's pass band that is taken to be flat.
_FLAT_SHARE = 0.9


class Bandwidth(NamedTuple):
    """A range of frequencies, in Hz."""

    low: float = 0.0
    high: float = math.inf

    def within(self, other: "Bandwidth") -> "Bandwidth":
        return Bandwidth(max(self.low, other.low), min(self.high, other.high))

    def select(self, centres: NDArray[np.float64]) -> slice:
        """The bands whose centres lie in this range."""
        return slice(
            int(np.searchsorted(centres, self.low)),
            int(np.searchsorted(centres, self.high, side="right")),
        )


def bandwidth_at(rate: int) -> Bandwidth:
    """The most that a recording at this rate can hold, as far as speech goes."""
    return Bandwidth() if rate >= 16_000 else Bandwidth(high=_FLAT_SHARE * rate / 2)


def bandwidth_of(power: Floats, frequencies: NDArray[np.float64]) -> Bandwidth:
    """The range that a long-term ``(bins,)`` power spectrum fills, as far as speech goes."""

    def density(low: float, high: float) -> float:
        inside = power[(frequencies >= low) & (frequencies < high)]
        return float(inside.mean()) if len(inside) else 0.0

    floor = _EMPTY_TREBLE * density(1_000, 3_000)
    edges = range(7_500, 3_000, -250)
    top = next((edge for edge in edges if density(edge - 250, edge) > floor), 0)
    if top == edges[0]:
        return Bandwidth()
    high = max(_FLAT_SHARE * top, _NARROWEST_HIGH_HZ)
    no_bass = density(80, 240) < _EMPTY_BASS * density(300, 1_000)
    return Bandwidth(_TELEPHONE_LOW_HZ if no_bass else 0.0, high)
