"""Known voices: NMF against their dictionaries and a generic one, and then the refiner."""

from collections.abc import Sequence

import numpy as np

from unmingle.arrays import Floats
from unmingle.names import REST
from unmingle.networks.inputs import profile
from unmingle.networks.models import generic_dictionary
from unmingle.networks.separator import CONTEXT, LOOK_AHEAD, refined, with_rest
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.masker import Block, Masker
from unmingle.voices.masker import heard_bands
from unmingle.voices.mixture_model import MixtureModel
from unmingle.voices.recipe import PRESETS, Analyser
from unmingle.voices.voice import Voice

#: What the networks were trained on.
RECIPE = PRESETS["default"]


def can_refine(voices: Sequence[Voice]) -> bool:
    return all(voice.recipe.same_features(RECIPE) for voice in voices)


class Refiner:
    """Tells some voices from each other, and from everything else."""

    def __init__(self, voices: Sequence[Voice], bandwidth: Bandwidth) -> None:
        dictionaries = [voice.dictionary for voice in voices]
        self.profiles = np.stack([profile(voice.dictionary, voice.seconds) for voice in voices])
        self.model = MixtureModel(
            [*dictionaries, generic_dictionary()], RECIPE.separating, heard_bands(voices, bandwidth)
        )

    def masks(self, features: Floats) -> Floats:
        """``(voices, frames, bands)``. What they leave is the rest's."""
        return refined(features, self.model.shares(features), self.profiles)


class BandMasker(Masker):
    """A masker that works in the networks' bands, and has a ``rest``."""

    context = CONTEXT
    look_ahead = LOOK_AHEAD

    def __init__(self, names: Sequence[str], rate: int) -> None:
        self.names = [*names, REST]
        self.analyser = Analyser(RECIPE, rate)
        self.framing = self.analyser.framing

    def spread(self, masks: Floats) -> Floats:
        """The people's ``(people, frames, bands)`` as every track's masks."""
        return self.analyser.bands.spread(with_rest(masks))


class RefinerMasker(BandMasker):
    def __init__(self, voices: Sequence[Voice], rate: int, bandwidth: Bandwidth) -> None:
        super().__init__([voice.name for voice in voices], rate)
        self._refiner = Refiner(voices, bandwidth) if voices else None

    def masks(self, block: Block) -> Floats:
        if self._refiner is None:
            return np.ones_like(block.power[None, block.own])
        return self.spread(self._refiner.masks(self.analyser.features(block.power))[:, block.own])
