"""What a trained network makes of a clip, before any search."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.decoding.cues import hear
from unmingle.decoding.features import FINE, filter_bank
from unmingle.decoding.network import Pass, sigmoid, softmax
from unmingle.decoding.recogniser import Recogniser

#: Neighbouring frames say much the same, so each one's log-likelihood counts for this much.
FRAME_WEIGHT = 0.5
# The clip is heard with its frequencies scaled by each of these, and the opinions are averaged.
_WARPS = (1.0, 0.96, 1.04)
# Posteriors are divided by this power of the states' priors, to stand for likelihoods.
_PRIOR_POWER = 0.6
_LEAST_POSTERIOR = 1e-5
_VOICE_WEIGHT = 0.5


class Heard(NamedTuple):
    #: ``(frames, 2, states)``: scaled likelihoods of the louder talker's state, and the softer's.
    states: Floats
    #: ``(frames, fine bands)``: the louder talker's share.
    share: Floats
    #: ``(frames,)``: log-odds that one voice, not the other, is the louder. The sign is arbitrary.
    voice: Floats


def listen(model: Recogniser, power: Floats, frequencies: NDArray[np.float64]) -> Heard:
    """``power`` is ``(frames, bins)``."""
    cues = hear(np.stack([power @ filter_bank(FINE, frequencies * warp) for warp in _WARPS]))
    # The network takes frames in pairs, so it is asked about both ways of pairing them.
    even = Pass(model.network, cues.features).opinion
    odd = Pass(model.network, np.concatenate([cues.features[:1], cues.features])).opinion
    states, share, voice = ((a + b[1:]) / 2 for a, b in zip(even, odd, strict=True))
    priors = model.tensors["state.share"] ** _PRIOR_POWER
    # The direction in which the frames' voices differ most is the one that parts the two talkers.
    sides, sizes, _ = np.linalg.svd(voice.mean(axis=1), full_matrices=False)
    odds = sides[:, 0] * sizes[0] * np.float32(_VOICE_WEIGHT)
    return Heard(
        (softmax(states.mean(axis=1)) + _LEAST_POSTERIOR) / priors,
        sigmoid(cues.spread(share)[:, 0]),
        odds * np.sign(odds[np.abs(odds).argmax()]),
    )
