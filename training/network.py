"""The one design behind the refiner, the live refiner and the blind network.

Each voice runs through the same weights. After each stage the voices compete for every cell, see
what they won and what the others are thinking, and try again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.channels import RECIPE

BANDS = RECIPE.bands
WIDTH = 192
HIDDEN = 256
DILATIONS = ((1, 2, 4, 8), (1, 4, 16, 32), (1, 2, 4, 8))
# The live network's first two blocks look ahead, by one frame and by two.
_LOOKING_BLOCKS = 2
_HEADS = 4
# Shares are no surer than 25 dB.
_FLOOR = 3e-3


@dataclass(frozen=True)
class Design:
    #: Looks only three frames ahead.
    live: bool = False
    #: Every frame sees the whole clip, which is how a voice with no enrolment is held together.
    attention: bool = False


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
    return functional.layer_norm(hidden, hidden.shape[-1:])


class Block(nn.Module):
    """A gated layer with three taps in time."""

    def __init__(self, dilation: int, causal: bool) -> None:
        super().__init__()
        self.dilation, self.causal = dilation, causal
        self.value = nn.Linear(WIDTH, HIDDEN)
        self.gate = nn.Linear(WIDTH, HIDDEN)
        self.taps = nn.Parameter(torch.randn(3, HIDDEN) * 0.6)
        self.out = nn.Linear(HIDDEN, WIDTH, bias=False)

    def forward(self, hidden: Tensor, memory: list[Tensor] | None = None) -> Tensor:
        """A causal block takes its past from the front of ``memory``, and adds it to the back."""
        reach, seen = self.dilation, normalised(hidden)
        value = self.value(seen)
        if self.causal and memory is not None:
            padded = torch.cat([memory.pop(0), value], dim=1)
            memory.append(padded[:, -2 * reach :])
        else:
            padded = functional.pad(value, (0, 0, *((2 * reach, 0) if self.causal else [reach] * 2)))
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


class Attention(nn.Module):
    """Knows no positions, so it suits any length. It starts out doing nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, hidden: Tensor) -> Tensor:
        parts = self.project(normalised(hidden)).chunk(3, dim=2)
        query, key, value = (p.unflatten(2, (_HEADS, -1)).transpose(1, 2) for p in parts)
        weights = (query * (WIDTH / _HEADS) ** -0.5 @ key.transpose(2, 3)).softmax(dim=3)
        return hidden + self.out((weights @ value).transpose(1, 2).flatten(2))


class Stage(nn.Module):
    def __init__(self, number: int, design: Design) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            Block(dilation, design.live and (number > 0 or place >= _LOOKING_BLOCKS))
            for place, dilation in enumerate(DILATIONS[number])
        )
        self.attention = Attention() if design.attention and number < 2 else nn.Identity()
        # For each cell: a score, and how far to trust NMF and the spectrum's own ripple.
        self.verdict = nn.Linear(WIDTH, 3 * BANDS)
        nn.init.zeros_(self.verdict.weight)
        nn.init.zeros_(self.verdict.bias)
        if number:
            self.outcome = nn.Linear(2 * BANDS, WIDTH)
            self.others = nn.Linear(WIDTH, WIDTH, bias=False)


class Separator(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.cells = nn.Linear(3 * BANDS, WIDTH)
        self.profile = nn.Linear(BANDS, WIDTH, bias=False)
        self.role = nn.Embedding(3, WIDTH)
        nn.init.normal_(self.role.weight, std=0.3)
        self.stages = nn.ModuleList(Stage(number, design) for number in range(len(DILATIONS)))
        distance = (torch.arange(BANDS)[:, None] - torch.arange(BANDS)).abs()
        smooth = (7.0 - distance).clamp(min=0)
        self.register_buffer("ripple", 3 * (torch.eye(BANDS) - smooth / smooth.sum(dim=0)), False)

    def forward(self, inputs: Inputs, memory: list[Tensor] | None = None) -> list[Tensor]:
        """Each stage's ``(voices, frames, bands)`` masks. What they leave belongs to ``rest``.

        With ``memory``, the first and last three frames are only context, and get no masks.
        """
        spectrum, share, stranger, profile, role, together = inputs
        voice = self.profile(profile) + self.role(role)
        hidden = self.cells(torch.cat([spectrum, 4 * share - 1.5, 4 * stranger - 1], dim=2))
        hidden = hidden + voice[:, None]
        for block in self.stages[0].blocks[:_LOOKING_BLOCKS]:
            hidden = block(hidden)
        if memory is not None:
            spectrum, share, hidden = spectrum[:, 3:-3], share[:, 3:-3], hidden[:, 3:-3]

        # A band that NMF could not judge has no shares at all, and so no odds.
        odds = torch.log((share + 0.02) / (1.02 - share)) * (share > 0)
        ripple = spectrum @ self.ripple
        others = together - torch.eye(together.shape[0], device=together.device)
        others = others / others.sum(dim=1, keepdim=True).clamp(min=1)
        masks: list[Tensor] = []
        scores = odds + 1
        for stage in self.stages:
            if masks:
                track = spectrum + 0.25 * torch.log(masks[-1] + _FLOOR)
                outcome = stage.outcome(torch.cat([track, 3 * masks[-1] - 1.5], dim=2))
                hidden = hidden + outcome + stage.others(_among(others, normalised(hidden)))
            for block in stage.blocks[0 if masks else _LOOKING_BLOCKS :]:
                hidden = block(hidden, memory)
            hidden = stage.attention(hidden)
            score, trust, peaks = stage.verdict(normalised(hidden)).float().chunk(3, dim=2)
            scores = scores + score + 0.5 * (trust * odds + peaks * ripple)
            claims = scores.clamp(-30, 30).exp()
            with torch.autocast(claims.device.type, enabled=False):
                masks.append(claims / (1 + _among(together, claims)))
        return masks


def _among(weights: Tensor, values: Tensor) -> Tensor:
    return (weights @ values.flatten(1)).view_as(values)
