"""Queyranne's algorithm: the best way to split a set in two. It knows nothing of audio.

Sets are integers, with bit ``i`` standing for element ``i``.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Split:
    #: One side, which is neither empty nor everything.
    subset: int
    cost: float
    #: How many times the cost function was called.
    evaluations: int


def queyranne(cost: Callable[[int], float], size: int) -> Split:
    """The proper subset of ``size`` elements, two or more, with the least ``cost``.

    ``cost`` must be symmetric: a set costs what its complement does. If it is also submodular, the
    result is exact; otherwise it is a heuristic. A memo sees that no split is evaluated twice.

    Each round orders the groups greedily, notes the last one as a candidate, and merges it with
    the last but one. The order takes off each group's own cost, which Reyes-Gomez and Jojic's
    pseudo-code leaves out and the guarantee needs.

    >>> edges = {(0, 1): 5, (1, 2): 1, (2, 3): 4}
    >>> queyranne(lambda s: sum(w for (a, b), w in edges.items() if (s >> a ^ s >> b) & 1), 4).cost
    1
    """
    if size < 2:
        raise ValueError("fewer than two elements cannot be split")
    everything = (1 << size) - 1
    memo: dict[int, float] = {}

    def recall(subset: int) -> float:
        key = subset ^ everything if subset & 1 else subset
        if (known := memo.get(key)) is None:
            known = memo[key] = cost(key)
        return known

    groups = [1 << element for element in range(size)]
    candidates = []
    while len(groups) > 1:
        own = {group: recall(group) for group in groups}
        chosen = previous = groups[0]
        waiting = [group for group in groups if group != chosen]
        while len(waiting) > 1:
            keys = [recall(chosen | group) - own[group] for group in waiting]
            previous = waiting.pop(keys.index(min(keys)))
            chosen |= previous
        candidates += waiting
        groups[groups.index(previous)] |= waiting[0]
        groups.remove(waiting[0])
    best = min(candidates, key=recall)
    return Split(best, recall(best), len(memo))


def polish(cost: Callable[[int], float], size: int, split: Split) -> Split:
    """Move single elements across while that lowers the cost, for costs that are not submodular."""
    subset, least, evaluations = split.subset, split.cost, split.evaluations
    element = unmoved = 0
    while unmoved < size:
        moved = subset ^ 1 << element
        element, unmoved = (element + 1) % size, unmoved + 1
        if 0 < moved < (1 << size) - 1:
            evaluations += 1
            if (value := cost(moved)) < least:
                subset, least, unmoved = moved, value, 1
    return Split(subset, least, evaluations)
