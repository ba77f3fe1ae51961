"""What the recogniser hears: the telephone band, in 60 ms frames 20 ms apart."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.spectra.bands import Bands, harmonic_centres, mel_centres
from unmingle.spectra.stft import Framing

HOP_SECONDS = 0.02
OVERLAP = 3
BIN_HZ = 1 / (HOP_SECONDS * OVERLAP)
#: Below the roll-off of 8 kHz audio, so that one model serves every rate from there up.
TOP_HZ = 3750.0

#: The network's bands, which keep low harmonics apart.
FINE = harmonic_centres(112, TOP_HZ - 60, 20.0) + 60
#: The Gaussians' bands, which leave only the envelope.
COARSE = mel_centres(25, TOP_HZ)[1:]

# Power this far below the speech (45 dB) counts as silence, whatever the room was like.
_FLOOR = 10**-4.5
# The share of a clip's long-term spectral shape that is put down to the microphone and removed.
_EQUALISED = 0.8


def framing_at(rate: int) -> Framing:
    """The frames of the recogniser, and of boundaries and regions."""
    return Framing.at(rate, hop_seconds=HOP_SECONDS, overlap=OVERLAP)


def filter_bank(centres: NDArray[np.float64], frequencies: NDArray[np.float64]) -> Floats:
    """``(bins, bands)`` weights that give each band's mean power, for any spacing of bins."""
    outer = np.r_[2 * centres[0] - centres[1], centres, 2 * centres[-1] - centres[-2]]
    weights = np.zeros((len(frequencies), len(centres)), np.float32)
    inside = Bands(outer, frequencies).weights[:, 1:-1]
    weights[: len(inside)] = inside
    weights /= np.maximum(weights.sum(axis=0), 1e-3)
    return weights


def reference(power: Floats) -> Floats:
    """The level and smooth long-term spectrum ``(..., 1, bands)`` of ``(..., frames, bands)``.

    Frames count by their loudness, so that long silences change nothing.
    """
    loudness = np.sqrt(power.mean(axis=-1))[..., None, :]
    mean = (loudness @ power) / (loudness.sum(axis=-1, keepdims=True) + 1e-18) + 1e-24
    level = mean.mean(axis=-1, keepdims=True)
    shape = np.log(mean / level + 10 * _FLOOR) @ _smoother(power.shape[-1])
    scale: Floats = level * np.exp(_EQUALISED * shape)
    return scale


def log_levels(relative: Floats) -> Floats:
    """The log of band power that is relative to a :func:`reference`."""
    levels: Floats = np.log(relative + np.float32(_FLOOR * 3))
    return levels


def smoothing(widths: NDArray[np.float64]) -> Floats:
    """A matrix that blurs the fine bands by Gaussians, with each band's width in Hz."""
    weights = np.exp(-0.5 * ((FINE[:, None] - FINE) / widths) ** 2)
    # Tails are cut, since denormal floats are slow.
    weights[weights < 1e-4] = 0
    return np.asarray(weights / weights.sum(axis=0), np.float32)


@cache
def cosines(bands: int, count: int) -> Floats:
    """The first ``count`` vectors of the orthonormal cosine transform, ``(bands, count)``."""
    basis = np.cos(np.pi * np.outer(np.arange(bands) + 0.5, np.arange(count)) / bands)
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)


def _smoother(bands: int) -> Floats:
    return cosines(bands, 4) @ cosines(bands, 4).T
