"""The ``demo`` command."""

from pathlib import Path
from typing import Annotated

import typer

from unmingle.cli.console import Force, say


def demo(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="Where to put it.")
    ] = Path("unmingle-demo"),
    force: Force = False,
) -> None:
    """Separate a short mixture that comes with unmingle.

    \b
    Example:
      unmingle demo -o unmingle-demo
    """
    from unmingle.demo import SCRIPT, run_demo

    mixture, tracks = run_demo(output, force=force)
    say(f"First listen to two synthesised voices talking over each other:\n  {mixture}")
    say("Then to each of them alone:")
    for name, words in SCRIPT.items():
        say(f'  {tracks[name]}  "{" ".join(words.split()[:7])} ..."')
    say("Now try a recording of your own:\n  unmingle separate talk.wav")
