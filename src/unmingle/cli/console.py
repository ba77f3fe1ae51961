"""What the commands share: options, messages and progress. Only results go to standard output."""

import json
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from unmingle.progress import Progress

Force = Annotated[bool, typer.Option("-f", "--force", help="Replace what an earlier run wrote.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object for each input.")]
OutputFolder = Annotated[
    Path, typer.Option("-o", "--output", metavar="DIR", help="Tracks go to DIR/<input name>/.")
]
VoiceOption = Annotated[
    list[str] | None,
    typer.Option(
        "--voice",
        metavar="V",
        help="A .voice file, a folder of them, or NAME=AUDIO. Give it once for each.",
    ),
]
Speakers = Annotated[
    int | None,
    typer.Option("--speakers", metavar="N", help="How many people are in the recording."),
]

# Work that ends sooner shows no progress.
_PATIENCE_SECONDS = 1.0
# How often a log, which cannot redraw a bar, gets a line.
_LOG_SECONDS = 5.0


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def printable(text: object) -> str:
    """One line that a terminal shows as it is, whatever a file's name holds."""
    return "".join(c if _is_shown(c) else ascii(c)[1:-1] for c in str(text))


def _is_shown(letter: str) -> bool:
    # Python counts no space but the plain one as printable, and macOS puts others in file names.
    return letter.isprintable() or unicodedata.category(letter) == "Zs"


def complain(error: Exception | str) -> None:
    say(f"unmingle: {printable(error)}")


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, default=str), flush=True)


@contextmanager
def showing_progress(subject: str) -> Iterator[Progress]:
    """A bar with a time estimate on a terminal, and a line now and then elsewhere."""
    subject = printable(subject)
    with ExitStack() as stack:
        yield _Bar(subject, stack) if sys.stderr.isatty() else _Log(subject)


class _Log:
    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._stage = ""
        self._began = time.monotonic()
        self._due = self._began + _PATIENCE_SECONDS

    def __call__(self, stage: str, done: float) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._began = stage, now
        if now < self._due or done >= 1:
            return
        if done > 0 and now > self._began:
            left = (now - self._began) * (1 - done) / done
            say(f"{self._subject}: {stage}, {done:.0%}, about {_duration(left)} left")
        elif now - self._began > _PATIENCE_SECONDS:
            say(f"{self._subject}: {stage}")
        else:
            return
        self._due = now + _LOG_SECONDS


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6_000 else f"{seconds / 3_600:.1f} h"


class _Bar:
    def __init__(self, subject: str, stack: ExitStack) -> None:
        self._subject, self._stack = subject, stack
        self._due = time.monotonic() + _PATIENCE_SECONDS
        self._stage = ""
        self._bar: Any = None

    def __call__(self, stage: str, done: float) -> None:
        if time.monotonic() < self._due:
            return
        if self._bar is None:
            from rich import console, progress

            columns = [progress.TextColumn("{task.description}", markup=False)]
            bar = progress.Progress(
                *columns,
                *progress.Progress.get_default_columns()[1:],
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            self._bar = self._stack.enter_context(bar)
            self._task = self._bar.add_task("", total=1)
        if stage != self._stage:
            self._stage = stage
            self._bar.reset(self._task, description=f"{self._subject}: {stage}")
        self._bar.update(self._task, completed=done)
