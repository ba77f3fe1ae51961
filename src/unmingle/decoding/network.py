"""A small dilated convolutional network and its gradients, in NumPy.

It listens to a mixture and, for each frame, describes the louder talker and the softer one. It
does not know which of them is which person: the joint search settles that.
"""

from typing import NamedTuple

import numpy as np

from unmingle.arrays import Floats
from unmingle.decoding.cues import SHARE_SIZE

Weights = dict[str, Floats]

#: The network takes this many frames as one step.
STRIDE = 2
#: In steps. Together they reach half a second either way, about one word.
DILATIONS = (1, 2, 4, 1, 3, 1)
# Before this layer every step is told the mean of the clip, which adapts it to the voices.
_ADAPTED = 3
VOICE_SIZE = 8


class Opinion(NamedTuple):
    """The network's outputs, each ``(frames, clips, ...)``."""

    #: ``(..., 2, states)``: logits of the louder talker's state, and of the softer one's.
    states: Floats
    #: ``(..., SHARE_SIZE)``: the louder talker's share of each band, before ``Cues.spread``.
    share: Floats
    #: ``(..., VOICE_SIZE)``: the louder voice less the softer. It flips when they change places.
    voice: Floats


def initial_weights(inputs: int, states: int, width: int, rng: np.random.Generator) -> Weights:
    outputs = 2 * states + SHARE_SIZE + VOICE_SIZE
    shapes = {
        "in": (3 * STRIDE * inputs, width),
        "all": (width, width),
        "out": (width, STRIDE * outputs),
    }
    for layer in range(len(DILATIONS)):
        shapes |= {f"wide{layer}": (3 * width, width), f"back{layer}": (width, width)}
    weights = {}
    for name, (rows, columns) in shapes.items():
        scale = (0.3 if name.startswith(("back", "out")) else 1) / np.sqrt(rows)
        weights[name] = rng.normal(0, scale, (rows, columns)).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(columns, np.float32)
    return weights


class Pass:
    """One run of the network over cues ``(frames, clips, features)``."""

    def __init__(self, weights: Weights, features: Floats) -> None:
        self._weights = weights
        self._frames, self._clips, _ = features.shape
        self._inputs: dict[str, Floats] = {}
        self._norms: list[tuple[Floats, Floats]] = []
        scaled = _folded(features @ weights["white"] + weights["white.bias"])
        hidden = self._linear("in", self._taps(scaled, 1))
        for layer, dilation in enumerate(DILATIONS):
            if layer == _ADAPTED:
                steps = hidden.reshape(-1, self._clips, hidden.shape[1])
                steps += self._linear("all", steps.mean(axis=0))
            wide = self._linear(f"wide{layer}", self._taps(self._normalised(hidden), dilation))
            hidden += self._linear(f"back{layer}", np.maximum(wide, 0, out=wide))
        out = self._linear("out", self._normalised(hidden))
        out = out.reshape(-1, self._clips, STRIDE, out.shape[1] // STRIDE).swapaxes(1, 2)
        out = out.reshape(-1, *out.shape[2:])[: self._frames]
        states, share, voice = np.split(out, [-SHARE_SIZE - VOICE_SIZE, -VOICE_SIZE], axis=-1)
        self.opinion = Opinion(states.reshape(self._frames, self._clips, 2, -1), share, voice)

    def gradients(self, slopes: Opinion) -> Weights:
        """The gradient of a loss for every weight, from its gradient for every output."""
        found: Weights = {}

        def linear(name: str, slope: Floats) -> Floats:
            found[name] = self._inputs[name].T @ slope
            found[f"{name}.bias"] = np.ones(len(slope), np.float32) @ slope
            return slope if name == "in" else slope @ self._weights[name].T

        def normalised(layer: int, slope: Floats) -> Floats:
            output, scale = self._norms[layer]
            slope -= output * (np.vecdot(slope, output)[:, None] / output.shape[1])
            slope *= scale
            return slope

        out = np.concatenate([part.reshape(self._frames, self._clips, -1) for part in slopes], -1)
        hidden = normalised(-1, linear("out", _folded(out)))
        for layer in reversed(range(len(DILATIONS))):
            wide = linear(f"back{layer}", hidden)
            wide *= self._inputs[f"back{layer}"] > 0
            taps = linear(f"wide{layer}", wide)
            hidden += normalised(layer, self._untapped(taps, DILATIONS[layer]))
            if layer == _ADAPTED:
                steps = hidden.reshape(-1, self._clips, hidden.shape[1])
                steps += linear("all", steps.sum(axis=0)) / len(steps)
        linear("in", hidden)
        return found

    def _linear(self, name: str, values: Floats) -> Floats:
        self._inputs[name] = values
        result = values @ self._weights[name]
        result += self._weights[f"{name}.bias"]
        return result

    def _normalised(self, values: Floats) -> Floats:
        scale = (np.vecdot(values, values)[:, None] / values.shape[1] + 1e-6) ** -0.5
        self._norms.append((values * scale, scale))
        return self._norms[-1][0]

    def _taps(self, values: Floats, dilation: int) -> Floats:
        """Each frame beside those ``dilation`` before and after it; zeros past the ends."""
        shift = dilation * self._clips
        taps = np.empty((len(values), 3, values.shape[1]), values.dtype)
        taps[:shift, 0] = taps[-shift:, 2] = 0
        taps[shift:, 0], taps[:, 1], taps[:-shift, 2] = values[:-shift], values, values[shift:]
        return taps.reshape(len(values), -1)

    def _untapped(self, slope: Floats, dilation: int) -> Floats:
        shift = dilation * self._clips
        taps = slope.reshape(len(slope), 3, -1)
        total = taps[:, 1].copy()
        total[:-shift] += taps[shift:, 0]
        total[shift:] += taps[:-shift, 2]
        return total


def _folded(values: Floats) -> Floats:
    """``(frames, clips, n)`` as ``(steps * clips, STRIDE * n)``; the last frame fills its step."""
    if spare := -len(values) % STRIDE:
        values = np.concatenate([values, *[values[-1:]] * spare])
    steps = values.reshape(-1, STRIDE, *values.shape[1:]).swapaxes(1, 2)
    return steps.reshape(-1, STRIDE * values.shape[2])


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return chances


def softmax(logits: Floats) -> Floats:
    # The floor keeps products of these clear of denormal floats, which are slow.
    shares: Floats = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -20))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares
