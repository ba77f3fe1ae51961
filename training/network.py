"""The one design behind the refiner, which also works blind, and the live refiner.

Each voice runs through the same weights, in two streams that take turns. One has a wide vector for
each frame, sees far in time and sees the other voices. The other has a few channels for each cell,
and sees its neighbours in time and frequency. Either alone learns far more slowly.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.channels import RECIPE

BANDS = RECIPE.bands
WIDTH = 192
HIDDEN = 256
#: Bands are taken in pairs, with this many channels for each pair.
PLACES, CHANNELS = BANDS // 2, 16
DILATIONS = ((1, 4), (2, 16, 4), (1, 2))
_PLANES, _GATHERED = 8, 4
# Shares are no surer than 25 dB.
_FLOOR = 3e-3


class Inputs(NamedTuple):
    """The voices of several mixtures, side by side on the first axis."""

    spectrum: Tensor
    share: Tensor
    stranger: Tensor
    profile: Tensor
    #: 0 for an enrolled voice; 1 and 2 for the two of a blind mixture.
    role: Tensor
    #: ``(voices, voices)``: one where two are in the same mixture.
    together: Tensor


def normalised(hidden: Tensor) -> Tensor:
    return functional.layer_norm(hidden, (WIDTH,))


class Block(nn.Module):
    """A gated layer with three taps in time."""

    def __init__(self, dilation: int, causal: bool) -> None:
        super().__init__()
        self.dilation, self.causal = dilation, causal
        self.value = nn.Linear(WIDTH, HIDDEN, bias=False)
        self.gate = nn.Linear(WIDTH, HIDDEN, bias=False)
        self.taps = nn.Parameter(torch.randn(3, HIDDEN) * 0.6)
        self.out = nn.Linear(HIDDEN, WIDTH, bias=False)

    def forward(self, hidden: Tensor, memory: list[Tensor] | None = None) -> Tensor:
        reach, seen = self.dilation, normalised(hidden)
        value = self.value(seen)
        if self.causal:
            padded = _after_past(value, 2 * reach, memory)
        else:
            padded = functional.pad(value, (0, 0, reach, reach))
        before, middle, after = (
            padded[:, : -2 * reach],
            padded[:, reach:-reach],
            padded[:, 2 * reach :],
        )
        if self.causal:
            # The present keeps its tap, so that weights carry over from the refiner.
            before, middle, after = middle, after, before
        mixed = before * self.taps[0] + middle * self.taps[1] + after * self.taps[2]
        return hidden + self.out(mixed * functional.silu(self.gate(seen)))


class Local(nn.Module):
    """Hands a frame's state to its cells, and lets each cell consult its neighbours."""

    def __init__(self, causal: bool) -> None:
        super().__init__()
        self.causal = causal
        self.scatter = nn.Linear(WIDTH, PLACES * CHANNELS, bias=False)
        self.neighbours = nn.Conv2d(CHANNELS, CHANNELS, 3, bias=False)

    def forward(self, cells: Tensor, hidden: Tensor, memory: list[Tensor] | None = None) -> Tensor:
        seen = functional.silu(cells + self.scatter(normalised(hidden)).view_as(cells))
        weight = self.neighbours.weight
        if not self.causal:
            return cells + _convolved(seen, weight, 1)
        return cells + _convolved(_after_past(seen, 2, memory), weight.roll(1, dims=2), 0)


class Stage(nn.Module):
    def __init__(self, dilations: tuple[int, ...], live: bool) -> None:
        super().__init__()
        self.gather = nn.Linear(PLACES * _GATHERED, WIDTH, bias=False)
        self.others = nn.Linear(WIDTH, WIDTH, bias=False)
        self.blocks = nn.ModuleList(Block(dilation, live) for dilation in dilations)
        self.local = Local(live)

    def forward(
        self, cells: Tensor, hidden: Tensor, others: Tensor, memory: list[Tensor] | None
    ) -> tuple[Tensor, Tensor]:
        hidden = hidden + self.gather(cells[..., :_GATHERED].flatten(2))
        hidden = hidden + self.others(_among(others, normalised(hidden)))
        for block in self.blocks:
            hidden = block(hidden, memory)
        return self.local(cells, hidden, memory), hidden


class Separator(nn.Module):
    """With ``live``, it looks only one frame ahead."""

    def __init__(self, live: bool) -> None:
        super().__init__()
        # Live, this is the only layer that looks ahead.
        self.first = nn.Conv2d(2 * _PLANES, CHANNELS, 3, bias=False)
        self.frame = nn.Linear(2 * BANDS, WIDTH, bias=False)
        self.profile = nn.Linear(BANDS + 1, WIDTH)
        self.role = nn.Embedding(3, WIDTH)
        nn.init.normal_(self.role.weight, std=0.3)
        self.stages = nn.ModuleList(Stage(dilations, live) for dilations in DILATIONS)
        self.last = nn.Conv2d(CHANNELS, BANDS // PLACES, 1)
        nn.init.zeros_(self.last.weight)
        nn.init.zeros_(self.last.bias)
        distance = (torch.arange(BANDS)[:, None] - torch.arange(BANDS)).abs()
        smooth = (5.0 - distance).clamp(min=0)
        self.register_buffer("ripple", 4 * (torch.eye(BANDS) - smooth / smooth.sum(dim=0)), False)
        self.register_buffer("height", torch.linspace(-1, 1, BANDS), False)

    def forward(self, inputs: Inputs, memory: list[Tensor] | None = None) -> Tensor:
        """``(voices, frames, bands)`` masks. What they leave belongs to ``rest``.

        With ``memory``, the first and last frames are only context, and get no masks.
        """
        others = inputs.together - torch.eye(inputs.together.shape[0], device=inputs.share.device)
        cells, hidden, odds = self.evidence(inputs, others)
        if memory is not None:
            cells, hidden, odds = cells[:, 1:-1], hidden[:, 1:-1], odds[:, 1:-1]
        others = others / others.sum(dim=1, keepdim=True).clamp(min=1)
        for stage in self.stages:
            cells, hidden = stage(cells, hidden, others, memory)
        return self.verdict(cells, odds, inputs.together)

    def evidence(self, inputs: Inputs, others: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        spectrum, share, stranger, profile, role, _ = inputs
        # A band that NMF could not judge has no shares at all, and so no odds.
        odds = torch.log((share + 0.02) / (1.02 - share)) * (share > 0)
        track = spectrum + 0.25 * torch.log(share + _FLOOR)
        ripple = spectrum @ self.ripple
        planes = [spectrum, ripple, odds / 2, 3 * share - 1, 3 * _among(others, share) - 1]
        planes += [3 * stranger - 1, ripple * odds, self.height.expand_as(share)]
        cells = torch.cat([p.to(ripple.dtype).unflatten(2, (PLACES, 2)) for p in planes], dim=3)
        hidden = self.frame(torch.cat([spectrum, track + 0.3], dim=2))
        voice = self.profile(profile) + self.role(role)
        return _convolved(cells, self.first.weight, 1), hidden + voice[:, None].to(hidden), odds

    def verdict(self, cells: Tensor, odds: Tensor, together: Tensor) -> Tensor:
        """The voices, and ``rest`` with a score of nought, compete for each cell."""
        scores = self.last(functional.silu(cells).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        claims = (odds + 2 + 2 * scores.flatten(2).float()).clamp(-30, 30).exp()
        with torch.autocast(claims.device.type, enabled=False):
            return claims / (1 + _among(together, claims))


def _convolved(cells: Tensor, weight: Tensor, padding: int) -> Tensor:
    planes = functional.conv2d(cells.permute(0, 3, 1, 2), weight, padding=(padding, 1))
    return planes.permute(0, 2, 3, 1)


def _after_past(values: Tensor, frames: int, memory: list[Tensor] | None) -> Tensor:
    """Put the past before ``values``: silence, or the front of ``memory``, which is renewed."""
    if memory is None:
        return functional.pad(values, (*(0, 0) * (values.ndim - 2), frames, 0))
    joined = torch.cat([memory.pop(0), values], dim=1)
    memory.append(joined[:, -frames:])
    return joined


def _among(weights: Tensor, values: Tensor) -> Tensor:
    return (weights @ values.flatten(1)).view_as(values)
