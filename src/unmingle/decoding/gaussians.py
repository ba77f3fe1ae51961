"""A mixture of Gaussians for each state, which can score a frame that is partly hidden.

Covariances are full. Neighbouring bands rise and fall together, and it is that which tells
whether two subbands of a frame came from one mouth.
"""

from dataclasses import dataclass

import numpy as np

from unmingle.arrays import Flags, Floats
from unmingle.decoding.graph import Nodes

# Frames' worth of belief that a component is shaped like the average state.
_PRIOR_FRAMES = 20.0
_VARIANCE_FLOOR = 0.05
_FRAMES_PER_COMPONENT = 600
# The logistic curve with this slope is within 0.01 of the normal distribution function.
_LOGISTIC_SLOPE = 1.702


@dataclass(frozen=True)
class Gaussians:
    #: ``(components, states)``.
    log_weights: Floats
    #: ``(components, states, bands)``.
    means: Floats
    #: ``(components, states, bands, bands)``.
    covariances: Floats


class Marginal:
    """The Gaussians as they score frames in which only the ``seen`` bands are the talker's own.

    The other bands are marginalised. Those that are ``bounded`` are integrated only up to what was
    heard there, one by one given the seen bands, since a hidden sound is softer than what hid it.
    """

    def __init__(
        self, gaussians: Gaussians, seen: Flags | None = None, bounded: Flags | None = None
    ) -> None:
        bands = gaussians.means.shape[-1]
        seen = np.ones(bands, bool) if seen is None else seen
        own, hidden = np.flatnonzero(seen), np.flatnonzero([] if bounded is None else bounded)
        covariances = gaussians.covariances
        root = np.linalg.cholesky(covariances[..., own[:, None], own])
        whitening = np.linalg.inv(root)
        # Each row turns a frame into a standard score: of a seen band, then of a hidden one.
        rows = np.zeros((*covariances.shape[:2], len(own) + len(hidden), bands), np.float32)
        rows[..., : len(own), own] = whitening
        loading = covariances[..., hidden[:, None], own] @ whitening.swapaxes(-1, -2)
        rows[..., len(own) :, own] = -loading @ whitening
        rows[..., len(own) + np.arange(len(hidden)), hidden] = 1
        left = covariances[..., hidden, hidden] - (loading**2).sum(axis=-1)
        rows[..., len(own) :, :] *= -_LOGISTIC_SLOPE / np.sqrt(left[..., None])
        rows = np.concatenate([rows, -rows @ gaussians.means[..., None]], axis=-1)
        self._rows = np.ascontiguousarray(rows.transpose(2, 0, 1, 3))
        self._seen = len(own)
        volume = np.log(np.sqrt(2 * np.pi) * root.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)
        self._offsets: Floats = (gaussians.log_weights - volume).astype(np.float32)

    def component_scores(self, features: Floats, states: Nodes | slice = slice(None)) -> Floats:
        """``(frames, components, states)`` for ``(frames, bands)``, weights included."""
        rows = self._rows[:, :, states]
        extended = np.hstack([features, np.ones((len(features), 1), np.float32)])
        standard = extended @ rows.reshape(-1, rows.shape[-1]).T
        standard = standard.reshape(len(features), *rows.shape[:-1])
        own, hidden = standard[:, : self._seen], standard[:, self._seen :]
        scores: Floats = self._offsets[:, states] - 0.5 * np.einsum("tbcs,tbcs->tcs", own, own)
        if hidden.size:
            scores -= np.maximum(hidden, 0).sum(axis=1)
            scores -= np.log((1 + np.exp(-np.minimum(np.abs(hidden), 20))).prod(axis=1))
        return scores

    def scores(self, features: Floats, states: Nodes | slice = slice(None)) -> Floats:
        """The log-likelihoods ``(frames, states)``."""
        return _log_sum_exp(self.component_scores(features, states))


def fit_gaussians(
    features: Floats, labels: Nodes, states: int, *, components: int, iterations: int = 5
) -> Gaussians:
    """Fit each state to the frames labelled with it, by expectation-maximisation."""
    rng = np.random.default_rng(0)
    order = np.argsort(labels, kind="stable")
    samples = [
        features[
            rng.permutation(each if len(each) else order)[: _FRAMES_PER_COMPONENT * components]
        ]
        for each in np.split(order, np.searchsorted(labels[order], np.arange(1, states)))
    ]
    offsets = np.concatenate([frames - frames.mean(axis=0) for frames in samples])
    usual = offsets.T @ offsets / len(offsets)
    fits = [_fit_state(frames, usual, components, iterations) for frames in samples]
    return Gaussians(
        np.concatenate([fit.log_weights for fit in fits], axis=1),
        np.concatenate([fit.means for fit in fits], axis=1),
        np.concatenate([fit.covariances for fit in fits], axis=1),
    )


def _fit_state(frames: Floats, usual: Floats, components: int, iterations: int) -> Gaussians:
    seeds = frames[np.arange(components) % len(frames)]
    nearest = ((frames[:, None] - seeds) ** 2).sum(axis=-1).argmin(axis=1)
    fit = _estimate(frames, np.eye(components, dtype=np.float32)[nearest], usual)
    for _ in range(iterations if components > 1 else 0):
        scores = Marginal(fit).component_scores(frames)[..., 0]
        fit = _estimate(frames, np.exp((scores - _log_sum_exp(scores)[:, None]).clip(-20)), usual)
    return fit


def _estimate(frames: Floats, shares: Floats, usual: Floats) -> Gaussians:
    shares = shares.T + np.float32(1e-4)
    counts = shares.sum(axis=1, keepdims=True)
    means = shares @ frames / counts
    offsets = frames - means[:, None]
    scatter = (offsets * shares[..., None]).swapaxes(1, 2) @ offsets
    covariances = (scatter + _PRIOR_FRAMES * usual) / (counts[..., None] + _PRIOR_FRAMES)
    covariances += _VARIANCE_FLOOR * np.eye(frames.shape[1], dtype=np.float32)
    return Gaussians(np.log(counts / counts.sum()), means[:, None], covariances[:, None])


def _log_sum_exp(scores: Floats) -> Floats:
    """Over the components. The floor keeps clear of denormal floats, which are slow."""
    peak = scores.max(axis=1)
    total: Floats = np.log(np.exp(np.maximum(scores - peak[:, None], -60)).sum(axis=1)) + peak
    return total
