"""From the windows' own speakers, and the people, to who speaks in each frame."""

import numpy as np

from unmingle.arrays import Flags, Floats, Indices
from unmingle.conversation.listening import STEP, TICK, WINDOW, Window, by_tick

# Evidence is a cosine for each tick. The segmentation sometimes takes two like voices for one, so a
# window's speaker may become another person, at the price of half a second of clear evidence.
_SWITCH_COST = 0.5
# What an overlapped tick counts for, since its embedding is of both people.
_OVERLAP_WEIGHT = 0.3
# The price of being the same person as another speaker of the window, and of being so at once.
_SHARED_COST, _AT_ONCE_COST = 0.5, 2.0
# A window is surest in its middle.
_TRUST = (np.sin(np.pi * (np.arange(WINDOW) + 0.5) / WINDOW) + 0.05).astype(np.float32)


def chances_of(windows: list[Window], directions: Floats) -> Floats:
    """``(people, frames)``: the chance that each speaks, given their embeddings' ``directions``."""
    total = np.zeros((len(directions), (len(windows) + 1) * STEP), np.float32)
    trust = np.zeros(total.shape[1], np.float32)
    for window in windows if len(directions) else ():
        frames = slice(window.first, window.first + WINDOW)
        total[:, frames] += _TRUST * _assigned(window, directions)
        trust[frames] += _TRUST
    total /= np.maximum(trust, 1e-9)
    return total


def speaking(chances: Floats) -> Flags:
    """The likeliest people in each frame, as many as the chances add up to."""
    rank = (-chances).argsort(axis=0, kind="stable").argsort(axis=0)
    chosen: Flags = rank < chances.sum(axis=0).round()
    return chosen


def _assigned(window: Window, directions: Floats) -> Floats:
    chances = np.zeros((len(directions), WINDOW), np.float32)
    # Chances that add up to one are a doubt about who speaks, and no overlap.
    overlap = by_tick((window.chances.sum(axis=0, keepdims=True) - 1).clip(0, 1))
    active = by_tick(window.chances)
    clear = active * (1 - (1 - _OVERLAP_WEIGHT) * overlap)
    length = np.average(np.linalg.norm(window.vectors, axis=1), weights=active.sum(axis=0) + 1e-9)
    cosines = directions @ window.vectors.T / (length + 1e-9)
    for local in np.argsort(-clear.sum(axis=1)):
        taken, share = by_tick(chances), active[local] / (active[local].sum() + 1e-9)
        evidence = cosines * clear[local]
        evidence -= _AT_ONCE_COST * taken * np.minimum(active[local], overlap)
        evidence -= _SHARED_COST * taken.max(axis=1, keepdims=True) * share
        person = np.repeat(best_path(evidence, _SWITCH_COST), TICK)
        chances[person, np.arange(WINDOW)] += window.chances[local]
    return chances.clip(max=1)


def best_path(evidence: Floats, switch_cost: float) -> Indices:
    """The row for each column that gathers the most evidence, less a cost for each change."""
    totals = evidence.copy()
    for step in range(1, totals.shape[1]):
        before = totals[:, step - 1]
        totals[:, step] += np.maximum(before, before.max() - switch_cost)
    path: Indices = totals.argmax(axis=0)
    for step in range(len(path) - 2, -1, -1):
        if totals[path[step + 1], step] >= totals[path[step], step] - switch_cost:
            path[step] = path[step + 1]
    return path


def widened(flags: Flags, frames: int) -> Flags:
    """True within so many ``frames`` of a true one, along the last axis."""
    padding = [(0, 0)] * (flags.ndim - 1) + [(frames + 1, frames)]
    counts = np.pad(flags, padding).cumsum(axis=-1, dtype=np.int32)
    near: Flags = counts[..., 2 * frames + 1 :] > counts[..., : flags.shape[-1]]
    return near
