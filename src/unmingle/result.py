"""A separation held in memory."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from unmingle.arrays import Floats
from unmingle.plan import Plan
from unmingle.progress import Progress
from unmingle.saving import Saving, save_tracks
from unmingle.turns import Turn
from unmingle.voices.voice import Voice


@dataclass(frozen=True, eq=False)
class Result:
    """Tracks that add up to the input."""

    #: By name: float32, shaped like the input.
    tracks: dict[str, Floats] = field(repr=False)
    plan: Plan = field(repr=False)

    @classmethod
    def of(cls, plan: Plan, threads: int, progress: Progress) -> "Result":
        """Carry out a plan."""
        audio = plan.survey.audio
        tracks = np.empty((len(plan.masker.names), plan.survey.frames, audio.channels), np.float32)
        done = 0
        for block in plan.blocks(threads, progress):
            tracks[:, done : done + block.shape[1]] = block
            done += block.shape[1]
        shaped = tracks[:, :, 0] if audio.flat else tracks
        return cls(dict(zip(plan.masker.names, shaped, strict=True)), plan)

    @property
    def sample_rate(self) -> int:
        return self.plan.survey.audio.rate

    @property
    def turns(self) -> Sequence[Turn]:
        """Who speaks when, in order of start."""
        return self.plan.turns or []

    @property
    def voices(self) -> dict[str, Voice]:
        """The voices that were used, by name. Those that were found can be saved for next time."""
        return {voice.name: voice for voice in self.plan.voices}

    @property
    def transcripts(self) -> Mapping[str, str]:
        """Each track's words, from :func:`~unmingle.decode`."""
        return self.plan.transcripts

    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> dict[str, Path]:
        """Write the tracks and turns into ``folder``, and give each track's path."""
        block = [track.reshape(len(track), -1) for track in self.tracks.values()]
        return save_tracks(self.plan, [block], Path(folder), Saving(force=force))

    def __repr__(self) -> str:
        seconds = self.plan.survey.seconds
        return f"<Result: {', '.join(self.tracks)}; {seconds:.1f} s at {self.sample_rate} Hz>"
