"""What a model is trained from: a list of recordings and their words, and perhaps a grammar."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from unmingle.audio.tables import read_table, read_text
from unmingle.errors import UnmingleError

#: The joint search grows with the square of this.
MOST_WORDS = 100
# Unicode's categories of punctuation, and of invisible marks.
_NOT_SPOKEN = {"Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Cf"}


@dataclass(frozen=True)
class Lesson:
    """One row of a list."""

    path: Path
    words: tuple[str, ...]
    speaker: str
    #: ``list.csv, line 7``, to begin a message with.
    place: str


def words_in(text: str) -> tuple[str, ...]:
    """The words of ``text`` in lower case, without the punctuation around them."""
    text = unicodedata.normalize("NFC", text).lower()
    marks = "".join(mark for mark in set(text) if unicodedata.category(mark) in _NOT_SPOKEN)
    return tuple(filter(None, (word.strip(marks) for word in re.split(r"[\s,;|]+", text))))


def read_lessons(index: Path) -> list[Lesson]:
    """The rows of a list with the columns ``file`` and ``text``, and perhaps ``speaker``."""
    lessons = []
    for row in read_table(index, ["file", "text"]):
        name, words = row.cells["file"], words_in(row.cells["text"])
        if not name:
            raise UnmingleError(f"{row.place}: names no file")
        # A list that was made on Windows parts folders with backslashes.
        path = index.parent / name.replace("\\", "/")
        if not path.is_file():
            raise UnmingleError(f"{row.place}: there is no file {path}")
        if not words:
            raise UnmingleError(f"{row.place}: the text is empty; give the words said in {name}")
        # With no speaker named, a recording is only known to have the same one throughout.
        lessons.append(Lesson(path, words, row.cells.get("speaker") or row.place, row.place))
    if not lessons:
        raise UnmingleError(f"{index}: lists no recordings")
    return lessons


def vocabulary(lessons: Sequence[Lesson]) -> tuple[str, ...]:
    words = sorted({word for lesson in lessons for word in lesson.words})
    if len(words) > MOST_WORDS:
        raise UnmingleError(
            f"the texts have {len(words):,} different words; the limit is {MOST_WORDS}"
        )
    return tuple(words)


def read_grammar(path: Path, known: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """The words allowed at each position: one line for each, less blank lines and # comments."""
    positions = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        words = words_in(line.partition("#")[0])
        for word in words:
            if word not in known:
                raise UnmingleError(f"{path}, line {number}: no recording has the word {word!r}")
        if words:
            positions.append(tuple(sorted(set(words))))
    if not positions:
        raise UnmingleError(f"{path}: has no words; give one line for each position in a sentence")
    return tuple(positions)
