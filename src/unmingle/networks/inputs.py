"""What the networks are shown. Training and separation both come through here."""

import numpy as np

from unmingle.arrays import Floats

#: A network sees every other frame, which halves the cost of training it. Separation runs it on
#: the even frames and on the odd ones.
STRIDE = 2
#: A frame's level is judged against this many of those, itself and before: about a second.
LEVEL_FRAMES = 32
# Cells more than 60 dB below the mean cell all look alike.
RANGE = np.float32(1e-6)


def log_spectrum(features: Floats) -> Floats:
    """``(frames, bands)`` magnitudes as log power against the recent past, in about ±2."""
    energy = np.einsum("tb,tb->t", features, features, dtype=np.float64) / features.shape[1]
    level = np.convolve(energy, np.full(LEVEL_FRAMES, 1 / LEVEL_FRAMES))[: len(energy)]
    relative = features / np.sqrt(np.where(level > 0, level, 1)).astype(np.float32)[:, None]
    spectrum: Floats = np.log(relative * relative + RANGE) * np.float32(0.25) + np.float32(1.25)
    return spectrum


def profile(dictionary: Floats, seconds: float) -> Floats:
    """A voice in brief: the log of its mean atom, and how much speech that stands on."""
    shape = np.log(dictionary.mean(axis=0) + np.float32(1e-3))
    return np.append(shape - shape.mean(), np.float32(2 * np.log(min(seconds, 120) / 25)))
