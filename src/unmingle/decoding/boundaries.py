"""Transition boundaries: where, in each subband, a frame stops following from those before."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from unmingle.arrays import Flags, Floats, Indices
from unmingle.decoding.deformable import decibels, infer_deformation, running_mean
from unmingle.decoding.features import TOP_HZ
from unmingle.decoding.network import sigmoid

#: The edges of the subbands, in Hz.
SUBBAND_EDGES = (0.0, 440.0, 900.0, 1_550.0, 2_450.0, TOP_HZ)
SUBBANDS = len(SUBBAND_EDGES) - 1
#: The classifier that weighs the signs of a change. training/boundaries.py makes it.
WEIGHTS = Path(__file__).parent / "models" / "boundaries.safetensors"

# A subband 40 dB below the loudest is silent.
_SILENCE = 1e-4
# Chosen on the training speakers, to miss about one change in twenty-five.
_THRESHOLD = 0.19
# The frames around a boundary whose signs are weighed.
_CONTEXT = range(-3, 3)
# Pairs of frames across a boundary whose harmonics are compared, and how far pitch may glide.
_ACROSS = ((-1, 0), (-1, 1), (-2, 1))
_GLIDES_PER_FRAME = (-0.024, -0.012, 0.0, 0.012, 0.024)
_RIPPLE_BINS = 15


@dataclass(frozen=True)
class Boundaries:
    """Each is ``(frames, subbands)``."""

    #: Whether a new region starts in this frame.
    found: Flags
    #: The probability that the louder talker changes within a frame of this one.
    chance: Floats
    #: The subband's power.
    power: Floats


def find_boundaries(power: Floats, frequencies: NDArray[np.float64]) -> Boundaries:
    """Find where the louder talker may change, in ``(frames, bins)`` from :func:`framing_at`.

    Of two neighbouring frames, only the likelier is kept.
    """
    weights = _weights()
    hidden = signs_of_change(power, frequencies) @ weights["in"] + weights["in.bias"]
    chance = sigmoid(np.maximum(hidden, 0) @ weights["out"] + weights["out.bias"])[..., 0]
    levels = subband_sums(power, frequencies)
    open_ = (chance > _THRESHOLD) & sounding(levels)
    found = np.zeros_like(open_)
    order = np.argsort(-chance, axis=None, kind="stable")
    for frame, subband in zip(*np.unravel_index(order, found.shape), strict=True):
        if open_[frame, subband]:
            found[frame, subband] = True
            open_[max(frame - 1, 0) : frame + 2, subband] = False
    return Boundaries(found, chance, levels)


def signs_of_change(power: Floats, frequencies: NDArray[np.float64]) -> Floats:
    """``(frames, subbands, signs)``: how well the spectrogram can be tracked around each cell.

    The deformable model's error alone does not tell another talker from another phoneme. The
    level, and whether the harmonics carry on across the boundary, do.
    """
    frequencies = frequencies[frequencies < TOP_HZ]
    power = power[:, : len(frequencies)]
    power = power / (power.max() + np.float32(1e-30)) + np.float32(1e-12)

    def sums(values: Floats) -> Floats:
        return subband_sums(values, frequencies)

    deformation = infer_deformation(decibels(power))
    # Errors count by loudness, since the valleys between harmonics are never predictable.
    loudness = np.sqrt(power + _later(power, -1))
    surprise = sums(loudness * deformation.errors / deformation.variances) / sums(loudness)
    levels, root = sums(power), power**0.25
    ripple = root - running_mean(root, _RIPPLE_BINS)
    depth = sums(ripple**2) + 1e-6
    signs = [
        np.log(surprise + 0.1),
        np.log(levels / levels.max() + 1e-5) / 3 + 1,
        np.log(depth / sums(root**2 + 1e-5)) + 2,
    ]
    bins = np.arange(len(frequencies))
    for before, after in _ACROSS:
        old, new = _later(ripple, before), _later(ripple, after)
        sources = np.outer(1 + (after - before) * np.array(_GLIDES_PER_FRAME), bins).round()
        match = np.max([sums(old.take(s.astype(int), 1, mode="clip") * new) for s in sources], 0)
        signs.append(3 * match / np.sqrt(_later(depth, before) * _later(depth, after)) - 2)
    own = np.stack(signs, axis=-1)
    shared = np.broadcast_to(own.mean(axis=1, keepdims=True), own.shape)
    which = np.broadcast_to(np.eye(SUBBANDS, dtype=np.float32), (len(own), SUBBANDS, SUBBANDS))
    return np.concatenate([*(_later(x, by) for x in (own, shared) for by in _CONTEXT), which], -1)


def true_changes(sources: Floats, mixture: Floats) -> Flags:
    """Where the louder of two known ``sources`` changes. Powers are ``(..., frames, subbands)``."""
    louder = sources[0] > sources[1]
    changes: Flags = (np.diff(louder, axis=0, prepend=louder[:1])) & sounding(mixture)
    return changes


def sounding(levels: Floats) -> Flags:
    """Which subbands of which frames are not silent."""
    loud: Flags = levels > levels.max() * _SILENCE
    return loud


def subband_of(frequencies: NDArray[np.float64]) -> Indices:
    """The subband of each frequency; those above the top edge count as the last."""
    return np.searchsorted(SUBBAND_EDGES[1:-1], frequencies, side="right")


def subband_sums(values: Floats, frequencies: NDArray[np.float64]) -> Floats:
    """Sum ``(..., bins)`` into ``(..., subbands)``."""
    edges = np.searchsorted(frequencies, SUBBAND_EDGES)
    return np.stack([values[..., a:b].sum(axis=-1) for a, b in pairwise(edges)], axis=-1)


def _later(values: Floats, frames: int) -> Floats:
    return values.take(np.arange(len(values)) + frames, axis=0, mode="clip")


@cache
def _weights() -> dict[str, Floats]:
    return safetensors.numpy.load_file(WEIGHTS)
