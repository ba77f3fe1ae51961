"""A separation held in memory."""

import os
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from unmingle.arrays import Floats
from unmingle.audio.writing import Encoding
from unmingle.plan import Plan
from unmingle.progress import Progress
from unmingle.renaming import new_names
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

    def renamed(self, names: Mapping[str, str]) -> "Result":
        """The same result with other names on its tracks, turns, voices and transcripts.

        >>> separate("talk.wav").renamed({"speaker-1": "Ann"}).save("tracks")
        """
        new = new_names(list(self.tracks), names)
        masker = copy(self.plan.masker)
        masker.names = list(new.values())
        plan = replace(
            self.plan,
            masker=masker,
            turns=[replace(t, speaker=new.get(t.speaker, t.speaker)) for t in self.turns],
            voices=[replace(v, name=new.get(v.name, v.name)) for v in self.plan.voices],
            transcripts={new[name]: words for name, words in self.transcripts.items()},
        )
        return Result({new[name]: track for name, track in self.tracks.items()}, plan)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = "wav",
        bits: int | None = None,
        report: bool = False,
        save_voices: bool = False,
        force: bool = False,
    ) -> dict[str, Path]:
        """Write the tracks and turns into ``folder``, and give each track's path.

        The options are those of :func:`~unmingle.separate_files`; ``report`` adds ``report.html``.
        """
        block = [track.reshape(len(track), -1) for track in self.tracks.values()]
        saving = Saving(force, save_voices, report, Encoding.of(format, bits))
        return save_tracks(self.plan, [block], Path(folder), saving)

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from unmingle.report.notebook import notebook_html

        return notebook_html(self.tracks, self.sample_rate, self.turns, self.transcripts)

    def __repr__(self) -> str:
        seconds = self.plan.survey.seconds
        return f"<Result: {', '.join(self.tracks)}; {seconds:.1f} s at {self.sample_rate} Hz>"
