"""One writer to a folder. The system drops the lock of a process that dies, so none goes stale."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

LOCK = ".unmingle-lock"
_POLL_SECONDS = 0.1


@contextmanager
def holding(folder: Path, waiting: Callable[[], None]) -> Iterator[None]:
    """Make ``folder`` and lock it, calling ``waiting`` for as long as someone else has it.

    Afterwards the lock's file is gone, and so are the folders made here, if they are still empty.
    """
    created = [path for path in [folder, *folder.parents] if not os.path.lexists(path)]
    path = folder / LOCK
    try:
        while (file := _locked(path)) is None:
            waiting()
            time.sleep(_POLL_SECONDS)
        with file:
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()
    finally:
        if sys.platform == "win32":
            # Windows removes a file only when nobody has it open.
            with suppress(OSError):
                path.unlink()
        for made in created:
            with suppress(OSError):
                made.rmdir()


def _locked(path: Path) -> BinaryIO | None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
    except FileNotFoundError:
        # A run that failed may just have cleared its empty folders away; if so, this succeeds.
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
    with suppress(BlockingIOError, PermissionError, FileNotFoundError):
        _lock(file)
        # The last holder removes the file as it leaves, and a lock on that one guards nothing.
        if os.path.samestat(os.fstat(file.fileno()), path.stat()):
            return file
    file.close()
    return None


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
