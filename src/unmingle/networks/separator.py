"""Running the refiner on NMF's shares."""

from typing import Any

import numpy as np

from unmingle.arrays import Floats
from unmingle.networks.inputs import LEVEL_FRAMES, STRIDE, log_spectrum
from unmingle.networks.models import network_file
from unmingle.networks.runtime import session

#: A mask depends on this many frames after it, and on ``CONTEXT`` before.
LOOK_AHEAD = 35 * STRIDE
CONTEXT = LOOK_AHEAD + LEVEL_FRAMES * STRIDE
# Even and odd frames are masked apart, so mixing in each one's neighbours evens out their errors.
_NEIGHBOUR_SHARE = np.float32(0.2)


def feed(spectrum: Floats, shares: Floats, profiles: Floats) -> dict[str, Any]:
    """A network's inputs. ``shares`` has a row for each profile, and one for strangers."""
    voices = len(profiles)
    return {
        "spectrum": np.repeat(spectrum[None], voices, axis=0),
        "share": np.ascontiguousarray(shares[:-1]),
        "stranger": np.repeat(shares[-1:], voices, axis=0),
        "profile": profiles,
        "role": np.zeros(voices, np.int64),
        "together": np.ones((voices, voices), np.float32),
    }


def strided_masks(features: Floats, shares: Floats, profiles: Floats) -> Floats:
    """``(voices, frames, bands)`` masks from NMF's shares, for frames that are ``STRIDE`` apart."""
    return run_refiner(feed(log_spectrum(features), shares, profiles))


def refined(features: Floats, shares: Floats, profiles: Floats) -> Floats:
    """The same for every frame."""
    masks = np.empty((len(profiles), *features.shape), np.float32)
    for phase in range(min(STRIDE, len(features))):
        own = slice(phase, None, STRIDE)
        masks[:, own] = strided_masks(features[own], shares[:, own], profiles)
    masks[:, 1:-1] += _NEIGHBOUR_SHARE * np.diff(masks, 2, axis=1)
    return masks


def run_refiner(inputs: dict[str, Any]) -> Floats:
    masks: Floats = session(network_file("refiner")).run(None, inputs)[0]
    return masks


def with_rest(masks: Floats) -> Floats:
    """The voices' masks, and what they leave."""
    return np.concatenate([masks, 1 - masks.sum(axis=0, keepdims=True)])
