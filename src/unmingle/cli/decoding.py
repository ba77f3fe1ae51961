"""The commands of blind decoding, and ``fill``, which shares its model of a spectrogram."""

import re
from pathlib import Path
from typing import Annotated

import typer

from unmingle.cli.batches import Jobs, Report, run_and_tell
from unmingle.cli.console import Force, Json, OutputFolder, printable, say, showing_progress
from unmingle.errors import UnmingleError

# Seconds, after minutes and hours if there are any.
_TIME = r"\s*((?:\d{1,9}:){0,2}(?:\d+\.?\d*|\.\d+))\s*s?\s*"


def decode(
    audio: Annotated[
        list[Path], typer.Argument(metavar="AUDIO...", help="Clips of up to 30 s, or folders.")
    ],
    model: Annotated[
        str, typer.Option(metavar="digits|NAME.model", help="English digits, or a model of yours.")
    ] = "digits",
    words: Annotated[
        int | None, typer.Option(metavar="N", help="How many words each talker says.")
    ] = None,
    keyword: Annotated[
        str | None, typer.Option(metavar="WORD", help="Whoever says it is named target.")
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="best|paper|paper-gaussians", help="How to search.")
    ] = "best",
    output: OutputFolder = Path("separated"),
    report: Report = False,
    jobs: Jobs = 1,
    json: Json = False,
    force: Force = False,
) -> None:
    """Give the words and tracks of two people who speak at once in a small vocabulary.

    \b
    Examples:
      unmingle decode clip.wav --model digits --words 3
      unmingle decode clips/ --model grid.model --keyword white --json
    """
    from unmingle.batch.finding import jobs_for
    from unmingle.decoding.recogniser import Recogniser
    from unmingle.saving import Saving
    from unmingle.transcription import Decoding

    decoding = Decoding(Recogniser.load(model), words, keyword, method)
    found = jobs_for(audio, output, decoding, Saving(force=force, report=report))
    run_and_tell(found, json=json, processes=jobs)


def train(
    index: Annotated[
        list[Path],
        typer.Argument(
            metavar="INDEX.csv...", help="With the columns file, text, and perhaps speaker."
        ),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="NAME.model", help="Where to save it.")
    ],
    grammar: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A line of allowed words for each position in a sentence."
        ),
    ] = None,
    effort: Annotated[
        float, typer.Option(metavar="X", help="Train X times as long, for more words right.")
    ] = 1.0,
    force: Force = False,
) -> None:
    """Learn a small vocabulary for `decode`, from recordings of one person at a time.

    \b
    Examples:
      unmingle train index.csv -o commands.model
      unmingle train index.csv -o grid.model --grammar grammar.txt --effort 5
    """
    import unmingle
    from unmingle.files import check_writable

    if output.suffix.lower() != ".model":
        raise UnmingleError(f"{output}: a model's file name ends in .model")
    check_writable(output, force=force, inputs=[*index, *([grammar] if grammar else [])])
    with showing_progress(output.stem) as progress:
        model = unmingle.train(index, grammar, effort=effort, progress=progress)
    model.save(output, force=force)
    say(printable(f"{output}: learnt the words {', '.join(model.words)}"))


def fill(
    audio: Annotated[Path, typer.Argument(metavar="AUDIO", help="A recording with dropouts.")],
    gap: Annotated[
        list[str],
        typer.Option(metavar="START-END", help="In seconds, or M:SS. Give it once for each gap."),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="A .wav or .flac to write.")
    ],
    force: Force = False,
) -> None:
    """Repair dropouts of up to half a second. All other samples stay as they are.

    \b
    Example:
      unmingle fill talk.wav --gap 1.20-1.26 --gap 0:04.50-0:04.53 -o repaired.wav
    """
    gaps = list(map(_gap, gap))

    from unmingle.decoding.filling import fill_file

    fill_file(audio, gaps, output, force=force)
    say(printable(f"{audio}: wrote {output}"))


def _gap(text: str) -> tuple[float, float]:
    times = re.fullmatch(f"{_TIME}[-–]{_TIME}", text)
    if not times:
        raise UnmingleError(f"--gap {text}: write START-END in seconds, such as 1.20-1.26")
    start, end = (
        sum(float(part) * 60**place for place, part in enumerate(time.split(":")[::-1]))
        for time in times.groups()
    )
    return start, end
