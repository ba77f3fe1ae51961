"""Who speaks when: what is heard, with what the user has marked laid over it."""

from dataclasses import dataclass

import numpy as np

from unmingle.arrays import Flags, Floats
from unmingle.conversation.activity import chances_of, speaking
from unmingle.conversation.linking import link
from unmingle.conversation.listening import FRAME_SECONDS, Window

# Overlap shows that there is a second person, though they never speak alone, once it fills this
# share of the speech and this long.
_TELLING_SHARE, _TELLING_SECONDS = 0.1, 0.5
# Less than this in a whole recording is a noise.
_LEAST_SPEECH_SECONDS = 0.3


@dataclass(frozen=True)
class Diarisation:
    """A row for each person: the marked, in their order, and then the rest by first speech."""

    #: ``(people, frames)``.
    chances: Floats
    speaking: Flags


def diarise(windows: list[Window], marks: Flags, speakers: int | None) -> Diarisation:
    """``marks`` is ``(names, frames)``: who the user says is speaking."""
    at_once = np.concatenate([window.chances.sum(axis=0).round() for window in windows])
    # Each frame is in two windows.
    overlap = bool((at_once > 1).sum() * FRAME_SECONDS / 2 >= _TELLING_SECONDS)
    fewest = 2 if overlap and (at_once > 1).sum() >= _TELLING_SHARE * (at_once > 0).sum() else 1
    groups = link(windows, marks, speakers, overlap=overlap)
    order = np.argsort(-(groups.names @ np.arange(len(marks), 0, -1)), kind="stable")
    unheard = max((speakers or fewest) - len(order), 0)
    chances = chances_of(windows, np.pad(groups.directions[order], ((0, unheard), (0, 0))))

    # In marked time, only an overlap can add someone.
    marked = marks.any(axis=0)
    chances[:, marked] *= (marks.sum(axis=0) < speaking(chances).sum(axis=0))[marked]
    chances[: len(marks)][marks] = 1
    talk = speaking(chances)
    talk[: len(marks)] |= marks
    found = np.arange(len(marks), len(talk))
    if not speakers:
        found = found[talk[found].sum(axis=1) * FRAME_SECONDS >= _LEAST_SPEECH_SECONDS]
    first_speech = np.where(talk[found].any(axis=1), talk[found].argmax(axis=1), talk.shape[1])
    kept = np.r_[np.arange(len(marks)), found[first_speech.argsort(kind="stable")]]
    return Diarisation(chances[kept], talk[kept])
