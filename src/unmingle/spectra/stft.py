"""The short-time Fourier transform, at whatever rate the audio has.

A window is fixed in seconds, so bin ``k`` means the same frequency at every rate. Models read and
mask the input's own spectrum: nothing is resampled, and there is no second frame grid to drift.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unmingle.arrays import Complexes, Floats


@dataclass(frozen=True)
class Framing:
    """Square-root Hann frames of ``overlap`` hops each.

    Frame ``t`` ends at sample ``(t + 1) * hop``. The first frames begin before the audio and the
    last end after it, so that every sample lies in ``overlap`` frames and comes back exactly.
    """

    rate: int
    hop: int
    overlap: int

    @classmethod
    def at(cls, rate: int, *, hop_seconds: float, overlap: int) -> "Framing":
        """The framing whose hop is nearest ``hop_seconds`` among those with a quick FFT.

        At 44.1 kHz a 16 ms hop becomes 704 samples, 0.2% short.
        """
        ideal = rate * hop_seconds
        quick = (hop for hop in range(1, 2 * round(ideal) + 2) if _has_small_factors(hop))
        return cls(rate, min(quick, key=lambda hop: abs(hop - ideal)), overlap)

    @property
    def size(self) -> int:
        """Samples in a frame."""
        return self.hop * self.overlap

    @property
    def lead(self) -> int:
        """Samples of frame 0 that lie before the audio."""
        return self.size - self.hop

    @cached_property
    def frequencies(self) -> NDArray[np.float64]:
        """The centre of each bin, in Hz."""
        return np.arange(self.size // 2 + 1, dtype=np.float64) * self.rate / self.size

    @cached_property
    def window(self) -> Floats:
        return np.sin(np.pi * (np.arange(self.size) + 0.5) / self.size).astype(np.float32)

    def count(self, samples: int) -> int:
        """The number of frames that cover ``samples``."""
        return -(-samples // self.hop) + self.overlap - 1

    def times(self, frames: ArrayLike) -> NDArray[np.float64]:
        """The centre of each of these frames, in seconds."""
        return ((np.asarray(frames, dtype=np.float64) + 1) * self.hop - self.size / 2) / self.rate

    def analyse(self, samples: Floats) -> Complexes:
        """Transform the whole frames of ``(..., samples)`` into ``(..., frames, bins)``."""
        frames = np.lib.stride_tricks.sliding_window_view(samples, self.size, axis=-1)
        spectrum: Complexes = np.fft.rfft(
            frames[..., :: self.hop, :] * self.window, norm="forward"
        ).astype(np.complex64, copy=False)
        return spectrum

    def synthesise(self, spectrum: Complexes) -> Floats:
        """Overlap and add ``(..., frames, bins)`` into ``(..., frames * hop + lead)``."""
        *outer, count, _ = spectrum.shape
        frames = np.fft.irfft(spectrum, self.size)
        frames *= self.window * (2 * self.size / self.overlap)
        parts = frames.reshape(*outer, count, self.overlap, self.hop)
        hops = np.zeros((*outer, count + self.overlap - 1, self.hop), np.float32)
        for part in range(self.overlap):
            hops[..., part : part + count, :] += parts[..., part, :]
        return hops.reshape(*outer, -1)


def stft(samples: Floats, framing: Framing) -> Complexes:
    """The spectrum ``(..., frames, bins)`` of the whole of ``(..., samples)``."""
    length = samples.shape[-1]
    padded = np.zeros(
        (*samples.shape[:-1], framing.count(length) * framing.hop + framing.lead), np.float32
    )
    padded[..., framing.lead : framing.lead + length] = samples
    return framing.analyse(padded)


def istft(spectrum: Complexes, framing: Framing, length: int) -> Floats:
    """The inverse of :func:`stft`, for audio of ``length`` samples."""
    return framing.synthesise(spectrum)[..., framing.lead : framing.lead + length]


def power_of(spectrum: Complexes) -> Floats:
    """The squared magnitude of each cell."""
    power: Floats = np.abs(spectrum)
    power *= power
    return power


def _has_small_factors(number: int) -> bool:
    for prime in (2, 3, 5, 7, 11):
        while number % prime == 0:
            number //= prime
    return number == 1
