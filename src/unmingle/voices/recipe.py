"""How audio becomes the features that a dictionary describes, and how that is learnt and used."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Flags, Floats
from unmingle.nmf import Settings
from unmingle.spectra.bands import Bands, harmonic_centres, mel_centres
from unmingle.spectra.stft import Framing

#: Every recipe describes speech as it is at this rate, up to 8 kHz.
MODEL_RATE = 16_000
# Frames more than 30 dB below the mean are pauses, and teach nothing about a voice.
_PAUSE_SHARE = 1e-3


@dataclass(frozen=True)
class Recipe:
    """Everything that a voice was made with. A ``.voice`` file carries it whole."""

    preset: str
    hop_seconds: float
    #: Hops in a frame.
    overlap: int
    scale: Literal["harmonic", "mel"]
    bands: int
    #: The ``a`` of the high-pass filter ``1 - a/z`` at 16 kHz.
    pre_emphasis: float
    #: A band is the root of its bins' summed power, or the sum of their magnitudes.
    pooling: Literal["power", "magnitude"]
    #: Whether each training frame is divided by its own standard deviation.
    level_each_frame: bool
    #: The paper's N.
    atoms: int
    learning: Settings
    separating: Settings
    #: Masks are shares of the reconstructions raised to this power.
    mask_power: float

    def framing(self, rate: int) -> Framing:
        return Framing.at(rate, hop_seconds=self.hop_seconds, overlap=self.overlap)

    @property
    def centres(self) -> NDArray[np.float64]:
        """The centre of each band, in Hz."""
        if self.scale == "mel":
            return mel_centres(self.bands, MODEL_RATE / 2)
        return harmonic_centres(self.bands, MODEL_RATE / 2, 1 / (self.hop_seconds * self.overlap))

    def same_features(self, other: "Recipe") -> bool:
        """Whether dictionaries made with the two can be joined."""
        deciding = ("hop_seconds", "overlap", "scale", "bands", "pre_emphasis", "pooling")
        return all(getattr(self, name) == getattr(other, name) for name in deciding)

    def training_frames(self, features: Floats) -> Floats:
        """Frames of speech, scaled for learning."""
        if self.level_each_frame:
            return levelled(features)
        scaled: Floats = features / features.mean()
        return scaled


class Analyser:
    """Turns power spectra at one rate into a recipe's features."""

    def __init__(self, recipe: Recipe, rate: int) -> None:
        self.recipe = recipe
        self.framing = recipe.framing(rate)
        self.bands = Bands(recipe.centres, self.framing.frequencies)
        delay = np.exp(-2j * np.pi * self.framing.frequencies / MODEL_RATE)
        self._emphasis = (np.abs(1 - recipe.pre_emphasis * delay) ** 2).astype(np.float32)

    def features(self, power: Floats) -> Floats:
        """``(frames, bands)`` magnitudes from ``(frames, bins)`` power."""
        if self.recipe.pre_emphasis:
            power = power * self._emphasis
        if self.recipe.pooling == "magnitude":
            return self.bands.gather(np.sqrt(power))
        return np.sqrt(self.bands.gather(power))


def is_speech(features: Floats) -> Flags:
    """Which of these ``(frames, bands)`` are loud enough to learn from."""
    energy = np.einsum("tb,tb->t", features, features)
    loud: Flags = energy > _PAUSE_SHARE * energy.mean()
    return loud


def levelled(features: Floats) -> Floats:
    """Each frame over its own standard deviation, so that level has no say. Zeros stay zeros."""
    spread = features.std(axis=1, keepdims=True)
    spread[spread == 0] = 1
    scaled: Floats = features / spread
    return scaled


PRESETS = {
    # λ and the iteration counts are the best of a sweep on training speakers.
    "default": Recipe(
        preset="default",
        hop_seconds=0.016,
        overlap=4,
        scale="harmonic",
        bands=160,
        pre_emphasis=0.0,
        pooling="power",
        level_each_frame=False,
        atoms=256,
        learning=Settings("kl", sparsity=1.5, iterations=21),
        separating=Settings("kl", sparsity=0.75, iterations=13),
        mask_power=2.0,
    ),
    # Schmidt and Olsson, sections 3.2 and 3.3. They give no tolerance.
    "schmidt2006": Recipe(
        preset="schmidt2006",
        hop_seconds=0.016,
        overlap=2,
        scale="mel",
        bands=80,
        pre_emphasis=0.95,
        pooling="magnitude",
        level_each_frame=True,
        atoms=560,
        learning=Settings("squared", 0.1, iterations=500, tolerance=1e-4, accelerated=False),
        separating=Settings("squared", 0.1, iterations=500, tolerance=1e-4, accelerated=False),
        mask_power=1.0,
    ),
}
