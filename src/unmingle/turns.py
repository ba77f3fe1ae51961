"""Who speaks when."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unmingle.arrays import Flags, Floats, Indices
from unmingle.names import REST
from unmingle.spectra.stft import Framing

_SMOOTHING_SECONDS = 0.1
# Someone speaks where their track is within this of its own loud frames, 30 dB ...
_LOUD_SHARE = 1e-3
# ... and holds this much of the mixture, 15 dB down. Less than that is leakage.
_MIXTURE_SHARE = 0.03
_LONGEST_PAUSE_SECONDS = 0.4
_SHORTEST_TURN_SECONDS = 0.2


@dataclass(frozen=True)
class Turn:
    """A stretch in which ``speaker`` talks, in seconds. Turns may overlap."""

    speaker: str
    start: float
    end: float


def runs(flags: Flags) -> Indices:
    """``(runs, 2)``: the start and stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def turns_of(speaker: str, speaking: Flags, framing: Framing, seconds: float) -> list[Turn]:
    """Frame-by-frame activity as turns, with short pauses closed and blips dropped."""
    spans: list[list[float]] = []
    for run in runs(speaking):
        start, end = np.clip(framing.times(run - 0.5), 0, seconds).tolist()
        if spans and start - spans[-1][1] < _LONGEST_PAUSE_SECONDS:
            spans[-1][1] = end
        else:
            spans.append([start, end])
    return [
        Turn(speaker, round(start, 3), min(round(end, 3), seconds))
        for start, end in spans
        if end - start >= _SHORTEST_TURN_SECONDS
    ]


def turns_in_tracks(
    names: Sequence[str], energy: Floats, framing: Framing, seconds: float
) -> list[Turn]:
    """The turns, in order of start, that ``(tracks, frames)`` of energy show."""
    reach = round(_SMOOTHING_SECONDS / 2 * framing.rate / framing.hop)
    window = np.ones(2 * reach + 1, np.float32)
    smooth = np.stack([np.convolve(row, window)[reach : reach + len(row)] for row in energy])
    mixture = smooth.sum(axis=0)
    turns: list[Turn] = []
    for name, own in zip(names, smooth, strict=True):
        leading = own > 0.5 * mixture
        if name != REST and leading.any():
            loud = max(np.percentile(own[leading], 90), _LOUD_SHARE * mixture.mean() * 10)
            speaking = (own > _LOUD_SHARE * loud) & (own > _MIXTURE_SHARE * mixture)
            turns += turns_of(name, speaking, framing, seconds)
    return sorted(turns, key=lambda turn: turn.start)
