"""Teaching the network on simulated mixtures."""

from collections import deque
from typing import NamedTuple

import numpy as np

from unmingle.arrays import Floats
from unmingle.decoding.cues import Cues, hear
from unmingle.decoding.graph import SILENCE, Nodes, Topology
from unmingle.decoding.network import (
    Opinion,
    Pass,
    Weights,
    initial_weights,
    sigmoid,
    softmax,
)
from unmingle.decoding.simulation import Simulator
from unmingle.progress import Progress

_CLIPS, _FRAMES = 16, 80
# A batch costs nearly as much to make as to learn from, so each is used again a little later.
_KEPT_BATCHES = 16
_RATE, _SMALL_RATE, _DECAY = 0.04, 0.012, 0.03
# Longer runs than this take smaller steps.
_BRISK_STEPS = 800
_WORD_WEIGHT, _MASK_WEIGHT, _VOICE_WEIGHT = 1.5, 6.0, 4.0
# Frames nearer than this mostly share their words, and so say little about voices.
_VOICE_LAG = 14
# The principal components of the cues that the network is given.
_COMPONENTS = 80


class Batch(NamedTuple):
    """Mixtures, and the truth about them. Arrays are ``(frames, clips, ...)``."""

    cues: Cues
    #: ``(2, frames, clips)``: each talker's state.
    states: Nodes
    #: The probability with which the first talker counts as the louder.
    first_louder: Floats
    #: The first talker's share of each band, and how much that matters.
    share: Floats
    importance: Floats


def draw_batch(simulator: Simulator, clips: int, frames: int) -> Batch:
    power, states = simulator.talkers(clips, frames)
    cues = hear(simulator.mix(power))
    power = np.ascontiguousarray(power.swapaxes(1, 2))
    magnitude = np.sqrt(power)
    loudness = np.log(magnitude.sum(axis=-1) + 1e-6)
    importance = magnitude[0] + magnitude[1]
    importance *= _MASK_WEIGHT / (importance.sum(axis=2).mean(axis=0)[:, None] + 1e-9)
    return Batch(
        cues,
        states.swapaxes(1, 2),
        sigmoid(np.clip(4 * (loudness[0] - loudness[1]), -8, 8)),
        power[0] / (power[0] + power[1] + 1e-12),
        importance,
    )


def learn_network(
    simulator: Simulator, topology: Topology, *, width: int, steps: int, progress: Progress
) -> Weights:
    """Train for ``steps`` batches: Muon for the hidden matrices, and Adam for the rest."""
    weights = initial_weights(_COMPONENTS, topology.states, width, np.random.default_rng(0))
    momenta = {name: np.zeros_like(value) for name, value in weights.items()}
    squares = {name: np.zeros_like(value) for name, value in weights.items()}
    weights |= _whitening(draw_batch(simulator, 4 * _CLIPS, _FRAMES).cues.features)
    batches: deque[Batch] = deque(maxlen=_KEPT_BATCHES)
    for step in range(steps):
        fresh = step % 2 == 0 or len(batches) < _KEPT_BATCHES
        if fresh:
            batches.append(draw_batch(simulator, _CLIPS, _FRAMES))
        batch = batches[-1 if fresh else 0]
        run = Pass(weights, batch.cues.features)
        pace = (
            min((step + 1) / 20, 1, 1.4 * (1 - step / steps)) * min(_BRISK_STEPS / steps, 1) ** 0.25
        )
        for name, gradient in run.gradients(slopes(run.opinion, batch, topology.words)).items():
            momentum = momenta[name]
            momentum += 0.1 * (gradient - momentum)
            if gradient.ndim == 2 and name != "out":
                weights[name] *= 1 - pace * _RATE * _DECAY
                weights[name] -= pace * _RATE * _orthogonalised(momentum + 0.11 * gradient)
            else:
                squares[name] += 0.02 * (gradient**2 - squares[name])
                spread = np.sqrt(squares[name] / (1 - 0.98 ** (step + 1))) + 1e-9
                weights[name] -= pace * _SMALL_RATE * momentum / spread
        progress("learning mixtures", (step + 1) / steps)
    return weights


def slopes(opinion: Opinion, batch: Batch, words: Nodes) -> Opinion:
    """The gradient of the cross-entropy for each output. ``words`` has each state's word.

    Where the two talkers are about as loud, the network may put either first: both orders are
    summed over, and the masks and voices are taught in the order that it chose.
    """
    a, b = batch.states
    frames, clips = a.shape
    t, clip = np.ogrid[:frames, :clips]
    chances = softmax(opinion.states)
    straight = batch.first_louder * chances[t, clip, 0, a] * chances[t, clip, 1, b]
    crossed = (1 - batch.first_louder) * chances[t, clip, 0, b] * chances[t, clip, 1, a]
    first = straight / (straight + crossed)
    # The word is scored as well as the state, since the place within a word matters less.
    order = np.stack([first, 1 - first], axis=-1)[..., None]
    slope = chances * np.float32(1 + _WORD_WEIGHT)
    for said, weight in ((a, order), (b, 1 - order)):
        inside = chances * (words == words[said][..., None])[:, :, None]
        inside *= _WORD_WEIGHT * weight / inside.sum(axis=-1, keepdims=True)
        slope -= inside
    for head, weight in enumerate((first, 1 - first)):
        slope[t, clip, head, a] -= weight
        slope[t, clip, head, b] -= 1 - weight
    sign = 2 * first - 1

    wanted = 0.5 + sign[..., None] * (batch.share - 0.5)
    misfit = batch.importance * (sigmoid(batch.cues.spread(opinion.share)) - wanted)

    # The product of two frames' voices is the log-odds that the same person is the louder in both.
    voice = np.ascontiguousarray(opinion.voice.swapaxes(0, 1))
    sure = (sign * ((a != SILENCE) | (b != SILENCE))).T
    agree = sure[:, :, None] * sure[:, None, :]
    apart = (np.abs(t - t.T) >= _VOICE_LAG) * np.float32(_VOICE_WEIGHT / frames)
    odds = voice @ voice.swapaxes(1, 2)
    pull = apart * (np.abs(agree) * np.tanh(odds / 2) - agree)
    return Opinion(slope, batch.cues.gather(misfit), (pull @ voice).swapaxes(0, 1))


def _whitening(features: Floats) -> Weights:
    """The fixed first layer, which goes most of the way to making the cues uncorrelated."""
    rows = features.reshape(-1, features.shape[-1])
    variances, axes = np.linalg.eigh(np.cov(rows.T))
    variances, axes = variances[-_COMPONENTS:], axes[:, -_COMPONENTS:]
    scales = (variances + 0.05) ** -0.35
    matrix = (axes * scales / np.sqrt((variances * scales**2).mean())).astype(np.float32)
    return {"white": matrix, "white.bias": -rows.mean(axis=0) @ matrix}


def _orthogonalised(matrix: Floats) -> Floats:
    """``matrix`` with its singular values brought near one, by Newton-Schulz steps."""
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    identity = np.eye(matrix.shape[1], dtype=np.float32)
    for _ in range(4):
        gram = matrix.T @ matrix
        matrix = matrix @ (3.4445 * identity + 2.0315 * (gram @ gram) - 4.775 * gram)
    return matrix
