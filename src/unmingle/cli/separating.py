"""The ``separate`` command."""

from pathlib import Path
from typing import Annotated

import typer

from unmingle.cli.batches import Jobs, Report, run_and_tell
from unmingle.cli.console import Force, Json, OutputFolder, Speakers, VoiceOption
from unmingle.errors import UnmingleError


def separate(
    audio: Annotated[
        list[Path] | None,
        typer.Argument(metavar="AUDIO...", help="Recordings, videos, or folders of them."),
    ] = None,
    output: OutputFolder = Path("separated"),
    voice: VoiceOption = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Some or all of the turns: RTTM, or Audacity's labels."),
    ] = None,
    speakers: Speakers = None,
    refine: Annotated[bool, typer.Option(help="With --no-refine, plain NMF.")] = True,
    format: Annotated[str, typer.Option(metavar="wav|flac", help="The tracks' format.")] = "wav",
    bits: Annotated[
        int | None,
        typer.Option(metavar="16|24|32", help="By default 32-bit floats in WAV, and 24 in FLAC."),
    ] = None,
    save_voices: Annotated[
        bool, typer.Option("--save-voices", help="Put a .voice for each person beside the tracks.")
    ] = False,
    report: Report = False,
    lists: Annotated[
        list[Path] | None,
        typer.Option(
            "--list",
            metavar="FILE.csv",
            help="Recordings, in the columns file and, at will, voices, labels, speakers, output.",
        ),
    ] = None,
    jobs: Jobs = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    segmentation: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder with pyannote's model, for use offline."),
    ] = None,
    json: Json = False,
    force: Force = False,
) -> None:
    """Give each person in a recording a track of their own.

    A second run skips the recordings whose tracks are up to date.

    \b
    Examples:
      unmingle separate talk.wav
      unmingle separate talk.wav --voice ann=ann.wav --voice bob.voice -o tracks
      unmingle separate clip.wav --speakers 2
      unmingle separate archive/ --voice voices/ --format flac -j 4
    """
    if not audio and not lists:
        raise UnmingleError("name a recording, a folder or a --list: unmingle separate talk.wav")

    from unmingle.audio.writing import Encoding
    from unmingle.batch.archive import archive_jobs
    from unmingle.planning import Request
    from unmingle.saving import Saving
    from unmingle.voices.cast import cast_of

    saving = Saving(force, save_voices, report, Encoding.of(format, bits))
    request = Request(cast_of(voice), speakers, labels, refine, segmentation)
    found = archive_jobs(audio or [], lists or [], output, request, saving)
    run_and_tell(found, json=json, processes=jobs, scheduler=scheduler)
