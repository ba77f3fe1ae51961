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
DILATIONS = ((2, 4, 1), (1, 4, 16, 8), (1, 2, 4, 1))
_HEADS = 4
# Shares are no surer than 25 dB.
_FLOOR = 3e-3


@dataclass(frozen=True)
class Design:
    #: Looks only one frame ahead.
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


class Verdict(nn.Module):
    """Updates each voice's score for each cell, and lets the voices compete."""

    def __init__(self) -> None:
        super().__init__()
        # A score, and how far to trust NMF and the spectrum's own ripple.
        self.layer = nn.Linear(WIDTH, 3 * BANDS, bias=False)
        nn.init.zeros_(self.layer.weight)

    def forward(
        self, hidden: Tensor, scores: Tensor, odds: Tensor, ripple: Tensor, together: Tensor
    ) -> tuple[Tensor, Tensor]:
        seen = normalised(hidden)
        score, trust, peaks = (seen @ weight.T for weight in self.layer.weight.chunk(3))
        scores = scores + score + 0.5 * (trust * odds + peaks * ripple)
        claims = scores.clamp(-30, 30).exp()
        with torch.autocast(claims.device.type, enabled=False):
            return scores, claims / (1 + _among(together, claims))


class Exchange(nn.Module):
    """Shows each voice the track that it has won so far, and the other voices' state."""

    def __init__(self) -> None:
        super().__init__()
        self.track = nn.Linear(BANDS, WIDTH, bias=False)
        self.mask = nn.Linear(BANDS, WIDTH, bias=False)
        self.others = nn.Linear(WIDTH, WIDTH, bias=False)

    def forward(self, hidden: Tensor, spectrum: Tensor, mask: Tensor, others: Tensor) -> Tensor:
        track = spectrum + 0.25 * torch.log(mask + _FLOOR)
        rivals = self.others(_among(others, normalised(hidden)))
        return hidden + 0.7 * (self.track(track) + self.mask(3 * mask - 1.5) + rivals)


class Separator(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.cells = nn.Linear(3 * BANDS, WIDTH, bias=False)
        self.profile = nn.Linear(BANDS, WIDTH, bias=False)
        self.role = nn.Embedding(3, WIDTH)
        nn.init.normal_(self.role.weight, std=0.3)
        # Live, this is the only block that looks ahead.
        self.first = Block(1, causal=False)
        self.stages = nn.ModuleList(
            nn.ModuleList(Block(dilation, design.live) for dilation in stage) for stage in DILATIONS
        )
        self.attentions = nn.ModuleList(Attention() for _ in range(2 * design.attention))
        self.verdicts = nn.ModuleList(Verdict() for _ in DILATIONS)
        self.exchanges = nn.ModuleList(Exchange() for _ in DILATIONS[1:])
        distance = (torch.arange(BANDS)[:, None] - torch.arange(BANDS)).abs()
        smooth = (7.0 - distance).clamp(min=0)
        self.register_buffer("ripple", 3 * (torch.eye(BANDS) - smooth / smooth.sum(dim=0)), False)

    def forward(self, inputs: Inputs, memory: list[Tensor] | None = None) -> list[Tensor]:
        """Each stage's ``(voices, frames, bands)`` masks. What they leave belongs to ``rest``.

        With ``memory``, the first and last frames are only context, and get no masks.
        """
        spectrum, share, stranger, profile, role, together = inputs
        hidden = self.cells(torch.cat([spectrum, 4 * share - 1.5, 4 * stranger - 1], dim=2))
        voice = self.profile(profile) + self.role(role)
        hidden = self.first(hidden + voice[:, None].to(hidden.dtype))
        if memory is not None:
            spectrum, share, hidden = spectrum[:, 1:-1], share[:, 1:-1], hidden[:, 1:-1]

        # A band that NMF could not judge has no shares at all, and so no odds.
        odds = torch.log((share + 0.02) / (1.02 - share)) * (share > 0)
        evidence = odds.to(hidden.dtype), spectrum @ self.ripple
        others = together - torch.eye(together.shape[0], device=together.device)
        others = others / others.sum(dim=1, keepdim=True).clamp(min=1)
        masks: list[Tensor] = []
        scores = (odds + 1).requires_grad_(hidden.requires_grad)
        for number, blocks in enumerate(self.stages):
            if masks:
                hidden = self.exchanges[number - 1](hidden, spectrum, masks[-1], others)
            for block in blocks:
                hidden = block(hidden, memory)
            if number < len(self.attentions):
                hidden = self.attentions[number](hidden)
            scores, mask = self.verdicts[number](hidden, scores, *evidence, together)
            masks.append(mask)
        return masks

    def compile_parts(self) -> None:
        """Parts of one kind share their code, so this is far quicker than compiling the whole."""
        for part in self.modules():
            if isinstance(part, Block | Verdict | Exchange):
                part.compile(dynamic=False)


def _among(weights: Tensor, values: Tensor) -> Tensor:
    return (weights @ values.flatten(1)).view_as(values)
