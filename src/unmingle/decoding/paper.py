"""Reyes-Gomez and Jojic's method: the split of the regions that a recogniser finds likeliest."""

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Flags, Floats, Indices
from unmingle.decoding.boundaries import SUBBANDS, find_boundaries, subband_of, subband_sums
from unmingle.decoding.compiled import compiled
from unmingle.decoding.features import FINE, TOP_HZ, filter_bank, reference
from unmingle.decoding.graph import Graph, best_path, viterbi
from unmingle.decoding.listening import FRAME_WEIGHT, Heard, listen
from unmingle.decoding.missing import EVERY_SUBBAND, spectral_features
from unmingle.decoding.question import Answer, Question
from unmingle.decoding.queyranne import Split, polish, queyranne
from unmingle.decoding.regions import SILENT, find_regions

# Beside the network's. The Gaussians take each band of each frame as news, and so are far too sure.
_GAUSSIAN_WEIGHT = 0.15
_VOICE_WEIGHT = 0.1
_LEAST_SHARE = 0.03


class Partitions:
    """A clip's regions, and the recogniser's score for every way of sharing them out.

    A partition is an integer, whose bit ``i`` is the side that gets region ``i``. Silent cells go
    to both sides. Without ``network``, only the Gaussians score, as in the paper.
    """

    def __init__(
        self, question: Question, power: Floats, frequencies: NDArray[np.float64], *, network: bool
    ) -> None:
        self._question, self._frequencies = question, frequencies
        #: ``(frames, subbands)``.
        self.regions = regions = find_regions(find_boundaries(power, frequencies))
        #: N in the paper.
        self.count = int(regions.max()) + 1
        fine = power @ filter_bank(FINE, frequencies)
        features = spectral_features(fine / reference(fine), regions)
        scores = question.model.missing_data.scores(features, _sets(regions == SILENT))
        self._voices = np.zeros(self.count)
        if network:
            heard = listen(question.model, power, frequencies)
            share = subband_sums(heard.share * fine, FINE) / (subband_sums(fine, FINE) + 1e-30)
            share = np.where(regions == SILENT, 0.5, share.clip(_LEAST_SHARE, 1 - _LEAST_SHARE))
            scores *= FRAME_WEIGHT * _GAUSSIAN_WEIGHT
            scores += FRAME_WEIGHT * _network_scores(heard, share)
            leaning = _VOICE_WEIGHT * (2 * share - 1) * heard.voice[:, None]
            self._voices += np.bincount(regions.ravel() + 1, leaning.ravel())[1:]
        self._scores = scores
        self._node_scores = scores.reshape(-1, scores.shape[2]).take(question.either.state, axis=1)

    def likelihood(self, partition: int) -> float:
        """L_T in the paper: the sum of both sides' best paths' log-likelihoods."""
        graph = self._question.either
        return _likelihood(graph, self._node_scores, self.regions, self._voices, partition)

    def search(self) -> Split:
        """The likeliest partition that Queyranne's algorithm finds."""
        if self.count < 2:
            return Split(0, -self.likelihood(0), 1)

        def cost(partition: int) -> float:
            return -self.likelihood(partition)

        return polish(cost, self.count, queyranne(cost, self.count))

    def answer(self, partition: int) -> Answer:
        """Each side's words. With a keyword, the first side is whichever is likelier to have it."""
        silent = self.regions == SILENT
        ones = (partition >> np.maximum(self.regions, 0)) & 1 == 1
        found = []
        for first in (ones,) if self._question.symmetric else (ones, ~ones):
            scores, paths = 0.0, []
            for graph, cells in zip(self._question.graphs, (first, ~first), strict=True):
                heard = self._scores[np.arange(len(cells)), _sets(cells | silent)]
                score, path = best_path(graph, heard[:, graph.state])
                scores += score
                paths.append(path)
            found.append((scores, paths, first))
        _, paths, first = max(found, key=lambda each: each[0])
        subbands = subband_of(self._frequencies[self._frequencies < TOP_HZ])
        mask = np.where(silent, 0.5, first).astype(np.float32)[:, subbands]
        return Answer((paths[0], paths[1]), mask)


def search_regions(
    question: Question, power: Floats, frequencies: NDArray[np.float64], *, network: bool = True
) -> Answer:
    partitions = Partitions(question, power, frequencies, network=network)
    return partitions.answer(partitions.search().subset)


def _network_scores(heard: Heard, share: Floats) -> Floats:
    """``(frames, sets, states)``: a talker in that state, and louder in just that set of subbands.

    Whether the talker is the louder in the frame as a whole is summed out.
    """
    members = (np.arange(EVERY_SUBBAND + 1) >> np.arange(SUBBANDS)[:, None] & 1).astype(np.float32)
    as_louder = np.exp(np.log(share) @ members + np.log1p(-share) @ (1 - members))
    scores: Floats = np.log(np.stack([as_louder, as_louder[:, ::-1]], axis=-1) @ heard.states)
    return scores


def _sets(cells: Flags) -> Indices:
    """Each frame's set of subbands, from ``(frames, subbands)``."""
    sets: Indices = cells @ (1 << np.arange(SUBBANDS))
    return sets


@compiled
def _likelihood(
    graph: Graph, scores: Floats, regions: Indices, voices: NDArray[np.float64], partition: int
) -> float:
    """``scores`` has a row for each frame and set of subbands, and ``voices`` one a region."""
    rows = np.empty((2, len(regions)), np.int32)
    for t in range(len(regions)):
        rows[:, t] = t * (EVERY_SUBBAND + 1)
        for subband in range(SUBBANDS):
            region = regions[t, subband]
            for side in range(2):
                if region == SILENT or (partition >> region) & 1 == side:
                    rows[side, t] += 1 << subband
    agreement = 0.0
    for region in range(len(voices)):
        agreement += voices[region] if (partition >> region) & 1 else -voices[region]
    nowhere = np.empty(0, np.int32)
    words = viterbi(graph, scores, rows[0], nowhere) + viterbi(graph, scores, rows[1], nowhere)
    return words + abs(agreement)
