"""What a first pass decides about a recording, and carrying that out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from unmingle.arrays import Floats
from unmingle.pipeline import Pipeline
from unmingle.progress import Progress
from unmingle.spectra.masker import Masker
from unmingle.survey import Survey
from unmingle.turns import Turn, turns_in_tracks
from unmingle.voices.voice import Voice


@dataclass
class Plan:
    """A recording and the masker that will separate it."""

    survey: Survey
    masker: Masker
    #: Known beforehand, or else read from the tracks once :meth:`blocks` has ended.
    turns: Sequence[Turn] | None = None
    #: The voices in use, whether given or found.
    voices: Sequence[Voice] = ()
    transcripts: Mapping[str, str] = field(default_factory=dict)

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        sources = [self.survey.audio.path, *(path for v in self.voices for path in v.sources)]
        return [path for path in sources if path]

    def blocks(self, threads: int, progress: Progress) -> Iterator[Floats]:
        """The tracks, as ``(tracks, frames, channels)`` blocks."""
        audio, masker = self.survey.audio, self.masker
        energies, done = [], 0
        for piece in Pipeline(masker, audio.channels).run(audio, threads):
            yield piece.tracks
            energies.append(piece.energy)
            done += piece.tracks.shape[1]
            progress("separating", min(done / self.survey.frames, 1))
        if self.turns is None:
            energy = np.concatenate(energies, axis=1)
            self.turns = turns_in_tracks(masker.names, energy, masker.framing, self.survey.seconds)
