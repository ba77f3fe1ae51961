"""A first split of two people of whom nothing is known."""

import numpy as np

from unmingle.arrays import Floats
from unmingle.networks.embedding import embedded
from unmingle.networks.inputs import log_spectrum
from unmingle.networks.separator import feed, run_refiner

# Who speaks is judged over this many frames on each side, about 0.4 s.
_REACH = 12
# A share of power, 15 dB down.
_AUDIBLE = 0.03
_TINY = 1e-30


def blind_masks(features: Floats) -> Floats:
    """``(2, frames, bands)`` masks, for frames that are ``STRIDE`` apart."""
    masks = _unordered(features)
    return np.where(_sides(features, masks)[:, None] > 0, masks, masks[::-1])


def share_with_both(features: Floats) -> float:
    """The share of the speech in which the network hears a second person."""
    energy = ((_unordered(features) * features) ** 2).sum(axis=2)
    weaker, total = _pooled(np.stack([energy.min(axis=0), energy.sum(axis=0)], axis=1)).T
    speech = total > _AUDIBLE * total.mean()
    return float((speech & (weaker > _AUDIBLE * total)).sum() / max(speech.sum(), 1))


def _unordered(features: Floats) -> Floats:
    shares = np.zeros((3, *features.shape), np.float32)
    profiles = np.zeros((2, features.shape[1] + 1), np.float32)
    return run_refiner(feed(log_spectrum(features), shares, profiles) | {"role": np.array([1, 2])})


def _sides(features: Floats, masks: Floats) -> Floats:
    """A number for each frame, whose sign changes where the people change tracks.

    The network sees only a second each way, so they do. The difference of the tracks' embeddings
    then turns round, along the axis on which it varies most.
    """
    tracks = masks * features
    own = tracks.sum(axis=2)
    weights = np.sqrt(own / (own.mean() + _TINY)) * own / (features.sum(axis=1) + _TINY)
    vectors = np.stack([embedded(track) for track in tracks]) * weights[..., None]
    # What the two people have in common would only tell which track is the louder.
    lengths = np.linalg.norm(vectors, axis=2, keepdims=True)
    vectors -= lengths / (lengths.sum() + _TINY) * vectors.sum(axis=(0, 1))
    sides: Floats = np.linalg.svd(_pooled(vectors[0] - vectors[1]), full_matrices=False)[0][:, 0]
    return sides


def _pooled(rows: Floats) -> Floats:
    padded, window = np.pad(rows, ((_REACH, _REACH), (0, 0))), np.hanning(2 * _REACH + 1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(window), axis=0)
    return np.asarray(windows @ window, np.float32)
