"""The ``score`` command."""

from pathlib import Path
from typing import Annotated

import typer

from unmingle.cli.console import Json, print_json
from unmingle.errors import UnmingleError


def score(
    tracks: Annotated[
        list[Path], typer.Argument(metavar="TRACK...", help="Separated tracks, or their folder.")
    ],
    reference: Annotated[
        list[Path],
        typer.Option(
            "-r", "--reference", metavar="AUDIO", help="A true source, or a folder of them."
        ),
    ],
    mixture: Annotated[
        Path | None, typer.Option(metavar="AUDIO", help="The input; by default the tracks' sum.")
    ] = None,
    json: Json = False,
) -> None:
    """Measure tracks against the true sources.

    Gives SNR, SI-SDR and its improvement, in dB. A reference is scored against the track of the
    same name, or else against the best of those left over.

    \b
    Example:
      unmingle score separated/talk -r clean/ann.wav -r clean/bob.wav
    """
    from dataclasses import asdict

    import unmingle

    scores = unmingle.score(_by_name(tracks), _by_name(reference), mixture)
    if json:
        print_json({"scores": {name: asdict(score) for name, score in scores.items()}})
        return
    rows = [("reference", "track", "SNR", "SI-SDR", "improvement")] + [
        (name, s.track or "-", f"{s.snr:.2f}", f"{s.si_sdr:.2f}", f"{s.si_sdr_improvement:.2f}")
        for name, s in scores.items()
    ]
    width = max(len(cell) for row in rows for cell in row[:2])
    for row in rows:
        print(f"{row[0]:{width}}  {row[1]:{width}}  {row[2]:>7}  {row[3]:>7}  {row[4]:>11}")


def _by_name(paths: list[Path]) -> dict[str, Path]:
    from unmingle.audio.reading import audio_files

    named: dict[str, Path] = {}
    for path in paths:
        for file in audio_files(path) if path.is_dir() else [path]:
            if named.setdefault(file.stem, file) != file:
                raise UnmingleError(f"{named[file.stem]} and {file} have the same name")
    return named
