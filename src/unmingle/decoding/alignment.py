"""Word HMMs from recordings and their words alone, by Viterbi training from a flat start."""

from collections.abc import Sequence

import numpy as np

from unmingle.arrays import Floats
from unmingle.decoding.features import cosines, log_levels, reference
from unmingle.decoding.gaussians import Marginal, fit_gaussians
from unmingle.decoding.graph import (
    PAUSE,
    SILENCE,
    Graph,
    Nodes,
    Topology,
    best_path,
    build_graph,
    sentence_arcs,
    word_starts,
)
from unmingle.progress import Progress

#: A word has at least this many states, and so takes at least this many frames.
FEWEST_STATES = 2
_MOST_STATES = 12
_FRAMES_PER_STATE = 2.5
# Speech lies between the first and last frames that are within 30 dB of the loudest.
_SPEECH_RANGE = 10**-3.0
# Log-odds for silence outside that stretch. Without them, words' end states learn the room.
_SILENCE_BONUS = 12.0
# Gaussians for each state in successive passes: before and after the words' lengths are known.
_SCHEDULES = ((1, 1, 1, 1), (1, 1, 2))

#: A word in one recording: which word, its first frame, and one past its last.
Span = tuple[int, int, int]


def align(
    powers: Sequence[Floats], sentences: Sequence[Sequence[int]], words: int, progress: Progress
) -> tuple[Topology, list[Nodes], list[list[Span]]]:
    """The words' HMMs, and each recording's state in every frame and the spans of its words.

    ``powers`` are ``(frames, bands)``. Each word gets states in proportion to its usual length.
    """
    powers = [_denoised(power) for power in powers]
    features = [cepstra_of(power) for power in powers]
    stacked = np.concatenate(features)
    speech = [_speech(p, len(said)) for p, said in zip(powers, sentences, strict=True)]
    spans = [_even_spans(*each) for each in zip(speech, sentences, strict=True)]
    passes = 0
    for schedule in _SCHEDULES:
        lengths = _state_counts(spans, words)
        topology = Topology(lengths, np.full(1 + lengths.sum(), 0.6, np.float32))
        labels = [_even_states(topology, *each) for each in zip(spans, features, strict=True)]
        graphs = {
            said: build_graph(topology, sentence_arcs([[word] for word in said]))
            for said in set(map(tuple, sentences))
        }
        for components in schedule:
            gaussians = fit_gaussians(
                stacked, np.concatenate(labels), topology.states, components=components
            )
            scorer, paths = Marginal(gaussians), {}
            for at, said in enumerate(sentences):
                # A recording too hurried for its words' states keeps its even division.
                if lengths[list(said)].sum() <= len(features[at]):
                    graph = graphs[tuple(said)]
                    scores = scorer.scores(features[at], graph.state)
                    scores[: speech[at].start, graph.word == PAUSE] += _SILENCE_BONUS
                    scores[speech[at].stop :, graph.word == PAUSE] += _SILENCE_BONUS
                    _, paths[at] = best_path(graph, scores)
                    labels[at] = graph.state[paths[at]]
            passes += 1
            progress("aligning", passes / sum(map(len, _SCHEDULES)))
        for at, path in paths.items():
            spans[at] = _spans(graphs[tuple(sentences[at])], path)
    return Topology(lengths, _stay(np.concatenate(labels), topology.states)), labels, spans


def cepstra_of(power: Floats) -> Floats:
    """Twelve cepstral coefficients and their slopes, from ``(frames, bands)``."""
    cepstra = log_levels(power / reference(power)) @ cosines(power.shape[1], 12)
    padded = np.concatenate([cepstra[:1], cepstra, cepstra[-1:]])
    return np.hstack([cepstra, padded[2:] - padded[:-2]])


def _denoised(power: Floats) -> Floats:
    """Less the room's steady noise, and over a common floor, so that all pauses look alike."""
    peak = power.mean(axis=1).max()
    noise = np.sort(power, axis=0)[len(power) // 6].clip(max=power.max(axis=0) / 100)
    cleaned: Floats = np.maximum(power - 5 * noise, 0) + peak * np.float32(_SPEECH_RANGE / 10)
    return cleaned


def _speech(power: Floats, words: int) -> range:
    energy = power.mean(axis=1)
    loud = np.flatnonzero(energy >= _SPEECH_RANGE * energy.max())
    # Faint sounds far from anything loud are breaths and clicks.
    vowels = np.flatnonzero(energy >= energy.max() / 50)
    loud = loud[(loud >= vowels[0] - 8) & (loud <= vowels[-1] + 12)]
    # A click beside quiet speech must not leave the words without room.
    return (
        range(loud[0], loud[-1] + 1)
        if loud[-1] - loud[0] >= FEWEST_STATES * words
        else range(len(power))
    )


def _even_spans(speech: range, said: Sequence[int]) -> list[Span]:
    edges = np.linspace(speech.start, speech.stop, len(said) + 1).round().astype(int).tolist()
    return list(zip(said, edges[:-1], edges[1:], strict=True))


def _state_counts(spans: Sequence[Sequence[Span]], words: int) -> Nodes:
    word, start, stop = np.concatenate(spans).T
    usual = np.array([np.median((stop - start)[word == each]) for each in range(words)])
    counts: Nodes = np.clip(
        np.round(usual / _FRAMES_PER_STATE), FEWEST_STATES, _MOST_STATES
    ).astype(np.int32)
    return counts


def _even_states(topology: Topology, spans: Sequence[Span], features: Floats) -> Nodes:
    labels = np.full(len(features), SILENCE, np.int32)
    for word, start, stop in spans:
        steps = np.arange(stop - start) * topology.lengths[word] // max(stop - start, 1)
        labels[start:stop] = topology.firsts[word] + steps
    return labels


def _spans(graph: Graph, path: Nodes) -> list[Span]:
    starts = word_starts(graph, path).tolist()
    return [
        (int(graph.word[path[a]]), a, a + int(np.count_nonzero(graph.state[path[a:b]])))
        for a, b in zip(starts, [*starts[1:], len(path)], strict=True)
    ]


def _stay(labels: Nodes, states: int) -> Floats:
    stays = np.bincount(labels[1:][labels[1:] == labels[:-1]], minlength=states)
    share: Floats = ((stays + 1) / (np.bincount(labels, minlength=states) + 2)).astype(np.float32)
    return np.clip(share, 0.3, 0.9)
