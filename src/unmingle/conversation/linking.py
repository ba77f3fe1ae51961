"""Linking each window's own speakers into people, and counting them.

Groups are merged, the likest first. Likeness is the cosine of their embeddings, and also what the
segmentation says: two speakers of one window differ, and windows that overlap hear the same people.
"""

from dataclasses import dataclass

import numpy as np

from unmingle.arrays import Flags, Floats
from unmingle.conversation.listening import FRAME_SECONDS, TICK, WINDOW, Window, by_tick

# Groups that are less alike than this are two people.
_SAME_PERSON = 0.6
# An embedding of this much speech is half noise.
_NOISY_SECONDS = 0.6
# The most that the segmentation can add to a cosine or take from it; half of it after so long.
_LINK_WEIGHT, _LINK_SECONDS = 0.45, 4.0
# It sometimes splits a person, so its say fades out between these cosines.
_PLAINLY_SAME = 0.8, 0.95
# To be counted, someone speaks alone for a second, and for a fiftieth of the speech or for 8 s.
_LEAST_SECONDS, _LEAST_SHARE, _ENOUGH_SECONDS = 1.0, 0.02, 8.0
# Windows merged among themselves first, cautiously, so that time grows only as the length does.
_BATCH, _CAUTION = 60, 0.1


@dataclass(frozen=True)
class Groups:
    """Stretches of speech, each taken to be one person's."""

    #: ``(groups, size)``: summed embeddings.
    vectors: Floats
    seconds: Floats
    #: ``(2, groups, groups)``: seconds of evidence that two are the same, and that they differ.
    links: Floats
    #: ``(groups, names)``: which of the user's names each has, if any.
    names: Flags

    @property
    def directions(self) -> Floats:
        unit: Floats = self.vectors / (np.linalg.norm(self.vectors, axis=1, keepdims=True) + 1e-9)
        return unit

    def likeness(self) -> Floats:
        sure = self.directions * np.sqrt(1 + _NOISY_SECONDS / (self.seconds[:, None] + 0.1))
        same, differ = self.links
        weight = _LINK_WEIGHT * np.interp(
            self.directions @ self.directions.T, _PLAINLY_SAME, [1, 0]
        )
        likeness: Floats = sure @ sure.T + weight * (same - differ) / (
            same + differ + _LINK_SECONDS
        )
        named = self.names.any(axis=1)
        likeness[np.outer(named, named)] = -np.inf
        likeness[self.names @ self.names.T] = np.inf
        np.fill_diagonal(likeness, -np.inf)
        return likeness

    def merged(self, kept: int, gone: int) -> "Groups":
        vectors, seconds, links, names = (part.copy() for part in vars(self).values())
        for part in (vectors, seconds, names, links.swapaxes(0, 1), links.swapaxes(0, 2)):
            part[kept] += part[gone]
        left = np.arange(len(seconds)) != gone
        return Groups(vectors[left], seconds[left], links[:, left][:, :, left], names[left])

    def down_to(self, least: float) -> "Groups":
        """Merged until no two are as alike as ``least``."""
        groups = self
        while (likeness := groups.likeness()).max(initial=-np.inf) >= least:
            groups = groups.merged(*divmod(int(likeness.argmax()), len(likeness)))
        return groups


def link(windows: list[Window], marks: Flags, speakers: int | None, *, overlap: bool) -> Groups:
    """The people, as many as ``speakers`` if they can be told apart.

    ``marks`` is ``(names, frames)``: who the user says is speaking. Where there is ``overlap``,
    someone may never speak alone, and so nobody is split just to make up the number.
    """
    alike = _SAME_PERSON + _CAUTION if overlap else np.inf
    groups = _first_groups(windows[:_BATCH], marks)
    for at in range(_BATCH, len(windows), _BATCH):
        later = _first_groups(windows[at : at + _BATCH], marks)
        groups = _joined(*(part.down_to(_SAME_PERSON + _CAUTION) for part in (groups, later)))
    least = np.clip(_LEAST_SHARE * groups.seconds.sum(), _LEAST_SECONDS, _ENOUGH_SECONDS)
    while len(groups.seconds) > 1 and (likeness := groups.likeness()).max() > -np.inf:
        if len(groups.seconds) <= (speakers or 1) and likeness.max() < alike:
            break
        slight = (groups.seconds < least) & ~groups.names.any(axis=1)
        if likeness.max() < _SAME_PERSON or (~slight).sum() == speakers:
            if slight.any():
                likeness[~slight] = -np.inf
            elif not speakers:
                break
        groups = groups.merged(*divmod(int(likeness.argmax()), len(likeness)))
    return groups


def _first_groups(windows: list[Window], marks: Flags) -> Groups:
    """One for each name's marked speech in these windows, and for each window's own speakers."""
    start, stop = windows[0].first, windows[-1].first + WINDOW
    marked = marks[:, start:stop]
    solos, origins = [by_tick(marked & (marked.sum(axis=0) == 1))], [-1] * len(marks)
    vectors = np.zeros((solos[0].shape[1], windows[0].vectors.shape[1]), np.float32)
    hearings = np.zeros(len(vectors), np.float32)
    for window in windows:
        first = (window.first - start) // TICK
        ticks = slice(first, first + WINDOW // TICK)
        vectors[ticks] += window.vectors
        hearings[ticks] += 1
        solo = by_tick(window.solo[window.solo.sum(axis=1) >= TICK])
        solos.append(np.pad(solo, ((0, 0), (first, len(vectors) - ticks.stop))))
        origins += [window.first] * len(solo)
    solo = np.concatenate(solos)
    weights = solo / hearings
    seconds = weights.sum(axis=1) * np.float32(TICK * FRAME_SECONDS)
    others = 1 - np.eye(len(solo), dtype=np.float32)
    same = weights @ solo.T * np.float32(TICK * FRAME_SECONDS)
    differ = np.equal.outer(origins, origins) * np.minimum.outer(seconds, seconds) * 2
    names = np.eye(len(solo), len(marks), dtype=bool)
    return Groups(weights @ (vectors / hearings[:, None]), seconds, others * [same, differ], names)


def _joined(first: Groups, second: Groups) -> Groups:
    before, after = len(first.seconds), len(second.seconds)
    links = np.zeros((2, before + after, before + after), np.float32)
    links[:, :before, :before], links[:, before:, before:] = first.links, second.links
    return Groups(
        np.concatenate([first.vectors, second.vectors]),
        np.concatenate([first.seconds, second.seconds]),
        links,
        np.concatenate([first.names, second.names]),
    )
