"""Train the speaker embedding, which links turns into people, and write it into the package.

python -m training.embedding
"""

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training import channels
from training.channels import ANALYSER, AS_RECORDED, SPEEDS
from training.corpus import Corpus, add_folder_options
from training.export import write_onnx
from training.network import BANDS, WIDTH, Block, normalised
from training.optimising import DEVICE, add_run_options, optimise
from unmingle.networks.inputs import log_spectrum
from unmingle.networks.models import network_file
from unmingle.spectra.stft import power_of

STEPS = 1_600
SIZE = 96
#: About two seconds.
_FRAMES = 60
_BATCH = 64
_ROUND_BATCHES = 100
_REPEATS = 2
#: A person at each of these three speeds counts as another person.
_SPEED_GROUPS = ((1, 2), (5, 6, 7), (10, 11))
_MARGIN, _SHARPNESS = 0.2, 20.0


class Embedder(nn.Module):
    """Gives each frame a vector. The direction of their sum over any stretch tells its speaker."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = nn.Linear(BANDS, WIDTH)
        self.blocks = nn.Sequential(*(Block(dilation, causal=False) for dilation in (1, 1, 2, 3)))
        self.vector = nn.Linear(WIDTH, SIZE, bias=False)
        self.trust = nn.Parameter(torch.zeros(WIDTH))

    def forward(self, spectrum: Tensor) -> Tensor:
        hidden = normalised(self.blocks(self.cells(spectrum)))
        return self.vector(hidden) * (hidden @ self.trust).sigmoid()[..., None]


class Classifier(nn.Module):
    """An additive-margin softmax over the training speakers."""

    def __init__(self, people: int) -> None:
        super().__init__()
        self.embedder = Embedder()
        self.people = nn.Parameter(torch.randn(people, SIZE) * 0.1)

    def forward(self, spectrum: Tensor, person: Tensor) -> Tensor:
        vectors = functional.normalize(self.embedder(spectrum).float().sum(dim=1))
        cosines = (vectors @ functional.normalize(self.people).T).float()
        margins = _MARGIN * functional.one_hot(person, len(self.people))
        return functional.cross_entropy(_SHARPNESS * (cosines - margins), person)


def clip(corpus: Corpus, speech: np.ndarray, speed: int, random: np.random.Generator) -> np.ndarray:
    """What the network sees of a random stretch of ``speech``, through a random channel."""
    framing = channels.strided(SPEEDS[speed])
    length = _FRAMES * framing.hop + framing.lead
    samples = speech[random.integers(len(speech) - length) :][:length].astype(np.float32)
    if random.random() < 0.4:
        samples = channels.in_room(samples, corpus.rooms[random.integers(len(corpus.rooms)), 0])
    colour = channels.microphone(random, random.uniform(0, 4))
    spectrum = channels.unit_power(channels.spectrum_at(samples, framing) * colour)
    if random.random() < 0.5:
        spectrum += channels.noise(corpus, _FRAMES, random) * 10 ** random.uniform(-1.4, -0.15)
    if random.random() < 0.1:
        spectrum *= channels.narrow_line(random)
    return log_spectrum(ANALYSER.features(power_of(spectrum)))


def batches(corpus: Corpus, random: np.random.Generator) -> Iterator[list[Tensor]]:
    count = _ROUND_BATCHES * _BATCH
    speakers = random.choice(len(corpus.speakers), count, p=corpus.chances())
    groups = random.choice(3, count, p=[0.28, 0.44, 0.28])
    clips = [
        clip(corpus, corpus.speakers[speaker].samples, random.choice(_SPEED_GROUPS[group]), random)
        for speaker, group in zip(speakers, groups, strict=True)
    ]
    spectra, people = torch.from_numpy(np.stack(clips)), torch.from_numpy(3 * speakers + groups)
    for _ in range(_REPEATS):
        for chosen in random.permutation(count).reshape(-1, _BATCH):
            yield [spectra[chosen], people[chosen]]


def judge(embedder: Embedder, clips: Tensor) -> str:
    """The equal error rate on ``(people, clips, frames, bands)`` of the set-aside readers."""
    vectors = functional.normalize(embedder(clips.flatten(0, 1).to(DEVICE)).sum(dim=1)).cpu()
    person = torch.arange(len(clips)).repeat_interleave(clips.shape[1])
    first, second = torch.triu_indices(len(person), len(person), 1)
    same = (person[first] == person[second])[(vectors @ vectors.T)[first, second].argsort()]
    missed, accepted = same.cumsum(0) / same.sum(), 1 - (~same).cumsum(0) / (~same).sum()
    return f"equal error rate {torch.maximum(missed, accepted).min():.1%}"


def main() -> None:
    parser = add_run_options(add_folder_options(argparse.ArgumentParser(description=__doc__)))
    options = parser.parse_args()
    corpus = Corpus.load(options.data, options.runs)
    torch.manual_seed(options.seed)
    network = Classifier(len(_SPEED_GROUPS) * len(corpus.speakers)).to(DEVICE)
    random = np.random.default_rng(0)
    clips = [
        [clip(corpus, s.samples, AS_RECORDED, random) for _ in range(30)] for s in corpus.set_aside
    ]
    optimise(
        network,
        lambda _, *batch: network(*batch),
        partial(batches, corpus),
        partial(judge, network.embedder, torch.from_numpy(np.array(clips))),
        checkpoint=options.runs / "embedding.pt",
        steps=options.steps or STEPS,
        rate=4e-3,
        seed=options.seed,
    )
    inputs, axes = {"spectrum": torch.rand(1, 20, BANDS)}, {"spectrum": {1: "frames"}}
    embedder = network.embedder.cpu().requires_grad_(False)
    write_onnx(embedder, inputs, axes, ["vectors"], network_file("embedding"))


if __name__ == "__main__":
    main()
