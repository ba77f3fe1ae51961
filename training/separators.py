"""Train a separating network, and write it into the package.

python -m training.separators refiner|live

The live network starts from the refiner's checkpoint.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from training import talkers
from training.corpus import Corpus, add_folder_options
from training.examples import Cast, Mixtures, collate, examples
from training.export import export_separator
from training.mixtures import Studio, set_aside_mixtures
from training.network import Inputs, Separator
from training.optimising import DEVICE, add_run_options, halved, optimise, weights_in
from training.talkers import Talkers

_RATE = 2e-3
#: Mixtures are made in so many lots of one cast each. A batch is made of slices of lots.
_LOTS = 24
# The tracks of a slice are whole mixtures, of two tracks or of three.
_SLICE = 6
# Making a mixture costs about as much as learning from it once.
_REPEATS = 2
#: A round has one talker for so many of its tracks.
_TRACKS_PER_TALKER = 128
# No credit for an SNR past 27 dB, or for a track more than 38 dB below its mixture.
_ENOUGH, _SILENT = 2e-3, 1.5e-4


@dataclass(frozen=True)
class Course:
    #: How many of the lots each kind of mixture has.
    casts: dict[Cast, int]
    steps: int


COURSES = {
    "refiner": Course(
        {
            **{Cast(0): 3, Cast(0, 1): 1, Cast(0, 2): 1},
            **{Cast(1): 2, Cast(1, 1): 2, Cast(1, 2): 1},
            **{Cast(2): 2, Cast(2, 1): 6, Cast(3): 1, Cast(3, 1): 5},
        },
        24_000,
    ),
    "live": Course({Cast(1): 5, Cast(2): 16, Cast(3): 3}, 4_800),
}


def matched(masks: Tensor, *truth: Tensor) -> tuple[Tensor, ...]:
    """The truth in the order of ``masks``, since a blind mixture's tracks may come in either."""
    power, ideal, residue, weight, partner = truth
    own = torch.arange(len(partner), device=partner.device)
    partner = own + partner
    gain = (power * masks.detach() * (ideal[partner] - ideal)).sum(dim=(1, 2))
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
    return torch.lerp(tracks, masks, 0.6 - 0.5 * done)


def batches(
    studio: Studio,
    supply: Iterator[Talkers],
    course: Course,
    masks: Callable[[Inputs], Tensor],
    size: int,
    random: np.random.Generator,
) -> Iterator[list[Tensor]]:
    """One round, of batches of ``size`` tracks: new talkers, and five sets of mixtures of them."""
    torch.manual_seed(random.integers(2**62))
    lot_size = max(size, _LOTS * _SLICE)
    parcels = islice(supply, 5 * _LOTS * lot_size // _TRACKS_PER_TALKER // talkers.PARCEL)
    pool = Talkers(*(torch.cat([p.to(DEVICE) for p in ps]) for ps in zip(*parcels, strict=True)))
    casts = [cast for cast, lots in course.casts.items() for _ in range(lots)]
    for _ in range(5):
        lots = [examples(studio.mix(pool, c, lot_size // c.tracks), c, masks) for c in casts]
        for _ in range(_REPEATS):
            for firsts in random.permuted(np.tile(np.arange(_LOTS), (_LOTS, 1)), axis=1).T:
                slices = [[p[at::_LOTS] for p in lot] for lot, at in zip(lots, firsts, strict=True)]
                for chosen in random.permutation(_LOTS).reshape(lot_size // size, -1):
                    yield collate([slices[place] for place in chosen])


def judge(network: Separator, cases: dict[Cast, Mixtures]) -> str:
    """The mean SNR on the set-aside readers, whose mixtures start from 0 dB."""
    verdicts = []
    for cast, mixtures in cases.items():
        batch = collate([examples(mixtures, cast, network)])
        masks = network(Inputs(*batch[:6]))
        truth = matched(masks, *batch[6:])[:3]
        snr = 10 * (error(0, *truth) / error(masks, *truth)).log10().mean()
        verdicts.append(f"{cast.enrolled} enrolled {snr:.2f} dB")
    return ", ".join(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=COURSES)
    parser.add_argument("--batch", type=int, default=432, choices=(24, 48, 144, 288, 432, 576))
    options = add_run_options(add_folder_options(parser)).parse_args()
    course, checkpoint = COURSES[options.model], options.runs / f"{options.model}.pt"
    seed = options.seed + 1_000 * list(COURSES).index(options.model)
    corpus = Corpus.load(options.data, options.runs)
    supply = talkers.supply(corpus, seed)
    torch.manual_seed(seed)
    network = Separator(live=options.model == "live").to(DEVICE)
    if options.model != "refiner":
        network.load_state_dict(weights_in(options.runs / "refiner.pt"))
    network.compile(dynamic=False)
    judged = {cast.enrolled: cast for cast in course.casts if cast.enrolled < 3}
    studio = Studio(corpus, np.random.default_rng(seed))
    optimise(
        network,
        partial(loss, network),
        partial(batches, studio, supply, course, halved(network.__call__), options.batch),
        partial(judge, network, {c: set_aside_mixtures(corpus, c) for c in judged.values()}),
        checkpoint=checkpoint,
        steps=options.steps or course.steps,
        rate=_RATE,
        seed=seed,
    )
    export_separator(options.model, checkpoint)


if __name__ == "__main__":
    main()
