"""Word HMMs joined by a grammar into one graph, and the best path through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.decoding.compiled import NEVER, compiled

#: Numbers of nodes, states or words, in the type that the compiled loops take.
Nodes = NDArray[np.int32]

#: The state of silence, which every pause shares.
SILENCE = 0
#: The word of a node of silence.
PAUSE = -1


@dataclass(frozen=True)
class Topology:
    """Left-to-right word HMMs. Word ``w`` has ``lengths[w]`` states, numbered on from silence."""

    lengths: Nodes
    #: For each state, the probability of staying in it for one more frame.
    stay: Floats

    @cached_property
    def firsts(self) -> Nodes:
        """The first state of each word."""
        return (1 + np.cumsum(self.lengths) - self.lengths).astype(np.int32)

    @cached_property
    def words(self) -> Nodes:
        """The word of each state."""
        return np.array([PAUSE, *np.arange(len(self.lengths)).repeat(self.lengths)], np.int32)

    @property
    def states(self) -> int:
        return 1 + int(self.lengths.sum())


class Arc(NamedTuple):
    """A word that leads from one junction of a grammar to another."""

    source: int
    word: int
    goal: int
    log_weight: float = 0.0

    def costing(self, cost: float) -> "Arc":
        return self._replace(log_weight=self.log_weight - cost)


class Graph(NamedTuple):
    """Chains of nodes between junctions. Paths start at junction 0 and end at the last one.

    A node is a state in one place of the grammar. It leads to itself and to the next node or, at
    the end of a chain, to the first node of every chain that leaves its junction. Arrays are
    indexed by node unless they say otherwise; probabilities are logs.
    """

    state: Nodes
    word: Nodes
    stay: Floats
    leave: Floats
    #: The junction that a chain's last node leads to; -1 for other nodes.
    goal: Nodes
    #: The fewest frames that must follow this node before a path can end.
    remaining: Nodes
    #: For each chain, in order of source: its first node, with one past the end; its weight.
    heads: Nodes
    weights: Floats
    #: For each junction, the first chain that leaves it, with one past the end.
    fans: Nodes


def sentence_arcs(positions: Sequence[Sequence[int]]) -> list[Arc]:
    """One word from each position, in order."""
    return [Arc(at, word, at + 1) for at, words in enumerate(positions) for word in words]


def loop_arcs(words: int, log_weight: float) -> list[Arc]:
    """Any number of words, in any order."""
    return [Arc(0, word, 0, log_weight) for word in range(words)]


def requiring(arcs: Sequence[Arc], word: int) -> list[Arc]:
    """The sentences of ``arcs`` that have ``word``: one copy before it is said, and one after."""
    shift = 1 + max(arc.goal for arc in arcs)
    before = [a._replace(goal=a.goal + shift) if a.word == word else a for a in arcs]
    return before + [a._replace(source=a.source + shift, goal=a.goal + shift) for a in arcs]


def build_graph(topology: Topology, arcs: Sequence[Arc]) -> Graph:
    """Expand ``arcs`` into states, with an optional pause at every junction."""
    junctions = 1 + max(arc.goal for arc in arcs)
    to_end = np.full(junctions, 10**6)
    to_end[-1] = 0
    for arc in sorted(arcs, reverse=True):
        to_end[arc.source] = min(to_end[arc.source], topology.lengths[arc.word] + to_end[arc.goal])
    chains = sorted([*arcs, *(Arc(at, PAUSE, at) for at in range(junctions))])
    sources, words, goals = np.array([chain[:3] for chain in chains], np.int32).T
    lengths = np.where(words == PAUSE, 1, topology.lengths[words])
    heads = np.r_[0, np.cumsum(lengths)].astype(np.int32)
    chain = np.repeat(np.arange(len(chains)), lengths)
    step = np.arange(heads[-1]) - heads[chain]
    state = np.where(words[chain] == PAUSE, SILENCE, topology.firsts[words[chain]] + step)
    left = lengths[chain] - 1 - step
    return Graph(
        state=state.astype(np.int32),
        word=words[chain],
        stay=np.log(topology.stay[state]),
        leave=np.log1p(-topology.stay[state]),
        goal=np.where(left == 0, goals[chain], -1).astype(np.int32),
        remaining=(left + to_end[goals[chain]]).astype(np.int32),
        heads=heads,
        weights=np.array([chain.log_weight for chain in chains], np.float32),
        fans=np.searchsorted(sources, np.arange(junctions + 1)).astype(np.int32),
    )


def shortest(graph: Graph) -> int:
    """The fewest frames that a path through ``graph`` takes."""
    return 1 + int(graph.remaining[graph.heads[: graph.fans[1]]].min())


def word_starts(graph: Graph, path: Nodes) -> Nodes:
    """The frames at which ``path`` begins a word."""
    begins = np.isin(path, graph.heads) & (graph.word[path] != PAUSE)
    begins[1:] &= path[1:] != path[:-1]
    return np.flatnonzero(begins).astype(np.int32)


@compiled
def viterbi(graph: Graph, scores: Floats, rows: Nodes, path: Nodes) -> float:
    """The log-likelihood of the best path, where frame ``t`` scores ``scores[rows[t], node]``.

    The path's nodes are written into ``path``, unless that is empty.
    """
    frames, nodes, junctions = len(rows), len(graph.state), len(graph.fans) - 1
    heads, fans, stay, leave, goal = graph.heads, graph.fans, graph.stay, graph.leave, graph.goal
    kept = frames + 1 if len(path) else 2
    best = np.full((kept, nodes), NEVER, np.float32)
    arriving = np.empty(nodes + 1, np.float32)
    reached = np.full(junctions, NEVER, np.float32)
    reached[0] = 0
    for t in range(frames):
        old, new, heard = best[t % kept], best[(t + 1) % kept], scores[rows[t]]
        for node in range(nodes):
            arriving[node + 1] = old[node] + leave[node]
        for junction in range(junctions):
            for chain in range(fans[junction], fans[junction + 1]):
                arriving[heads[chain]] = reached[junction] + graph.weights[chain]
            reached[junction] = NEVER
        for node in range(nodes):
            new[node] = max(old[node] + stay[node], arriving[node]) + heard[node]
        for chain in range(len(heads) - 1):
            last = heads[chain + 1] - 1
            reached[goal[last]] = max(reached[goal[last]], new[last] + leave[last])
    if len(path):
        _trace_back(graph, best, path)
    return float(reached[junctions - 1])


@compiled
def _trace_back(graph: Graph, best: Floats, path: Nodes) -> None:
    """Fill ``path`` from ``best[t + 1, node]``, the score of being at that node in frame ``t``."""
    node, junction, chain = -1, len(graph.fans) - 2, 0
    for t in range(len(path), 0, -1):
        top, came = np.float32(2 * NEVER), node
        if node >= 0:
            top = best[t, node] + graph.stay[node]
        if node > graph.heads[chain]:
            if best[t, node - 1] + graph.leave[node - 1] > top:
                came = node - 1
        else:
            weight = graph.weights[chain] if node >= 0 else np.float32(0)
            for other in range(len(graph.heads) - 1):
                last = graph.heads[other + 1] - 1
                score = best[t, last] + graph.leave[last] + weight
                if graph.goal[last] == junction and score > top:
                    top, came, chain = score, last, other
            while graph.fans[junction] > chain:
                junction -= 1
        node = path[t - 1] = came


def best_path(graph: Graph, scores: Floats) -> tuple[float, Nodes]:
    """The best path's log-likelihood and nodes, given log-likelihoods ``(frames, nodes)``."""
    path = np.empty(len(scores), np.int32)
    rows = np.arange(len(scores), dtype=np.int32)
    return viterbi(graph, np.ascontiguousarray(scores, np.float32), rows, path), path
