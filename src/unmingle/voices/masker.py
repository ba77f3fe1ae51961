"""Plain sparse NMF as a masker: Schmidt and Olsson's separation."""

from collections.abc import Sequence
from functools import reduce

from unmingle.arrays import Floats
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.masker import Block, Masker
from unmingle.voices.mixture_model import MixtureModel
from unmingle.voices.recipe import Analyser
from unmingle.voices.voice import Voice

# Bands that not every dictionary holds follow the mean of this many of the nearest that all do.
_FOLLOWED_BANDS = 12


def heard_bands(voices: Sequence[Voice], bandwidth: Bandwidth) -> slice:
    """The bands that the mixture and every enrolment hold."""
    shared = reduce(Bandwidth.within, (voice.bandwidth for voice in voices), bandwidth)
    return shared.select(voices[0].recipe.centres)


class NmfMasker(Masker):
    """Each voice gets its share of the reconstruction. There is no ``rest``."""

    step = 512

    def __init__(self, voices: Sequence[Voice], rate: int, bandwidth: Bandwidth) -> None:
        self.names = [voice.name for voice in voices]
        self._recipe = voices[0].recipe
        self._analyser = Analyser(self._recipe, rate)
        self.framing = self._analyser.framing
        dictionaries = [voice.dictionary for voice in voices]
        heard = heard_bands(voices, bandwidth)
        self._model = MixtureModel(dictionaries, self._recipe.separating, heard)

    def masks(self, block: Block) -> Floats:
        shares = self._model.shares(self._analyser.features(block.power), self._recipe.mask_power)
        heard = self._model.heard
        inside = shares[..., heard]
        shares[..., : heard.start] = inside[..., :_FOLLOWED_BANDS].mean(axis=2, keepdims=True)
        shares[..., heard.stop :] = inside[..., -_FOLLOWED_BANDS:].mean(axis=2, keepdims=True)
        return self._analyser.bands.spread(shares)
