"""Waveforms and spectrograms of a mixture and its tracks, measured as the samples go by."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from unmingle.arrays import Floats
from unmingle.spectra.bands import Bands, harmonic_centres
from unmingle.spectra.stft import Framing, power_of

#: Rows of a spectrogram. As a multiple of 8, it keeps each lane in JPEG blocks of its own.
BANDS = 96
#: The waveform is this much finer than the spectrogram.
PEAKS_PER_COLUMN = 4
_WINDOW_SECONDS = 0.032
_TOP_HZ = 8_000
# Samples measured at once: few enough for the cache.
_STEP_FRAMES = 32_768


class Columns(NamedTuple):
    """A stretch of every lane. The mixture is lane 0, and the tracks follow."""

    #: ``(lanes, columns, BANDS)``, lowest band first, of each track's loudest channel.
    power: Floats
    #: ``(lanes, columns * PEAKS_PER_COLUMN)``: the largest magnitude in any channel.
    peaks: Floats

    @classmethod
    def joined(cls, parts: Sequence["Columns"]) -> "Columns":
        return cls(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))

    @property
    def width(self) -> int:
        return int(self.power.shape[1])

    def cut(self, start: int, stop: int | None = None) -> "Columns":
        peaks = slice(start * PEAKS_PER_COLUMN, stop and stop * PEAKS_PER_COLUMN)
        return Columns(self.power[:, start:stop], self.peaks[:, peaks])

    def pooled(self, factor: int) -> "Columns":
        """With ``factor`` columns as one. The last is filled up with silence."""
        lanes, spare = len(self.power), -self.width % factor
        power = np.pad(self.power, [(0, 0), (0, spare), (0, 0)])
        peaks = np.pad(self.peaks, [(0, 0), (0, spare * PEAKS_PER_COLUMN)])
        return Columns(
            power.reshape(lanes, -1, factor, BANDS).mean(axis=2),
            peaks.reshape(lanes, -1, factor).max(axis=2),
        )


class Meter:
    """Takes tracks in blocks of any size. Column ``c`` shows the samples from ``c * hop`` on."""

    def __init__(self, rate: int, channels: int, tracks: int, column_seconds: float) -> None:
        framing = Framing.at(rate, hop_seconds=_WINDOW_SECONDS, overlap=1)
        self.hop = PEAKS_PER_COLUMN * max(round(rate * column_seconds / PEAKS_PER_COLUMN), 1)
        self.column_seconds = self.hop / rate
        self.centres = harmonic_centres(BANDS, min(_TOP_HZ, rate / 2), framing.frequencies[1])
        self._bands = Bands(self.centres, framing.frequencies)
        self._window = framing.window**2
        # A window is centred on its column, and may reach this far past either side of it.
        self._margin = max(-(-(framing.size - self.hop) // 2), 0)
        self._step = max(_STEP_FRAMES // self.hop, 1)
        room = self._step * self.hop + 2 * self._margin
        self._samples = np.zeros((1 + tracks, channels, room), np.float32)
        self._filled = self._margin

    def push(self, block: Sequence[Floats]) -> Iterator[Columns]:
        """The columns that ``(frames, channels)`` more of each track complete."""
        at, frames, room = 0, len(block[0]), self._samples.shape[2]
        while at < frames:
            count = min(frames - at, room - self._filled)
            for lane, track in zip(self._samples[1:], block, strict=True):
                lane[:, self._filled : self._filled + count] = track[at : at + count].T
            at, self._filled = at + count, self._filled + count
            if self._filled == room:
                yield self._measured()

    def finish(self) -> Iterator[Columns]:
        """The columns that the remaining samples fall in."""
        while (left := self._filled - self._margin) > 0:
            self._samples[..., self._filled :] = 0
            yield self._measured().cut(0, -(-left // self.hop))

    def _measured(self) -> Columns:
        samples, span, size = self._samples, self._step * self.hop, len(self._window)
        np.sum(samples[1:], axis=0, out=samples[0])
        sizes = np.abs(samples[..., self._margin : self._margin + span])
        starts = np.arange(0, span, self.hop // PEAKS_PER_COLUMN)
        peaks = np.maximum.reduceat(sizes, starts, axis=2)

        spectra = np.zeros((len(samples), self._step, len(self._bands.weights)), np.complex64)
        windows = np.lib.stride_tricks.sliding_window_view(samples, size, axis=2)
        frames = windows[:, :, self._margin + (self.hop - size) // 2 :: self.hop]
        loudness = peaks.sum(axis=2)
        for lane in range(1, len(samples)):
            # One channel costs less than all, and unlike their mean it cannot cancel.
            if loudness[lane, channel := loudness[lane].argmax()]:
                own = frames[lane, channel, : self._step] * self._window
                spectra[lane] = np.fft.rfft(own, norm="forward")[:, : spectra.shape[2]]
                spectra[0] += spectra[lane]

        samples[..., : 2 * self._margin] = samples[..., span:]
        self._filled -= span
        return Columns(self._bands.gather(power_of(spectra)), peaks.max(axis=1))
