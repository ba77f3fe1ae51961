"""Timing calls and whole commands, and printing figures."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

UNMINGLE = [sys.executable, "-m", "unmingle"]
# A child's peak memory starts from its parent's, so a small process stands between.
_GO_BETWEEN = """
import os, resource, subprocess, sys, time
if cores := int(sys.argv[1]):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
start = time.perf_counter()
subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    #: Peak resident memory.
    megabytes: float


def cpu_seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time that ``call`` takes."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def command_cost(command: Sequence[object], *, cores: int = 0, stdin: object = None) -> Cost:
    """Run a whole process on Linux, held to so many ``cores`` if that is given."""
    arguments = [sys.executable, "-S", "-c", _GO_BETWEEN, str(cores), *map(str, command)]
    done = subprocess.run(arguments, stdin=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def show(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells), "|")
    sys.stdout.flush()
