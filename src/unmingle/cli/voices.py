"""Commands that make and use voices."""

from pathlib import Path
from typing import Annotated

import typer

from unmingle.cli.console import Force, say, showing_progress


def enroll(
    audio: Annotated[
        list[Path], typer.Argument(metavar="AUDIO...", help="Recordings of one person, or a folder.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="NAME.voice", help="Where to save it.")],
    preset: Annotated[str, typer.Option(help="default, or the paper's schmidt2006.")] = "default",
    force: Force = False,
) -> None:
    """Learn a voice from recordings of one person alone.

    Ten seconds will do; two minutes is better.

    \b
    Example:
      unmingle enroll ann-1.wav ann-2.m4a -o ann.voice
    """
    import unmingle
    from unmingle.files import check_writable

    if output.suffix.lower() != ".voice":
        raise unmingle.UnmingleError(f"{output}: a voice's file name ends in .voice")
    check_writable(output, force=force, inputs=audio)
    with showing_progress(output.stem) as progress:
        voice = unmingle.enroll(audio, output.stem, preset=preset, progress=progress)
    voice.save(output, force=force)
    say(f"{output}: learnt from {voice.seconds:.0f} s of speech")
