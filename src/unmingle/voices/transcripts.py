"""The words of a transcript as people type it."""

import re
import unicodedata
from pathlib import Path

from unmingle.audio.tables import read_text

# What is written but not said: [laughs], <unk>, a leading time, and a leading "Ann:".
_UNSAID = re.compile(
    r"\[[^\]\n]*\]|<[^>\n]*>|^[ \t]*\(?\d+(:\d\d)+([.,]\d+)?\)?|^[ \t]*\w+( \d+)?:(?=\s)",
    re.MULTILINE,
)
# A word may hold apostrophes. The signs are said aloud, in words that the recogniser must guess.
_WORD = re.compile(r"\w+(?:'\w+)*|[%&@+=$£€°]")
_APOSTROPHES = str.maketrans("\u2019\u2018\u02bc\u00b4`_", "''''' ")


def transcript_beside(audio: Path) -> Path | None:
    """``talk.txt`` or ``talk.wav.txt``, for ``talk.wav``."""
    names = [stem + suffix for stem in (audio.stem, audio.name) for suffix in (".txt", ".TXT")]
    return next((path for path in map(audio.with_name, names) if path.is_file()), None)


def read_words(path: Path) -> list[str]:
    return words_of(read_text(path))


def words_of(text: str) -> list[str]:
    """Lower-case words with no accents and no punctuation."""
    letters = unicodedata.normalize("NFKD", text.translate(_APOSTROPHES)).casefold()
    # Accents, and marks of no width such as soft hyphens.
    plain = "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf"))
    return _WORD.findall(_UNSAID.sub(" ", plain))
