"""A bad file gets one line with its name and the cause, and nothing is written."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest

import unmingle
from tests.files.support import RATE, command, complaints, encode, write

CAUSES = {
    "missing.wav": "No such file",
    "empty.wav": "is empty",
    "text.wav": "not audio",
    "words.mp3": "not audio",
    "header only.wav": "holds no audio",
    "nan.wav": "NaN",
    "late infinity.wav": "infinite",
    "mute.mp4": "has no sound track",
    "cut.m4a": "is damaged",
    "playlist.m3u8": "not audio",
    "concat.wav": "not audio",
    "pipe.wav": "is a pipe",
    "rate 0.wav": "the limits are 8,000 and 384,000",
    "rate 1.wav": "the limits are 8,000 and 384,000",
    "rate 4e9.wav": "the limits are 8,000 and 384,000",
    "rate 1e6.aiff": "the limits are 8,000 and 384,000",
    "channels 0.wav": "the limits are 1 and 32",
    "channels 33.wav": "the limits are 1 and 32",
    "channels 65535.wav": "the limits are 1 and 32",
    "weeks.flac": "the limit is 24 hours",
}


def patched(path, at, new):
    raw = path.read_bytes()
    path.write_bytes(raw[:at] + new + raw[at + len(new) :])


@pytest.fixture(scope="module")
def folder(talk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bad")
    (folder / "empty.wav").touch()
    for name in "text.wav", "words.mp3":
        (folder / name).write_text("Minutes of the meeting\n" * 100)
    write(folder / "header only.wav", talk[:0])
    write(folder / "nan.wav", np.r_[talk[:100], np.nan])
    write(folder / "late infinity.wav", np.r_[np.tile(talk, 4), np.inf])
    encode(folder / "mute.mp4", None, None, video=True)
    cut = encode(folder / "cut.m4a", talk, "aac")
    cut.write_bytes(cut.read_bytes()[:5_000])
    encode(folder / "other.mp3", talk, "libmp3lame")
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.mp3\n#EXT-X-ENDLIST\n"
    (folder / "playlist.m3u8").write_text(playlist)
    (folder / "concat.wav").write_text("ffconcat version 1.0\nfile other.mp3\n")
    os.mkfifo(folder / "pipe.wav")
    for rate in "0", "1", "4e9":
        patched(write(folder / f"rate {rate}.wav", talk), 24, struct.pack("<I", int(float(rate))))
    write(folder / "rate 1e6.aiff", talk, 1_000_000)
    for channels in 0, 33, 65_535:
        patched(write(folder / f"channels {channels}.wav", talk), 22, struct.pack("<H", channels))
    patched(write(folder / "weeks.flac", talk[:RATE]), 21, b"\xff" * 5)
    return folder


@pytest.mark.parametrize("name", CAUSES)
def test_the_library_names_the_file_and_the_cause(name, folder, voices):
    with pytest.raises(unmingle.UnmingleError, match=f"{name}: .*{CAUSES[name]}"):
        unmingle.separate(folder / name, voices)


def test_the_command_gives_each_one_line_and_writes_nothing(folder, given):
    done = command("separate", *(folder / name for name in CAUSES), "--no-refine", *given)

    for line, (name, cause) in zip(complaints(done), CAUSES.items(), strict=True):
        assert name in line
        assert cause in line
    assert not list(Path().iterdir())


def test_one_bad_file_gets_one_line_and_no_more(given):
    Path("two\nlines.mp3").write_text("ID3 is all that this has in common with an MP3")
    done = command("separate", "two\nlines.mp3", *given)
    assert done.stderr.splitlines() == complaints(done)
    assert done.stderr.startswith("unmingle: two\\nlines.mp3: is damaged, or not audio")
    assert done.stderr.count("\n") == 1
    assert not done.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "name a recording"),
        (["."], "has no audio files"),
        (["talk.wav", "--format", "mp3"], "choose from wav, flac"),
        (["talk.wav", "--format", "flac", "--bits", "32"], "flac has 16 or 24 bits"),
        (["talk.wav", "-j", "0"], "at least 1"),
        (["a.wav", "b.wav", "--labels", "a.txt"], "give each its own in a --list"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, cause):
    (line,) = complaints(command("separate", *options))
    assert cause in line
