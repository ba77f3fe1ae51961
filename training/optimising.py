"""The training loop that every network shares: seeded rounds of fresh data, and checkpoints."""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
#: Whether bfloat16 is done in hardware. Elsewhere it is some thirty times slower than float32.
HALVED = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
#: Wraps a function, so that it works in bfloat16 where that is quick.
halved = torch.autocast(DEVICE.type, torch.bfloat16, enabled=HALVED)
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.benchmark = True
_WARM_STEPS = 200
# The rate holds for this share of a run, and then falls in a straight line to nothing.
_STEADY_SHARE = 0.35
# The few weights outside the big matrices need longer steps.
_ADAM_FACTOR = 2


class _Unhalved(TorchFunctionMode):
    """Keeps Muon in float32, for which it has no option."""

    def __torch_function__(
        self, func: Callable, types: tuple, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        return (Tensor.clone if func is Tensor.bfloat16 else func)(*args, **(kwargs or {}))


def add_run_options(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--steps", type=int, help="train for so many, not the shipped model's")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def optimise(
    network: nn.Module,
    loss: Callable[..., Tensor],
    batches: Callable[[np.random.Generator], Iterator[list[Tensor]]],
    judge: Callable[[], str],
    *,
    checkpoint: Path,
    steps: int,
    rate: float,
    seed: int,
) -> None:
    """Train to ``steps``, from ``checkpoint`` if it exists. Each call of ``batches`` is a round.

    ``loss`` takes the share of the steps that is done, and then a batch.
    """
    layers = [m.weight for m in network.modules() if isinstance(m, nn.Linear)]
    rest = [p for p in network.parameters() if not any(p is layer for layer in layers)]
    optimisers = [
        torch.optim.Muon(layers, weight_decay=0.08, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]
    parts = [network, *optimisers]
    step = first_round = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE)
        step, first_round = saved["step"], saved["round"]
        for part, state in zip(parts, saved["states"], strict=True):
            part.load_state_dict(state)
    for number in count(first_round):
        if step >= steps:
            return
        start, losses = time.monotonic(), []
        for batch in batches(np.random.default_rng([seed, number])):
            share = min((step + 1) / _WARM_STEPS, 1, (1 - step / steps) / (1 - _STEADY_SHARE))
            value = halved(loss)(step / steps, *(part.to(DEVICE) for part in batch))
            value.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 10.0)
            for optimiser, factor in zip(optimisers, (1, _ADAM_FACTOR), strict=True):
                optimiser.param_groups[0]["lr"] = rate * share * factor
                with nullcontext() if HALVED else _Unhalved():
                    optimiser.step()
                optimiser.zero_grad()
            losses.append(value.detach())
            if (step := step + 1) == steps:
                break
        # Asking for this at each step would make a GPU wait.
        if not np.isfinite(mean := torch.stack(losses).mean().item()):
            raise FloatingPointError(f"the loss was {mean} before step {step}")
        state = {"step": step, "round": number + 1, "states": [p.state_dict() for p in parts]}
        torch.save(state, checkpoint.with_suffix(".new"))
        checkpoint.with_suffix(".new").replace(checkpoint)
        with torch.no_grad(), torch.compiler.set_stance("force_eager"):
            verdict = judge()
        seconds = time.monotonic() - start
        print(f"step {step}: loss {mean:.2f}, {verdict} ({seconds:.0f} s)", flush=True)


def weights_in(checkpoint: Path) -> dict[str, Tensor]:
    return torch.load(checkpoint, "cpu")["states"][0]
