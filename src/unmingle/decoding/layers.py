"""The deformable spectrogram as a sum of layers, and filling in its hidden cells.

Belief propagation gives each layer's transformations, from a first guess at the layers. Given
those, the layers are jointly Gaussian, so their posterior means solve one sparse linear system.
A second round gains nothing. Spectrograms are ``(frames, bins)`` in decibels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.fft
import scipy.sparse
import scipy.sparse.linalg

from unmingle.arrays import Flags, Floats
from unmingle.decoding.deformable import Grid, infer_deformation, predecessors
from unmingle.errors import UnmingleError

# Stiff enough to carry a glide across a gap.
_HARMONIC_GRID = Grid(reach=2, patch=9, stiffness=3.0)
_FORMANT_GRID = Grid(reach=2, patch=21, stiffness=3.0)
_MOST_ITERATIONS = 80
# Precisions, in 1 / dB²: that the layers add up to what is seen, that each keeps to its side of
# the crossover, and that harmonics fade where nothing says where they are.
_OBSERVED, _KEPT_APART, _FADING = 6.0, 0.5, 0.008
# Ripples with a shorter period than this are harmonics: few voices are pitched higher.
_CROSSOVER_HZ = 450.0


class Layers(NamedTuple):
    """H and F in the paper. They add up to the spectrogram, with its hidden cells filled in."""

    harmonics: Floats
    formants: Floats


def split_layers(spectrogram: Floats, bin_hz: float, hidden: Flags | None = None) -> Layers:
    """Split a spectrogram whose bins are ``bin_hz`` apart into two layers that move separately."""
    hidden = np.zeros(spectrogram.shape, bool) if hidden is None else hidden
    bins = spectrogram.shape[1]
    # Cosine q ripples once in 2 * bins / q bins.
    fineness = (np.arange(bins, dtype=np.float32) * _CROSSOVER_HZ / (2 * bins * bin_hz)) ** 6
    smooth = 1 / (1 + fineness)
    start = _bridged(spectrogram, hidden)
    formants = _filtered(start, smooth)
    priors = [_KEPT_APART * smooth**2 + _FADING, _KEPT_APART * (1 - smooth) ** 2]
    layers = np.stack([start - formants, formants])
    harmonics, formants = _infer(layers, hidden, [_HARMONIC_GRID, _FORMANT_GRID], priors)
    return Layers(np.where(hidden, harmonics, start - formants), formants)


def fill_bins(spectrogram: Floats, bin_hz: float, hidden: Flags, *, layers: int = 2) -> Floats:
    """The spectrogram with its ``hidden`` cells inferred, by a model of one layer or two."""
    if layers == 2:
        filled = np.add(*split_layers(spectrogram, bin_hz, hidden))
    elif layers == 1:
        no_prior = np.zeros(spectrogram.shape[1], np.float32)
        [filled] = _infer(_bridged(spectrogram, hidden)[None], hidden, [_HARMONIC_GRID], [no_prior])
    else:
        raise UnmingleError(f"the model has 1 layer or 2, not {layers}")
    return np.where(hidden, filled, spectrogram).astype(np.float32)


def _bridged(spectrogram: Floats, hidden: Flags) -> Floats:
    """Straight lines in time across the hidden cells: where inference starts."""
    if hidden.all():
        raise UnmingleError("every cell is hidden, so there is nothing to fill them from")
    bridged = np.where(hidden, spectrogram[~hidden].mean(), spectrogram).astype(np.float32)
    frames = np.arange(len(bridged))
    for band in np.flatnonzero(hidden.any(axis=0) & ~hidden.all(axis=0)):
        seen = ~hidden[:, band]
        bridged[:, band] = np.interp(frames, frames[seen], bridged[seen, band])
    return bridged


def _infer(
    layers: Floats, hidden: Flags, grids: Sequence[Grid], priors: Sequence[Floats]
) -> Floats:
    """Improve ``(layers, frames, bins)``, whose sum is right wherever it is not ``hidden``.

    ``priors`` give each layer's precision for each cosine across frequency.
    """
    observed = (_OBSERVED * ~hidden).astype(np.float32)
    # Shifts keep a constant, so one is taken out to make the solver's tolerance mean something.
    level = layers[-1].mean()
    layers[-1] -= level
    target = np.broadcast_to(observed * layers.sum(axis=0), layers.shape).ravel()
    tracking = [_errors(layer, hidden, grid) for layer, grid in zip(layers, grids, strict=True)]

    def precision_times(values: Floats) -> Floats:
        values = values.reshape(layers.shape)
        shared = observed * values.sum(axis=0)
        return np.concatenate(
            [
                (shared + _filtered(layer, prior)).ravel() + errors.T @ (errors @ layer.ravel())
                for layer, prior, errors in zip(values, priors, tracking, strict=True)
            ]
        )

    precision = scipy.sparse.linalg.LinearOperator((layers.size,) * 2, precision_times, dtype="f")
    solution, _ = scipy.sparse.linalg.cg(
        precision, target, layers.ravel(), rtol=1e-4, maxiter=_MOST_ITERATIONS
    )
    improved: Floats = solution.reshape(layers.shape)
    improved[-1] += level
    return improved


def _errors(layer: Floats, hidden: Flags, grid: Grid) -> scipy.sparse.csr_array:
    """The matrix that gives each cell's error of prediction, in standard deviations."""
    deformation = infer_deformation(layer, hidden, grid)
    cells = np.arange(layer.size).reshape(layer.shape)
    columns = np.concatenate([cells[None], predecessors(cells, grid)])[:, 1:]
    weights = np.concatenate([np.ones_like(layer)[None], -deformation.beliefs])[:, 1:]
    # A shift that is all but ruled out would make denormal floats, which are slow.
    weights = np.where(np.abs(weights) > 1e-6, weights, 0) / np.sqrt(deformation.variances)
    rows = np.arange(0, weights.size + 1, len(weights))
    return scipy.sparse.csr_array(
        (weights.transpose(1, 2, 0).ravel(), columns.transpose(1, 2, 0).ravel(), rows),
        shape=(len(rows) - 1, layer.size),
    )


def _filtered(values: Floats, gains: Floats) -> Floats:
    filtered: Floats = scipy.fft.idct(scipy.fft.dct(values, norm="ortho") * gains, norm="ortho")
    return filtered
