"""What the page asks for, put to the library."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from unmingle import Turn, Voice, enroll, separate_files
from unmingle.audio.labels import as_audacity_labels
from unmingle.audio.mono import mono_blocks
from unmingle.audio.reading import open_audio
from unmingle.audio.writing import TrackWriter
from unmingle.errors import UnmingleError
from unmingle.names import check_names
from unmingle.progress import Progress
from unmingle.report import page
from unmingle.voices.voice import SUFFIX
from unmingle.web.downloads import Downloads
from unmingle.web.workspace import Upload

_PREVIEW_RATE = 16_000
# Assumed, to choose the picture's detail, of a stream whose header gives no length.
_UNKNOWN_SECONDS = 3_600


@dataclass(frozen=True)
class Sample:
    """An upload that is a saved voice, or a recording of one person."""

    key: str
    name: str


@dataclass(frozen=True)
class Mark:
    """A stretch in which one person speaks alone."""

    name: str
    start: float
    end: float


@dataclass(frozen=True)
class Order:
    #: The key of an upload.
    recording: str
    samples: list[Sample] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    speakers: int | None = None


def check_upload(path: Path) -> None:
    """Refuse at once what the library would."""
    if path.suffix.lower() == SUFFIX:
        Voice.load(path)
    else:
        open_audio(path)


def separate(
    order: Order,
    uploads: Mapping[str, Upload],
    segmentation: Path | None,
    folder: Path,
    progress: Progress,
) -> Downloads:
    recording, labels = uploads[order.recording], folder / "your marks"
    turns = [Turn(mark.name, mark.start, mark.end) for mark in order.marks]
    labels.write_text(as_audacity_labels(turns), encoding="utf-8")
    [outcome] = separate_files(
        recording.path,
        folder / "tracks",
        _voices(order.samples, uploads, progress),
        speakers=order.speakers,
        labels=labels if turns else None,
        segmentation=segmentation,
        report=True,
        save_voices=True,
        progress=progress,
    )
    if outcome.error:
        raise UnmingleError(outcome.error)
    tracks = list(outcome.tracks.values())
    return Downloads(
        page.Report.read(tracks[0].parent / page.FILE).retitled(recording.name), tracks
    )


def preview(recording: Upload, folder: Path, progress: Progress) -> Downloads:
    """A report with no tracks, and a copy that any browser plays, for finding stretches to mark."""
    audio, copy = open_audio(recording.path), folder / "recording.wav"
    expected = audio.claimed_frames / audio.rate or _UNKNOWN_SECONDS
    meter, frames = page.meter_for(_PREVIEW_RATE, 1, 1, expected), 0
    with (
        page.page_writer(folder / page.FILE, meter) as (draw, description),
        TrackWriter(copy, _PREVIEW_RATE, 1, round(expected * _PREVIEW_RATE)) as writer,
    ):
        for block in mono_blocks(audio, _PREVIEW_RATE):
            frames += len(block)
            progress("drawing", min(frames / _PREVIEW_RATE / expected, 1))
            writer.write(block)
            draw([block[:, np.newaxis]])
        description |= {"title": recording.name, "seconds": frames / _PREVIEW_RATE}
    return Downloads(page.Report.read(folder / page.FILE), [copy])


def _voices(
    samples: list[Sample], uploads: Mapping[str, Upload], progress: Progress
) -> dict[str, Path | Voice]:
    """Recordings under one name are learnt together."""
    paths: dict[str, list[Path]] = {}
    for sample in samples:
        paths.setdefault(sample.name, []).append(uploads[sample.key].path)
    check_names(paths)
    for name, own in paths.items():
        if len(own) > 1 and any(path.suffix.lower() == SUFFIX for path in own):
            raise UnmingleError(f"{name!r} has a saved voice and another file; keep one of them")
    if paths:
        progress("enrolling", 0)
    return {
        name: own[0] if len(own) == 1 else enroll(own, name, progress=progress)
        for name, own in paths.items()
    }
