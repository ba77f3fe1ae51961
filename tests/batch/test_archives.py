"""Folders and lists."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import unmingle
from tests.files.support import RATE, command, complaints, contents, unprivileged, write
from unmingle.cli.console import showing_progress


@pytest.fixture
def short(talk):
    return talk[: RATE // 2]


def test_subfolders_are_mirrored_and_a_bad_file_does_not_stop_the_rest(short, given):
    for name in "a.wav", "2024/a.wav", "2024/may/b.FLAC", ".trash/c.wav", "2024/._a.wav":
        write(f"in/{name}", short)
    Path("in/2024/bad.wav").write_text("no")
    Path("in/notes.txt").write_text("no")
    for skipped in None, True:
        done = command("separate", "in", "-o", "out", "--json", *given)
        records = [json.loads(line) for line in done.stdout.splitlines()]
        assert [(r["input"], r["tracks"].get("man"), r.get("skipped")) for r in records] == [
            ("in/2024/a.wav", "out/2024/a/man.wav", skipped),
            ("in/2024/bad.wav", None, None),
            ("in/2024/may/b.FLAC", "out/2024/may/b/man.wav", skipped),
            ("in/a.wav", "out/a/man.wav", skipped),
        ]
        assert complaints(done) == [f"unmingle: {records[1]['error']}"]
    assert done.stderr.endswith("0 done, 3 skipped, 1 failed\n")


@pytest.mark.parametrize("output", [".", "separated"])
def test_tracks_inside_the_archive_are_not_taken_for_recordings(output, short, voices):
    write("a.wav", short)
    unmingle.separate_files(".", output, voices, refine=False)
    again = unmingle.separate_files(".", output, voices, refine=False)
    assert [(outcome.input, outcome.skipped) for outcome in again] == [(Path("a.wav"), True)]


def test_no_part_of_an_archive_is_passed_over_in_silence(short, given):
    write("disk/a.wav", short)
    write("in/private/b.wav", short).parent.chmod(0)
    Path("in/linked").symlink_to("../disk")
    Path("in/loop").symlink_to(".")
    Path("in/moved.wav").symlink_to("gone.wav")
    done = command("separate", "in", "-o", "out", *given, before=unprivileged())
    Path("in/private").chmod(0o700)
    assert complaints(done) == [
        "unmingle: in/moved.wav: No such file or directory",
        "unmingle: in/private: Permission denied",
    ]
    assert list(Path("out").rglob("man.wav")) == [Path("out/linked/a/man.wav")]


@pytest.fixture
def listed(short, voices):
    """Runs a list that stands in `in/`, and gives each row's folder and manifest."""
    write("in/day 1/a.wav", short)
    write("in/b.wav", short)
    for voice in voices:
        voice.save(f"in/{voice.name}.voice")

    def run(text, **options):
        Path("in/list.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return unmingle.separate_files("in/list.csv", "out", refine=False, force=True, **options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "file,voices\nday 1/a.wav,man.voice;Zoë=woman.voice\n",
        '\ufeffFile;Voices;Notes\r\nday 1\\a.wav;"man.voice; Zoë = woman.voice";good\r\n;;\r\n',
        "Interviews\n\nvoice 1\tfile\tvoice 2\nman.voice\tday 1/a.wav\tZoë=woman.voice",
        "file, voices, labels, speakers\nday 1/a.wav, man.voice | Zoë=woman.voice,,2.0\n",
    ],
)
def test_a_list_means_the_same_however_it_was_saved(text, listed):
    (outcome,) = listed(text)
    assert outcome.input == Path("in/day 1/a.wav")
    assert outcome.tracks == {"man": Path("out/a/man.wav"), "Zoë": Path("out/a/Zoë.wav")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("b.wav,man.voice\n", "needs a header line with the columns file"),
        ("file,voices\n", "lists no recordings"),
        ("file,voices\n,man.voice\n", "line 2: names no file"),
        ("file,voices\nb.wav,man.voice,woman.voice\n", "line 2: has more cells"),
        ("file,voices\nb.wav,ann=\n", "line 2: 'ann=' names no file"),
        ("file,lables\nb.wav,b.txt\n", "name it 'labels'"),
        ("file,speakers\nb.wav,two\n", "line 2: speakers must be a whole number"),
        ("file,speakers\nb.wav,0\n", "line 2: the number of speakers must be"),
        ("file,output\nb.wav,../up\n", "line 2: output must be a folder inside"),
        ("file,output\nb.wav,/up\n", "line 2: output must be a folder inside"),
        ("file\nb.wav\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_list_that_is_unclear_is_refused_before_any_work(text, cause, listed):
    with pytest.raises(unmingle.UnmingleError, match=cause):
        listed(text)
    assert not Path("out").exists()


def test_each_row_has_its_own_voices_labels_and_folder(listed, given, talk):
    write("in/long.wav", talk)
    Path("in/long.txt").write_text("0\t2\tbob\n")
    Path("in/list.csv").write_text(
        "file,voices,labels,speakers,output\n"
        "long.wav,bob=man.voice,long.txt,2,may/first\n"
        "b.wav,lost.voice\n"
        "day 1/a.wav,man.voice\n"
    )
    done = command("separate", "--list", "in/list.csv", "-o", "out", "--voice", "in/woman.voice")
    assert complaints(done) == ["unmingle: in/b.wav: in/lost.voice: no such file"]
    first, last = (
        json.loads(Path(f"out/{folder}/manifest.json").read_text())["made_from"]
        for folder in ("may/first", "a")
    )
    assert (list(first["voices"]), list(last["voices"])) == (["woman", "bob"], ["woman", "man"])
    assert (first["options"]["speakers"], last["options"]["speakers"]) == (2, None)
    assert first["labels"]
    assert not last["labels"]


def test_a_worker_loads_each_voice_once_in_each_batch(listed, monkeypatch):
    loaded, load = [], unmingle.Voice.load
    monkeypatch.setattr(unmingle.Voice, "load", lambda p, *a: loaded.append(p.name) or load(p, *a))
    text = "file,voices,output\n" + "".join(f"b.wav,man.voice;woman.voice,{n}\n" for n in range(4))
    with ThreadPoolExecutor(2) as executor:
        for batches in 1, 2:
            assert not any(outcome.error for outcome in listed(text, executor=executor))
            assert loaded == ["man.voice", "woman.voice"] * batches


def test_tracks_that_stay_on_a_workers_own_disk_are_no_success(short, voices):
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, run, job):
            return super().submit(run, replace(job, folder=Path("its own disk")))

    with Elsewhere() as far:
        outcomes = unmingle.separate_files(write("a.wav", short), "out", voices, executor=far)
    assert "workers must share this storage" in outcomes[0].error


@pytest.mark.parametrize(("terminal", "left"), [(True, "0:03:16"), (False, "about 3 min left")])
def test_progress_comes_with_an_estimate(terminal, left, monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    now = 0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    monkeypatch.setattr("rich.console.monotonic", lambda: now)
    with showing_progress("[talk].wav") as progress:
        for now in 0, 30, 45, 60:
            progress("separating", now / 256)
    said = capsys.readouterr().err
    assert "[talk].wav: separating" in said
    assert left in said


def test_progress_covers_the_batch_and_can_cancel_it(short, voices):
    paths = [write(f"{n}.wav", short) for n in range(4)]
    shares = []

    def progress(stage, done):
        shares.append(done)
        if done > 0.6:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        unmingle.separate_files(paths, "out", voices, refine=False, progress=progress)
    assert shares == sorted(shares)
    assert sorted(path.name for path in Path("out").iterdir()) == ["0", "1"]


def test_help_and_separate_import_nothing_heavy(short, given):
    def imported(*arguments):
        line = [sys.executable, "-X", "importtime", "-m", "unmingle", *arguments]
        report = subprocess.run(line, capture_output=True, text=True, check=True).stderr
        return {row.split("|")[-1].strip() for row in report.splitlines()}

    heavy = {"av", "distributed", "huggingface_hub", "matplotlib", "numba", "scipy", "torch"}
    assert not imported("--help") & (heavy | {"numpy", "rich"})
    assert imported("separate", write("a.wav", short), *given) & (heavy | {"numpy"}) == {"numpy"}
    assert contents("separated")
