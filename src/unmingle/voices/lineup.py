"""The fast search within one excerpt: which voices fit it best, and the evidence for each.

One matrix product finds each voice's nearest atom to each frame. That ranks groups of voices
cheaply, and only the first few get a real factorisation, so time grows with the number of
voices and not with the number of pairs.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from unmingle.arrays import Floats
from unmingle.nmf import Settings, Solver, cost
from unmingle.voices.recipe import Recipe

#: Places in the line-up, in ascending order.
Group: TypeAlias = tuple[int, ...]

# Sparse and short: a mixture of anybody's atoms can match a frame, but only the right person's
# match it with few.
# Atoms that were learnt under squared error are parts of spectra, so a frame needs more of them.
_FITS = {
    "kl": Settings("kl", sparsity=1.5, iterations=9),
    "squared": Settings("kl", sparsity=0.7, iterations=13),
}
# Groups that are factorised at each size, and voices around which pairs are formed.
_SHORTLIST = {2: 8, 3: 4, 4: 4}
_LEADERS = 6
LARGEST_GROUP = max(_SHORTLIST)
# The crowd's atoms that come nearest to the excerpt stand for a stranger, in a voice's number.
_STRANGER_ATOMS = 256
_STRANGER = -1
# One in this many of the crowd's atoms make about as many as a voice has.
_DECOY_EVERY = 15
# The judge has met no longer line-up.
_LONGEST_JUDGED = 32
# The lowest bands show pitch, which tells people apart who share a microphone.
_BASS_SHARE = 0.35
_TINY = np.float32(1e-20)


class Lineup:
    """The voices' dictionaries and the crowd's, over the ``heard`` bands.

    Each band is divided by the crowd's mean, so that the weak treble has a say.
    """

    def __init__(
        self, dictionaries: Sequence[Floats], recipe: Recipe, crowd: Floats, heard: slice
    ) -> None:
        self.heard, self.fit = heard, _FITS[recipe.learning.loss]
        self._scale = 1 / _unit(crowd).mean(axis=0)[heard]
        self.crowd = _unit(self.whitened(crowd))
        self.dictionaries = [_unit(self.whitened(dictionary)) for dictionary in dictionaries]
        self.voices = len(dictionaries)
        if self.voices == 1:
            # Evidence is a comparison within a pair, so a lone voice stands beside a decoy.
            self.dictionaries.append(self.crowd[::_DECOY_EVERY])

    def whitened(self, spectra: Floats) -> Floats:
        scaled: Floats = spectra[:, self.heard] * self._scale
        return scaled


class Hearing:
    """One excerpt against a line-up."""

    def __init__(self, lineup: Lineup, excerpt: Floats) -> None:
        self._lineup = lineup
        self._heard_share = lineup.crowd.shape[1] / excerpt.shape[1]
        frames = lineup.whitened(excerpt)
        self._frames = frames / (frames.mean(axis=1, keepdims=True) + _TINY)
        directions = np.ascontiguousarray(_unit(self._frames).T)
        #: ``(voices, frames)``: how far each frame is from each voice's nearest atom.
        self._distances = _distance([(d @ directions).max(axis=0) for d in lineup.dictionaries])
        likeness = lineup.crowd @ directions
        nearest = likeness.max(axis=0)
        self._crowd_distances = _distance(nearest)
        order = np.argsort((nearest - likeness).min(axis=1), kind="stable")
        self._stranger = lineup.crowd[order[:_STRANGER_ATOMS]]
        self._fits: dict[Group, tuple[Floats, Floats]] = {}

    def promise(self) -> Floats:
        """For each voice, by how much it comes nearer to the frames than anybody else does."""
        everyone = np.vstack([self._distances, self._crowd_distances])
        runner_up = np.partition(everyone, 1, axis=0)[1]
        lead: Floats = np.maximum(runner_up - self._distances, 0).sum(axis=1)
        return lead

    def best_pair(self) -> Group:
        leaders = np.argsort(self._distances.sum(axis=1), kind="stable")[:_LEADERS]
        return self.best_with_one_more([(int(leader),) for leader in leaders])

    def best_with_one_more(self, groups: Sequence[Group]) -> Group:
        """The best fit that adding a voice to one of ``groups`` gives."""
        guesses = {}
        for group in groups:
            nearest = self._distances[list(group)].min(axis=0)
            for voice, total in enumerate(np.minimum(self._distances, nearest).sum(axis=1)):
                if voice not in group:
                    guesses[tuple(sorted((*group, voice)))] = float(total)
        ranked = sorted(guesses, key=guesses.__getitem__)
        return self.best_of(ranked[: _SHORTLIST[len(ranked[0])]])

    def best_of(self, groups: Iterable[Group]) -> Group:
        return min(groups, key=lambda group: float(self._fit(group)[0][0].sum()))

    def evidence(self, voice: int, group: Group) -> Floats:
        """What the judge weighs: how fits with ``voice`` compare with fits with a stranger."""
        others = tuple(member for member in group if member != voice)
        groups = (_STRANGER,), (voice,), group, others, (_STRANGER, *others), (_STRANGER, *group)
        stranger, alone, whole, without, replaced, joined = (self._fit(g)[0] for g in groups)
        own, crowd = self._distances[voice], self._crowd_distances
        rivals = np.vstack([self._distances[list(others)], crowd]).min(axis=0)
        series = [
            *(stranger - alone),
            *(stranger - without),
            *(without - whole),
            *(replaced - whole),
            *(replaced - joined),
            self._fit(group)[1][group.index(voice)],
            rivals - own,
            crowd,
        ]
        # Somebody who takes one short turn shows in the best stretch, and hardly in the mean.
        span = np.ones(max(len(own) // 5, 1))
        sizes = [len(self._lineup.dictionaries[member]) for member in group]
        return np.array(
            [
                *(values.mean() for values in series),
                *(np.convolve(values, span / len(span), "valid").max() for values in series),
                *stranger.mean(axis=1),
                len(group),
                self._heard_share,
                np.log(len(own)),
                np.log(sizes[group.index(voice)] / np.mean(sizes)),
                np.log(min(self._lineup.voices, _LONGEST_JUDGED)),
            ],
            np.float32,
        )

    def _fit(self, group: Group) -> tuple[Floats, Floats]:
        """Each frame's cost for a band, over all and in the bass; each member's share of it."""
        if group not in self._fits:
            parts = [
                self._stranger if member == _STRANGER else self._lineup.dictionaries[member]
                for member in group
            ]
            dictionary = np.concatenate(parts)
            activations = Solver(dictionary, self._lineup.fit).solve(self._frames)
            fit, bands = self._lineup.fit, dictionary.shape[1]
            costs: Floats = np.stack(
                [
                    cost(self._frames[:, :top], dictionary[:, :top], activations, fit) / top
                    for top in (bands, int(_BASS_SHARE * bands))
                ]
            )
            starts = np.cumsum([0, *map(len, parts[:-1])])
            used = np.add.reduceat(activations, starts, axis=1).T
            self._fits[group] = costs, used / used.sum(axis=0)
        return self._fits[group]


def _unit(rows: Floats) -> Floats:
    unit: Floats = rows / (np.sqrt(np.einsum("ab,ab->a", rows, rows)) + _TINY)[:, None]
    return unit


def _distance(cosines: Floats | list[Floats]) -> Floats:
    distance: Floats = np.log(np.float32(1.001) - np.asarray(cosines))
    return distance
