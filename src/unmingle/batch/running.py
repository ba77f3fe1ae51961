"""Running jobs so that one that fails does not stop the rest."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from functools import partial
from itertools import islice
from pathlib import Path

from unmingle.batch.jobs import Done, Job, Outcome, run_job
from unmingle.errors import UnmingleError
from unmingle.names import file_key
from unmingle.outputs import WAITING
from unmingle.progress import Progress, no_progress
from unmingle.threads import default_threads

# Enough to keep a large cluster busy, without handing it a whole archive's voices at once.
_IN_FLIGHT = 1_024
_PROGRESS_SECONDS = 0.5


def run_jobs(
    jobs: Sequence[Job],
    *,
    processes: int = 1,
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> Generator[Outcome]:
    """Each job's outcome, in order. Closing the generator stops the work."""
    if processes < 1:
        raise UnmingleError(f"the number of jobs must be at least 1, not {processes}")
    clashes = _clashes(jobs)
    free = [job for index, job in enumerate(jobs) if index not in clashes]
    tally = _Tally(free, progress)
    if executor is not None:
        outcomes = _on(lambda _, job: executor.submit(run_job, job.anchored()), free, tally)
    elif min(processes, len(free)) > 1:
        outcomes = _in_processes(free, min(processes, len(free)), tally)
    else:
        outcomes = _here(free, tally)
    try:
        for index, job in enumerate(jobs):
            yield Outcome(job.input, error=clashes[index]) if index in clashes else next(outcomes)
    finally:
        outcomes.close()


class _Tally:
    """The progress of a batch, with each recording weighed by the size of its file."""

    def __init__(self, jobs: Sequence[Job], progress: Progress) -> None:
        self._progress = progress
        self._sizes = [_size(job.input) for job in jobs]
        self._left = self._total = sum(self._sizes)
        self._running: dict[int, tuple[str, float]] = {}

    def note(self, index: int, stage: str, done: float) -> None:
        self._running[index] = stage, done

    def finish(self, index: int, *, worked: bool) -> None:
        self._running.pop(index, None)
        self._left -= self._sizes[index]
        if not worked:
            # What was skipped took no time, and must not flatter the estimate.
            self._total -= self._sizes[index]

    def show(self) -> None:
        running = self._running.copy()
        if len(self._sizes) == 1 and running:
            self._progress(*running[0])
        elif running and all(stage == WAITING for stage, _ in running.values()):
            self._progress(WAITING, 0)
        elif self._total:
            begun = sum(
                self._sizes[i] * done for i, (s, done) in running.items() if s == "separating"
            )
            self._progress("separating", 1 - (self._left - begun) / self._total)


class _Cancelled(BaseException):
    """Carries what a caller's ``progress`` raised past the handlers that are meant for a job."""


def _here(jobs: Sequence[Job], tally: _Tally) -> Generator[Outcome]:
    def progress(index: int, stage: str, done: float) -> None:
        tally.note(index, stage, done)
        try:
            tally.show()
        except Exception as error:
            raise _Cancelled(error) from None

    for index, job in enumerate(jobs):
        try:
            outcome = _outcome(
                job, partial(run_job, job, default_threads(), partial(progress, index))
            )
        except _Cancelled as cancelled:
            raise cancelled.args[0] from None
        tally.finish(index, worked=not (outcome.skipped or outcome.error))
        yield outcome


def _in_processes(jobs: Sequence[Job], count: int, tally: _Tally) -> Generator[Outcome]:
    from unmingle.batch.processes import Processes

    with Processes(count) as pool:
        yield from _on(lambda index, job: pool.start(job, partial(tally.note, index)), jobs, tally)


def _on(
    submit: Callable[[int, Job], Future[Done]], jobs: Sequence[Job], tally: _Tally
) -> Generator[Outcome]:
    waiting: Iterator[tuple[int, Job]] = enumerate(jobs)
    running: dict[Future[Done], int] = {}
    outcomes: dict[int, Outcome] = {}
    try:
        for wanted in range(len(jobs)):
            while wanted not in outcomes:
                for index, job in islice(waiting, _IN_FLIGHT - len(running)):
                    running[_submitted(partial(submit, index, job))] = index
                for future in wait(running, _PROGRESS_SECONDS, FIRST_COMPLETED).done:
                    index = running.pop(future)
                    outcomes[index] = outcome = _outcome(jobs[index], future.result)
                    tally.finish(index, worked=not (outcome.skipped or outcome.error))
                tally.show()
            yield outcomes.pop(wanted)
    finally:
        for future in running:
            future.cancel()


def _submitted(submit: Callable[[], Future[Done]]) -> Future[Done]:
    """An executor that has broken refuses more work; each job left is then reported as failed."""
    try:
        return submit()
    except (RuntimeError, OSError) as error:
        failed: Future[Done] = Future()
        failed.set_exception(error)
        return failed


def _outcome(job: Job, result: Callable[[], Done]) -> Outcome:
    try:
        manifest, skipped = result()
    except UnmingleError as error:
        named = str(error).startswith((f"{job.input}:", f"{job.input.absolute()}:"))
        return Outcome(job.input, error=str(error) if named else f"{job.input}: {error}")
    except CancelledError:
        return Outcome(job.input, error=f"{job.input}: was cancelled; run again to finish it")
    except Exception as error:
        return Outcome(job.input, error=f"{job.input}: failed ({type(error).__name__}: {error})")
    tracks = {name: job.folder / file for name, file in manifest.tracks.items()}
    if not all(map(os.path.exists, tracks.values())):
        cause = f"its worker wrote {job.folder}, which is not here; workers must share this storage"
        return Outcome(job.input, error=f"{job.input}: {cause}")
    return Outcome(job.input, tracks, manifest.transcripts, skipped, notes=tuple(manifest.notes))


def _clashes(jobs: Sequence[Job]) -> dict[int, str]:
    """The error of each job whose folder, on any file system, is an earlier job's."""
    owners: dict[str, Job] = {}
    clashes = {}
    for index, job in enumerate(jobs):
        owner = owners.setdefault(file_key(str(job.folder)), job)
        if owner is not job:
            clashes[index] = (
                f"{job.input}: would share the folder {job.folder} with {owner.input}; "
                "rename one, or give it another output"
            )
    return clashes


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
