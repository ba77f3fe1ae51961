"""The experiments of Schmidt and Olsson, 2006, on our corpus. docs/paper-2006.md has the figures.

python -m benchmarks.paper2006 [PART...] [--small]
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import unmingle
from benchmarks import cases
from benchmarks.cases import RATE, Case
from benchmarks.measuring import show
from benchmarks.paper2006_voices import ALIGNED, COMPLETE, FREE, PAPER, chosen, kept, learnt
from benchmarks.paper2006_words import Listener, word_rates
from unmingle import Voice
from unmingle.audio.reading import open_audio
from unmingle.spectra.stft import power_of, stft
from unmingle.voices.recipe import Recipe
from unmingle.voices.recogniser import Recogniser, Segmentation

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SIZES = (70, 140, 280, 560)
SPARSITIES = (0.0001, 0.001, 0.01, 0.1)


@dataclass(frozen=True)
class Size:
    """How much of each experiment to run."""

    speakers: int = 16
    sentences: int = 1_000
    sweep_speakers: int = 8
    sweep_iterations: int = 500
    #: The sweeps learn from one training frame in this many.
    sweep_every: int = 1
    #: Mixtures at each ratio, for the same sex and again for opposite.
    mixtures: int = 56


SMALL = Size(16, 100, 4, 100, 2, 10)


def pairs_among(speakers: list[str]) -> list[Case]:
    return [case for case in cases.pairs("same") if set(case.sources) <= set(speakers)]


def snrs(mixtures: list[Case], voices: dict[str, Voice]) -> np.ndarray:
    """Each mixture's SNR, as the mean of its two tracks'."""

    def snr(case: Case) -> float:
        pair = [voices[name] for name in case.sources]

        def measure() -> float:
            tracks = unmingle.separate(case.mixture, pair, sample_rate=RATE, refine=False).tracks
            return float(np.mean([score.snr for score in case.scores(tracks).values()]))

        return kept([voice.fingerprint for voice in pair], measure)[0]

    return np.array([snr(case) for case in mixtures])


def with_error(values: np.ndarray) -> str:
    return f"{values.mean():.2f} ± {values.std(ddof=1) / np.sqrt(len(values)):.2f}"


def table_1(size: Size) -> None:
    speakers = chosen(size.speakers)
    mixtures = pairs_among(speakers)
    same = np.array([case.sexes == "same" for case in mixtures])
    print(f"{len(speakers)} speakers; {same.sum()} pairs of one sex and {(~same).sum()} of two\n")
    show("dictionary", "same sex", "opposite", "all, less complete", "factorising", "recognising")
    scores = {}
    for way in (COMPLETE, ALIGNED, FREE):
        voices = [learnt(speaker, way) for speaker in speakers]
        scores[way] = snr = snrs(mixtures, {each.voice.name: each.voice for each in voices})
        seconds = np.mean([(each.factorising, each.recognising) for each in voices], axis=0)
        figures = map(with_error, (snr[same], snr[~same], snr - scores[COMPLETE]))
        show(way, *figures, *(f"{value:.1f} s" for value in seconds))


def figure_2(size: Size) -> None:
    rows = cases.rows(cases.DATA / "grid" / "index.csv")
    recogniser, errors, refused = Recogniser(), [], 0
    for number, row in enumerate(rows[:: len(rows) // size.sentences][: size.sentences]):
        audio = open_audio(cases.DATA / "grid" / row["file"])
        words = row["text"].split()
        found = recogniser.segment(audio, words)
        truth = np.array([span.split("-") for span in row["word_times"].split()], float)
        if [word.label for word in found.words] != words:
            refused += 1
            continue
        errors.append(np.array([word[1:] for word in found.words]) - truth)
        if not number:
            _draw_alignment(cases.read(audio.path), audio.rate, found, truth)
    ms = 1000 * np.abs(errors).ravel()
    show("sentences", "not aligned", "median error, ms", "within 20 ms", "50 ms", "100 ms")
    shares = (f"{np.mean(ms.round() <= limit):.0%}" for limit in (20, 50, 100))
    show(size.sentences, refused, f"{np.median(ms):.0f}", *shares)


def _draw_alignment(samples: np.ndarray, rate: int, found: Segmentation, truth: np.ndarray) -> None:
    power = power_of(stft(samples, replace(PAPER.framing(rate), hop=rate // 250, overlap=4)))
    decibels = 10 * np.log10(power / power.max() + 1e-7)
    figure, (top, lanes) = plt.subplots(2, sharex=True, figsize=(9, 3.8), height_ratios=(2, 1.2))
    extent = (0, len(samples) / rate, 0, rate / 2000)
    top.imshow(decibels.T, origin="lower", aspect="auto", extent=extent, cmap="gray_r")
    top.set(ylabel="kHz", ylim=(0, 8))
    given = [(word.label, *times) for word, times in zip(found.words, truth, strict=True)]
    for lane, spans in enumerate((found.phonemes, found.words, given)):
        for label, start, end in (span for span in spans if span[0] != "SIL"):
            lanes.barh(lane, end - start, left=start, color="#dbe7f3", edgecolor="#345")
            lanes.text((start + end) / 2, lane, label, ha="center", va="center", fontsize=8)
    lanes.set_yticks(range(3), ["our phonemes", "our words", "GRID's words"])
    lanes.set(xlabel="seconds", xlim=(truth.min() - 0.1, truth.max() + 0.1))
    figure.savefig(IMAGES / "paper-2006-alignment.png", dpi=100, bbox_inches="tight")


def _swept(size: Size) -> Iterator[tuple[str, tuple[float, ...], list[Recipe]]]:
    def recipe(atoms: int = PAPER.atoms, sparsity: float = PAPER.learning.sparsity) -> Recipe:
        settings = replace(PAPER.learning, sparsity=sparsity, iterations=size.sweep_iterations)
        return replace(PAPER, atoms=atoms, learning=settings, separating=settings)

    yield "dictionary size, N", SIZES, [recipe(atoms=atoms) for atoms in SIZES]
    yield "sparsity, λ", SPARSITIES, [recipe(sparsity=sparsity) for sparsity in SPARSITIES]


def figure_4(size: Size) -> None:
    speakers = chosen(size.sweep_speakers)
    mixtures = pairs_among(speakers)
    figure, panels = plt.subplots(1, 2, sharey=True, figsize=(8, 3))
    for panel, (title, values, recipes) in zip(panels, _swept(size), strict=True):
        show(title, *map(str, values))
        for way, label in ((COMPLETE, "complete"), (ALIGNED, "segmented")):
            casts = [
                {name: learnt(name, way, recipe, size.sweep_every).voice for name in speakers}
                for recipe in recipes
            ]
            means = [float(snrs(mixtures, cast).mean()) for cast in casts]
            show(label, *means)
            panel.plot(list(map(str, values)), means, "o-", label=label)
        panel.set_xlabel(title)
    panels[0].set_ylabel("SNR, dB")
    panels[0].legend()
    figure.savefig(IMAGES / "paper-2006-sweeps.png", dpi=100, bbox_inches="tight")


def figure_3(size: Size) -> None:
    from unmingle.voices.drawing import picture_of

    picture_of(learnt(chosen(2)[0], ALIGNED).voice).save(IMAGES / "paper-2006-atoms.png")


def table_2(size: Size) -> None:
    voices = [learnt(speaker, COMPLETE).voice for speaker in chosen(size.speakers)]
    word_rates(voices, size.mixtures, Listener())


PARTS = {f.__name__: f for f in (table_1, figure_2, figure_3, figure_4, table_2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--small", action="store_true", help="as in the docs: minutes, not hours")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        print(f"\n## {part}\n")
        PARTS[part](SMALL if options.small else Size())


if __name__ == "__main__":
    main()
