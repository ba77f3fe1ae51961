"""A CSV list of recordings, each with its own voices and labels. docs/archives.md describes it."""

import os
import re
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from unmingle.audio.tables import Row, read_table
from unmingle.batch.finding import folder_name
from unmingle.batch.jobs import Job
from unmingle.batch.separating import Separating
from unmingle.errors import UnmingleError
from unmingle.saving import Saving

_COLUMNS = ("file", "voices", "labels", "speakers", "output")
_VOICE_COLUMN = re.compile(r"voices?[ _-]?(\d*|[a-z])")


def listed_jobs(path: Path, output: Path, method: Separating, saving: Saving) -> list[Job]:
    """A job for each row, whose voices join ``method``'s and whose settings replace its."""
    rows = read_table(path, ["file"])
    if not rows:
        raise UnmingleError(f"{path}: lists no recordings")
    _check_columns(path, rows[0])
    jobs = []
    for row in rows:
        if not row.cells["file"]:
            raise UnmingleError(f"{row.place}: names no file")
        file = _path(row.cells["file"], path.parent)
        jobs.append(
            Job(file, output / _folder(row, file), _method(row, path.parent, method), saving)
        )
    return jobs


def _check_columns(path: Path, row: Row) -> None:
    """Columns of the user's own are passed over, but a misspelt one of ours must not be."""
    for column in row.cells:
        known = column in _COLUMNS or _VOICE_COLUMN.fullmatch(column)
        if not known and (meant := get_close_matches(column, _COLUMNS[1:], 1, cutoff=0.8)):
            raise UnmingleError(
                f"{path}: has a column {column!r}; name it {meant[0]!r}, or something unlike it"
            )


def _method(row: Row, base: Path, shared: Separating) -> Separating:
    request = shared.request
    if labels := row.cells.get("labels"):
        request = replace(request, labels=_path(labels, base))
    if speakers := row.cells.get("speakers"):
        # A spreadsheet may have made a decimal of it.
        if not (whole := re.fullmatch(r"(\d{1,9})([.,]0{1,2})?", speakers)):
            raise UnmingleError(f"{row.place}: speakers must be a whole number, not {speakers!r}")
        try:
            request = replace(request, speakers=int(whole[1]))
        except UnmingleError as error:
            raise UnmingleError(f"{row.place}: {error}") from error
    cells = [cell for column, cell in row.cells.items() if _VOICE_COLUMN.fullmatch(column)]
    voices = [voice.strip() for cell in cells for voice in re.split(r"[;|\n]", cell)]
    own = tuple(_voice(voice, row, base) for voice in voices if voice)
    return replace(shared, request=request, own_voices=own)


def _voice(text: str, row: Row, base: Path) -> tuple[str | None, Path]:
    name, equals, file = (part.strip() for part in text.partition("="))
    if not equals or os.path.lexists(_path(text, base)):
        return None, _path(text, base)
    if not file:
        raise UnmingleError(f"{row.place}: {text!r} names no file; write NAME=FILE")
    return name, _path(file, base)


def _folder(row: Row, file: Path) -> Path:
    folder = Path(row.cells.get("output", "").replace("\\", "/") or folder_name(file))
    if folder.anchor or ".." in folder.parts or not folder.parts:
        raise UnmingleError(f"{row.place}: output must be a folder inside the output folder")
    return folder


def _path(text: str, base: Path) -> Path:
    """A list typed on Windows means the same on the machine that runs it."""
    return base / os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111
