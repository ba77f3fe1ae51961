"""A voice, and its file. docs/voices.md describes the format."""

import hashlib
import json
import math
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from unmingle.arrays import Floats
from unmingle.errors import UnmingleError
from unmingle.files import new_file
from unmingle.nmf import Settings
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.stored import reading_stored, stored_bytes
from unmingle.voices.recipe import Recipe

FORMAT_VERSION = 1
SUFFIX = ".voice"


@dataclass(frozen=True, eq=False)
class Voice:
    """What one person sounds like: spectra in no order, with no times and no phase."""

    name: str
    #: ``(atoms, bands)``, each of unit norm.
    dictionary: Floats = field(repr=False)
    recipe: Recipe = field(repr=False)
    #: The frequencies that the enrolment held.
    bandwidth: Bandwidth = field(repr=False)
    #: How much speech it was learnt from.
    seconds: float
    #: The phoneme of each atom, if it was enrolled by phoneme.
    labels: tuple[str, ...] | None = field(default=None, repr=False)
    #: The files that it was read or learnt from, which no output may replace. Not stored.
    sources: tuple[Path, ...] = field(default=(), repr=False)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a ``.voice`` file. Without ``force``, an existing file is left alone."""
        with new_file(Path(path), force=force, inputs=self._audio_sources()) as temporary:
            temporary.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        """The contents of its file."""
        description = self._description() | {"sha256": self.fingerprint}
        return stored_bytes(description, {"dictionary": self.dictionary})

    @property
    def fingerprint(self) -> str:
        """A digest of all that is stored."""
        return _digest(self._description(), self.dictionary)

    @classmethod
    def load(cls, path: str | os.PathLike[str], name: str | None = None) -> "Voice":
        """Read a ``.voice`` file. Its name is the file's stem unless given."""
        path = Path(path)
        if not path.is_file():
            raise UnmingleError(f"{path}: no such file")
        wanted = "a voice file; enrol again"
        with reading_stored(path, "voice", FORMAT_VERSION, wanted) as (stored, tensors):
            dictionary = tensors["dictionary"]
            if stored.pop("sha256") != _digest(stored, dictionary):
                raise ValueError("wrong digest")
            recipe = stored["recipe"]
            recipe |= {step: Settings(**recipe[step]) for step in ("learning", "separating")}
            low, high = stored["bandwidth"]
            atoms = len(stored["labels"] or dictionary)
            if dictionary.shape != (atoms, recipe["bands"]) or not (dictionary >= 0).all():
                raise ValueError("not the atoms that it describes")
            return cls(
                path.stem if name is None else name,
                dictionary,
                Recipe(**recipe),
                Bandwidth(low, math.inf if high is None else high),
                stored["seconds"],
                stored["labels"] and tuple(stored["labels"]),
                (path,),
            )

    def _audio_sources(self) -> list[Path]:
        return [path for path in self.sources if path.suffix.lower() != SUFFIX]

    def _description(self) -> dict[str, Any]:
        low, high = self.bandwidth
        return {
            "format": "voice",
            "version": FORMAT_VERSION,
            "recipe": asdict(self.recipe),
            "bandwidth": [low, None if math.isinf(high) else high],
            "seconds": self.seconds,
            "labels": self.labels,
        }


def _digest(description: dict[str, Any], dictionary: Floats) -> str:
    text = json.dumps(description, sort_keys=True).encode()
    return hashlib.sha256(text + dictionary.tobytes()).hexdigest()
