from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from unmingle.nmf import Settings, Solver, cost, learn

pytestmark = pytest.mark.parametrize("loss", ["squared", "kl"])


def problem(seed, rows=40, atoms=6, features=12):
    random = np.random.default_rng(seed)
    dictionary = random.random((atoms, features), np.float32) ** 3
    dictionary /= np.linalg.norm(dictionary, axis=1, keepdims=True)
    activations = random.random((rows, atoms), np.float32) ** 4 * 8
    return activations @ dictionary + np.float32(0.01), dictionary


def papers_activations(Y, D, H, loss, sparsity):
    R = D @ H
    if loss == "squared":
        return H * (D.T @ Y) / (D.T @ R + sparsity)
    return H * (D.T @ (Y / R)) / (D.T @ np.ones_like(Y) + sparsity)


def papers_dictionary(Y, D, H, loss):
    R = D @ H
    up, down = (Y, R) if loss == "squared" else (Y / R, np.ones_like(Y))
    new = np.empty_like(D)
    for j, d in enumerate(D.T):
        rise = sum(H[j, i] * (up[:, i] + (down[:, i] @ d) * d) for i in range(Y.shape[1]))
        fall = sum(H[j, i] * (down[:, i] + (up[:, i] @ d) * d) for i in range(Y.shape[1]))
        new[:, j] = d * rise / fall
    return new / np.linalg.norm(new, axis=0)


def test_learning_follows_the_papers_updates(loss):
    data, _ = problem(0)
    settings = Settings(loss, 0.1, 8, accelerated=False)
    D, H = (part.T.astype(float) for part in learn(data, 5, replace(settings, iterations=0)))
    for _ in range(settings.iterations):
        H = papers_activations(data.T, D, H, loss, 0.1)
        D = papers_dictionary(data.T, D, H, loss)
    dictionary, activations = learn(data, 5, settings)
    np.testing.assert_allclose(dictionary, D.T, atol=1e-4)
    np.testing.assert_allclose(activations, H.T, atol=1e-3)
    assert dictionary.dtype == activations.dtype == np.float32


@pytest.mark.parametrize("seed", range(4))
def test_each_plain_update_lowers_the_cost(loss, seed):
    data, _ = problem(seed)
    runs = [Settings(loss, 0.2, iterations, accelerated=False) for iterations in range(1, 20)]
    costs = [cost(data, *learn(data, 6, settings), settings).sum() for settings in runs]
    assert all(after < before for before, after in pairwise(costs))


@pytest.mark.parametrize("seed", range(4))
def test_long_steps_reach_the_same_minimum_sooner(loss, seed):
    data, dictionary = problem(seed)

    def reached(iterations, accelerated):
        settings = Settings(loss, 0.2, iterations, accelerated=accelerated)
        return cost(data, dictionary, Solver(dictionary, settings).solve(data), settings).sum()

    assert reached(25, True) < reached(40, False)
    assert reached(801, True) == pytest.approx(reached(3_000, False), rel=1e-3)


@pytest.mark.parametrize("tolerance", [0, 1e-3])
def test_a_row_is_solved_alike_in_any_company(loss, tolerance):
    data, dictionary = problem(1)
    solver = Solver(dictionary, Settings(loss, 0.1, 60, tolerance, accelerated=False))
    alone = np.concatenate([solver.solve(row[None]) for row in data])
    np.testing.assert_allclose(solver.solve(data), alone, atol=1e-3)


def test_more_sparsity_uses_less(loss):
    data, dictionary = problem(2)
    sums = [Solver(dictionary, Settings(loss, s, 61)).solve(data).sum() for s in (0, 0.3, 1)]
    assert sums[0] > sums[1] > sums[2]


def test_zeros_and_too_few_rows_give_unit_atoms(loss):
    data = np.zeros((3, 12), np.float32)
    data[0, :6] = 1
    dictionary, activations = learn(data, 8, Settings(loss, 0.1, 21))
    assert np.isfinite(activations).all() and activations[1:].max() < 1e-6
    np.testing.assert_allclose(np.linalg.norm(dictionary, axis=1), 1, atol=1e-5)
