"""Cutting a spectrogram at its boundaries, into regions that one talker dominates."""

import numpy as np

from unmingle.arrays import Indices
from unmingle.decoding.boundaries import Boundaries, sounding

#: The label of the cells that are in no region.
SILENT = -1
# A cell counts in a region's size by this power of its energy, roughly its loudness.
_LOUDNESS = 0.25


def find_regions(boundaries: Boundaries, most: int = 60) -> Indices:
    """Label ``(frames, subbands)`` with regions from 0 up, or ``SILENT``.

    A region is a stretch of one subband between boundaries or silences. While there are more than
    ``most``, two neighbours are joined: those with the least to lose if their talkers differ.
    """
    heard = sounding(boundaries.power)
    resumes = heard & np.diff(heard, axis=0, prepend=False)
    # Subband after subband, so that a region is a run of cells.
    starts = (resumes | boundaries.found).T.ravel()
    cells = np.flatnonzero(starts)
    weights = (heard * (boundaries.power / (boundaries.power.max() + 1e-30)) ** _LOUDNESS).T.ravel()
    sizes = np.add.reduceat(weights, cells) if len(cells) else np.zeros(0)
    chances = np.where(resumes, 0.5, boundaries.chance).T.ravel()[cells]
    subbands = cells // len(heard)
    while len(cells) > max(most, len(set(subbands))):
        losses = chances[1:] * sizes[1:] * sizes[:-1] / (sizes[1:] + sizes[:-1])
        at = 1 + int(np.where(subbands[1:] == subbands[:-1], losses, np.inf).argmin())
        starts[cells[at]] = False
        sizes[at - 1] += sizes[at]
        cells, subbands = np.delete(cells, at), np.delete(subbands, at)
        sizes, chances = np.delete(sizes, at), np.delete(chances, at)
    labels = np.cumsum(starts).reshape(heard.T.shape).T - 1
    return np.where(heard, labels, SILENT)
