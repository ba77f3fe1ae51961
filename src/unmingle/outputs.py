"""A folder of tracks: its files appear together, and a manifest, written last, lists them."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unmingle.errors import UnmingleError
from unmingle.files import check_writable, new_file, writing_to

MANIFEST = "manifest.json"
_STAGING = ".unmingle-partial"


@dataclass
class Staging:
    """Where a folder's files are written until all of them are whole."""

    folder: Path
    #: The files that the last run made here, which this one replaces.
    listed: list[str]
    inputs: list[Path]
    files: list[str] = field(default_factory=list)

    def path(self, name: str) -> Path:
        """Where to write what will be ``folder / name``."""
        final = self.folder / name
        if name not in self.listed and os.path.lexists(final):
            check_writable(final, force=True, inputs=self.inputs)
            raise UnmingleError(f"{final}: exists, and unmingle did not make it; move it away")
        self.files.append(name)
        return self.folder / _STAGING / name


def check_folder(folder: Path, *, force: bool, inputs: Iterable[Path]) -> list[str]:
    """Refuse a folder whose tracks may not be replaced; else give the files that will be."""
    manifest = _read_manifest(folder)
    if manifest.get("complete") and not force:
        raise UnmingleError(f"{folder}: already has tracks; use -f (force=True) to replace them")
    listed: list[str] = manifest.get("files", [])
    for name in listed:
        check_writable(folder / name, force=True, inputs=inputs)
    return listed


@contextmanager
def output_folder(
    folder: Path, made_from: Mapping[str, Any], *, force: bool, inputs: Iterable[Path]
) -> Iterator[Staging]:
    """Gather files, and put them in ``folder`` in place of the last run's if all goes well."""
    inputs = list(inputs)
    with writing_to(folder):
        staging = Staging(folder, check_folder(folder, force=force, inputs=inputs), inputs)
        created = [path for path in [folder, *folder.parents] if not path.exists()]
        (folder / _STAGING).mkdir(parents=True, exist_ok=True)
        try:
            yield staging
            _commit(staging, made_from)
        finally:
            shutil.rmtree(folder / _STAGING, ignore_errors=True)
            for path in created:
                with suppress(OSError):
                    path.rmdir()


def _commit(staging: Staging, made_from: Mapping[str, Any]) -> None:
    folder = staging.folder
    # If the moves are interrupted, this lets the next run clear up after them.
    _write_manifest(folder, {"complete": False, "files": sorted({*staging.listed, *staging.files})})
    for name in staging.listed:
        (folder / name).unlink(missing_ok=True)
    for name in staging.files:
        (folder / _STAGING / name).replace(folder / name)
    _write_manifest(folder, {"complete": True, "files": staging.files, "made_from": made_from})


def _write_manifest(folder: Path, contents: dict[str, Any]) -> None:
    with new_file(folder / MANIFEST, force=True) as temporary:
        temporary.write_text(json.dumps({"unmingle": 1, **contents}, indent=2) + "\n")


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if manifest["unmingle"] == 1 and all(Path(name).name == name for name in manifest["files"]):
            return manifest
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, KeyError, TypeError):
        pass
    raise UnmingleError(f"{path}: is damaged, or not unmingle's; move it away or write elsewhere")
