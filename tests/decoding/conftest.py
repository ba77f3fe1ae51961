import sys

import numpy as np
import pytest
import soundfile

import unmingle
from tests.decoding import toy
from unmingle import cli


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    """A list of 32 recordings of the toy language, by four speakers."""
    folder, random = tmp_path_factory.mktemp("toy"), np.random.default_rng(0)
    lines = ["file,text,speaker"]
    for number in range(32):
        text, pitch = " ".join(random.permutation([*toy.WORDS])[:3]), 105 + 38 * (number % 4)
        soundfile.write(folder / f"{number}.wav", toy.say(text, pitch, number), toy.RATE)
        lines.append(f"{number}.wav,{text},{pitch}")
    (folder / "index.csv").write_text("\n".join(lines))
    return folder / "index.csv"


@pytest.fixture(scope="session")
def model(index):
    return unmingle.train(index, effort=0.12)


@pytest.fixture(scope="session")
def sources():
    return toy.together("ay ow wee", "ya wee ow")


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the command in an empty folder, and gives its status, its output and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["unmingle", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run
