"""Who may be in a recording, from the ways in which users name voices."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from unmingle.errors import UnmingleError
from unmingle.names import check_names
from unmingle.voices.enrolment import enroll
from unmingle.voices.voice import SUFFIX, Voice

#: A voice, a ``.voice`` file, a folder of them, a recording, or ``NAME=`` and a file or folder.
VoiceInput: TypeAlias = "Voice | str | os.PathLike[str]"
Voices: TypeAlias = "Cast | VoiceInput | Iterable[VoiceInput] | Mapping[str, VoiceInput] | None"


@dataclass(frozen=True)
class Cast:
    """The ``named`` voices always get a track; ``candidates``, from folders, if they are heard."""

    named: tuple[Voice, ...] = ()
    candidates: tuple[Voice, ...] = ()

    def __post_init__(self) -> None:
        check_names(voice.name for voice in self.everyone)
        for voice in self.everyone[1:]:
            if not voice.recipe.same_features(self.everyone[0].recipe):
                first = self.everyone[0]
                raise UnmingleError(
                    f"{first.name!r} has the preset {first.recipe.preset} and {voice.name!r} has "
                    f"{voice.recipe.preset}; enrol them with the same one"
                )

    @property
    def everyone(self) -> tuple[Voice, ...]:
        return self.named + self.candidates


def cast_of(voices: Voices) -> Cast:
    """Load, or enrol, each of ``voices``. Recordings take the preset of the saved voices."""
    if isinstance(voices, Cast):
        return voices
    if isinstance(voices, Voice | str | os.PathLike):
        voices = [voices]
    given = voices.items() if isinstance(voices, Mapping) else map(_split_name, voices or ())
    named: list[Voice | tuple[str, Path]] = []
    candidates: list[Voice] = []
    for name, source in given:
        if isinstance(source, Voice):
            named.append(source if name is None else replace(source, name=name))
        elif (path := Path(source)).is_dir() and name is None:
            candidates += _folder_of_voices(path)
        elif path.suffix.lower() == SUFFIX:
            named.append(Voice.load(path, name))
        else:
            named.append((path.stem if name is None else name, path))
    saved = [voice for voice in [*named, *candidates] if isinstance(voice, Voice)]
    preset = saved[0].recipe.preset if saved else "default"
    enrolled = (v if isinstance(v, Voice) else enroll(v[1], v[0], preset=preset) for v in named)
    return Cast(tuple(enrolled), tuple(candidates))


def _split_name(source: VoiceInput) -> tuple[str | None, VoiceInput]:
    # Unlike Path.exists, this says no to a name that is too long for a file.
    if not isinstance(source, str) or "=" not in source or os.path.exists(source):  # noqa: PTH110
        return None, source
    name, _, path = source.partition("=")
    if not path:
        raise UnmingleError(f"{source!r} names no file; write NAME=FILE, with no spaces at the =")
    # A shell leaves the ~ in ann=~/ann.wav as it is.
    return name, os.path.expanduser(path)  # noqa: PTH111


def _folder_of_voices(folder: Path) -> list[Voice]:
    files = [file for file in sorted(folder.iterdir()) if file.suffix.lower() == SUFFIX]
    if not (voices := [Voice.load(file) for file in files if not file.name.startswith(".")]):
        raise UnmingleError(
            f"{folder}: has no {SUFFIX} files; for a folder of one person's recordings, "
            f"write NAME={folder}"
        )
    return voices
