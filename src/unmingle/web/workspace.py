"""The server's private folder, with the uploads and jobs in it. Requests know them only by key."""

import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from unmingle.audio.reading import AUDIO_SUFFIXES
from unmingle.errors import UnmingleError
from unmingle.locks import holding
from unmingle.names import safe_spelling
from unmingle.progress import Progress
from unmingle.voices.voice import SUFFIX
from unmingle.web.downloads import Downloads

_PREFIX = "unmingle-serve-"
# Many systems keep /tmp in memory, and this on disk.
_ROOMY = "/var/tmp"
#: Made once a folder is locked, so that a server that is just starting keeps its own.
_UPLOADS = "uploads"


class _Stopped(Exception):
    """Ends a job that was cancelled, or the wait for a lock that someone holds."""


@dataclass(frozen=True)
class Upload:
    key: str
    #: The file's name on the user's side.
    name: str
    path: Path


@dataclass
class Job:
    key: str
    folder: Path
    stage: str = "waiting"
    done: float = 0.0
    cancelled: bool = False
    result: Future[Downloads] = field(init=False)

    def progress(self, stage: str, done: float) -> None:
        if self.cancelled:
            raise _Stopped
        self.stage, self.done = stage, float(done)


class Workspace:
    """Jobs run one at a time, and files are removed in turn with them, so none is taken in use."""

    def __init__(self, folder: Path, worker: ThreadPoolExecutor) -> None:
        self.folder, self._worker = folder, worker
        self.uploads: dict[str, Upload] = {}
        self.jobs: dict[str, Job] = {}

    @contextmanager
    def new_upload(self, name: str) -> Iterator[Upload]:
        """Where to write a file, which is kept if all goes well."""
        key, given = secrets.token_urlsafe(), Path(name)
        suffix = given.suffix if given.suffix.lower() in {*AUDIO_SUFFIXES, SUFFIX} else ".audio"
        path = self.folder / _UPLOADS / key / (safe_spelling(given.stem) + suffix)
        path.parent.mkdir()
        try:
            yield (upload := Upload(key, name, path))
        except BaseException as error:
            shutil.rmtree(path.parent)
            if isinstance(error, UnmingleError):
                raise UnmingleError(str(error).replace(str(path), name)) from error
            raise
        self.uploads[key] = upload

    def start(self, work: Callable[[Path, Progress], Downloads]) -> Job:
        key = secrets.token_urlsafe()
        job = self.jobs[key] = Job(key, self.folder / key)
        job.result = self._worker.submit(self._run, job, work, list(self.uploads.values()))
        return job

    def remove(self, key: str) -> None:
        """Forget an upload or a job, cancel it if it is running, and delete its files."""
        if job := self.jobs.pop(key, None):
            job.cancelled = True
            self._worker.submit(shutil.rmtree, job.folder, ignore_errors=True)
        if upload := self.uploads.pop(key, None):
            self._worker.submit(shutil.rmtree, upload.path.parent, ignore_errors=True)

    @staticmethod
    def _run(
        job: Job, work: Callable[[Path, Progress], Downloads], uploads: list[Upload]
    ) -> Downloads:
        try:
            job.progress("starting", 0)
            job.folder.mkdir()
            return work(job.folder, job.progress)
        except Exception as error:
            shutil.rmtree(job.folder, ignore_errors=True)
            if not isinstance(error, UnmingleError | OSError | _Stopped):
                logging.getLogger(__name__).exception("a job failed")
            message = str(error).replace(f"{job.folder}{os.sep}", "")
            for upload in uploads:
                message = message.replace(str(upload.path), upload.name)
            raise UnmingleError(message or type(error).__name__) from error


@contextmanager
def workspace() -> Iterator[Workspace]:
    """A folder that only this user can read, and that is gone afterwards."""
    roomy = "TMPDIR" not in os.environ and os.access(_ROOMY, os.W_OK)
    parent = Path(_ROOMY if roomy else tempfile.gettempdir())
    _remove_abandoned(parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name,
        holding(Path(name), lambda: None),
        ThreadPoolExecutor(1) as worker,
    ):
        space = Workspace(Path(name), worker)
        (space.folder / _UPLOADS).mkdir()
        try:
            yield space
        finally:
            for job in space.jobs.values():
                job.cancelled = True


def _remove_abandoned(parent: Path) -> None:
    """A server that was killed outright leaves its folder, but not its lock on it."""

    def give_up() -> None:
        raise _Stopped

    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError, _Stopped):
            mine = not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()
            if mine and not folder.is_symlink() and (folder / _UPLOADS).is_dir():
                with holding(folder, give_up):
                    pass
                shutil.rmtree(folder)
