"""Short mixtures: SI-SDR improvement in every case, and what a recogniser makes of the tracks.

python -m benchmarks.separation [CASE...] [--every N]
"""

import argparse
from collections.abc import Iterable

import numpy as np

import unmingle
from benchmarks import cases
from benchmarks.cases import RATE, Case
from benchmarks.measuring import show
from unmingle.scores import snr


def enrolled(case: Case, *, seconds: int | None = None, refine: bool = True) -> dict:
    voices = [cases.voice(name, seconds=seconds) for name in case.sources]
    return unmingle.separate(case.mixture, voices, sample_rate=RATE, refine=refine).tracks


def summarise(name: str, scores: Iterable[float]) -> None:
    scores = np.array(list(scores))
    show(name, float(scores.mean()), f"{np.mean(scores < 0):.1%} of {len(scores)} below 0")


def nmf(chosen: slice) -> None:
    for kind in ("same", "other"):
        scores = (c.improvement(enrolled(c, refine=False)) for c in cases.pairs(kind)[chosen])
        summarise(f"plain NMF, pairs-{kind}", scores)


def both(chosen: slice) -> None:
    for kind in ("same", "other"):
        scores = (c.improvement(enrolled(c)) for c in cases.pairs(kind)[chosen])
        summarise(f"both enrolled, pairs-{kind}", scores)


def short(chosen: slice) -> None:
    scores = (c.improvement(enrolled(c, seconds=10)) for c in cases.pairs("other")[chosen])
    summarise("both enrolled from 10 s", scores)


def one(chosen: slice) -> None:
    def score(case: Case) -> float:
        name = next(iter(case.sources))
        tracks = unmingle.separate(case.mixture, cases.voice(name), sample_rate=RATE).tracks
        return case.scores(tracks)[name].si_sdr_improvement

    summarise("one enrolled", map(score, cases.pairs("other")[chosen]))


def three(chosen: slice) -> None:
    summarise("three enrolled", (c.improvement(enrolled(c)) for c in cases.trios()[chosen]))


def blind(chosen: slice) -> None:
    for kind in ("same", "other"):
        scores = (
            c.improvement(unmingle.separate(c.mixture, speakers=2, sample_rate=RATE).tracks)
            for c in cases.pairs(kind)[chosen]
        )
        summarise(f"nobody enrolled, pairs-{kind}", scores)


def room(chosen: slice) -> None:
    rooms = (cases.in_room(c, seed) for seed, c in list(enumerate(cases.pairs("other")))[chosen])
    summarise("one room with noise, pairs-other", (c.improvement(enrolled(c)) for c in rooms))


def absent(chosen: slice) -> None:
    """Medians: how far down the absent one's track is, and the SNR of the speaker's own."""

    def figures(speech: np.ndarray, speaker: str, away: str, enrolled: list[str]) -> list[float]:
        tracks = unmingle.separate(speech, map(cases.voice, enrolled), sample_rate=RATE).tracks
        own = tracks.get(speaker, tracks["rest"])
        return [snr(speech - tracks[away], speech), snr(own, speech)]

    for title, first in (("two enrolled, one absent", 0), ("one enrolled, and absent", 1)):
        lone = cases.lone_speakers()[chosen]
        found = [figures(speech, *names, names[first:]) for speech, *names in lone]
        show(f"{title}: dB down, SNR", *np.median(found, axis=0))


def live(chosen: slice) -> None:
    def score(case: Case) -> float:
        stream = unmingle.Stream(map(cases.voice, case.sources), RATE)
        parts = stream.push(case.mixture), stream.finish()
        return case.improvement({n: np.concatenate([p[n] for p in parts]) for n in stream.names})

    summarise("live, pairs-same", map(score, cases.pairs("same")[chosen]))


def words(chosen: slice) -> None:
    """A pair is cut to its shorter file, so the reference is what is heard in the clean source."""
    from pystoi import stoi

    from benchmarks.decoding import word_errors
    from benchmarks.paper2006_words import Listener

    heard = Listener().words
    errors, clarity, total = np.zeros(2), [], 0
    for case in cases.pairs("other")[chosen]:
        tracks, in_mixture = enrolled(case), heard(case.mixture)
        for name, source in case.sources.items():
            reference = heard(source)
            errors += [word_errors(reference, w) for w in (in_mixture, heard(tracks[name]))]
            clarity.append([stoi(source, sound, RATE) for sound in (case.mixture, tracks[name])])
            total += len(reference)
    show("word errors, %: mixture, tracks", *(100 * errors / total))
    show("STOI: mixture, tracks", *np.mean(clarity, axis=0))


if __name__ == "__main__":
    parts = {
        p.__name__: p for p in (nmf, both, short, one, three, blind, room, absent, live, words)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(parts))
    parser.add_argument("--every", type=int, default=1, help="take every Nth mixture")
    options = parser.parse_args()
    for name in options.cases or parts:
        parts[name](slice(None, None, options.every))
