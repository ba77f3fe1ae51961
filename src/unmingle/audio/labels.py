"""Turns as RTTM and as Audacity's labels."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from unmingle.audio.tables import read_text
from unmingle.errors import UnmingleError
from unmingle.names import file_key, safe_spelling
from unmingle.turns import Turn

# Seconds, with a point or a comma, perhaps after hours and minutes.
_TIME = re.compile(r"(\d+:){0,2}(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
# The kinds of RTTM line that tell no turn.
_OTHER_RTTM = re.compile(
    r"(SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|(NON-)?LEX(EME)?|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P)$"
)
# A comment, but not a spreadsheet's #N/A; or Audacity's line for a label's frequencies.
_REMARK = re.compile(r";;|#(?!N/A|[A-Z/0]+[!?])|\\")
# A label may start this long after the end: editors pad what they open.
_SLACK_SECONDS = 1.0


def read_labels(path: Path, recording: str | None, seconds: float) -> list[Turn]:
    """The turns in an RTTM or Audacity file, for a recording with this stem and length."""
    by_recording: dict[str, list[tuple[int, Turn]]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        # A spreadsheet may quote every cell. Audacity quotes none, so a name keeps its own quotes.
        quoted = line.startswith('"')
        fields = (" ".join(*csv.reader([line], "excel-tab")) if quoted else line).split()
        if not fields or _REMARK.match(fields[0]) or _OTHER_RTTM.match(fields[0]):
            continue
        try:
            name, turn = (
                _rttm(fields) if fields[0].upper() == "SPEAKER" else ("", _audacity(fields))
            )
        except ValueError as error:
            raise UnmingleError(f"{path}, line {number}: {error}") from error
        # A point label marks a moment, and nobody's turn.
        if turn.end > turn.start:
            by_recording.setdefault(name, []).append((number, turn))
    if not by_recording:
        raise UnmingleError(
            f"{path}: has no turns; mark a stretch for each person, with their name"
        )
    turns = by_recording[_chosen(path, list(by_recording), recording)]
    for number, turn in turns:
        if turn.start > seconds + _SLACK_SECONDS:
            raise UnmingleError(
                f"{path}, line {number}: starts at {turn.start:g} s, but the recording lasts "
                f"{seconds:.1f} s; are these another recording's labels?"
            )
    return sorted((turn for _, turn in turns), key=lambda turn: turn.start)


def _rttm(fields: list[str]) -> tuple[str, Turn]:
    if len(fields) < 8:
        raise ValueError("an RTTM line has the speaker's name in its eighth field")
    # Some tools leave the spaces in a name, which then runs up to the two closing fields.
    name = " ".join(fields[7:-2] if len(fields) > 10 else fields[7:8])
    start = _seconds(fields[3])
    return fields[1], _turn(name, start, start + _seconds(fields[4]))


def _audacity(fields: list[str]) -> Turn:
    if len(fields) < 2 or not _TIME.fullmatch(fields[0]):
        raise ValueError("is neither RTTM nor an Audacity label: start, end and name, between tabs")
    return _turn(" ".join(fields[2:]), _seconds(fields[0]), _seconds(fields[1]))


def _turn(name: str, start: float, end: float) -> Turn:
    if end < start:
        raise ValueError("ends before it starts")
    if end > start and name in ("", "<NA>"):
        raise ValueError("has no name; give each label its speaker's")
    return Turn(unicodedata.normalize("NFC", name), start, end)


def _seconds(text: str) -> float:
    if not _TIME.fullmatch(text):
        raise ValueError(f"{text!r} is not a time in seconds")
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))


def _chosen(path: Path, listed: list[str], recording: str | None) -> str:
    """Which of the recordings in an RTTM file is meant."""
    if len(listed) == 1:
        return listed[0]
    for name in listed:
        if recording and file_key(safe_spelling(recording)) in map(
            file_key, (name, Path(name).stem)
        ):
            return name
    raise UnmingleError(
        f"{path}: has the turns of {len(listed)} recordings ({listed[0]}, {listed[1]}, ...), and "
        f"none is named {recording or 'for an array'}"
    )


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
