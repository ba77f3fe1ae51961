"""The best pair of paths through two graphs at once: a factorial HMM, searched with a beam."""

from typing import NamedTuple

import numpy as np

from unmingle.arrays import Floats
from unmingle.decoding.compiled import NEVER, compiled
from unmingle.decoding.graph import PAUSE, Graph, Nodes

_HISTOGRAM_BINS = 64


class Evidence(NamedTuple):
    """What each frame says about a pair of states.

    With the first talker in state ``i`` and the second in ``j``, frame ``t`` scores ``scale`` times
    the log of ``first[t, i] @ second[t, j]``: a sum over which of them is the louder.
    """

    #: ``(frames, states, 2)``.
    first: Floats
    second: Floats
    scale: float
    #: Taken from the score of each frame in which both say the same word.
    echo: float


@compiled
def _moves(graph: Graph) -> tuple[Nodes, Nodes, Floats]:
    """Where each node's moves begin in the other two arrays: their goals and log-probabilities."""
    nodes = len(graph.state)
    begins = np.zeros(nodes + 1, np.int32)
    for node in range(nodes):
        goal = graph.goal[node]
        onward = 1 if goal < 0 else graph.fans[goal + 1] - graph.fans[goal]
        begins[node + 1] = begins[node] + 1 + onward
    goals, weights = np.empty(begins[nodes], np.int32), np.empty(begins[nodes], np.float32)
    for node in range(nodes):
        at, goal = begins[node], graph.goal[node]
        goals[at], weights[at] = node, graph.stay[node]
        goals[at + 1], weights[at + 1] = node + 1, graph.leave[node]
        if goal >= 0:
            for chain in range(graph.fans[goal], graph.fans[goal + 1]):
                at += 1
                goals[at] = graph.heads[chain]
                weights[at] = graph.leave[node] + graph.weights[chain]
    return begins, goals, weights


@compiled
def joint_viterbi(
    a: Graph, b: Graph, evidence: Evidence, beam: float, most: int
) -> tuple[float, Nodes]:
    """The best score and its two paths ``(2, frames)``.

    Each frame keeps the pairs of nodes within ``beam`` of its best, and at most ``most`` of them.
    """
    frames, width = len(evidence.first), len(b.state)
    a_begins, a_goals, a_weights = _moves(a)
    b_begins, b_goals, b_weights = _moves(b)
    # The next frame's candidates, found by pair through `slots`, which holds their index plus one.
    slots = np.zeros(len(a.state) * width, np.int32)
    pairs, parents = np.empty(len(slots), np.int32), np.empty(len(slots), np.int32)
    scores = np.empty(len(slots), np.float32)
    kept_pairs, kept_parents = (
        np.empty((frames, most), np.int32),
        np.empty((frames, most), np.int32),
    )
    kept_scores = np.empty(most, np.float32)
    count = kept = 0
    for i in range(a.fans[1]):
        for j in range(b.fans[1]):
            pairs[count], scores[count] = (
                a.heads[i] * width + b.heads[j],
                a.weights[i] + b.weights[j],
            )
            count += 1
    total = 0.0
    for t in range(frames):
        first, second = evidence.first[t], evidence.second[t]
        top = np.float32(NEVER)
        for at in range(count):
            slots[pairs[at]] = 0
            i, j = divmod(pairs[at], width)
            if max(a.remaining[i], b.remaining[j]) >= frames - t:
                scores[at] = NEVER
                continue
            x, y = a.state[i], b.state[j]
            chance = first[x, 0] * second[y, 0] + first[x, 1] * second[y, 1]
            scores[at] += evidence.scale * np.log(np.float32(chance))
            if a.word[i] == b.word[j] != PAUSE:
                scores[at] -= evidence.echo
            if t == frames - 1:
                scores[at] += a.leave[i] + b.leave[j]
            top = max(top, scores[at])
        total += float(top)
        floor = top - _width(scores[:count], float(top), beam, most)
        kept = 0
        for at in range(count):
            if scores[at] >= floor and (kept < most - 1 or (kept < most and scores[at] == top)):
                kept_pairs[t, kept], kept_parents[t, kept] = pairs[at], parents[at]
                kept_scores[kept] = scores[at] - top
                kept += 1
        count = 0
        for at in range(kept):
            i, j = divmod(kept_pairs[t, at], width)
            for move in range(a_begins[i], a_begins[i + 1]):
                row, halfway = a_goals[move] * width, kept_scores[at] + a_weights[move]
                for other in range(b_begins[j], b_begins[j + 1]):
                    pair, score = row + b_goals[other], halfway + b_weights[other]
                    slot = slots[pair] - 1
                    if slot < 0:
                        pairs[count], scores[count], parents[count] = pair, score, at
                        count += 1
                        slots[pair] = count
                    elif score > scores[slot]:
                        scores[slot], parents[slot] = score, at
    paths = np.empty((2, frames), np.int32)
    at = int(np.argmax(kept_scores[:kept]))
    for t in range(frames - 1, -1, -1):
        paths[0, t], paths[1, t] = divmod(kept_pairs[t, at], width)
        at = kept_parents[t, at]
    return total, paths


@compiled
def _width(scores: Floats, top: float, beam: float, most: int) -> float:
    """The widest beam, up to ``beam``, that holds fewer than ``most`` of ``scores``."""
    step = beam / _HISTOGRAM_BINS
    histogram = np.zeros(_HISTOGRAM_BINS + 1, np.int32)
    for score in scores:
        histogram[int(min((top - score) / step, _HISTOGRAM_BINS))] += 1
    held = 0
    for at in range(_HISTOGRAM_BINS):
        held += histogram[at]
        if held >= most:
            return max(at, 1) * step
    return beam
