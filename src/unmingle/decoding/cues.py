"""What the network is told of a mixture: two pitches, and the envelope on and off their harmonics.

A small network would take hours to discover harmonics. Handed them, it learns in seconds.
"""

from dataclasses import dataclass

import numpy as np

from unmingle.arrays import Floats
from unmingle.decoding.features import FINE, TOP_HZ, filter_bank, reference, smoothing
from unmingle.spectra.bands import Bands, mel_centres

_PITCHES = np.geomspace(70, 420, 112)  # Hz
_PITCH_CODES = 6
_CYCLES = FINE / _PITCHES[:, None]
# A comb fades where bands grow wider than its teeth, and where a gliding pitch smears them.
_FADING = np.exp(-((2 * np.gradient(FINE) / _PITCHES[:, None]) ** 2) - (_CYCLES / 30) ** 2)
_COMBS = (np.cos(2 * np.pi * np.maximum(_CYCLES, 0.5)) * _FADING).astype(np.float32)
# Low harmonics count for more, and every pitch's template has the same energy.
_TEMPLATES = _COMBS * (np.gradient(FINE) / np.sqrt(FINE + 200)).astype(np.float32)
_TEMPLATES /= np.sqrt((_TEMPLATES * _COMBS).sum(axis=1, keepdims=True)) * 4
_CODES = Bands(np.linspace(0, 1, _PITCH_CODES), np.linspace(0, 1, len(_PITCHES))).weights
_ENVELOPE = filter_bank(mel_centres(29, TOP_HZ)[1:], FINE)
# Bands wide enough to hold both a harmonic and a valley.
_BROAD = filter_bank(np.interp(np.linspace(0, 1, 20), [0, 0.45, 1], [150, 1200, 3600]), FINE)
_SMOOTH = smoothing(110 + FINE / 20)
_SPREAD = Bands(np.r_[FINE[0], mel_centres(13, FINE[-1] + 1)[2:]], FINE).weights
#: A share of each band is given by this many numbers: a coarse curve for each of three shapes.
SHARE_SIZE = 3 * _SPREAD.shape[1]


@dataclass(frozen=True)
class Cues:
    #: ``(frames, clips, features)``.
    features: Floats
    #: ``(frames, clips, 3, fine bands)``: a flat line, and each pitch's comb.
    shapes: Floats

    def spread(self, amounts: Floats) -> Floats:
        """Turn ``(frames, clips, SHARE_SIZE)`` into a value for each fine band."""
        fine = amounts.reshape(-1, _SPREAD.shape[1]) @ _SPREAD.T
        values: Floats = (fine.reshape(self.shapes.shape) * self.shapes).sum(axis=2)
        return values

    def gather(self, values: Floats) -> Floats:
        """The transpose of :meth:`spread`, which carries a gradient back through it."""
        fine = (values[:, :, None] * self.shapes).reshape(-1, len(FINE))
        return (fine @ _SPREAD).reshape(*values.shape[:2], -1)


def hear(power: Floats) -> Cues:
    """The cues in ``(clips, frames, fine bands)``."""
    clips, frames, bands = power.shape
    power = (power / reference(power)).swapaxes(0, 1).reshape(-1, bands) + np.float32(1e-4)
    root = np.sqrt(np.sqrt(power))
    ripple = root - root @ _SMOOTH
    loudness = root.mean(axis=1, keepdims=True) + np.float32(0.1)
    broad = np.log(power @ _BROAD)

    def contrast(weights: Floats) -> Floats:
        """The level under ``weights``, less the level of each whole broad band."""
        levels: Floats = np.log((power * weights) @ _BROAD / (weights @ _BROAD)) - broad
        return levels

    parts = [0.4 * (np.log(power @ _ENVELOPE) + 3)]
    shapes = np.ones((len(power), 3, bands), np.float32)
    unclaimed = np.ones_like(power)
    for rank in (1, 2):
        salience = ripple @ _TEMPLATES.T
        steady = salience.copy()
        steady[clips:] += 0.4 * salience[:-clips]
        steady[:-clips] += 0.4 * salience[clips:]
        pitch = steady.argmax(axis=1)
        comb = shapes[:, rank] = _COMBS[pitch]
        parts.append(2 * _CODES[pitch] * salience[np.arange(len(pitch)), pitch, None] / loudness)
        parts.append(1.2 * contrast(unclaimed * (1 + comb) ** 2))
        unclaimed *= (1.02 - comb) ** 2
        parts.append(0.52 * contrast(unclaimed))
        if rank == 1:
            # The second pitch is sought in what the first leaves unexplained.
            fitted = np.maximum((ripple * comb) @ _SMOOTH, 0) / ((comb * comb) @ _SMOOTH + 0.02)
            ripple -= comb * fitted
    features = np.concatenate(parts, axis=1)
    return Cues(features.reshape(frames, clips, -1), shapes.reshape(frames, clips, 3, bands))
