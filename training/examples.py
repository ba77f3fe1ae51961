"""What the networks see of some mixtures, and what they should give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from training import batched
from training.channels import ANALYSER, RECIPE
from training.network import Inputs
from training.optimising import DEVICE
from unmingle.networks.refiner import stand_in

_GATHER = torch.from_numpy(ANALYSER.bands.weights).to(DEVICE)
_GENERIC = torch.tensor(stand_in().dictionary, device=DEVICE)


@dataclass(frozen=True)
class Cast:
    """A kind of mixture. With fewer than two people enrolled, there are still two tracks."""

    enrolled: int
    #: How often the voices have been recoloured. With none, and nobody enrolled, it is blind.
    rounds: int = 0

    @property
    def tracks(self) -> int:
        return max(self.enrolled, 2)


class Mixtures(NamedTuple):
    """Mixtures of one cast, on the first axis."""

    #: The spectrum of each track's source, and then that of ``rest``.
    sources: Tensor
    #: ``(mixtures, enrolled, atoms, bands)``, and the seconds of speech behind each.
    dictionaries: Tensor
    seconds: Tensor
    heard: Tensor
    #: How much each track counts.
    weight: Tensor


class Examples(NamedTuple):
    """``(mixtures, tracks, ...)`` of each: the network's inputs, and then the truth.

    With a real mask ``m``, a track's squared error is ``sum(power * (m - ideal)²) + residue``.
    """

    spectrum: Tensor
    share: Tensor
    stranger: Tensor
    profile: Tensor
    role: Tensor
    power: Tensor
    ideal: Tensor
    residue: Tensor
    weight: Tensor
    #: How many places on the track is that this one may change with, since neither has a name.
    partner: Tensor


def collate(groups: list[tuple[Tensor, ...]]) -> list[Tensor]:
    """Examples, or their inputs alone, side by side, with ``together`` after the other inputs."""
    columns = [torch.cat([p.flatten(0, 1) for p in parts]) for parts in zip(*groups, strict=True)]
    firsts = [torch.arange(g[0].shape[1], device=DEVICE).repeat(len(g[0])) == 0 for g in groups]
    mixture = torch.cat(firsts).cumsum(dim=0)
    return [*columns[:5], (mixture[:, None] == mixture).float(), *columns[5:]]


@torch.no_grad()
def examples(mixtures: Mixtures, cast: Cast, network: Callable[[Inputs], Tensor]) -> Examples:
    """The voices are recoloured by this ``network``'s masks."""
    mixture, sources = torch.view_as_real(mixtures.sources.sum(dim=1)), mixtures.sources[:, :-1]
    sources = torch.view_as_real(sources)
    power = _product(mixture, mixture) @ _GATHER
    total = power.sum(dim=(1, 2))[:, None] + 1e-20
    cross = _product(sources, mixture[:, None]) @ _GATHER
    ideal = (cross / (power[:, None] + 1e-20)).clamp(-20, 20)
    energy = torch.linalg.vector_norm(sources.flatten(2), dim=2) ** 2
    partner = (1 - 2 * torch.arange(cast.tracks, device=DEVICE)) * (not cast.enrolled)
    return Examples(
        *_seen(power.sqrt(), mixtures, cast, network),
        power=(power / total[..., None])[:, None].expand_as(ideal),
        ideal=ideal,
        residue=(energy - (cross * ideal).sum(dim=(2, 3))).clamp(min=0) / total,
        weight=mixtures.weight,
        partner=partner.expand_as(energy),
    )


def _seen(
    features: Tensor, mixtures: Mixtures, cast: Cast, network: Callable[[Inputs], Tensor]
) -> tuple[Tensor, ...]:
    count, heard, unknown = len(features), mixtures.heard, cast.tracks - cast.enrolled
    generic = _GENERIC.expand(count, -1, -1)
    voices = [*mixtures.dictionaries.unbind(1), *[generic] * unknown]
    seconds = [*mixtures.seconds.T, *[features.new_full((count,), stand_in().seconds)] * unknown]
    spectrum = batched.log_spectra(features)[:, None].expand(-1, cast.tracks, -1, -1)
    role = torch.arange(1, cast.tracks + 1, device=DEVICE).expand(count, -1)

    def by_nmf() -> tuple[Tensor, ...]:
        shares = batched.shares(features, [*voices, generic], heard)
        profiles = torch.stack(list(map(batched.profiles, voices, seconds)), dim=1)
        return spectrum, shares[:, :-1], shares[:, -1:].expand_as(spectrum), profiles, 0 * role

    nothing, nobody = torch.zeros_like(spectrum), features.new_zeros(*role.shape, RECIPE.bands + 1)
    seen = by_nmf() if cast.enrolled else (spectrum, nothing, nothing, nobody, role)
    for _ in range(cast.rounds):
        masks = network(Inputs(*collate([seen]))).view(spectrum.shape).unbind(1)
        voices[:] = (
            batched.recoloured(atoms, features, mask, heard)
            for atoms, mask in zip(voices, masks, strict=True)
        )
        seen = by_nmf()
    return seen


def _product(first: Tensor, second: Tensor) -> Tensor:
    """The real part of one spectrum times the other's conjugate."""
    return torch.addcmul(first[..., 0] * second[..., 0], first[..., 1], second[..., 1])
