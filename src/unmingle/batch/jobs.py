"""One recording's way from its file to its folder. A job can be sent to another machine."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from unmingle.audio.reading import Audio, open_audio
from unmingle.manifest import Manifest, digest
from unmingle.outputs import output_folder
from unmingle.plan import Plan
from unmingle.progress import Progress, no_progress
from unmingle.saving import Saving, write_files
from unmingle.threads import single_threaded_products


class Method(ABC):
    """A way of separating, with all that it needs but the recording. It must pickle."""

    @abstractmethod
    def plan(self, audio: Audio, threads: int, progress: Progress) -> Plan:
        """Make the first pass."""

    @abstractmethod
    def made_from(self) -> dict[str, Any]:
        """All that decides the tracks, for the manifest, by which a second run knows its work.

        ``"options"`` holds plain settings by name. Any other part is a file, as
        ``{"sha256": ...}``, or is ``"voices"``.
        """

    def inputs(self) -> Sequence[Path]:
        """The files that it reads, which no output may replace."""
        return ()

    def anchored(self) -> "Method":
        """The same method with absolute paths, if it holds any."""
        return self


@dataclass(frozen=True)
class Job:
    input: Path
    folder: Path
    method: Method
    saving: Saving

    def anchored(self) -> "Job":
        """The same job, for a worker that stands in another folder."""
        return Job(
            self.input.absolute(), self.folder.absolute(), self.method.anchored(), self.saving
        )


@dataclass(frozen=True)
class Outcome:
    """What became of one recording."""

    input: Path
    #: The path of each track, by name. Empty after an error.
    tracks: dict[str, Path] = field(default_factory=dict)
    transcripts: dict[str, str] = field(default_factory=dict)
    #: Whether an earlier run had made these tracks already.
    skipped: bool = False
    #: One line with the file and the cause, or None.
    error: str | None = None
    #: What else the user should know, such as a track that was kept from clipping.
    notes: tuple[str, ...] = ()


class Done(NamedTuple):
    """A job that went well, in terms that mean the same on any machine."""

    manifest: Manifest
    skipped: bool


def run_job(job: Job, threads: int = 1, progress: Progress = no_progress) -> Done:
    """Separate in memory that does not grow."""
    audio = open_audio(job.input)
    job.saving.encoding.check_channels(audio.channels, audio.name)
    with single_threaded_products():
        made_from = {"input": {"name": job.input.name, "sha256": digest(job.input)}}
        made_from |= job.method.made_from()
        made_from["options"] = made_from.get("options", {}) | job.saving.options
        inputs = [job.input, *job.method.inputs()]
        with output_folder(
            job.folder, made_from, force=job.saving.force, inputs=inputs, progress=progress
        ) as staging:
            if not staging.finished:
                plan = job.method.plan(audio, threads, progress)
                write_files(plan, plan.blocks(threads, progress), staging, job.saving)
    return Done(staging.manifest, staging.finished)
