"""Reading the whole of a short recording, as the recogniser's spectrogram."""

from dataclasses import replace

import numpy as np

from unmingle.arrays import Floats
from unmingle.audio.reading import Audio
from unmingle.decoding.features import framing_at
from unmingle.errors import UnmingleError
from unmingle.spectra.stft import power_of, stft

#: Both searches hold a whole clip, and neither keeps two voices apart for longer.
LONGEST_SECONDS = 30


def read_clip(audio: Audio) -> tuple[Audio, Floats]:
    """The same audio held in memory, and its ``(frames, bins)`` power with a peak of one."""
    blocks, frames = [], 0
    for block in audio.blocks():
        blocks.append(block)
        frames += len(block)
        if frames > LONGEST_SECONDS * audio.rate:
            raise UnmingleError(
                f"{audio.name}: is longer than {LONGEST_SECONDS} s, the limit for a clip; "
                "cut it at its pauses"
            )
    samples = np.concatenate(blocks)
    samples /= np.abs(samples).max() or 1
    power = np.sum([power_of(stft(each, framing_at(audio.rate))) for each in samples.T], axis=0)
    return replace(audio, decode=lambda: iter(blocks)), power / (power.max() or 1)
