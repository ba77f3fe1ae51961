"""A folder of tracks: its files appear together, and a manifest, written last, lists them."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from unmingle.errors import UnmingleError
from unmingle.files import check_writable, flush_to_disk, writing_to
from unmingle.locks import LOCK, holding
from unmingle.manifest import MANIFEST, Manifest
from unmingle.progress import Progress, no_progress

#: The stage that progress shows while the folder is another run's.
WAITING = "waiting for another run"
_STAGING = ".unmingle-partial"
_USE_FORCE = "use -f (force=True) to replace them"


@dataclass
class Staging:
    """Where a folder's files are written until all of them are whole."""

    folder: Path
    #: What the last run left here.
    earlier: Manifest
    inputs: list[Path]
    #: What this run will leave. Its sizes are filled in at the end.
    manifest: Manifest
    #: Whether the folder turned out to hold all of this already, so that there is nothing to write.
    finished: bool = False
    _paths: dict[str, Path] = field(default_factory=dict)

    def path(self, name: str) -> Path:
        """Where to write what will be ``folder / name``."""
        final = self.folder / name
        if name not in self.earlier.files and os.path.lexists(final):
            check_writable(final, force=True, inputs=self.inputs)
            raise UnmingleError(f"{final}: exists, and unmingle did not make it; move it away")
        return self._paths.setdefault(name, self._partial(name))

    def rename(self, name: str, new_name: str) -> None:
        """Give a file that has been written another name."""
        self._paths.pop(name).replace(self.path(new_name))

    def commit(self, *, keeping: bool) -> None:
        """Move the files in, in place of the last run's, or with ``keeping`` only where none is."""
        sizes = {name: path.stat().st_size for name, path in self._paths.items()}
        kept = {
            n: s for n, s in self.earlier.files.items() if keeping and (self.folder / n).exists()
        }
        # Everything that needs room on the disk comes before anything is taken away.
        # If the moves are interrupted, the first of these lets the next run clear up after them.
        moving, done = self._partial("moving"), self._partial("done")
        moving.write_bytes(Manifest(files=self.earlier.files | sizes).to_bytes())
        done.write_bytes(replace(self.manifest, complete=True, files=sizes | kept).to_bytes())
        for path in [*self._paths.values(), moving, done]:
            flush_to_disk(path)
        if not keeping:
            moving.replace(self.folder / MANIFEST)
            for name in self.earlier.files:
                (self.folder / name).unlink(missing_ok=True)
        for name in sizes.keys() - kept.keys():
            self._paths[name].replace(self.folder / name)
        done.replace(self.folder / MANIFEST)

    def _partial(self, name: str) -> Path:
        return self.folder / _STAGING / f"{name}.part"


@contextmanager
def output_folder(
    folder: Path,
    made_from: dict[str, Any],
    *,
    force: bool,
    inputs: Iterable[Path],
    progress: Progress = no_progress,
) -> Iterator[Staging]:
    """Gather files, and put them in ``folder`` if all goes well. One run has a folder at a time.

    Without ``force``, tracks made from anything else are refused, and those made from the same are
    left as they are: see :attr:`Staging.finished`.
    """
    inputs = list(inputs)
    with writing_to(folder):
        # A finished folder with nothing to clear up needs no lock, and may be read-only by now.
        if not force and not (folder / LOCK).exists() and (done := _finished(folder, made_from)):
            yield Staging(folder, done, inputs, done, finished=True)
            return
        with holding(folder, lambda: progress(WAITING, 0)):
            shutil.rmtree(folder / _STAGING, ignore_errors=True)
            if not force and (done := _finished(folder, made_from)):
                yield Staging(folder, done, inputs, done, finished=True)
                return
            earlier = Manifest.of(folder)
            keeping = earlier.complete and not force
            if keeping and (changes := _changes(folder, earlier, made_from)):
                raise UnmingleError(
                    f"{folder}: already has tracks, and {'; '.join(changes)}; {_USE_FORCE}"
                )
            for name in earlier.files:
                check_writable(folder / name, force=True, inputs=inputs)
            staging = Staging(folder, earlier, inputs, Manifest(made_from=made_from))
            try:
                (folder / _STAGING).mkdir()
                yield staging
                staging.commit(keeping=keeping)
            finally:
                shutil.rmtree(folder / _STAGING, ignore_errors=True)


def outputs_in(folder: Path) -> set[str]:
    """The names of the files that unmingle put in a folder."""
    with suppress(UnmingleError, OSError):
        return set(Manifest.of(folder).files)
    return set()


def _finished(folder: Path, made_from: dict[str, Any]) -> Manifest | None:
    manifest = Manifest.of(folder)
    whole = manifest.complete and all((folder / name).exists() for name in manifest.files)
    return manifest if whole and not _changes(folder, manifest, made_from) else None


def _changes(folder: Path, manifest: Manifest, made_from: dict[str, Any]) -> list[str]:
    changes = manifest.changes(made_from)
    for name in manifest.tracks.values():
        with suppress(FileNotFoundError):
            if (folder / name).stat().st_size != manifest.files[name]:
                changes.append(f"{name} was altered after it was written")
    return changes
