"""Eggert and Körner's multiplicative updates with unit-norm atoms, for two losses.

Rows are observations: ``data ≈ activations @ dictionary`` (the paper's ``Y ≈ DH``, transposed).
The cost is the loss plus ``sparsity`` (λ) times the sum of the activations. Data should be of
about unit size, since the floors below are absolute.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from unmingle.arrays import Flags, Floats

#: Half the squared error, or the generalised Kullback-Leibler divergence.
Loss: TypeAlias = Literal["squared", "kl"]

# Keeps values clear of denormal floats, which are slow, and of zero, which no update leaves.
FLOOR = np.float32(1e-10)
# An accelerated update squares its factor this many times, in turn: steps of 1, 4, 1 and 8 times
# the plain one. Near a minimum a mode with eigenvalue m in (0, 1] shrinks in each cycle by
# (1 - m)²(1 - 4m)(1 - 8m), which stays within ±1, while slow modes move 3.5 times as fast.
_SQUARINGS = (0, 2, 0, 3)
# Far from a minimum that argument fails, so a factor is held to this range before it is squared.
TRUSTED_FACTORS = (np.float32(0.05), np.float32(2))
# Accelerated, the atoms learn from each of a few interleaved parts of the data in turn, and each
# step repeats this power of the one before.
_MOST_PARTS, _ROWS_PER_ATOM = 4, 3
_MOMENTUM = {"kl": 0.6, "squared": 0.87}
# Updates between two tests for convergence: a whole number of cycles.
_CHECK_EVERY = 8
# Activations updated at once, so that they and their factors stay in a 1 MB cache.
_CACHED_VALUES = 65_536


@dataclass(frozen=True)
class Settings:
    """How to factorise. With a ``tolerance``, stop once an update lowers the cost by less."""

    loss: Loss
    sparsity: float
    iterations: int
    tolerance: float = 0.0
    accelerated: bool = True

    def squarings(self, iteration: int) -> int:
        """How often this iteration squares its factors. The last is always a plain update."""
        if not self.accelerated or iteration == self.iterations - 1:
            return 0
        return _SQUARINGS[iteration % len(_SQUARINGS)]


def cost(data: Floats, dictionary: Floats, activations: Floats, settings: Settings) -> Floats:
    """The cost of each row."""
    model = activations @ dictionary
    if settings.loss == "kl":
        misfit = data * np.log((data + FLOOR) / (model + FLOOR)) - data + model
    else:
        misfit = 0.5 * (data - model) ** 2
    total: Floats = misfit.sum(axis=1) + settings.sparsity * activations.sum(axis=1)
    return total


class Solver:
    """Finds activations against a fixed ``(atoms, features)`` dictionary.

    Each row is solved by itself, so the result does not depend on how rows are grouped.
    """

    def __init__(self, dictionary: Floats, settings: Settings) -> None:
        self.dictionary = np.ascontiguousarray(dictionary)
        self.settings = settings
        self._mass = dictionary.sum(axis=1) + np.float32(settings.sparsity)
        # Under KL the update's denominator is constant, so it is folded in here.
        scaled = dictionary / self._mass[:, None] if settings.loss == "kl" else dictionary
        self._transposed = np.ascontiguousarray(scaled.T)
        self.rows = max(16, _CACHED_VALUES // len(dictionary))

    def solve(self, data: Floats) -> Floats:
        """The ``(rows, atoms)`` activations for ``(rows, features)`` data."""
        activations = self.start(data)
        for first in range(0, len(data), self.rows):
            rows = slice(first, first + self.rows)
            self._converge(data[rows], activations[rows])
        return activations

    def start(self, data: Floats) -> Floats:
        """Equal activations that give each row about the right total."""
        level = data.sum(axis=1, keepdims=True) / self._mass.sum() + FLOOR
        return np.repeat(level, len(self.dictionary), axis=1)

    def target(self, data: Floats) -> Floats:
        """The part of an update that depends on the data alone."""
        return data if self.settings.loss == "kl" else data @ self._transposed

    def update(self, target: Floats, activations: Floats, squarings: int) -> None:
        """One update of ``activations``, in place."""
        model = activations @ self.dictionary
        if self.settings.loss == "kl":
            model += FLOOR
            factor = np.divide(target, model, out=model) @ self._transposed
        else:
            factor = model @ self._transposed
            factor += np.float32(self.settings.sparsity) + FLOOR
            np.divide(target, factor, out=factor)
        _scale(activations, factor, squarings)

    def _converge(self, data: Floats, result: Floats) -> None:
        settings = self.settings
        moving = np.arange(len(data))
        activations, target = result, self.target(data)
        before = np.full(len(data), np.inf, np.float32)
        for iteration in range(settings.iterations):
            self.update(target, activations, settings.squarings(iteration))
            if settings.tolerance and iteration % _CHECK_EVERY == 0:
                now = cost(data[moving], self.dictionary, activations, settings)
                result[moving] = activations
                keep = ~_settled(before, now, settings)
                moving, before = moving[keep], now[keep]
                activations, target = activations[keep], target[keep]
                if not len(moving):
                    return
        if activations is not result:
            result[moving] = activations


def learn(data: Floats, atoms: int, settings: Settings, *, seed: int = 0) -> tuple[Floats, Floats]:
    """Learn a unit-norm ``(atoms, features)`` dictionary, started from random rows of ``data``.

    Returns it with its ``(rows, atoms)`` activations.
    """
    random = np.random.default_rng(seed)
    chosen = data[np.resize(random.permutation(len(data)), atoms)]
    # The jitter fills zeros, and parts the copies that too few rows would make.
    dictionary = _unit(chosen + 0.01 * data.mean() * random.random(chosen.shape, np.float32))
    activations = Solver(dictionary, settings).start(data)
    parts = len(data) // (_ROWS_PER_ATOM * atoms) if settings.accelerated else 1
    parts = min(max(parts, 1), _MOST_PARTS)
    batches = [(data[part::parts].copy(), activations[part::parts]) for part in range(parts)]
    before, change = np.array([np.inf], np.float32), np.ones_like(dictionary)
    for iteration in range(settings.iterations):
        squarings = settings.squarings(iteration)
        for rows, weights in batches:
            factor = _sweep(rows, Solver(dictionary, settings), weights, squarings)
            if factor is not None:
                if settings.accelerated:
                    factor = factor.clip(*TRUSTED_FACTORS) * change ** _MOMENTUM[settings.loss]
                updated = _unit(np.maximum(dictionary * factor, FLOOR))
                dictionary, change = updated, (updated / (dictionary + FLOOR)).clip(0.2, 3)
        if settings.tolerance and iteration % _CHECK_EVERY == 0:
            now = cost(data, dictionary, activations, settings).sum(keepdims=True)
            if _settled(before, now, settings).all():
                break
            before = now
    return dictionary, activations


def _sweep(data: Floats, solver: Solver, activations: Floats, squarings: int) -> Floats | None:
    """Update the activations in place. After a plain update, give the dictionary's factors."""
    dictionary, kl = solver.dictionary, solver.settings.loss == "kl"
    # The gradient of the loss is push - pull.
    pull = np.zeros_like(dictionary)
    for first in range(0, len(data), solver.rows):
        rows, weights = data[first : first + solver.rows], activations[first : first + solver.rows]
        solver.update(solver.target(rows), weights, squarings)
        if not squarings:
            pull += weights.T @ (rows / (weights @ dictionary + FLOOR) if kl else rows)
    if squarings:
        # A long step overshoots until the next plain one, and atoms must not learn from that.
        return None
    push = activations.sum(axis=0)[:, None] if kl else (activations.T @ activations) @ dictionary
    # These terms carry the gradient through the normalisation of each atom.
    outward, inward = ((side * dictionary).sum(axis=1, keepdims=True) for side in (push, pull))
    # What they have in common only shortens the step.
    common = np.minimum(outward, inward) * solver.settings.accelerated
    rise, fall = pull + dictionary * (outward - common), push + dictionary * (inward - common)
    factors: Floats = (rise + FLOOR) / (fall + FLOOR)
    return factors


def _scale(values: Floats, factor: Floats, squarings: int) -> None:
    if squarings:
        np.clip(factor, *TRUSTED_FACTORS, out=factor)
        for _ in range(squarings):
            factor *= factor
    values *= factor
    np.maximum(values, FLOOR, out=values)


def _settled(before: Floats, now: Floats, settings: Settings) -> Flags:
    settled: Flags = np.abs(before - now) <= settings.tolerance * _CHECK_EVERY * now
    return settled


def _unit(atoms: Floats) -> Floats:
    unit: Floats = atoms / np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), FLOOR)
    return unit
