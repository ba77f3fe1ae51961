"""From the files and folders that a user names to jobs, each with a folder of its own."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from unmingle.audio.reading import audio_files
from unmingle.batch.jobs import Job, Method
from unmingle.errors import UnmingleError
from unmingle.outputs import outputs_in
from unmingle.saving import Saving


def jobs_for(paths: Iterable[Path], output: Path, method: Method, saving: Saving) -> list[Job]:
    """A job for each file, and for each recording under a folder, whose subfolders are mirrored."""
    return [
        Job(file, output / inside / folder_name(file), method, saving)
        for path in paths
        for file, inside in _recordings(path)
    ]


def folder_name(recording: Path) -> str:
    """The recording's stem, unless that is only dots, which would mean another folder."""
    return recording.stem if recording.stem.strip(". ") else f"_{recording.name}"


def _recordings(path: Path) -> Iterator[tuple[Path, Path]]:
    # Unlike Path.is_dir, this says no to what cannot be looked at, which then fails as one job.
    if not os.path.isdir(path):  # noqa: PTH112
        yield path, Path()
        return
    # An archive may hold its own tracks, and a second run must not take them for recordings.
    ours = cache(outputs_in)
    files = [f for f in audio_files(path) if f.parent == path or f.name not in ours(f.parent)]
    if not files:
        raise UnmingleError(f"{path}: has no audio files")
    for file in files:
        yield file, file.parent.relative_to(path)
