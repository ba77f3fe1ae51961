"""A recording as stretches of a few seconds, in each of which few people speak."""

from collections.abc import Iterator

import numpy as np

from unmingle.arrays import Floats
from unmingle.audio.reading import Audio
from unmingle.spectra.stft import Framing
from unmingle.survey import power_blocks
from unmingle.voices.recipe import Analyser, Recipe

EXCERPT_SECONDS = 5.0
# Frames more than 25 dB below the excerpt's mean say more about the room than about a voice.
_QUIET_SHARE = 3e-3
# Less sound than a short word tells nothing.
_SHORTEST_SECONDS = 0.3


def excerpts(audio: Audio, recipe: Recipe) -> Iterator[Floats]:
    """The loud ``(frames, bands)`` of each stretch. The last is up to twice as long."""
    analyser = Analyser(recipe, audio.rate)
    framing = end_to_end(analyser.framing)
    length = round(EXCERPT_SECONDS * audio.rate / framing.hop)
    held = np.zeros((0, recipe.bands), np.float32)
    for power in power_blocks(audio, framing):
        held = np.concatenate([held, analyser.features(power)])
        while len(held) >= 2 * length:
            yield loud_frames(held[:length], recipe)
            held = held[length:]
    yield loud_frames(held, recipe)


def end_to_end(framing: Framing) -> Framing:
    """The same frames with no overlap, which would add time and no evidence."""
    return Framing(framing.rate, framing.size, 1)


def loud_frames(features: Floats, recipe: Recipe) -> Floats:
    """The frames that are no pause, or none if they are too few."""
    energy = np.einsum("tb,tb->t", features, features, dtype=np.float64)
    loud: Floats = features[energy * len(energy) > _QUIET_SHARE * energy.sum()]
    enough = len(loud) * recipe.hop_seconds * recipe.overlap >= _SHORTEST_SECONDS
    return loud if enough else loud[:0]
