"""What separation does before its network, for hundreds of mixtures at once on any device.

The package does these steps in NumPy, one mixture at a time, which is a hundred times too slow to
feed a GPU. A test holds the two to the same results. ``heard`` is one in a mixture's heard bands.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from training.channels import RECIPE
from unmingle.networks import inputs
from unmingle.nmf import solver
from unmingle.voices import colour

_TINY = 1e-30
_FLOOR = float(solver.FLOOR)


def log_spectra(features: Tensor) -> Tensor:
    energy = functional.pad(features.square().mean(dim=2), (inputs.LEVEL_FRAMES - 1, 0))
    level = functional.avg_pool1d(energy, inputs.LEVEL_FRAMES, 1)[..., None]
    return (features.square() / (level + _TINY) + float(inputs.RANGE)).log() / 4 + 1.25


def profiles(atoms: Tensor, seconds: Tensor) -> Tensor:
    shape = (_mean_atom(atoms) + 1e-3).log()
    amount = 2 * (seconds.clamp(max=120) / 25).log()
    return torch.cat([shape - shape.mean(dim=1, keepdim=True), amount[:, None]], dim=1)


def shares(features: Tensor, dictionaries: Sequence[Tensor], heard: Tensor) -> Tensor:
    """``(mixtures, dictionaries, frames, bands)``."""
    joined = unit(torch.cat(list(dictionaries), dim=1) * heard)
    activations = _solved(_levelled(features, heard), joined)
    sizes = [atoms.shape[1] for atoms in dictionaries]
    pairs = zip(activations.split(sizes, dim=2), joined.split(sizes, dim=1), strict=True)
    parts = torch.stack([weights @ atoms for weights, atoms in pairs], dim=1) + _TINY
    return parts * (heard / parts.sum(dim=1))[:, None]


def recoloured(atoms: Tensor, features: Tensor, masks: Tensor, heard: Tensor) -> Tensor:
    track = features * masks * heard
    own, total = track.sum(dim=2), (features * heard).sum(dim=2) + _TINY
    weights = (own / total.mean(dim=1, keepdim=True)).sqrt() * (own / total) ** colour.DOMINANCE
    weights = (weights - colour.LEAST_WEIGHT).clamp(min=0)[..., None]
    seen, dictionary = _levelled(track, heard), unit(atoms * heard)
    fitted = _solved(seen, dictionary) @ dictionary
    usual = _mean_atom(_levelled(dictionary, heard))
    prior = (colour.PRIOR_FRAMES + colour.PRIOR_SHARE * track.shape[1]) * usual
    bands = torch.arange(RECIPE.bands, device=atoms.device)
    blur = (-0.5 * ((bands[:, None] - bands) / colour.BLUR_BANDS) ** 2).exp()
    wanted, got = (((weights * side).sum(dim=1) + prior) @ blur + _TINY for side in (seen, fitted))
    return unit(atoms * torch.where(heard > 0, (wanted / got)[:, None] ** colour.STEP, 1))


def unit(atoms: Tensor) -> Tensor:
    return functional.normalize(atoms, dim=-1)


def _mean_atom(atoms: Tensor) -> Tensor:
    return atoms.sum(dim=1) / atoms.any(dim=2).sum(dim=1, keepdim=True)


def _levelled(rows: Tensor, heard: Tensor) -> Tensor:
    rows, count = rows * heard, heard.sum(dim=2, keepdim=True)
    centred = (rows - rows.sum(dim=2, keepdim=True) / count) * heard
    return rows * (centred.square().sum(dim=2, keepdim=True) / count + _TINY).rsqrt()


def _solved(data: Tensor, atoms: Tensor) -> Tensor:
    settings = RECIPE.separating
    back = (atoms / (atoms.sum(dim=2, keepdim=True) + settings.sparsity)).mT
    activations = data.new_ones(*data.shape[:2], atoms.shape[1])
    for iteration in range(settings.iterations):
        factor = (data / (activations @ atoms).add_(_FLOOR)) @ back
        if squarings := settings.squarings(iteration):
            factor.clamp_(*map(float, solver.TRUSTED_FACTORS)).pow_(2**squarings)
        activations.mul_(factor).clamp_(min=_FLOOR)
    return activations
