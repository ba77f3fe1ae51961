from itertools import product

import numpy as np
import pytest

from unmingle.conversation.activity import best_path, widened
from unmingle.conversation.diarisation import diarise
from unmingle.conversation.listening import STEP, TICK, WINDOW, Window


@pytest.mark.parametrize("seed", range(10))
def test_the_best_path_is_that_of_brute_force(seed):
    evidence = np.random.default_rng(seed).standard_normal((3, 6), np.float32)

    def worth(path):
        return evidence[path, range(6)].sum() - 0.7 * np.count_nonzero(np.diff(path))

    assert tuple(best_path(evidence, 0.7)) == max(product(range(3), repeat=6), key=worth)


@pytest.mark.parametrize("reach", [0, 1, 4, 50])
def test_widening_matches_a_loop(reach):
    flags = np.random.default_rng(reach).random((2, 40)) < 0.1
    slow = [[row[max(t - reach, 0) : t + reach + 1].any() for t in range(40)] for row in flags]
    assert widened(flags, reach).tolist() == slow


def heard(order, random, merged=False):
    """Windows over turns of 96 frames, whose speakers are numbered anew in each, or all alike."""
    person = np.repeat(order, 96)
    person = person[: len(person) // STEP * STEP]
    vectors = np.eye(32)[person[::TICK]] + random.normal(0, 0.2, (len(person) // TICK, 32))
    windows = []
    for first in range(0, len(person) - STEP, STEP):
        here = person[first : first + WINDOW]
        local = random.permutation(3)[np.unique(here, return_inverse=True)[1] % 3]
        chances = np.eye(3, dtype=np.float32)[local * (not merged or first != 3 * STEP)].T
        windows.append(Window(first, chances, vectors[first // TICK :][: WINDOW // TICK]))
    return windows, person


@pytest.mark.parametrize("merged", [False, True])
def test_someone_who_returns_much_later_keeps_their_row(merged):
    order = [0, 1, 2] * 8 + [1, 2] * 120 + [0, 3, 0, 3] * 6
    windows, person = heard(order, np.random.default_rng(0), merged)
    talk = diarise(windows, np.zeros((0, len(person)), bool), None).speaking
    assert len(talk) == 4
    assert np.mean(talk.argmax(axis=0) == person) > 0.998


@pytest.mark.parametrize("speakers", [1, 2, 5])
def test_a_given_count_is_kept(speakers):
    windows, person = heard([0, 1, 2] * 8, np.random.default_rng(1))
    assert len(diarise(windows, np.zeros((0, len(person)), bool), speakers).speaking) == speakers


def test_marks_put_their_people_first():
    windows, person = heard([0, 1, 2] * 60, np.random.default_rng(2))
    marks = np.zeros((2, len(person)), bool)
    marks[0, 200:280] = marks[1, 10:90] = True
    talk = diarise(windows, marks, None).speaking
    assert np.mean(np.array([2, 0, 1])[talk.argmax(axis=0)] == person) > 0.998
