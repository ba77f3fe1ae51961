"""Explaining a mixture with several voices' dictionaries at once."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from unmingle.arrays import Floats
from unmingle.nmf import Settings, Solver
from unmingle.voices.recipe import levelled

_TINY = np.float32(1e-30)


class MixtureModel:
    """The joined dictionaries, over the ``heard`` bands that they and the mixture all hold."""

    def __init__(self, dictionaries: Sequence[Floats], settings: Settings, heard: slice) -> None:
        joined = np.concatenate(dictionaries)[:, heard]
        joined /= np.linalg.norm(joined, axis=1, keepdims=True) + _TINY
        self.solver = Solver(joined, settings)
        self.heard = heard
        ends = np.cumsum([0, *map(len, dictionaries)])
        #: Which of the joined atoms are each voice's.
        self.atoms = [slice(first, last) for first, last in pairwise(ends)]

    def shares(self, features: Floats, power: float = 1.0) -> Floats:
        """Each voice's share of each cell of ``(frames, bands)``, as ``(voices, frames, bands)``.

        Shares of the reconstructions raised to ``power``. They sum to one in the heard bands, and
        are zero outside them.
        """
        activations = self.solver.solve(levelled(features[:, self.heard]))
        parts = np.stack([activations[:, own] @ self.solver.dictionary[own] for own in self.atoms])
        if power != 1:
            parts **= power
        parts += _TINY
        shares = np.zeros((len(parts), *features.shape), np.float32)
        np.divide(parts, parts.sum(axis=0), out=shares[:, :, self.heard])
        return shares
