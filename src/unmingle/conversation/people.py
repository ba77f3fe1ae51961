"""The plan for a conversation: find the people, enrol them, and name them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from unmingle.arrays import Flags, Floats
from unmingle.conversation.activity import widened
from unmingle.conversation.diarisation import Diarisation, diarise
from unmingle.conversation.listening import FRAME_SECONDS, GRID, frames_in, listen
from unmingle.conversation.masker import ConversationMasker
from unmingle.conversation.self_enrolment import solo_speech, voice_from, with_stand_ins
from unmingle.errors import UnmingleError
from unmingle.names import check_names, found_names, safe_spelling
from unmingle.networks.adaptation import blind_masker
from unmingle.networks.refiner import Refiner
from unmingle.plan import Plan
from unmingle.progress import Progress
from unmingle.survey import Survey
from unmingle.threads import ordered_map, single_threaded_products
from unmingle.turns import Turn, turns_of
from unmingle.voices.voice import Voice

# Speech is learnt from only this many frames away from anybody else's.
_CLEARANCE = 4
# Frames of someone's speech that are enough to recognise them by.
_TELLING_FRAMES = 600


def conversation_plan(
    survey: Survey,
    voices: Sequence[Voice],
    labels: Sequence[Turn],
    *,
    speakers: int | None,
    segmentation: Path | None,
    threads: int,
    progress: Progress,
) -> Plan:
    """A track for each of the ``voices`` and the ``labels``' names, and for the people found."""
    given = {voice.name: voice for voice in voices}
    # RTTM has a name in its safe spelling.
    typed = {safe_spelling(name): name for name in given}
    labels = [replace(turn, speaker=typed.get(turn.speaker, turn.speaker)) for turn in labels]
    marked = list(dict.fromkeys(turn.speaker for turn in labels))
    names = list(dict.fromkeys([*given, *marked]))
    check_names(names)
    if speakers and speakers < len(names):
        raise UnmingleError(
            f"{len(names)} people are named, which is more than {speakers} speakers"
        )
    marks = _marks(labels, marked, frames_in(survey))
    windows = listen(survey, marks.sum(axis=0) > 0, segmentation, threads, progress)
    found = diarise(windows, marks, speakers)
    if len(found.speaking) < len(names):
        found = diarise(windows, marks, len(names))

    solo = _solo(found)
    speech = solo_speech(survey, solo, progress)
    seconds = solo.sum(axis=1) * FRAME_SECONDS
    learnt = list(
        ordered_map(
            lambda row: voice_from(speech[row], float(seconds[row]), survey.bandwidth),
            range(len(solo)),
            threads,
        )
    )
    if not names and len(learnt) == 2 and not all(learnt) and _mostly_overlapped(found):
        return Plan(survey, blind_masker(survey))

    rows = dict(zip(marked, count()))
    unplaced = [voice for voice in voices if voice.name not in rows]
    rows |= _recognised(unplaced, {r: speech[r] for r in range(len(marked), len(solo))}, survey)
    others = [row for row in range(len(solo)) if row not in rows.values()]
    order = [rows[name] for name in names] + others
    # With names and no count, anybody else is a stranger.
    if speakers or not names:
        names += found_names(len(others), names)
    cast = [learnt[row] for row in order]
    for place, name in enumerate(names):
        own, sample = cast[place], given.get(name)
        longer = sample if own is None or (sample and sample.seconds > 4 * own.seconds) else own
        cast[place] = longer and replace(longer, name=name)
    found = Diarisation(found.chances[order], found.speaking[order])
    turns = [
        turn
        for name, talk in zip(names, found.speaking, strict=False)
        for turn in turns_of(name, talk, GRID, survey.seconds)
    ]
    used = [given.get(name) or voice for name, voice in zip(names, cast, strict=False)]
    return Plan(
        survey,
        ConversationMasker(names, with_stand_ins(cast, found.speaking, survey), found, survey),
        sorted(turns, key=lambda turn: turn.start),
        [voice for voice in used if voice],
    )


def _marks(labels: Sequence[Turn], names: list[str], frames: int) -> Flags:
    marks = np.zeros((len(names), frames), bool)
    for turn in labels:
        start, stop = (round(time / FRAME_SECONDS) for time in (turn.start, turn.end))
        marks[names.index(turn.speaker), start:stop] = True
    return marks


def _solo(found: Diarisation) -> Flags:
    near = widened(found.chances > 0.3, _CLEARANCE)
    alone: Flags = found.speaking & (near.sum(axis=0) - near == 0)
    return alone


def _mostly_overlapped(found: Diarisation) -> bool:
    at_once = found.speaking.sum(axis=0)
    return bool(2 * (at_once > 1).sum() > (at_once > 0).sum())


def _recognised(voices: list[Voice], speech: dict[int, Floats], survey: Survey) -> dict[str, int]:
    """Each voice's row: the person whose solo speech it explains the largest share of."""
    if not voices:
        return {}
    from scipy.optimize import linear_sum_assignment

    model = Refiner(voices, survey.bandwidth).model
    fits = np.zeros((len(voices), len(speech)))
    with single_threaded_products():
        for column, features in enumerate(speech.values()):
            frames = features[:: 1 + len(features) // _TELLING_FRAMES]
            won = np.einsum("ktb,tb->k", model.shares(frames), frames)
            fits[:, column] = won[: len(voices)] / (won.sum() + 1e-20)
    rows = list(speech)
    return {voices[v].name: rows[c] for v, c in zip(*linear_sum_assignment(-fits), strict=True)}
