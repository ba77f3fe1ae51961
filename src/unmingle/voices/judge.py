"""What tells a known voice from a stranger: a crowd to compare it with, and learnt odds.

``training/identification.py`` makes one for each preset.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from unmingle.arrays import Floats
from unmingle.errors import UnmingleError
from unmingle.voices.recipe import PRESETS, Recipe

FOLDER = Path(__file__).parent / "judges"


@dataclass(frozen=True)
class Judge:
    #: ``(atoms, bands)``: a few atoms each of hundreds of people, and of everyday noise.
    crowd: Floats
    #: The weights and biases of a perceptron with one hidden layer.
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def odds(self, evidence: Floats) -> Floats:
        """Two log odds for each row of evidence about a voice in a group.

        That the voice is present; and that as many people speak as the group has, whoever they are.
        """
        odds: Floats = np.tanh(evidence @ self.hidden + self.hidden_bias) @ self.output
        return odds + self.output_bias

    def save(self, preset: str) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in vars(self).items()}
        roots = np.sqrt(self.crowd / self.crowd.max(axis=1, keepdims=True))
        arrays["crowd"] = np.round(255 * roots).astype(np.uint8)
        FOLDER.mkdir(exist_ok=True)
        safetensors.numpy.save_file(arrays, FOLDER / f"{preset}.safetensors")


@cache
def judge_for(recipe: Recipe) -> Judge:
    """The judge that reads this recipe's features."""
    for preset in PRESETS.values():
        if preset.same_features(recipe):
            arrays = safetensors.numpy.load_file(FOLDER / f"{preset.preset}.safetensors")
            return Judge(**arrays | {"crowd": arrays["crowd"].astype(np.float32) ** 2})
    raise UnmingleError(f"voices with the recipe {recipe.preset!r} cannot be identified")
