"""The deformable spectrogram: each patch of a frame is a shifted copy of the frame before.

Reyes-Gomez and Jojic, "Signal separation by efficient combinatorial optimization", section 4.
Spectrograms here are ``(frames, bins)`` in decibels.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Flags, Floats

Value = TypeVar("Value", bound=np.generic)

_VARIANCE_FLOOR = 0.25  # dB²
_VARIANCE_BINS = 9
_LEARNING_ROUNDS = 2
_PROPAGATION_ROUNDS = 5


@dataclass(frozen=True)
class Grid:
    """The shape of the model."""

    #: The largest shift, in bins: (N_P − N_C) / 2 in the paper.
    reach: int = 3
    #: Bins in the patch that one transformation predicts: N_C in the paper. Odd.
    patch: int = 7
    #: The cost, in log-probability, of each bin by which neighbouring shifts differ.
    stiffness: float = 1.0

    @property
    def shifts(self) -> NDArray[np.intp]:
        return np.arange(-self.reach, self.reach + 1)


@dataclass(frozen=True)
class Deformation:
    """What is inferred of how each frame came from the one before. Frame 0 did not move."""

    grid: Grid
    #: ``(shifts, frames, bins)``: the posterior of each cell's transformation, T in the paper.
    beliefs: Floats
    #: ``(bins,)``: the learnt variance of the prediction in each band, Σ in the paper, in dB².
    variances: Floats
    #: ``(frames, bins)``: the expected squared error of each cell's prediction, in dB².
    errors: Floats

    @property
    def motion(self) -> Floats:
        """``(frames, bins)``: the expected shift, in bins upward."""
        return np.tensordot(self.grid.shifts.astype(np.float32), self.beliefs, 1)


def decibels(power: Floats, range_db: float = 60.0) -> Floats:
    """The log spectrogram, over a floor ``range_db`` below its peak that hides the room tone."""
    levels: Floats = 10 * np.log10(power + (power.max() * 10 ** (-range_db / 10) + 1e-30))
    return levels


def infer_deformation(
    spectrogram: Floats, hidden: Flags | None = None, grid: Grid | None = None
) -> Deformation:
    """Infer the grid of transformations by loopy belief propagation, and learn the variances by EM.

    ``hidden`` cells give no evidence: their transformations follow their neighbours'.
    """
    grid = grid or Grid()
    spectrogram = np.asarray(spectrogram, np.float32)
    seen = np.ones(spectrogram.shape, bool) if hidden is None else ~hidden
    spectrogram = np.where(seen, spectrogram, 0)
    # A cell is compared under every shift or none, or the shifts onto hidden cells would be free.
    compared = seen & predecessors(seen, grid).all(axis=0)
    compared[0] = False
    squares = (spectrogram - predecessors(spectrogram, grid)) ** 2 * compared
    coupling = np.exp(
        -grid.stiffness * np.abs(grid.shifts - grid.shifts[:, None]), dtype=np.float32
    )
    errors = squares[grid.reach]
    for _ in range(_LEARNING_ROUNDS):
        variances = _band_variances(errors, compared)
        costs = 0.5 * grid.patch * running_mean(squares / variances, grid.patch)
        evidence = np.exp(np.maximum(costs.min(axis=0) - costs, -20))
        beliefs = propagate_beliefs(evidence, coupling, _PROPAGATION_ROUNDS)
        errors = np.einsum("stk,stk->tk", beliefs, squares)
    return Deformation(grid, beliefs, _band_variances(errors, compared), errors)


def propagate_beliefs(evidence: Floats, coupling: Floats, rounds: int) -> Floats:
    """Sum-product on a four-connected grid: the marginals, shaped like ``evidence``.

    ``evidence`` is ``(labels, rows, columns)`` and ``coupling`` the symmetric potential between
    neighbours. Evidence travels one cell each round, and on a single row the result is exact.
    """
    every, head, tail = slice(None), slice(None, -1), slice(1, None)
    # Senders and receivers of each direction's messages; directions 2n and 2n + 1 are opposite.
    routes = [
        ((every, head), (every, tail)),
        ((every, tail), (every, head)),
        ((every, every, head), (every, every, tail)),
        ((every, every, tail), (every, every, head)),
    ]
    messages = np.ones((4, *evidence.shape), np.float32)
    for _ in range(rounds):
        for axis in (0, 2):
            across = evidence * messages[2 - axis] * messages[3 - axis]
            for direction in (axis, axis + 1):
                senders, receivers = routes[direction]
                sent = np.tensordot(coupling, across * messages[direction], 1)
                sent /= sent.sum(axis=0)
                messages[direction][receivers] = sent[senders]
    beliefs: Floats = evidence * messages.prod(axis=0)
    beliefs /= beliefs.sum(axis=0)
    return beliefs


def predecessors(values: NDArray[Value], grid: Grid) -> NDArray[Value]:
    """``(shifts, frames, bins)``: the cell that each shift brings from the frame before."""
    padded = np.pad(values, ((1, 0), (grid.reach, grid.reach)), mode="edge")[:-1]
    bins = values.shape[1]
    return np.stack([padded[:, grid.reach - shift :][:, :bins] for shift in grid.shifts])


def running_mean(values: Floats, bins: int) -> Floats:
    """The mean over ``bins`` neighbouring bins, an odd number; the edges are repeated."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(bins // 2, bins // 2)], mode="edge")
    total = padded[..., : values.shape[-1]].copy()
    for offset in range(1, bins):
        total += padded[..., offset : offset + values.shape[-1]]
    return total / np.float32(bins)


def _band_variances(errors: Floats, compared: Flags) -> Floats:
    counts = running_mean(compared.sum(axis=0, dtype=np.float32), _VARIANCE_BINS)
    # One cell's worth of the overall variance stands in where a band is never seen.
    overall = errors.sum() / max(int(compared.sum()), 1)
    totals = running_mean(errors.sum(axis=0), _VARIANCE_BINS) + overall
    variances: Floats = totals / (counts + 1) + np.float32(_VARIANCE_FLOOR)
    return variances
