"""The first pass over a recording, which reads and checks all of it before anything is written."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unmingle.arrays import Floats, Indices
from unmingle.audio.reading import Audio
from unmingle.progress import Progress, no_progress
from unmingle.spectra.bandwidth import Bandwidth, bandwidth_of
from unmingle.spectra.stft import Framing, power_of

_FRAME_SECONDS = 0.032
# One frame in this many is enough for a long-term spectrum.
_SKIPPED = 4


@dataclass(frozen=True)
class Survey:
    """A recording, with its true length and the frequencies that it holds."""

    audio: Audio
    frames: int
    bandwidth: Bandwidth

    @property
    def seconds(self) -> float:
        return self.frames / self.audio.rate


def survey(audio: Audio, progress: Progress = no_progress) -> Survey:
    framing = Framing.at(audio.rate, hop_seconds=_FRAME_SECONDS, overlap=1)
    total = np.zeros(len(framing.frequencies), np.float32)
    frames = 0
    for block in audio.blocks():
        frames += len(block)
        whole = block[: len(block) // framing.size * framing.size]
        chosen = whole.reshape(-1, framing.size, audio.channels)[::_SKIPPED].transpose(0, 2, 1)
        total += power_of(framing.analyse(chosen)).sum(axis=(0, 1, 2))
        progress("reading", frames / max(audio.claimed_frames, frames))
    return Survey(audio, frames, bandwidth_of(total, framing.frequencies))


def power_at(audio: Audio, framing: Framing, frames: Indices) -> Iterator[Floats]:
    """Just these rows, in rising order, of what :func:`power_blocks` gives."""
    held, first = np.zeros((audio.channels, framing.lead), np.float32), 0
    for block in audio.blocks():
        held = np.concatenate([held, block.T], axis=1)
        if count := max(held.shape[1] - framing.lead, 0) // framing.hop:
            wanted = frames[slice(*frames.searchsorted([first, first + count]))] - first
            windows = np.lib.stride_tricks.sliding_window_view(held, framing.size, axis=1)
            yield power_of(framing.analyse(windows[:, wanted * framing.hop])).sum(axis=(0, 2))
            held, first = held[:, count * framing.hop :], first + count


def power_blocks(audio: Audio, framing: Framing) -> Iterator[Floats]:
    """The power spectrogram, summed over channels, in ``(frames, bins)`` blocks.

    Its frames are numbered as the pipeline's are, and stop at the last whole one.
    """
    held = np.zeros((audio.channels, framing.lead), np.float32)
    for block in audio.blocks():
        held = np.concatenate([held, block.T], axis=1)
        if held.shape[1] >= framing.size:
            power = power_of(framing.analyse(held)).sum(axis=0)
            held = held[:, len(power) * framing.hop :]
            yield power
