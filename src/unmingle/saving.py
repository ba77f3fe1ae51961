"""What goes into a folder of tracks."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from unmingle.arrays import Floats
from unmingle.audio.labels import as_audacity_labels, as_rttm
from unmingle.audio.writing import track_writer
from unmingle.names import safe_spelling
from unmingle.outputs import output_folder
from unmingle.plan import Plan
from unmingle.voices.voice import SUFFIX


@dataclass(frozen=True)
class Saving:
    """How to write a folder of tracks."""

    #: Replace the files that the folder's manifest lists.
    force: bool = False
    #: Also write each voice, for use on another recording.
    voices: bool = False


def save_tracks(
    plan: Plan, blocks: Iterable[Iterable[Floats]], folder: Path, saving: Saving
) -> dict[str, Path]:
    """Write ``blocks``, each with ``(frames, channels)`` for every track, and what goes with them."""
    audio = plan.survey.audio
    files = {name: f"{safe_spelling(name)}.wav" for name in plan.masker.names}
    made_from = {
        "input": audio.path and audio.path.name,
        "voices": {voice.name: voice.fingerprint for voice in plan.voices},
    }
    with output_folder(folder, made_from, force=saving.force, inputs=plan.inputs) as staging:
        paths = [staging.path(file) for file in files.values()]
        with ExitStack() as stack:
            shape = audio.rate, audio.channels, plan.survey.frames
            writers = [stack.enter_context(track_writer(path, *shape)) for path in paths]
            for block in blocks:
                for write, samples in zip(writers, block, strict=True):
                    write(samples)
        turns = plan.turns or []
        texts = {
            "turns.rttm": as_rttm(turns, audio.path.stem if audio.path else "recording"),
            "turns.txt": as_audacity_labels(turns),
        }
        for file, text in texts.items():
            staging.path(file).write_text(text, encoding="utf-8", errors="replace")
        for voice in plan.voices if saving.voices else ():
            staging.path(safe_spelling(voice.name) + SUFFIX).write_bytes(voice.to_bytes())
    return {name: folder / file for name, file in files.items()}
