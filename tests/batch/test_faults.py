"""Real signals, full disks and dead workers. None harms earlier work, and a rerun ends the job."""

import os
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import pytest

import unmingle
from benchmarks.archives import dask_cluster
from tests.files.support import RATE, UNMINGLE, command, complaints, contents, unprivileged, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture(scope="module")
def archive(talk, tmp_path_factory):
    """Two short recordings, and between them one that is long enough to be caught in mid-write."""
    folder = tmp_path_factory.mktemp("archive")
    for name, samples in {"a": talk[:RATE], "long": np.tile(talk, 15), "z": talk[-RATE:]}.items():
        write(folder / f"{name}.wav", samples)
    return folder


@pytest.fixture(scope="module")
def finished(archive, voices, tmp_path_factory):
    """What an undisturbed run in one process makes of it."""
    folder = tmp_path_factory.mktemp("finished")
    unmingle.separate_files(archive, folder, voices, refine=False)
    assert len(contents(folder)) == 18
    return contents(folder)


@pytest.fixture
def again(archive, voices, finished):
    def again():
        outcomes = unmingle.separate_files(archive, "out", voices, refine=False)
        assert not any(outcome.error for outcome in outcomes)
        assert contents("out") == finished

    return again


@pytest.fixture
def start():
    """Starts a process in a group of its own, which is killed when the test ends."""
    started = []

    def start(*line, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(psutil.Popen(list(map(str, line)), process_group=0, **pipes | options))
        return started[-1]

    yield start
    for process in started:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def separating(start, archive, given):
    return lambda *more: start(
        UNMINGLE, "separate", archive, "-o", "out", "--no-refine", *given, *more
    )


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def writer_among(processes):
    """Wait until one of ``processes()`` has the long recording's tracks open, and stop it there."""

    def writing():
        for process in processes():
            with suppress(psutil.Error):
                if any("/long/.unmingle-partial/man" in file.path for file in process.open_files()):
                    process.suspend()
                    return process
        return None

    return until(writing)


def visible(folder):
    return {name: raw for name, raw in contents(folder).items() if "/." not in name}


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    ("stop", "jobs"), [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGTERM, 1)]
)
def test_being_stopped_in_mid_write_leaves_no_trace(stop, jobs, separating, finished, again):
    run = separating("-j", jobs)
    writer = writer_among(lambda: [run, *run.children()])
    workers = run.children()
    os.killpg(run.pid, stop)
    writer.resume()
    assert "Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode == 128 + stop
    assert all(map(gone, workers))
    assert not Path("out/long").exists()
    assert contents("out").items() <= finished.items()
    again()


def test_a_kill_in_mid_write_leaves_nothing_that_looks_finished(separating, finished, again):
    run = separating()
    writer_among(lambda: [run]).kill()
    run.wait()
    assert visible("out") == {name: raw for name, raw in finished.items() if name[:2] == "a/"}
    assert not list(Path("out/long").rglob("*.wav"))
    again()


def test_a_kill_under_force_leaves_the_earlier_tracks(separating, finished, again):
    again()
    run = separating("-f")
    writer_among(lambda: [run]).kill()
    run.wait()
    assert visible("out") == finished
    again()


def test_workers_do_not_outlive_a_parent_that_is_killed(separating, again):
    run = separating("-j", 2)
    writer, workers = writer_among(run.children), run.children()
    run.kill()
    writer.resume()
    until(lambda: all(map(gone, workers)))
    assert "Traceback" not in run.communicate(timeout=60)[1]
    again()


def test_a_dead_workers_recording_is_tried_again(separating, finished):
    run = separating("-j", 2)
    writer_among(run.children).kill()
    assert run.communicate(timeout=120)[1].endswith("3 done, 0 skipped, 0 failed\n")
    assert contents("out") == finished


def test_a_recording_that_kills_two_workers_fails_alone(separating, finished, again):
    run = separating("-j", 2)
    for _ in range(2):
        writer = writer_among(run.children)
        writer.kill()
        until(lambda writer=writer: gone(writer))
    assert "long.wav: its worker died 2 times" in run.communicate(timeout=120)[1]
    assert run.returncode == 1
    assert visible("out") == {name: raw for name, raw in finished.items() if "long" not in name}
    again()


def test_a_second_run_into_the_folder_waits_and_then_skips(separating, finished):
    first = separating()
    writer_among(lambda: [first])
    second = separating()
    assert any("waiting for another run" in line for line in islice(second.stderr, 5))
    first.resume()
    assert "long.wav: skipped" in second.stderr.read()
    assert (first.wait(120), second.wait(120)) == (0, 0)
    assert contents("out") == finished


def test_of_unlike_runs_at_once_one_gets_the_folder(archive, voices):
    def run(bits):
        return unmingle.separate_files(archive / "a.wav", "out", voices, refine=False, bits=bits)[0]

    with ThreadPoolExecutor(3) as threads:
        errors = {
            bits: o.error
            for bits, o in zip([16, 24, 32], threads.map(run, [16, 24, 32]), strict=True)
        }
    (winner,) = (bits for bits, error in errors.items() if error is None)
    assert all(f"bits was {winner}" in error for error in errors.values() if error)
    unmingle.separate_files(archive / "a.wav", "alone", voices, refine=False, bits=winner)
    assert contents("out") == contents("alone")


@pytest.fixture
def small_disk(start, tmp_path):
    """A file system of 512 kB, mounted where only a process of this test's has it."""
    (tmp_path / "disk").mkdir()
    script = "mount -t tmpfs -o size=512k tmpfs disk && echo mounted && exec sleep 600"
    if not shutil.which("unshare"):
        pytest.skip("needs unshare, to mount a small disk")
    holder = start("unshare", "--map-root-user", "--mount", "sh", "-c", script)
    if not holder.stdout.readline():
        pytest.skip("needs the right to mount a small disk in a namespace")
    return Path(f"/proc/{holder.pid}/root{tmp_path}/disk")


@pytest.mark.parametrize("format", ["wav", "flac"])
def test_a_disk_that_fills_at_any_point_harms_nothing(format, small_disk, archive, voices):
    def run():
        options = {"refine": False, "format": format, "force": True}
        return unmingle.separate_files(archive / "a.wav", small_disk / "out", voices, **options)[0]

    assert run().error is None
    before, room = contents(small_disk / "out"), shutil.disk_usage(small_disk).free
    for free in range(0, room, 4_096):
        (small_disk / "filler").write_bytes(bytes(room - free))
        error = run().error
        assert contents(small_disk / "out") == before
        if error is None:
            break
        assert error.endswith("cannot be written (No space left on device)")
    assert error is None
    assert free >= sum(map(len, before.values()))


def test_the_command_on_a_full_disk_does_what_fits(small_disk, archive, given, finished):
    done = command("separate", archive, "-o", small_disk, "--no-refine", *given)
    (line,) = complaints(done)
    assert line.endswith("long: cannot be written (No space left on device)")
    assert contents(small_disk) == {n: raw for n, raw in finished.items() if "long" not in n}


def test_nothing_is_written_to_the_installation_or_the_home_folder(archive, given, tmp_path):
    package = Path(unmingle.__file__).parent
    shutil.copytree(package, "site/unmingle", ignore=shutil.ignore_patterns("__pycache__"))
    Path("home").mkdir()
    for folder in [*Path("site").glob("**/"), Path("home")]:
        folder.chmod(0o555)
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    env = kept | {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path / "site")}
    inputs = archive / "a.wav", archive / "z.wav"
    done = command("separate", *inputs, "-j", 2, *given, before=unprivileged(), env=env)
    assert done.returncode == 0, done.stderr
    assert len(list(Path("separated").rglob("man.wav"))) == 2


def test_a_pool_that_breaks_fails_its_recordings_without_raising(archive, voices, again):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(os._exit, 1)
        outcomes = unmingle.separate_files(archive, "out", voices, refine=False, executor=pool)
    assert all("BrokenProcessPool" in outcome.error for outcome in outcomes)
    assert len(outcomes) == 3
    again()


def test_dask_gives_the_same_bytes_though_a_worker_dies(archive, given, finished, start):
    pytest.importorskip("distributed")
    shutil.copytree(archive, "in")
    Path("in/bad.wav").write_text("no")
    voices = [shutil.copy(option.removeprefix("--voice="), ".") for option in given]
    rows = (f"in/{name}.wav,{';'.join(voices)}\n" for name in ("a", "bad", "long", "z"))
    Path("list.csv").write_text("file,voices\n" + "".join(rows))
    with dask_cluster(2) as (address, workers):
        options = ["-o", "out", "--no-refine", "--scheduler", address]
        run = start(UNMINGLE, "separate", "--list", "list.csv", *options)
        writer_among(lambda: [psutil.Process(worker.pid) for worker in workers]).kill()
        said = run.communicate(timeout=120)[1]
    assert run.returncode == 1
    assert "bad.wav: is damaged, or not audio" in said
    assert "in/long.wav: wrote out/long/" in said
    # What the dead worker had finished but not yet reported is found to be up to date.
    assert said.endswith(("3 done, 0 skipped, 1 failed\n", "2 done, 1 skipped, 1 failed\n"))
    assert contents("out") == finished


def test_a_scheduler_that_is_not_there_gets_one_line(archive, given):
    pytest.importorskip("distributed")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in "nonsense://", f"127.0.0.1:{deaf.getsockname()[1]}":
            (line,) = complaints(command("separate", archive, "--scheduler", address, *given))
            assert f"{address}: no Dask scheduler answers there" in line
