"""Separating many recordings in one call."""

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from pathlib import Path
from typing import TypeAlias

from unmingle.audio.writing import Encoding
from unmingle.batch.finding import jobs_for
from unmingle.batch.jobs import Job, Outcome
from unmingle.batch.running import run_jobs
from unmingle.batch.separating import Separating
from unmingle.errors import UnmingleError
from unmingle.planning import Request
from unmingle.progress import Progress, no_progress
from unmingle.saving import Saving
from unmingle.voices.cast import Voices, cast_of

PathInput: TypeAlias = str | os.PathLike[str]


def separate_files(
    inputs: PathInput | Iterable[PathInput],
    output: PathInput,
    voices: Voices = None,
    *,
    speakers: int | None = None,
    labels: PathInput | None = None,
    refine: bool = True,
    segmentation: PathInput | None = None,
    format: str = "wav",
    bits: int | None = None,
    report: bool = False,
    save_voices: bool = False,
    force: bool = False,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> list[Outcome]:
    """Separate from file to file, in memory that does not grow with length, as the command does.

    ``inputs`` are recordings, folders of them, or ``.csv`` lists. Tracks go to
    ``output/<input stem>/``, as ``"wav"`` or ``"flac"`` of so many ``bits``. The work runs in
    ``jobs`` processes, or on ``executor``, whose workers must see the same files at the same paths.

    The other options are those of :func:`~unmingle.separate`.

    A recording that fails raises nothing: its outcome has an ``error``, and the rest go on.

    >>> outcomes = separate_files("archive", "tracks", [ann, bob], format="flac")
    >>> [outcome.error for outcome in outcomes if outcome.error]
    """
    paths = list(map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs))
    lists = [path for path in paths if path.suffix.lower() == ".csv"]
    recordings = [path for path in paths if path.suffix.lower() != ".csv"]
    saving = Saving(force, save_voices, report, Encoding.of(format, bits))
    labels, segmentation = (None if path is None else Path(path) for path in (labels, segmentation))
    request = Request(cast_of(voices), speakers, labels, refine, segmentation)
    found = archive_jobs(recordings, lists, Path(output), request, saving)
    return list(run_jobs(found, processes=jobs, executor=executor, progress=progress))


def archive_jobs(
    paths: Iterable[Path], lists: Iterable[Path], output: Path, request: Request, saving: Saving
) -> list[Job]:
    """The jobs for files, folders and lists. What is wrong with the whole batch is raised here."""
    method = Separating(request)
    jobs = jobs_for(paths, output, method, saving)
    for path in lists:
        from unmingle.batch.lists import listed_jobs

        jobs += listed_jobs(path, output, method, saving)
    if request.labels and len(jobs) > 1 and request.labels.suffix.lower() != ".rttm":
        raise UnmingleError(
            f"{request.labels}: has one recording's labels, and there are {len(jobs):,}; "
            "give each its own in a --list"
        )
    return jobs
