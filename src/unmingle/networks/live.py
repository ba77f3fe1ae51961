"""The live refiner, which looks 32 ms ahead and carries its past with it."""

from collections.abc import Sequence

import numpy as np

from unmingle.arrays import Floats
from unmingle.networks.inputs import LEVEL_FRAMES, STRIDE, log_spectrum
from unmingle.networks.models import network_file
from unmingle.networks.refiner import RECIPE, BandMasker, Refiner
from unmingle.networks.runtime import session
from unmingle.networks.separator import feed
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.masker import Block
from unmingle.voices.voice import Voice

# The frame before, the frame to be masked, and the frame after.
_SEEN = 3


class LiveMasker(BandMasker):
    """Masks an even frame and an odd one at a time, as two mixtures in one call."""

    step = look_ahead = STRIDE
    context = 0
    stateful = True

    def __init__(self, voices: Sequence[Voice], rate: int, bandwidth: Bandwidth) -> None:
        super().__init__([voice.name for voice in voices], rate)
        self._refiner = Refiner(voices, bandwidth)
        self._network = session(network_file("live"))
        self._features = np.zeros(((LEVEL_FRAMES + _SEEN) * STRIDE, RECIPE.bands), np.float32)
        count = len(self._refiner.voices)
        self._shares = np.zeros((count + 1, _SEEN * STRIDE, RECIPE.bands), np.float32)
        self._together = np.kron(np.eye(STRIDE), np.ones((count, count))).astype(np.float32)
        self._memory = {
            given.name: np.zeros((STRIDE * count, *given.shape[1:]), np.float32)
            for given in self._network.get_inputs()
            if given.name.startswith("memory")
        }

    def masks(self, block: Block) -> Floats:
        if block.first == 0:
            self._hear(block.power[:STRIDE])
        self._hear(block.power[STRIDE:])
        phases = [
            feed(
                log_spectrum(self._features[phase::STRIDE])[-_SEEN:],
                self._shares[:, phase::STRIDE],
                self._refiner.profiles,
            )
            for phase in range(STRIDE)
        ]
        inputs = {key: np.concatenate([phase[key] for phase in phases]) for key in phases[0]}
        masks, *memory = self._network.run(
            None, inputs | {"together": self._together} | self._memory
        )
        self._memory = dict(zip(self._memory, memory, strict=True))
        by_voice = masks.reshape(STRIDE, -1, RECIPE.bands).swapaxes(0, 1)
        return self.spread(by_voice[: len(self.names) - 1, block.own])

    def _hear(self, power: Floats) -> None:
        """Take in the next frames. Past the end of the stream there is silence."""
        features = np.zeros((STRIDE, RECIPE.bands), np.float32)
        features[: len(power)] = self.analyser.features(power)
        shares = self._refiner.model.shares(features)
        self._features = np.concatenate([self._features[STRIDE:], features])
        self._shares = np.concatenate([self._shares[:, STRIDE:], shares], axis=1)
