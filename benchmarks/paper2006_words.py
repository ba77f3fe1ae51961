"""The question of the 2006 paper's table 2: how many of the target's words can be recognised?"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import unmingle
from benchmarks import cases
from benchmarks.cases import RATE
from benchmarks.measuring import show
from unmingle import Voice
from unmingle.voices.transcripts import read_words, words_of

RATIOS_DB = (6, 3, 0, -3, -6, -9)
MODEL = "facebook/wav2vec2-base-960h"


class Listener:
    """wav2vec2, with no language model."""

    def __init__(self) -> None:
        import transformers

        self._processor = transformers.Wav2Vec2Processor.from_pretrained(MODEL)
        self._model = transformers.Wav2Vec2ForCTC.from_pretrained(MODEL).requires_grad_(False)

    def words(self, samples: np.ndarray) -> list[str]:
        inputs = self._processor(samples, sampling_rate=RATE, return_tensors="pt").input_values
        letters = self._model(inputs).logits.argmax(dim=-1)
        return words_of(self._processor.batch_decode(letters)[0])


def words_right(heard: list[str], said: list[str]) -> int:
    """The most words of ``said`` that ``heard`` has in the same order."""
    best = np.zeros(len(said) + 1, int)
    for word in heard:
        best[1:] = np.maximum(best[1:], best[:-1] + (np.array(said) == word))
        best = np.maximum.accumulate(best)
    return int(best[-1])


def _trials(names: set[str], sexes: str) -> Iterator[dict[str, Path]]:
    """The target comes first. It has the shorter file, so all its words are in the mixture."""
    for row in cases.rows(cases.VOICES / "pairs-same.csv"):
        files = {row[f"speaker_{x}"]: cases.VOICES / row[f"file_{x}"] for x in "ab"}
        if row["sexes"] == sexes and set(files) <= names:
            yield dict(sorted(files.items(), key=lambda item: len(cases.read(item[1]))))


def word_rates(voices: list[Voice], count: int, listener: Listener) -> None:
    show("words right", *(f"{ratio} dB" for ratio in RATIOS_DB), "words", "clean")
    for sexes in ("same", "opposite"):
        trials = list(_trials({voice.name for voice in voices}, sexes))
        trials = trials[:: max(len(trials) // count, 1)][:count]
        tallies, words, clean = np.zeros((3, len(RATIOS_DB))), 0, 0
        for files in trials:
            (name, target), (_, masker) = cases.mixed(files).sources.items()
            said = read_words(files[name].with_suffix(".txt"))
            words += len(said)
            clean += words_right(listener.words(target), said)
            for column, ratio in enumerate(RATIOS_DB):
                mixture = target * np.float32(10 ** (ratio / 20)) + masker
                pair = unmingle.identify(mixture, voices, 2, sample_rate=RATE)
                track = mixture
                if len(pair) == 2:
                    tracks = unmingle.separate(mixture, pair, sample_rate=RATE, refine=False).tracks
                    # A target who was not identified has no track, and so no words.
                    track = tracks.get(name)
                tallies[:, column] += (
                    words_right(listener.words(mixture), said),
                    0 if track is None else words_right(listener.words(track), said),
                    {voice.name for voice in pair} == set(files),
                )
        for title, row in (("mixture", tallies[0]), ("separated", tallies[1])):
            shares = (f"{right / words:.0%}" for right in row)
            show(f"{sexes} sex, {title}", *shares, words, f"{clean / words:.0%}")
        show("both identified", *(f"{right:.0f} of {len(trials)}" for right in tallies[2]), "", "")
