"""Known voices: NMF against their dictionaries and a generic one, and then the refiner."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from unmingle.arrays import Floats
from unmingle.names import REST
from unmingle.networks.inputs import profile
from unmingle.networks.models import generic_dictionary
from unmingle.networks.separator import CONTEXT, LOOK_AHEAD, refined, strided_masks, with_rest
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.masker import Block, Masker
from unmingle.voices.colour import recoloured
from unmingle.voices.masker import heard_bands
from unmingle.voices.mixture_model import MixtureModel
from unmingle.voices.recipe import PRESETS, Analyser
from unmingle.voices.voice import Voice

#: What the networks were trained on.
RECIPE = PRESETS["default"]
# Less than any enrolment that they were trained on, which is how they know a stand-in.
_STAND_IN_SECONDS = 3.0
# Against a mere stand-in, the network hedges by leaving a little of a stranger with the voice.
# That is told by its share of the power, 17 dB down, within so many frames, a second, each way.
_LEAK, _LEAK_REACH = 0.02, 62


def can_refine(voices: Sequence[Voice]) -> bool:
    return all(voice.recipe.same_features(RECIPE) for voice in voices)


@cache
def stand_in() -> Voice:
    """The voice of someone who is not enrolled. It becomes theirs as it is recoloured."""
    return Voice("", generic_dictionary(), RECIPE, Bandwidth(), _STAND_IN_SECONDS)


class Refiner:
    """Tells some voices from each other, and from everything else.

    A lone voice is joined by a stand-in for whoever else speaks, whose masks come last.
    """

    def __init__(self, voices: Sequence[Voice], bandwidth: Bandwidth) -> None:
        self.voices = [*voices, stand_in()] if len(voices) == 1 else list(voices)
        self._bandwidth = bandwidth
        self.profiles = np.stack([profile(v.dictionary, v.seconds) for v in self.voices])
        dictionaries = [voice.dictionary for voice in (*self.voices, stand_in())]
        self.model = MixtureModel(dictionaries, RECIPE.separating, heard_bands(voices, bandwidth))

    def masks(self, features: Floats) -> Floats:
        """``(voices, frames, bands)``. What they leave is the rest's."""
        return refined(features, self.model.shares(features), self.profiles)

    def strided_masks(self, features: Floats) -> Floats:
        """The same, for frames that are ``STRIDE`` apart."""
        return strided_masks(features, self.model.shares(features), self.profiles)

    def recoloured(self, features: Floats, masks: Floats) -> "Refiner":
        """A refiner whose voices sound as these masks say that they do in the recording."""
        pairs, heard = zip(self.voices, masks, strict=True), self.model.heard
        return Refiner([recoloured(v, features, mask, heard) for v, mask in pairs], self._bandwidth)

    def adapted(self, features: Floats, rounds: int) -> "Refiner":
        """Recoloured by its own masks so many times, on frames that are ``STRIDE`` apart."""
        refiner = self
        for _ in range(rounds):
            refiner = refiner.recoloured(features, refiner.strided_masks(features))
        return refiner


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
    """The refiner's first voices have the ``names``. With no refiner, all is ``rest``."""

    def __init__(self, names: Sequence[str], refiner: Refiner | None, rate: int) -> None:
        super().__init__(names, rate)
        self._refiner, self._lone = refiner, len(names) == 1
        if self._lone:
            self.context, self.look_ahead = CONTEXT + _LEAK_REACH, LOOK_AHEAD + _LEAK_REACH

    def masks(self, block: Block) -> Floats:
        if self._refiner is None:
            return np.ones_like(block.power[None, block.own])
        features = self.analyser.features(block.power)
        masks = self._refiner.masks(features)[: len(self.names) - 1]
        if self._lone:
            masks *= _more_than_a_leak(features, masks[0])[:, None]
        return self.spread(masks[:, block.own])


def _more_than_a_leak(features: Floats, mask: Floats) -> Floats:
    """A gain for each frame, which falls to nought as the mask's share of the sound nearby does."""
    window = np.ones(2 * _LEAK_REACH + 1)
    own, total = (
        np.convolve(np.square(bands, dtype=np.float64).sum(axis=1), window)[_LEAK_REACH:]
        for bands in (features * mask, features)
    )
    share = (own / np.maximum(total, 1e-300))[: len(features)]
    gains: Floats = (share**2 * (1 + _LEAK**2) / (share**2 + _LEAK**2)).astype(np.float32)
    return gains
