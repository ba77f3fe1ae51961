"""What goes into a folder of tracks."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from unmingle.arrays import Floats
from unmingle.audio.labels import as_audacity_labels, as_rttm
from unmingle.audio.writing import FLOAT_WAV, Encoding, TrackWriter
from unmingle.names import safe_spelling
from unmingle.outputs import Staging, output_folder
from unmingle.plan import Plan
from unmingle.turns import Turn
from unmingle.voices.voice import SUFFIX


@dataclass(frozen=True)
class Saving:
    """How to write a folder of tracks."""

    #: Replace the files that the folder's manifest lists.
    force: bool = False
    #: Also write each voice, for use on another recording.
    voices: bool = False
    #: Also write ``report.html``.
    report: bool = False
    encoding: Encoding = FLOAT_WAV

    @property
    def options(self) -> dict[str, Any]:
        """Those that decide the files, as the manifest records them."""
        return {**asdict(self.encoding), "save-voices": self.voices, "report": self.report}


def save_tracks(
    plan: Plan, blocks: Iterable[Iterable[Floats]], folder: Path, saving: Saving
) -> dict[str, Path]:
    """Make a folder of the tracks in ``blocks``, and give each one's path."""
    path = plan.survey.audio.path
    made_from = {
        "input": {"name": path and path.name},
        "voices": {voice.name: voice.fingerprint for voice in plan.voices},
        "options": saving.options,
    }
    with output_folder(folder, made_from, force=saving.force, inputs=plan.inputs) as staging:
        write_files(plan, blocks, staging, saving)
    for note in staging.manifest.notes:
        warnings.warn(f"{folder}: {note}", stacklevel=3)
    return {name: folder / file for name, file in staging.manifest.tracks.items()}


def write_files(
    plan: Plan, blocks: Iterable[Iterable[Floats]], staging: Staging, saving: Saving
) -> None:
    """Write ``blocks``, with ``(frames, channels)`` for every track, and what goes with them."""
    audio = plan.survey.audio
    files = staging.manifest.tracks
    with ExitStack() as stack:
        if saving.report:
            from unmingle.report.page import FILE, reporting

            blocks = stack.enter_context(reporting(staging.path(FILE), plan, blocks, files))
        files.update(_write_tracks(plan, blocks, staging, saving.encoding))
    staging.manifest.transcripts.update(plan.transcripts)
    for file, text in listings(files, plan.turns or [], audio.path).items():
        staging.path(file).write_bytes(text)
    for voice in plan.voices if saving.voices else ():
        staging.path(safe_spelling(voice.name) + SUFFIX).write_bytes(voice.to_bytes())


def listings(
    files: Mapping[str, str], turns: Sequence[Turn], recording: Path | None
) -> dict[str, bytes]:
    """The text files that go with these tracks: the turns, and the list that Audacity opens."""
    texts = {
        "turns.rttm": as_rttm(turns, recording.stem if recording else "recording"),
        "turns.txt": as_audacity_labels(turns),
        "tracks.lof": "".join(f'file "{file}"\n' for file in files.values()),
    }
    return {file: text.encode(errors="replace") for file, text in texts.items()}


def _write_tracks(
    plan: Plan, blocks: Iterable[Iterable[Floats]], staging: Staging, encoding: Encoding
) -> dict[str, str]:
    audio = plan.survey.audio
    encoding.check_channels(audio.channels, audio.name)
    files = {name: f"{safe_spelling(name)}.{encoding.format}" for name in plan.masker.names}
    layout = audio.rate, audio.channels, plan.survey.frames, encoding
    with ExitStack() as stack:
        writers = [
            stack.enter_context(TrackWriter(staging.path(f), *layout)) for f in files.values()
        ]
        for block in blocks:
            for writer, samples in zip(writers, block, strict=True):
                writer.write(samples)
    for (name, asked), writer in zip(list(files.items()), writers, strict=True):
        if writer.encoding != encoding:
            files[name] = f"{safe_spelling(name)}.{writer.encoding.format}"
            staging.rename(asked, files[name])
            staging.manifest.notes.append(
                f"{files[name]} passes full scale and would clip as {encoding.bits}-bit "
                f"{encoding.format.upper()}, so it is a 32-bit float WAV"
            )
    return files
