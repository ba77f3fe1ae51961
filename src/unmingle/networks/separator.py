"""Running a separating network: the refiner, the live refiner or the blind one."""

from typing import Any

import numpy as np

from unmingle.arrays import Floats
from unmingle.networks.inputs import LEVEL_FRAMES, STRIDE, log_spectrum
from unmingle.networks.models import network_file
from unmingle.networks.runtime import session

#: A mask depends on this many frames after it, and on ``CONTEXT`` before.
LOOK_AHEAD = 34 * STRIDE
CONTEXT = LOOK_AHEAD + LEVEL_FRAMES * STRIDE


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


def refined(features: Floats, shares: Floats, profiles: Floats) -> Floats:
    """``(voices, frames, bands)`` masks from NMF's shares."""
    masks = np.empty((len(profiles), *features.shape), np.float32)
    for phase in range(min(STRIDE, len(features))):
        inputs = feed(log_spectrum(features[phase::STRIDE]), shares[:, phase::STRIDE], profiles)
        masks[:, phase::STRIDE] = session(network_file("refiner")).run(None, inputs)[0]
    return masks


def blind_masks(features: Floats) -> Floats:
    """``(2, frames, bands)`` masks for two people who are not enrolled."""
    masks = np.zeros((2, *features.shape), np.float32)
    shares = np.zeros((3, *features.shape), np.float32)
    profiles = np.zeros((2, features.shape[1] + 1), np.float32)
    for phase in range(min(STRIDE, len(features))):
        inputs = feed(log_spectrum(features[phase::STRIDE]), shares[:, phase::STRIDE], profiles)
        inputs["role"] = np.array([1, 2])
        found = session(network_file("blind")).run(None, inputs)[0]
        # The odd frames' two tracks may come in the other order.
        before = masks[:, ::STRIDE][:, : found.shape[1]]
        agreement = (
            (before[0] - before[1]) * (found[0] - found[1]) * features[phase::STRIDE]
        ).sum()
        masks[:, phase::STRIDE] = found if agreement >= 0 else found[::-1]
    return masks


def with_rest(masks: Floats) -> Floats:
    """The voices' masks, and what they leave."""
    return np.concatenate([masks, 1 - masks.sum(axis=0, keepdims=True)])
