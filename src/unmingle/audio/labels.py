"""Turns as RTTM and as Audacity's labels."""

from collections.abc import Iterable

from unmingle.names import safe_spelling
from unmingle.turns import Turn


def as_rttm(turns: Iterable[Turn], recording: str) -> str:
    return "".join(
        f"SPEAKER {safe_spelling(recording)} 1 {turn.start:.3f} {turn.end - turn.start:.3f} "
        f"<NA> <NA> {safe_spelling(turn.speaker)} <NA> <NA>\n"
        for turn in turns
    )


def as_audacity_labels(turns: Iterable[Turn]) -> str:
    return "".join(
        f"{turn.start:.6f}\t{turn.end:.6f}\t{' '.join(turn.speaker.split())}\n" for turn in turns
    )
