"""The ``separate`` command."""

from pathlib import Path
from typing import Annotated

import typer

from unmingle.cli.console import (
    Force,
    Json,
    OutputFolder,
    Speakers,
    VoiceOption,
    print_json,
    say,
    showing_progress,
)


def separate(
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO...", help="Recordings or videos.")],
    output: OutputFolder = Path("separated"),
    voice: VoiceOption = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Some or all of the turns: RTTM, or Audacity's labels."),
    ] = None,
    speakers: Speakers = None,
    refine: Annotated[bool, typer.Option(help="With --no-refine, plain NMF.")] = True,
    save_voices: Annotated[
        bool, typer.Option("--save-voices", help="Put a .voice for each person beside the tracks.")
    ] = False,
    json: Json = False,
    force: Force = False,
) -> None:
    """Give each person in a recording a track of their own.

    \b
    Examples:
      unmingle separate talk.wav
      unmingle separate talk.wav --voice ann=ann.wav --voice bob.voice -o tracks
      unmingle separate clip.wav --speakers 2
    """
    from unmingle.planning import Request
    from unmingle.saving import Saving
    from unmingle.separation import separate_file
    from unmingle.threads import default_threads
    from unmingle.voices.cast import cast_of

    request = Request(cast_of(voice), speakers, labels, refine, default_threads())
    for path in audio:
        with showing_progress(path.name) as progress:
            saving = Saving(force, save_voices)
            tracks = separate_file(path, output / path.stem, request, saving, progress)
        if json:
            print_json({"input": path, "tracks": tracks})
        else:
            say(f"{path}: wrote {', '.join(map(str, tracks.values()))}")
