"""Whoever speaks alone gets the mixture untouched. Networks run only where that is in doubt."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from unmingle.arrays import Flags, Floats
from unmingle.conversation.activity import widened
from unmingle.conversation.diarisation import Diarisation
from unmingle.conversation.self_enrolment import on_grid
from unmingle.networks.refiner import BandMasker, Refiner
from unmingle.spectra.masker import Block
from unmingle.survey import Survey
from unmingle.turns import runs
from unmingle.voices.voice import Voice

# Someone with this chance of speaking may be.
_DOUBT = 0.05
# A turn reaches this many 32 ms frames past its speech, for breaths and echoes.
_REACH = 6
# A pause of up to twice this many stays with whoever speaks on both sides of it.
_HALF_PAUSE = 16
# Frames of spectrogram that a network sees on each side of an overlap.
_MARGIN = 32


def who_may_speak(diarisation: Diarisation) -> Flags:
    """``(people, frames)``. Where nobody may, the sound goes to ``rest``."""
    talk, chances = diarisation.speaking, diarisation.chances
    possible = widened(talk | ((chances > _DOUBT) & talk.any(axis=0)), _REACH)
    pauses = ~widened(~widened(talk, _HALF_PAUSE), _HALF_PAUSE) & widened(talk, _HALF_PAUSE)
    pauses &= ~possible.any(axis=0) & (pauses.sum(axis=0) == 1)
    return possible | pauses


class ConversationMasker(BandMasker):
    """``voices`` has one for each person; those past the ``names`` go to ``rest``."""

    def __init__(
        self,
        names: Sequence[str],
        voices: Sequence[Voice],
        diarisation: Diarisation,
        survey: Survey,
    ) -> None:
        super().__init__(names, survey.audio.rate)
        self._possible = who_may_speak(diarisation)
        self._refiner = lru_cache(8)(
            lambda people: Refiner([voices[person] for person in people], survey.bandwidth)
        )

    def masks(self, block: Block) -> Floats:
        features = self.analyser.features(block.power)
        numbers = block.first + np.arange(len(features))
        grid = on_grid(self.framing, numbers, self._possible.shape[1])
        possible = self._possible[:, grid]
        masks = np.repeat(possible[:, :, None], features.shape[1], axis=2).astype(np.float32)
        doubt = possible.sum(axis=0) > 1
        own = np.zeros_like(doubt)
        own[block.own] = True
        for start, stop in runs(widened(doubt, _MARGIN)):
            if len(frames := start + np.flatnonzero((doubt & own)[start:stop])):
                here = possible[:, start:stop]
                people = np.flatnonzero(here[:, doubt[start:stop]].any(axis=1)).tolist()
                shared = self._refiner(tuple(people)).masks(features[start:stop])
                # Someone who cannot be speaking passes their share to those who can.
                kept = shared * here[people][:, :, None] + np.float32(1e-12)
                kept *= shared.sum(axis=0) / kept.sum(axis=0)
                masks[np.ix_(people, frames)] = kept[:, frames - start]
        return self.spread(masks[: len(self.names) - 1, block.own])
