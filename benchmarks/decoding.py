"""Words right, tracks, recogniser calls and time, on the lists of three-digit mixtures.

``fsdd`` uses the shipped model. ``arabic`` first runs ``unmingle train``, and times it.
"""

import argparse
import tempfile
import time
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile
import soxr

import unmingle
from benchmarks import cases
from benchmarks.measuring import UNMINGLE, command_cost, show
from unmingle.audio.reading import open_audio
from unmingle.decoding.boundaries import subband_sums
from unmingle.decoding.clips import read_clip
from unmingle.decoding.features import framing_at
from unmingle.decoding.paper import Partitions
from unmingle.decoding.question import Question
from unmingle.spectra.stft import power_of, stft

RATE = 8_000
FRAMING = framing_at(RATE)


@dataclass(frozen=True)
class Pair:
    #: ``(2, samples)``.
    sources: np.ndarray
    texts: list[list[str]]
    same_talker: bool

    def right(self, transcripts) -> float:
        """Per cent, position by position, under the better matching."""
        said = [text.split() for text in transcripts]
        return 100 * max(np.mean(np.equal(order, self.texts)) for order in (said, said[::-1]))

    def improvement(self, tracks: dict[str, np.ndarray]) -> float:
        scores = unmingle.score(
            tracks, dict(zip("ab", self.sources, strict=True)), sample_rate=RATE
        )
        return float(np.mean([score.si_sdr_improvement for score in scores.values()]))


def padded(sounds: list[np.ndarray]) -> np.ndarray:
    length = max(map(len, sounds))
    return np.stack([np.pad(sound, (0, length - len(sound))) for sound in sounds])


def pairs(name: str) -> list[Pair]:
    folder, found = cases.DATA / f"digits-{name}", []
    for _, mixture in groupby(cases.rows(folder / "pairs.csv"), lambda row: row["mixture"]):
        talkers = [list(rows) for _, rows in groupby(mixture, lambda row: row["talker"])]
        sounds = []
        for rows in talkers:
            cuts = []
            for row in rows:
                sound, rate = soundfile.read(folder / row["file"], dtype="float32")
                cuts.append(
                    sound[round(float(row["start"]) * rate) : round(float(row["end"]) * rate)]
                )
            sounds.append(cases.level(soxr.resample(np.concatenate(cuts), rate, RATE)))
        texts = [[row["text"] for row in rows] for rows in talkers]
        found.append(
            Pair(padded(sounds), texts, talkers[0][0]["speaker"] == talkers[1][0]["speaker"])
        )
    return found


def word_errors(said: list[str], truth: list[str]) -> int:
    """The edit distance."""
    row = list(range(len(truth) + 1))
    for word in said:
        above, row = row, [row[0] + 1]
        for at, true in enumerate(truth):
            row.append(min(above[at] + (word != true), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def uncounted(model: unmingle.Recogniser, listed: list[Pair]) -> float:
    """The word error rate, in per cent, when the number of words is not given."""
    errors = []
    for pair in listed:
        result = unmingle.decode(pair.sources.sum(axis=0), model, sample_rate=RATE)
        said = [text.split() for text in result.transcripts.values()]
        errors.append(min(sum(map(word_errors, order, pair.texts)) for order in (said, said[::-1])))
    return float(100 * np.mean(errors) / 6)


def through_decode(model: unmingle.Recogniser, listed: list[Pair], method: str) -> None:
    def decoded(pair: Pair) -> unmingle.Result:
        mixture = pair.sources.sum(axis=0)
        return unmingle.decode(mixture, model, words=3, method=method, sample_rate=RATE)

    decoded(listed[0])
    rows = []
    for pair in listed:
        start = time.process_time()
        result = decoded(pair)
        share = (time.process_time() - start) * RATE / pair.sources.shape[1]
        rows.append(
            [pair.right(result.transcripts.values()), pair.improvement(result.tracks), share]
        )
    right, improvement, share = np.transpose(rows)
    same = np.array([pair.same_talker for pair in listed])
    show(method, right.mean(), right[same].mean(), improvement.mean(), share.mean(), share.max())


def table_one(model: unmingle.Recogniser, listed: list[Pair], method: str) -> None:
    """The paper's table 1: the partition found, beside each region given to its true owner."""
    question, rows = Question.of(model, 3, None), []
    for pair in listed:
        _, power = read_clip(open_audio(pair.sources.sum(axis=0), RATE))
        partitions = Partitions(question, power, FRAMING.frequencies, network=method == "paper")
        levels = subband_sums(power_of(stft(pair.sources, FRAMING)), FRAMING.frequencies)
        lead = np.bincount(partitions.regions.ravel() + 1, (levels[0] - levels[1]).ravel())[1:]
        true, split = sum(1 << int(at) for at in np.flatnonzero(lead > 0)), partitions.search()
        row = [partitions.count, 1_000 * split.evaluations / partitions.count**3]
        for partition in (split.subset, true):
            texts = map(question.transcript, (0, 1), partitions.answer(partition).paths)
            row += [partitions.likelihood(partition), pair.right(texts)]
        rows.append([*row, 100.0 * (row[2] >= row[4])])
    table, same = np.array(rows), [pair.same_talker for pair in listed]
    show(method, *table.mean(axis=0), table[:, 1].std(), *table[same][:, [3, 5]].mean(axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", choices=["fsdd", "arabic"])
    parser.add_argument("--model", help="use this model")
    parser.add_argument("--decode", nargs="*", default=["best", "paper"], metavar="METHOD")
    parser.add_argument(
        "--table", nargs="*", default=["paper", "paper-gaussians"], metavar="METHOD"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="one mixture in N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = options.model or ("digits" if options.list == "fsdd" else Path(folder, "a.model"))
        if isinstance(path, Path):
            index = cases.DATA / "digits-arabic/train.csv"
            show("train", command_cost([*UNMINGLE, "train", index, "-o", path], cores=1))
        model = unmingle.Recogniser.load(path)
    listed = pairs(options.list)[:: options.every]
    show("method", "words right", "same talker", "SI-SDR improvement", "time / length", "its worst")
    for method in options.decode:
        through_decode(model, listed, method)
    show("best, without --words: word error rate", uncounted(model, listed))
    show(
        *("method", "N", "calls / 0.001 N³", "found: log-likelihood", "right"),
        *("true owners: log-likelihood", "right", "found is likelier", "deviation of calls"),
        *("same talker: found", "true owners"),
    )
    for method in options.table:
        table_one(model, listed, method)


if __name__ == "__main__":
    main()
