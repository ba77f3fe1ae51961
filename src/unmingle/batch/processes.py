"""Worker processes for ``-j``.

The standard pool fails every job when one worker dies, passes on no progress, and runs the caller's
script again in each worker. Here each worker has a pipe and a thread of its own, so a death costs
one job one try.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, Self

from unmingle.batch.jobs import Done, Job, run_job
from unmingle.errors import UnmingleError
from unmingle.progress import Progress
from unmingle.threads import default_threads

# A job that kills two workers in a row is taken to be the cause.
_TRIES = 2
# Ctrl-C reaches every process at the terminal. The parent answers it, and stops the workers.
_WORKER = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    f"from {__name__} import serve; serve()"
)


class Processes:
    """Runs jobs in ``count`` processes, which share the cores among them."""

    def __init__(self, count: int) -> None:
        self._threads_each = max(default_threads() // count, 1)
        self._minders = ThreadPoolExecutor(count)
        self._workers: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._stopped = False

    def start(self, job: Job, progress: Progress) -> Future[Done]:
        return self._minders.submit(self._run, job, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopped = True
            for worker in self._workers.values():
                worker.terminate()
        self._minders.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            _bury(worker)

    def _run(self, job: Job, progress: Progress) -> Done:
        for _ in range(_TRIES):
            worker = self._worker()
            try:
                _send(worker.stdin, (job, self._threads_each))
                while (message := _receive(worker.stdout))[0] == "progress":
                    progress(*message[1])
            except (OSError, EOFError, pickle.UnpicklingError):
                _bury(worker)
                continue
            if message[0] == "failed":
                raise message[1]
            done: Done = message[1]
            return done
        raise UnmingleError(
            f"its worker died {_TRIES} times (status {worker.returncode}); memory may have run out"
        )

    def _worker(self) -> "subprocess.Popen[bytes]":
        """This thread's worker, started afresh if it has none alive."""
        with self._lock:
            if self._stopped:
                raise UnmingleError("the batch was stopped")
            worker = self._workers.get(threading.get_ident())
            if worker is None or worker.returncode is not None:
                path = os.pathsep.join(sys.path)
                worker = self._workers[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-P", "-c", _WORKER],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
                )
            return worker


def serve() -> None:
    """A worker's life. If the parent is gone, its next word fails, and it clears up and ends."""
    signal.signal(signal.SIGTERM, _stop)
    # Nothing that a library prints may get into the pipe.
    with suppress(EOFError, OSError), os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        while True:
            job, threads = _receive(sys.stdin.buffer)
            try:
                done = run_job(job, threads, lambda *news: _send(answers, ("progress", news)))
            except Exception as error:
                _send(answers, ("failed", error))
            else:
                _send(answers, ("done", done))


def _stop(number: int, _: object) -> None:
    """Unwind, and say no more: a compiled library that is loading prints what interrupts it."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    sys.exit(128 + number)


def _send(pipe: IO[bytes] | None, message: object) -> None:
    assert pipe is not None
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _receive(pipe: IO[bytes] | None) -> Any:
    assert pipe is not None
    return pickle.load(pipe)


def _bury(worker: "subprocess.Popen[bytes]") -> None:
    """Close its pipes and wait for it."""
    with suppress(OSError), worker:
        pass
