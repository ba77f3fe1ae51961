"""Runs the manual's examples, but for blocks that follow a line `<!-- not run -->`."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import typer.main

import unmingle
from tests.files.support import RATE, UNMINGLE
from unmingle.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\n+)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(page):
    for skipped, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not skipped:
            yield language, text
        elif language == "sh" and not skipped:
            lines = text.replace("\\\n", " ").splitlines()
            yield from ((language, line) for line in lines if line.startswith("unmingle "))


@pytest.fixture
def folder(tmp_path, monkeypatch, mixture, samples, voices, segmentation):
    monkeypatch.chdir(tmp_path)
    turns = [samples["woman"][: 4 * RATE], mixture[2 * RATE : 4 * RATE], samples["man"][: 4 * RATE]]
    soundfile.write("talk.wav", np.concatenate(turns), RATE)
    soundfile.write("clip.wav", mixture[RATE : 5 * RATE], RATE)
    Path("marks.txt").write_text("0.5\t3.5\tAnn\n6.5\t9.5\tBob\n")
    for name, voice in zip(["ann", "bob"], voices, strict=True):
        soundfile.write(f"{name}.wav", samples[voice.name][: 10 * RATE], RATE)
        voice.save(f"{name}.voice")
        voice.save(f"voices/{name}.voice")


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run(page, folder):
    names = {}
    for language, text in examples(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        else:
            line = shlex.quote(UNMINGLE) + text.removeprefix("unmingle")
            done = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=300)
            assert done.returncode == 0, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_command_option_and_name():
    text = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    wanted = [[f"`{name}"] for name in unmingle.__all__]
    for name, command in typer.main.get_command(app).commands.items():
        wanted.append([f"unmingle {name}"])
        wanted += [p.opts + p.secondary_opts for p in command.params if p.opts[0].startswith("-")]
    assert [spellings for spellings in wanted if not any(s in text for s in spellings)] == []
