"""Each search against brute force."""

from itertools import product

import numpy as np
import pytest

from unmingle import queyranne
from unmingle.decoding import graph as graphs
from unmingle.decoding.joint import Evidence, joint_viterbi
from unmingle.decoding.queyranne import Split, polish


def members(subset, size):
    return (subset >> np.arange(size)) & 1 == 1


def cut(random, size):
    weights = random.random((size, size)) * (random.random((size, size)) < 0.6)
    return lambda s: (weights + weights.T)[members(s, size)][:, ~members(s, size)].sum()


def mutual_information(random, size):
    mixing = random.normal(size=(size, size + 1))
    covariance = mixing @ mixing.T

    def entropy(inside):
        return np.linalg.slogdet(covariance[inside][:, inside])[1]

    return lambda s: entropy(members(s, size)) + entropy(~members(s, size))


@pytest.mark.parametrize("family", [cut, mutual_information])
@pytest.mark.parametrize("size", range(2, 9))
def test_queyranne_is_exact_on_symmetric_submodular_functions(family, size):
    for seed in range(5):
        cost = family(np.random.default_rng(seed), size)
        split = queyranne(cost, size)
        assert 0 < split.subset < 2**size - 1
        assert split.cost == pytest.approx(min(map(cost, range(1, 2**size - 1))))
        assert split.cost == pytest.approx(cost(split.subset))


def test_the_memo_evaluates_no_split_twice():
    cost, asked = cut(np.random.default_rng(0), 16), []
    split = queyranne(lambda s: asked.append(min(s, s ^ 0xFFFF)) or cost(s), 16)
    assert split.evaluations == len(asked) == len(set(asked))


def test_polish_ends_where_no_single_move_helps():
    costs = np.random.default_rng(0).random(256)
    split = polish(costs.__getitem__, 8, Split(1, costs[1], 0))
    moves = {split.subset ^ 1 << bit for bit in range(8)} - {0, 255}
    assert split.cost == costs[split.subset] <= min(costs[1], *costs[list(moves)])


TOPOLOGY = graphs.Topology(np.int32([2, 3, 2]), np.linspace(0.3, 0.8, 8, dtype=np.float32))
SENTENCE, LOOP = graphs.sentence_arcs([[0, 1], [1, 2]]), graphs.loop_arcs(3, -1.0)
GRAMMARS = [SENTENCE, LOOP, graphs.requiring(SENTENCE, 1), graphs.requiring(LOOP, 2)]


def dense(graph):
    """The log-probabilities of starting in each node, of each move, and of ending."""
    nodes, junctions = len(graph.state), len(graph.fans) - 1
    entries = np.full((junctions, nodes), -np.inf)
    for junction in range(junctions):
        chains = slice(*graph.fans[junction : junction + 2])
        entries[junction, graph.heads[chains]] = graph.weights[chains]
    moves = np.full((nodes, nodes), -np.inf)
    for node, goal in enumerate(graph.goal):
        onward = entries[goal] if goal >= 0 else np.where(np.arange(nodes) == node + 1, 0, -np.inf)
        moves[node] = graph.leave[node] + onward
        moves[node, node] = max(moves[node, node], graph.stay[node])
    return entries[0], moves, np.where(graph.goal == junctions - 1, graph.leave, -np.inf)


def best_score(starts, moves, ends, scores):
    best = starts + scores[0]
    for frame in scores[1:]:
        best = (best[:, None] + moves).max(axis=0) + frame
    return (best + ends).max()


def path_score(starts, moves, ends, scores, path):
    heard = scores[np.arange(len(path)), path].sum()
    return starts[path[0]] + moves[path[:-1], path[1:]].sum() + ends[path[-1]] + heard


@pytest.mark.parametrize(("arcs", "frames"), list(product(GRAMMARS, [5, 9, 20])))
def test_viterbi_finds_the_best_path(arcs, frames):
    graph = graphs.build_graph(TOPOLOGY, arcs)
    scores = 3 * np.random.default_rng(frames).normal(size=(frames, 8))[:, graph.state]
    score, path = graphs.best_path(graph, scores)
    assert score == pytest.approx(best_score(*dense(graph), scores), abs=1e-3)
    assert score == pytest.approx(path_score(*dense(graph), scores, path), abs=1e-3)


@pytest.mark.parametrize("arcs", [(SENTENCE, SENTENCE), (GRAMMARS[3], LOOP)])
def test_the_joint_search_is_viterbi_on_the_product_of_two_graphs(arcs):
    a, b = (graphs.build_graph(TOPOLOGY, each) for each in arcs)
    first, second = np.exp(2 * np.random.default_rng(0).normal(size=(2, 12, 8, 2))).astype("f")
    evidence = Evidence(first, second, 0.5, 0.3)
    echoes = (a.word[:, None] == b.word) & (b.word != graphs.PAUSE)
    chances = first[:, a.state] @ second[:, b.state].swapaxes(1, 2)
    scores = (0.5 * np.log(chances) - 0.3 * echoes).reshape(12, -1)
    starts, moves, ends = (np.add.outer(x, y) for x, y in zip(dense(a), dense(b), strict=True))
    both = starts.ravel(), moves.swapaxes(1, 2).reshape(starts.size, -1), ends.ravel(), scores

    score, paths = joint_viterbi(a, b, evidence, 1_000.0, 1_000)
    assert score == pytest.approx(best_score(*both), abs=1e-3)
    assert score == pytest.approx(path_score(*both, paths[0] * len(b.state) + paths[1]), abs=1e-3)
    # However narrow the beam, what comes out is a pair of whole sentences.
    score, paths = joint_viterbi(a, b, evidence, 1.0, 3)
    assert score == pytest.approx(path_score(*both, paths[0] * len(b.state) + paths[1]), abs=1e-3)
