"""Writing one file safely: whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from unmingle.errors import UnmingleError


def check_writable(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse to replace an input, under any of its names, or any other file without ``force``."""
    if not os.path.lexists(path):
        return
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise UnmingleError(f"{path}: is an input, and is never overwritten; write elsewhere")
    if path.is_dir():
        raise UnmingleError(f"{path}: is a folder; name a file")
    if not force:
        raise UnmingleError(f"{path}: already exists; use -f (force=True) to replace it")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Report a failure of the file system as a failure to write ``path``."""
    try:
        yield
    except OSError as error:
        raise UnmingleError(f"{path}: cannot be written ({error.strerror or error})") from error


def flush_to_disk(path: Path) -> None:
    """Wait until a file would survive a power cut. Network disks report their errors only now."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def new_file(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A temporary path, with the same suffix, that becomes ``path`` if all goes well."""
    with writing_to(path):
        check_writable(path, force=force, inputs=inputs)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_name(f".partial-{os.urandom(6).hex()}{path.suffix}")
        try:
            yield temporary
            flush_to_disk(temporary)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
