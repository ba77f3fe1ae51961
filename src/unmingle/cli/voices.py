"""Commands that make, find and show voices."""

import math
import textwrap
import warnings
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

import unmingle
from unmingle.cli.console import (
    Force,
    Json,
    Speakers,
    VoiceOption,
    complain,
    print_json,
    printable,
    say,
    showing_progress,
)
from unmingle.errors import UnmingleError
from unmingle.files import check_writable, new_file


def enroll(
    audio: Annotated[
        list[Path],
        typer.Argument(metavar="AUDIO...", help="Recordings of one person, or a folder."),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="NAME.voice", help="Where to save it.")
    ],
    preset: Annotated[str, typer.Option(help="default, or the paper's schmidt2006.")] = "default",
    phonemes: Annotated[
        bool,
        typer.Option(
            "--phonemes",
            help="Learn each English phoneme apart. A .txt beside a recording is its transcript.",
        ),
    ] = False,
    force: Force = False,
) -> None:
    """Learn a voice from recordings of one person alone.

    Ten seconds will do; two minutes is better.

    \b
    Examples:
      unmingle enroll ann-1.wav ann-2.m4a -o ann.voice
      unmingle enroll ann/ -o ann.voice --preset schmidt2006 --phonemes
    """
    if output.suffix.lower() != ".voice":
        raise UnmingleError(f"{output}: a voice's file name ends in .voice")
    check_writable(output, force=force, inputs=audio)
    with warnings.catch_warnings(record=True) as notes, showing_progress(output.stem) as progress:
        voice = unmingle.enroll(
            audio, output.stem, preset=preset, phonemes=phonemes, progress=progress
        )
    for note in notes:
        complain(str(note.message))
    voice.save(output, force=force)
    say(f"{printable(output)}: learnt from {voice.seconds:.0f} s of speech")


def identify(
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO...", help="Recordings or videos.")],
    voice: VoiceOption = None,
    speakers: Speakers = None,
    exhaustive: Annotated[
        bool,
        typer.Option("--exhaustive", help="The paper's slow search: every pair, or group of N."),
    ] = False,
    json: Json = False,
) -> None:
    """Say which of the voices are in a recording. There may be none.

    \b
    Examples:
      unmingle identify talk.wav --voice voices/
      unmingle identify clip.wav --voice voices/ --speakers 2 --json
    """
    from unmingle.voices.cast import cast_of

    if not voice:
        raise UnmingleError("give the voices to look for with --voice")
    cast, failed = cast_of(voice), False
    for path in audio:
        try:
            with showing_progress(path.name) as progress:
                found = unmingle.identify(
                    path, cast, speakers, exhaustive=exhaustive, progress=progress
                )
        except UnmingleError as error:
            complain(error)
            failed = True
            continue
        names = [each.name for each in found]
        if json:
            print_json({"input": path, "voices": names})
        else:
            print(printable(f"{path}: {', '.join(names) or 'none of these voices'}"))
    if failed:
        raise typer.Exit(1)


def inspect(
    file: Annotated[Path, typer.Argument(metavar="NAME.voice")],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE.png", help="Draw its atoms here."),
    ] = None,
    json: Json = False,
    force: Force = False,
) -> None:
    """Show what a voice holds, and draw its atoms, by phoneme if it has them.

    \b
    Example:
      unmingle inspect ann.voice -o ann.png
    """
    voice = unmingle.Voice.load(file)
    if output:
        from unmingle.voices.drawing import picture_of

        if output.suffix.lower() != ".png":
            raise UnmingleError(f"{output}: the picture's file name ends in .png")
        with new_file(output, force=force, inputs=[file]) as temporary:
            picture_of(voice).save(temporary)
    facts = _facts(voice)
    if json:
        print_json({"input": file, **facts})
        return
    for key, value in facts.items():
        lines = textwrap.wrap(printable(_in_words(value)), 66)
        print(f"{key.replace('_', ' '):<18}", ("\n" + " " * 19).join(lines))


def _facts(voice: "unmingle.Voice") -> dict[str, Any]:
    recipe, (low, high) = voice.recipe, voice.bandwidth
    top = recipe.centres[-1] if math.isinf(high) else high
    return {
        "name": voice.name,
        "preset": recipe.preset,
        "seconds_of_speech": voice.seconds,
        "lowest_hz": round(low),
        "highest_hz": round(top),
        "atoms": len(voice.dictionary),
        "bands": recipe.bands,
        "band_scale": recipe.scale,
        "frame_ms": round(1_000 * recipe.hop_seconds * recipe.overlap),
        "loss": recipe.learning.loss,
        "sparsity": recipe.learning.sparsity,
        "atoms_by_phoneme": voice.labels and dict(Counter(voice.labels)),
    }


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{label}:{count}" for label, count in value.items())
    return "none" if value is None else str(value)
