"""What the turns add up to."""

from collections.abc import Iterable
from itertools import cycle

from unmingle.names import REST
from unmingle.turns import Turn

Span = tuple[float, float]

#: For the mixture, and for ``rest``.
NEUTRAL = "#7d8799"
# Mid tones, which show on white and on black. Yellow is left for overlaps.
_COLOURS = ["#2f8fe6", "#e8632c", "#17a673", "#b262e0", "#e0528f", "#12a5b8", "#8a9a1b", "#a9774b"]


def colours(names: Iterable[str]) -> list[str]:
    """One for each track."""
    unused = cycle(_COLOURS)
    return [NEUTRAL if name == REST else next(unused) for name in names]


def speaking(turns: Iterable[Turn], name: str) -> list[Span]:
    """When one person speaks. Turns of theirs that overlap, as in some label files, count once."""
    return _covered([(turn.start, turn.end) for turn in turns if turn.speaker == name], 1)


def overlaps(people: Iterable[list[Span]]) -> list[Span]:
    """When two or more speak, from each person's :func:`speaking`."""
    return _covered([span for spans in people for span in spans], 2)


def duration(spans: Iterable[Span]) -> float:
    return sum(end - start for start, end in spans)


def _covered(spans: list[Span], times: int) -> list[Span]:
    """The longest stretches that lie in at least so many of the spans."""
    events = sorted([(start, 1) for start, _ in spans] + [(end, -1) for _, end in spans])
    found: list[Span] = []
    depth, began = 0, 0.0
    for time, change in events:
        depth += change
        if change > 0 and depth == times:
            began = found.pop()[0] if found and found[-1][1] == time else time
        elif change < 0 and depth == times - 1 and time > began:
            found.append((began, time))
    return found
