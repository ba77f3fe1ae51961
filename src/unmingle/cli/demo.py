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
    from unmingle.audio.reading import open_audio
    from unmingle.audio.writing import write_track
    from unmingle.demo import MIXTURE, SAMPLES, SCRIPT
    from unmingle.files import new_file
    from unmingle.separation import separate

    audio, mixture = open_audio(MIXTURE), output / "talk.wav"
    with new_file(mixture, force=force) as temporary:
        write_track(temporary, audio.read(), audio.rate)
        tracks = separate(audio, SAMPLES).save(output / mixture.stem, force=force)
    say(f"First listen to two synthesised voices talking over each other:\n  {mixture}")
    say("Then to each of them alone:")
    for name, words in SCRIPT.items():
        say(f'  {tracks[name]}  "{" ".join(words.split()[:8])} ..."')
    say("Now try a recording of your own:\n  unmingle separate talk.wav")
