"""One channel at a chosen rate, for models that read samples rather than a spectrum."""

from collections.abc import Iterator

import numpy as np
import soxr

from unmingle.arrays import Floats
from unmingle.audio.reading import Audio


def mono_blocks(audio: Audio, rate: int) -> Iterator[Floats]:
    """The audio as ``(frames,)`` blocks at ``rate``.

    A channel that opposes the loudest is turned over before the mean, so that none cancels another.
    """
    resampler = soxr.ResampleStream(audio.rate, rate, 1) if rate != audio.rate else None
    products = np.zeros((audio.channels, audio.channels))
    for block in audio.blocks():
        if audio.channels == 1:
            mono = np.ascontiguousarray(block[:, 0])
        else:
            products += block.T @ block
            loudest = products.diagonal().argmax()
            opposed = products[loudest] < -0.5 * np.sqrt(products.diagonal() * products.max())
            mono = block @ (np.where(opposed, -1, 1) / audio.channels).astype(np.float32)
        yield resampler.resample_chunk(mono) if resampler else mono
    if resampler:
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def read_mono(audio: Audio, rate: int) -> Floats:
    """All of :func:`mono_blocks`."""
    return np.concatenate(list(mono_blocks(audio, rate)))
