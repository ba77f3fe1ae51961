"""Two people, neither enrolled, who talk throughout a short clip."""

import numpy as np

from unmingle.arrays import Floats
from unmingle.audio.reading import Audio
from unmingle.names import found_names
from unmingle.networks.refiner import BandMasker
from unmingle.networks.separator import blind_masks
from unmingle.spectra.masker import Block
from unmingle.spectra.stft import power_of, stft
from unmingle.threads import single_threaded_products
from unmingle.turns import overlap_of, turns_in_tracks

#: The network sees a clip whole, at a cost that grows as the square of its length.
LONGEST_SECONDS = 30.0


class BlindMasker(BandMasker):
    """``speaker-1`` is whoever speaks first."""

    context = look_ahead = 0

    def __init__(self, audio: Audio) -> None:
        super().__init__(found_names(2), audio.rate)
        with single_threaded_products():
            power = sum(power_of(stft(channel, self.framing)) for channel in audio.read().T)
            features = self.analyser.features(np.asarray(power))
            masks = blind_masks(features)
        energy = ((masks * features) ** 2).sum(axis=2)
        seconds = len(features) * self.framing.hop / audio.rate
        #: The share of the speech in which both have the turn.
        self.overlap = overlap_of(turns_in_tracks(self.names[:2], energy, self.framing, seconds))
        heard = energy.cumsum(axis=1)
        onsets = (heard < 0.02 * heard[:, -1:]).sum(axis=1)
        self._masks = masks[onsets.argsort(kind="stable")]

    def masks(self, block: Block) -> Floats:
        return self.spread(self._masks[:, block.first : block.first + len(block.power)])
