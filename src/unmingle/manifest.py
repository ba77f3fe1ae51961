"""The record of what a folder of tracks holds and was made from. docs/files.md has its format."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from unmingle import __version__
from unmingle.errors import UnmingleError

MANIFEST = "manifest.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Manifest:
    """An empty one stands for a folder that has none."""

    #: False only while files are being moved into place.
    complete: bool = False
    #: The size in bytes of each file that unmingle put in the folder.
    files: dict[str, int] = field(default_factory=dict)
    #: The file of each track, by the name as typed.
    tracks: dict[str, str] = field(default_factory=dict)
    transcripts: dict[str, str] = field(default_factory=dict)
    #: What the user should know about the tracks.
    notes: list[str] = field(default_factory=list)
    #: ``input``, ``voices``, ``options`` and whatever else decides the files.
    made_from: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        try:
            stored = json.loads(path.read_bytes())
            if stored["unmingle"] > FORMAT_VERSION:
                raise UnmingleError(f"{path}: was made by a newer unmingle; upgrade to use it")
            manifest = cls(**{part.name: stored[part.name] for part in fields(cls)})
            if manifest._is_sound():
                return manifest
        except (FileNotFoundError, NotADirectoryError):
            return cls()
        except (ValueError, KeyError, TypeError):
            pass
        raise UnmingleError(f"{path}: is damaged, or not unmingle's; move it or write elsewhere")

    def to_bytes(self) -> bytes:
        stored = {"unmingle": FORMAT_VERSION, "release": __version__, **asdict(self)}
        return json.dumps(stored, indent=2).encode() + b"\n"

    def changes(self, made_from: dict[str, Any]) -> list[str]:
        """In words, how ``made_from`` differs from what the folder was made from."""
        then, now = (_flat(json.loads(json.dumps(side))) for side in (self.made_from, made_from))
        if "input sha256" not in then or "input sha256" not in now:
            return ["they may be other ones"]
        return [
            _in_words(key, then.get(key), now.get(key))
            for key in then | now
            if then.get(key) != now.get(key)
        ]

    def _is_sound(self) -> bool:
        """Whether each part has its type, and each file is a plain name inside the folder."""
        typed = all(
            type(value) is type(getattr(self, part)) for part, value in vars(Manifest()).items()
        )
        plain = typed and all(Path(name).name == name not in ("", "..") for name in self.files)
        return plain and set(self.tracks.values()) <= set(self.files)


def digest(path: Path) -> str:
    """The SHA-256 of a file. Unlike its date, that survives a copy."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UnmingleError(f"{path}: {error.strerror}") from error


def _flat(made_from: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for part, value in made_from.items():
        inner = value if isinstance(value, dict) else {"": value}
        flat |= {f"{part} {key}": setting for key, setting in inner.items()}
    return flat


def _in_words(key: str, then: Any, now: Any) -> str:
    part, _, name = key.partition(" ")
    if part == "options" or name == "name":
        before, after = ("unset" if value is None else json.dumps(value) for value in (then, now))
        return f"{name if part == 'options' else f'the {key}'} was {before} and is {after}"
    verb = "was added" if then is None else "was dropped" if now is None else "has changed"
    return (
        f"the voice {name!r} {verb}"
        if part in ("voices", "candidates")
        else f"the {part} file {verb}"
    )
