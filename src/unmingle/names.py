"""People's names, and their spelling in file names and RTTM."""

import re
import unicodedata
from collections.abc import Iterable

from unmingle.errors import UnmingleError

#: The track for strangers, and for whatever sounds while nobody has the turn.
REST = "rest"
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_BYTES = 120


def safe_spelling(name: str) -> str:
    """The name as one word that is a plain file name on every system, in its own alphabet."""
    letters = (
        letter if unicodedata.category(letter)[0] in "LMN" or letter in "-_." else " "
        for letter in unicodedata.normalize("NFC", name)
    )
    word = "_".join("".join(letters).split())
    word = word.encode()[:_LONGEST_BYTES].decode(errors="ignore").lstrip("._-").rstrip(".") or "_"
    return f"_{word}" if _WINDOWS_DEVICE.match(word) else word


def file_key(name: str) -> str:
    """Equal for two file names that some file system would take for one."""
    return unicodedata.normalize("NFKC", name).upper().casefold()


def found_names(count: int, taken: Iterable[str] = ()) -> list[str]:
    """So many of ``speaker-1``, ``speaker-2`` and so on, passing over any that are ``taken``."""
    keys = {file_key(safe_spelling(name)) for name in taken}
    names = (f"speaker-{number + 1}" for number in range(count + len(keys)))
    return [name for name in names if name not in keys][:count]


def check_names(names: Iterable[str]) -> None:
    """Refuse empty names, ``rest``, and two names that would share a file."""
    seen: dict[str, str] = {}
    for name in names:
        key = file_key(safe_spelling(name))
        if not name.strip():
            raise UnmingleError("a voice needs a name")
        if key == REST:
            raise UnmingleError(f"{name!r} cannot name a voice: {REST!r} is everybody else's track")
        if key in seen:
            raise UnmingleError(
                f"the voices {seen[key]!r} and {name!r} would share the file "
                f"{safe_spelling(name)}.wav; rename one"
            )
        seen[key] = name
