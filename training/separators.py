"""Train a separating network, and write it into the package.

python -m training.separators refiner|live

The live network starts from the refiner's checkpoint. The refiner's mixtures have their voices
adapted by the refiner that is in the package when the run starts.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from training import mixtures
from training.corpus import Corpus, add_folder_options
from training.export import export_separator
from training.mixtures import Cast, Example
from training.network import Inputs, Separator
from training.optimising import DEVICE, add_run_options, optimise, weights_in

#: Voices in a batch, from however many mixtures.
_SLOTS = 16
_RATE = 1.5e-3
# Every mixture has two voices or three.
_UNFILLABLE = (-1, 1)
_TALKERS = 130
_MIXTURES = 1_300
# Making a mixture costs about as much as learning from it once.
_REPEATS = 4
# No credit for an SNR past 27 dB, or for a track more than 38 dB below its mixture.
_ENOUGH, _SILENT = 2e-3, 1.5e-4


@dataclass(frozen=True)
class Course:
    #: How often each kind of mixture is drawn.
    casts: dict[Cast, float]
    steps: int


COURSES = {
    "refiner": Course(
        {
            **{Cast(0): 0.07, Cast(0, 1): 0.06, Cast(0, 2): 0.04},
            **{Cast(1): 0.08, Cast(1, 1): 0.08, Cast(1, 2): 0.06},
            **{Cast(2): 0.11, Cast(2, 1): 0.34, Cast(3): 0.03, Cast(3, 1): 0.13},
        },
        22_800,
    ),
    "live": Course({Cast(1): 0.22, Cast(2): 0.7, Cast(3): 0.08}, 2_000),
}


def collate(examples: list[Example]) -> list[Tensor]:
    """The network's inputs, and then what :func:`matched` needs."""
    slots = [(n, e, v) for n, e in enumerate(examples) for v in range(len(e.shares))]
    mixture = np.array([number for number, _, _ in slots])
    columns = zip(
        *(
            (
                *(e.spectrum, e.shares[v], e.stranger, e.profiles[v], e.blind * (v + 1)),
                mixture == number,
                *(e.power, e.ideal[v], e.residue[v], e.weight[v], slot + e.unnamed * (1 - 2 * v)),
            )
            for slot, (number, e, v) in enumerate(slots)
        ),
        strict=True,
    )
    arrays = [np.array(column) for column in columns]
    return [
        torch.from_numpy(a if a.dtype == np.int64 else a.astype(np.float32, copy=False))
        for a in arrays
    ]


def matched(masks: Tensor, *truth: Tensor) -> tuple[Tensor, ...]:
    """The truth in the order of ``masks``, since a blind mixture's tracks may come in either."""
    power, ideal, residue, weight, partner = truth
    gain = (power * masks.detach() * (ideal[partner] - ideal)).sum(dim=(1, 2))
    own = torch.arange(len(partner), device=partner.device)
    order = torch.where(gain + gain[partner] > 0, partner, own)
    return power, ideal[order], residue[order], weight[order]


def error(masks: Tensor | int, power: Tensor, ideal: Tensor, residue: Tensor) -> Tensor:
    """Each track's squared error. With masks of nought, its source's energy."""
    return (power * (masks - ideal) ** 2).sum(dim=(1, 2)) + residue


@torch.compile(dynamic=False)
def _decibels(masks: Tensor, *truth: Tensor) -> tuple[Tensor, Tensor]:
    """The tracks' error; and the masks', with quiet cells counting for more than their power."""
    *truth, weight = matched(masks, *truth)
    loud = error(masks, *truth) + _ENOUGH * error(0, *truth) + _SILENT
    power, ideal, _ = truth
    # A mixture may be nothing but the digital silence after a noise.
    even = power.sqrt() / (power.sqrt().sum(dim=(1, 2), keepdim=True) + 1e-9)
    spread = error(masks, even, ideal.clamp(0, 1), _SILENT)
    return (weight * 10 * loud.log10()).mean(), (weight * 20 * spread.log10()).mean()


def loss(network: Separator, done: float, *batch: Tensor) -> Tensor:
    """A few loud cells decide an SNR, so the other cells teach more at first."""
    tracks, masks = _decibels(network(Inputs(*batch[:6])), *batch[6:])
    return torch.lerp(tracks, masks, 0.7 - 0.55 * done)


def batches(corpus: Corpus, course: Course, random: np.random.Generator) -> Iterator[list[Tensor]]:
    """One round: new enrolments, new mixtures of them, and a few passes over those."""
    chosen = random.choice(len(corpus.speakers), _TALKERS, p=corpus.chances())
    pool = [mixtures.enrol(corpus, corpus.speakers[index], random) for index in chosen]
    casts = random.choice(list(course.casts), _MIXTURES, p=list(course.casts.values()))
    examples = [mixtures.mix(corpus, pool, cast, random) for cast in casts]
    for _ in range(_REPEATS):
        waiting = [examples[index] for index in random.permutation(len(examples))]
        while batch := _filled(waiting):
            yield collate(batch)


def _filled(waiting: list[Example]) -> list[Example]:
    """Take mixtures with just enough voices for a batch, since each new shape is compiled anew."""
    batch, free = [], _SLOTS
    while free:
        fitting = (
            place for place, e in enumerate(waiting) if free - len(e.shares) not in _UNFILLABLE
        )
        if (place := next(fitting, None)) is None:
            return []
        batch.append(waiting.pop(place))
        free -= len(batch[-1].shares)
    return batch


def judge(network: Separator, cases: dict[str, list[Example]]) -> str:
    """The mean SNR on the set-aside readers, whose mixtures start from 0 dB."""
    verdicts = []
    for name, examples in cases.items():
        ratios = []
        for at in range(0, len(examples), 10):
            batch = [part.to(DEVICE) for part in collate(examples[at : at + 10])]
            masks = network(Inputs(*batch[:6]))
            truth = matched(masks, *batch[6:])[:3]
            ratios.append(error(0, *truth) / error(masks, *truth))
        verdicts.append(f"{name} {10 * torch.cat(ratios).log10().mean():.2f} dB")
    return ", ".join(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=COURSES)
    options = add_run_options(add_folder_options(parser)).parse_args()
    course, checkpoint = COURSES[options.model], options.runs / f"{options.model}.pt"
    corpus = Corpus.load(options.data, options.runs)
    torch.manual_seed(options.seed)
    network = Separator(live=options.model == "live").to(DEVICE)
    if options.model != "refiner":
        network.load_state_dict(weights_in(options.runs / "refiner.pt"))
    network.compile_parts()
    judged = {cast.enrolled: cast for cast in course.casts if cast.enrolled < 3}
    cases = {
        f"{cast.enrolled} enrolled": mixtures.set_aside_examples(corpus, cast)
        for cast in judged.values()
    }
    optimise(
        network,
        partial(loss, network),
        partial(batches, corpus, course),
        partial(judge, network, cases),
        checkpoint=checkpoint,
        steps=options.steps or course.steps,
        rate=_RATE,
        seed=options.seed + 1_000 * list(COURSES).index(options.model),
    )
    export_separator(options.model, checkpoint)


if __name__ == "__main__":
    main()
