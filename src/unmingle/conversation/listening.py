"""The pass that hears a conversation, in windows that overlap by half."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unmingle.arrays import Flags, Floats
from unmingle.audio.mono import mono_blocks
from unmingle.conversation.segmentation import LOCAL_SPEAKERS, segment
from unmingle.networks.embedding import embedded
from unmingle.networks.refiner import RECIPE
from unmingle.progress import Progress
from unmingle.spectra.stft import Framing, power_of
from unmingle.survey import Survey
from unmingle.threads import ordered_map
from unmingle.voices.recipe import MODEL_RATE, Analyser

#: Who speaks is decided for each 32 ms ...
GRID = Framing(MODEL_RATE, 512, 1)
FRAME_SECONDS = GRID.hop / GRID.rate
#: ... and what they sound like for each tick of this many of those frames.
TICK = 8
#: In frames. A window lasts two steps, 10.24 s.
STEP = 160
WINDOW = 2 * STEP
_SPECTRA = Framing(MODEL_RATE, GRID.hop, 2)
_ANALYSER = Analyser(RECIPE, MODEL_RATE)
# Where labels leave less than this of a window's energy unmarked, there is nothing left to find.
_UNMARKED_SHARE = 2e-3


@dataclass(frozen=True)
class Window:
    first: int
    #: ``(3, frames)``: the chance that each of its own speakers talks.
    chances: Floats
    #: ``(ticks, size)``: speaker embeddings, which add up over any stretch.
    vectors: Floats

    @property
    def solo(self) -> Flags:
        """``(3, frames)``: who speaks alone."""
        alone: Flags = (self.chances > 0.6) & (self.chances.sum(axis=0) - self.chances < 0.3)
        return alone


def frames_in(survey: Survey) -> int:
    """Enough frames for whole windows over the recording."""
    return max(int(np.ceil(survey.seconds / FRAME_SECONDS / STEP)) * STEP, WINDOW)


def by_tick(frames: Flags | Floats) -> Floats:
    """The mean of ``(rows, frames)`` over each tick."""
    ticks: Floats = frames.reshape(len(frames), frames.shape[1] // TICK, TICK).mean(2, np.float32)
    return ticks


def listen(
    survey: Survey, marked: Flags, folder: Path | None, threads: int, progress: Progress
) -> list[Window]:
    """Hear every window. ``marked`` frames are those whose speakers are already known."""

    def hear(job: tuple[int, Floats]) -> Window:
        first, samples = job
        power = power_of(_SPECTRA.analyse(np.pad(samples, GRID.hop // 2)))
        vectors = embedded(_ANALYSER.features(power))
        energy = power.sum(axis=1)
        chances = np.zeros((LOCAL_SPEAKERS, WINDOW), np.float32)
        unmarked = energy[~marked[first : first + WINDOW]].sum()
        if unmarked > _UNMARKED_SHARE * energy.sum() and np.ptp(samples):
            centres = (np.arange(WINDOW, dtype=np.float32) + np.float32(0.5)) * GRID.hop
            chances = segment(samples, centres, folder) * (energy > 0)
        return Window(first, chances, by_tick(vectors.T).T)

    windows = []
    for window in ordered_map(hear, _windows(survey), threads):
        windows.append(window)
        progress("listening", (window.first + WINDOW) / len(marked))
    return windows


def _windows(survey: Survey) -> Iterator[tuple[int, Floats]]:
    size, blocks = WINDOW * GRID.hop, mono_blocks(survey.audio, MODEL_RATE)
    held = np.zeros(0, np.float32)
    for first in range(0, frames_in(survey) - STEP, STEP):
        while len(held) < size:
            held = np.concatenate([held, next(blocks, np.zeros(size, np.float32))])
        yield first, held[:size]
        held = held[STEP * GRID.hop :]
