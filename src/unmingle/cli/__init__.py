"""The ``unmingle`` command. Each command imports what it needs when it runs, so help is quick."""

import os
import sys
from typing import Annotated

import typer

from unmingle import __version__
from unmingle.cli import decoding, demo, scoring, separating, serving, streaming, voices
from unmingle.cli.console import complain
from unmingle.errors import UnmingleError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    demo.demo,
    separating.separate,
    voices.enroll,
    voices.identify,
    voices.inspect,
    streaming.stream,
    decoding.decode,
    decoding.train,
    decoding.fill,
    scoring.score,
    serving.serve,
):
    app.command()(command)


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Give each person in a one-microphone recording a track of their own.

    \b
    Examples:
      unmingle demo
      unmingle separate talk.wav
      unmingle separate talk.wav --voice ann=ann.wav --voice bob=bob.wav
    """
    if context.invoked_subcommand is None:
        print(f"unmingle {__version__}" if version else context.get_help())


def main() -> None:
    # Threads are spent on whole blocks, so BLAS need not start its own as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="unmingle")
    except (UnmingleError, OSError) as error:
        complain(error)
        sys.exit(1)
