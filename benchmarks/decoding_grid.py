"""The 2006 challenge on GRID's speaker 1: the letter and the digit of whoever says "white".

Beside ``decode --keyword`` runs Schmidt and Olsson's own entry: sparse NMF, a cepstral recogniser
trained on separated speech, then the track that has the word.
"""

import argparse
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import soundfile

import unmingle
from benchmarks import cases
from benchmarks.decoding import padded
from benchmarks.measuring import show
from unmingle.decoding import graph
from unmingle.decoding.alignment import align, cepstra_of
from unmingle.decoding.features import filter_bank, framing_at
from unmingle.decoding.gaussians import Marginal, fit_gaussians
from unmingle.progress import no_progress
from unmingle.spectra.bands import mel_centres
from unmingle.spectra.stft import power_of, stft

GRID = cases.DATA / "grid"
RATIOS_DB = (6, 3, 0, -3, -6, -9)
LETTER_AND_DIGIT = slice(3, 5)
RATE = soundfile.info(next(GRID.glob("s1/*"))).samplerate
FRAMING = framing_at(RATE)
BANK = filter_bank(mel_centres(31, 7_500)[1:], FRAMING.frequencies)


@cache
def sound(file: str) -> np.ndarray:
    return cases.level(cases.read(GRID / file))


def sources(target: str, masker: str, ratio_db: float) -> np.ndarray:
    return padded([sound(target) * np.float32(10 ** (ratio_db / 20)), sound(masker)])


def bands(samples: np.ndarray) -> np.ndarray:
    return power_of(stft(samples, FRAMING)) @ BANK


class Entry:
    """With one speaker, the two dictionaries differ only by their half of the training list."""

    def __init__(self) -> None:
        rows = cases.rows(GRID / "train.csv")
        files = [row["file"] for row in rows]
        # As in the paper, a tenth of the training set makes the dictionaries.
        self._voices = [
            unmingle.enroll([GRID / f for f in files[half::20]], name, preset="schmidt2006")
            for half, name in ((0, "even"), (1, "odd"))
        ]
        lines = [line.split() for line in (GRID / "grammar.txt").read_text().splitlines()]
        self._words = words = sorted({word for line in lines for word in line})
        sentences = [[*map(words.index, row["text"].split())] for row in rows]
        clean = [bands(sound(file)) for file in files]
        topology, states, _ = align(clean, sentences, len(words), no_progress)

        random, features, labels = np.random.default_rng(0), [], []
        for pair in random.permutation(len(files)).reshape(-1, 2):
            both = sources(files[pair[0]], files[pair[1]], random.choice(RATIOS_DB))
            tracks = self._tracks(both.sum(axis=0))
            if np.trace(tracks @ both.T) < np.trace(tracks[::-1] @ both.T):
                tracks = tracks[::-1]
            for track, at in zip(tracks, pair, strict=True):
                features.append(cepstra_of(bands(track))[: len(states[at])])
                labels.append(states[at])
        self._gaussians = Marginal(
            fit_gaussians(
                np.concatenate(features), np.concatenate(labels), topology.states, components=2
            )
        )
        arcs = graph.sentence_arcs([[*map(words.index, line)] for line in lines])
        white = words.index("white")
        self._with = graph.build_graph(topology, graph.requiring(arcs, white))
        self._without = graph.build_graph(topology, [arc for arc in arcs if arc.word != white])

    def __call__(self, mixture: np.ndarray) -> list[str]:
        found = []
        for track in self._tracks(mixture):
            scores = self._gaussians.scores(cepstra_of(bands(track)))
            score, path = graph.best_path(self._with, scores[:, self._with.state])
            rival, _ = graph.best_path(self._without, scores[:, self._without.state])
            said = self._with.word[path[graph.word_starts(self._with, path)]]
            found.append((score - rival, [self._words[word] for word in said]))
        return max(found)[1]

    def _tracks(self, mixture: np.ndarray) -> np.ndarray:
        tracks = unmingle.separate(mixture, self._voices, sample_rate=RATE, refine=False).tracks
        return np.stack([tracks[voice.name] for voice in self._voices])


def decoded(model: unmingle.Recogniser, method: str, mixture: np.ndarray) -> list[str]:
    result = unmingle.decode(mixture, model, keyword="white", method=method, sample_rate=RATE)
    return result.transcripts["target"].split()


def measure(name: str, target_words: Callable[[np.ndarray], list[str]], every: int) -> None:
    right = []
    for row in cases.rows(GRID / "pairs.csv")[::every]:
        truth = row["target_text"].split()[LETTER_AND_DIGIT]
        mixtures = (sources(row["target"], row["masker"], db).sum(axis=0) for db in RATIOS_DB)
        right.append([np.equal(target_words(m)[LETTER_AND_DIGIT], truth) for m in mixtures])
    show(name, *100 * np.mean(right, axis=(0, 2)), 100 * np.mean(right))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["best", "schmidt2006"])
    parser.add_argument("--model", help="use this model, rather than train one")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="one pair in N")
    options = parser.parse_args()

    @cache
    def model() -> unmingle.Recogniser:
        if options.model:
            return unmingle.Recogniser.load(options.model)
        return unmingle.train(GRID / "train.csv", GRID / "grammar.txt")

    show("method", *(f"{ratio} dB" for ratio in RATIOS_DB), "mean")
    for method in options.methods:
        words = Entry() if method == "schmidt2006" else partial(decoded, model(), method)
        measure(method, words, options.every)


if __name__ == "__main__":
    main()
