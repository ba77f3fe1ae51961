"""Making users' files, and running the installed command on them."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

import unmingle

RATE = 16_000
UNMINGLE = shutil.which("unmingle", path=sysconfig.get_path("scripts"))


@pytest.fixture(scope="session")
def clip(speech):
    """Two seconds in which both talk, as each one's sound."""
    return {name: sound[RATE : 3 * RATE] for name, sound in speech.items()}


@pytest.fixture(scope="session")
def talk(clip):
    return sum(clip.values())


@pytest.fixture(scope="session")
def given(voices, tmp_path_factory):
    """The options that name both voices."""
    folder = tmp_path_factory.mktemp("voices")
    for voice in voices:
        voice.save(folder / f"{voice.name}.voice")
    return [f"--voice={folder / voice.name}.voice" for voice in voices]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments, before=(), **options):
    line = [*before, UNMINGLE, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, **options)


def complaints(done):
    """The lines in which a command that failed said why."""
    assert done.returncode == 1, done.stderr
    assert "Traceback" not in done.stderr
    return [line for line in done.stderr.splitlines() if line.startswith("unmingle: ")]


def unprivileged():
    """What to put before a command so that permissions bind it, as they do not bind root."""
    if os.name != "posix":
        pytest.skip("needs POSIX permissions")
    if os.geteuid():
        return []
    dropped = "-dac_override,-dac_read_search"
    before = ["setpriv", f"--bounding-set={dropped}", f"--inh-caps={dropped}"]
    if not shutil.which("setpriv") or subprocess.run([*before, "true"]).returncode:
        pytest.skip("as root, needs setpriv to give up the right to write anywhere")
    return before


def write(path, samples, rate=RATE, subtype=None, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if subtype is None and path.suffix == ".wav":
        subtype = "FLOAT"
    soundfile.write(os.fsencode(path), samples, rate, subtype, **options)
    return path


def encode(path, samples, codec, rate=RATE, *, video=False, title=None):
    """Write with FFmpeg's encoders. With no ``codec``, there is no sound."""
    with av.open(str(path), "w") as container:
        if title:
            container.metadata["title"] = title
        if video:
            pictures = container.add_stream("mpeg4", rate=5, width=32, height=32)
        if codec:
            columns = np.ascontiguousarray(samples, np.float32).reshape(len(samples), -1)
            layout = ["mono", "stereo"][columns.shape[1] - 1]
            sound = container.add_stream(codec, rate=rate, layout=layout, bit_rate=64_000)
            frame = av.AudioFrame.from_ndarray(columns.reshape(1, -1), "flt", layout)
            frame.rate, frame.pts = rate, 0
            container.mux([*sound.encode(frame), *sound.encode(None)])
        if video:
            black = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            container.mux([*pictures.encode(black), *pictures.encode(None)])
    return Path(path)


def read_tracks(paths):
    return {name: soundfile.read(os.fsencode(p), dtype="float32")[0] for name, p in paths.items()}


def improvement(tracks, sources):
    """The worse of the voices' SI-SDR improvements."""
    return min(s.si_sdr_improvement for s in unmingle.score(tracks, sources).values())


def contents(folder):
    """The bytes of every file under a folder, hidden ones too."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
