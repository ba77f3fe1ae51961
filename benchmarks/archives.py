"""Many short files: -j 2 against -j 1 on one core, and the same bytes from both and from Dask."""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path

import soundfile

from benchmarks import cases
from benchmarks.measuring import UNMINGLE, command_cost, show


@contextmanager
def dask_cluster(count: int) -> Iterator[tuple[str, list[subprocess.Popen]]]:
    """A scheduler's address and its workers, all on loopback, in a folder of their own."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(role: str, *options: str) -> subprocess.Popen:
            line = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host=127.0.0.1"]
            line += ["--no-dashboard", "--dashboard-address=127.0.0.1:0", *options]
            process = subprocess.Popen(line, cwd=folder, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler, notice = start("scheduler", "--port=0", "--scheduler-file=s"), folder / "s"
        while not (notice.exists() and notice.read_text().rstrip().endswith("}")):
            if scheduler.poll() is not None:
                raise RuntimeError("the scheduler did not start")
            time.sleep(0.05)
        address = json.loads(notice.read_text())["address"]
        options = address, "--nthreads=1", "--no-nanny", f"--local-directory={folder}"
        yield address, [start("worker", *options) for _ in range(count)]


def make_list(folder: Path, count: int) -> Path:
    """The first 4 s of each of ``pairs-same``, over and over, each with its own two voices."""
    lines = ["file,voices"]
    for number, case in enumerate(islice(cycle(cases.pairs("same")), count)):
        soundfile.write(folder / f"{number}.wav", case.mixture[: 4 * cases.RATE], cases.RATE)
        lines.append(f"{number}.wav," + ";".join(save_voice(folder, s).name for s in case.sources))
    (folder / "list.csv").write_text("\n".join(lines))
    return folder / "list.csv"


def save_voice(folder: Path, speaker: str) -> Path:
    """A voice of 20 s is quick to enrol, and has as many atoms as any."""
    if not (path := folder / f"{speaker}.voice").exists():
        cases.voice(speaker, seconds=20).save(path)
    return path


def digest(folder: Path) -> str:
    total = hashlib.sha256()
    for path in sorted(folder.rglob("*.*")):
        total.update(bytes(path.relative_to(folder)) + path.read_bytes())
    return total.hexdigest()[:12]


def many_files(folder: Path, count: int, *, dask: bool) -> None:
    command = [*UNMINGLE, "separate", "--list", make_list(folder, count), "-o"]
    show("run", "seconds", "speed-up", "digest of all the files")
    one = command_cost([*command, folder / "one"], cores=1).seconds
    show("-j 1, one core", one, 1.0, digest(folder / "one"))
    two = command_cost([*command, folder / "two", "-j", 2], cores=2).seconds
    show("-j 2", two, one / two, digest(folder / "two"))
    if dask:
        with dask_cluster(2) as (address, _):
            cluster = command_cost([*command, folder / "dask", "--scheduler", address]).seconds
        show("Dask, two workers", cluster, one / cluster, digest(folder / "dask"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--no-dask", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        many_files(Path(folder), options.files, dask=not options.no_dask)


if __name__ == "__main__":
    main()
