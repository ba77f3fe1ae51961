"""Two talkers' words, and the masker that gives their tracks."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Floats, Indices
from unmingle.audio.reading import Audio
from unmingle.decoding.best import search_jointly
from unmingle.decoding.boundaries import find_boundaries, subband_of, subband_sums
from unmingle.decoding.features import FINE, TOP_HZ, framing_at
from unmingle.decoding.graph import Nodes, shortest, word_starts
from unmingle.decoding.paper import search_regions
from unmingle.decoding.question import Answer, Question
from unmingle.decoding.regions import SILENT, find_regions
from unmingle.errors import UnmingleError
from unmingle.spectra.masker import Block, Masker

METHODS: dict[str, Callable[[Question, Floats, NDArray[np.float64]], Answer]] = {
    "best": search_jointly,
    "paper": search_regions,
    "paper-gaussians": partial(search_regions, network=False),
}


class Talkers(Masker):
    """Decodes a clip, whose ``(frames, bins)`` power is given, and then serves its masks."""

    #: Of the columns of :attr:`regions`, in Hz.
    band_centres = FINE[::2]

    def __init__(self, question: Question, method: str, audio: Audio, power: Floats) -> None:
        self.framing = framing_at(audio.rate)
        self.names = ["speaker-1", "speaker-2"] if question.symmetric else ["target", "other"]
        # A little above the top band, for the warps.
        self._frequencies = self.framing.frequencies[self.framing.frequencies < 1.1 * TOP_HZ]
        self._power: Floats = power[:, : len(self._frequencies)]
        texts = ["", ""]
        self._mask: Floats = np.full_like(self._power, 0.5)
        if self._power.any():
            if len(power) < max(map(shortest, question.graphs)):
                raise UnmingleError(f"{audio.name}: is too short to hold the words asked for")
            paths, self._mask = METHODS[method](question, self._power, self._frequencies)
            texts = [question.transcript(*each) for each in enumerate(paths)]
            if question.symmetric and _start(question, paths[1]) < _start(question, paths[0]):
                texts, self._mask = texts[::-1], 1 - self._mask
        self.transcripts = dict(zip(self.names, texts, strict=True))

    def masks(self, block: Block) -> Floats:
        first = self._mask[block.first + block.own.start : block.first + block.own.stop]
        return np.stack([first, 1 - first])

    @property
    def regions(self) -> Indices:
        """``(frames, bands)`` labels, for the report. Silence has the label 0."""
        return self._regions[:, subband_of(self.band_centres)]

    @property
    def region_owners(self) -> Indices:
        """For each label, the track that got most of its power; -1 for silence."""
        bins = self._mask.shape[-1]
        lead = subband_sums((2 * self._mask - 1) * self._power[:, :bins], self._frequencies[:bins])
        owners = (np.bincount(self._regions.ravel(), lead.ravel()) < 0).astype(np.intp)
        owners[0] = -1
        return owners

    @cached_property
    def _regions(self) -> Indices:
        return find_regions(find_boundaries(self._power, self._frequencies)) - SILENT


def _start(question: Question, path: Nodes) -> int:
    """The frame of the first word, or the end if there is none."""
    return int(word_starts(question.either, path).min(initial=len(path)))
