"""Who is speaking: accuracy, counting, strangers, conversations, and speed against the paper's.

python -m benchmarks.identification [PART...] [--every N]
"""

import argparse
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

import unmingle
from benchmarks import cases
from benchmarks.cases import RATE, Case
from benchmarks.measuring import cpu_seconds, show
from unmingle import Voice


def found(audio: np.ndarray, voices: Sequence[Voice], **options: object) -> set[str]:
    return {voice.name for voice in unmingle.identify(audio, voices, sample_rate=RATE, **options)}


def share(hits: Iterable[bool]) -> str:
    hits = list(hits)
    return f"{np.mean(hits):.0%} of {len(hits)}"


def lone(kind: str) -> list[Case]:
    files = [(name, file) for name in cases.speakers() for file in cases.recordings(name, kind)]
    return [cases.mixed({name: file}) for name, file in files]


def accuracy(voices: list[Voice], every: int) -> None:
    show("mixtures", "all right, given the number", "the number right", "all right, not given it")
    groups = {f"pairs-{kind}": cases.pairs(kind) for kind in ("same", "other")}
    groups |= {f"one person, {kind} recording": lone(kind) for kind in ("same", "other")}
    groups["three people"] = cases.trios()[::4]
    for title, mixtures in groups.items():
        told = [found(c.mixture, voices, speakers=len(c.sources)) == {*c.sources} for c in mixtures]
        untold = [(found(case.mixture, voices), set(case.sources)) for case in mixtures]
        counted = share(len(heard) == len(truth) for heard, truth in untold)
        show(title, share(told), counted, share(heard == truth for heard, truth in untold))


def strangers(voices: list[Voice], every: int) -> None:
    show("nobody known is there", "nobody is named")
    for title, mixtures in (("one", lone("other")), ("two", cases.pairs("other")[::2])):
        absent = [[voice for voice in voices if voice.name not in c.sources] for c in mixtures]
        heard = map(found, (case.mixture for case in mixtures), absent)
        show(f"strangers, {title}", share(not names for names in heard))
    noises = sorted(cases.DATA.glob("noise/**/[45]-*"))
    show("noise", share(not unmingle.identify(noise, voices) for noise in noises))


def conversations(voices: list[Voice], every: int) -> None:
    """Turns from the ``other`` recordings, since the listed conversations reuse the enrolment."""
    random = np.random.default_rng(0)
    tallies = np.zeros(4, int)
    for _ in range(16):
        *talkers, brief, stranger = random.choice(cases.speakers(), 5, replace=False)
        turns = [(n, file) for n in (*talkers, stranger) for file in cases.recordings(n, "other")]
        turns.append((brief, cases.recordings(brief, "other")[0]))
        sounds = [cases.level(cases.read(turns[at][1])) for at in random.permutation(len(turns))]
        heard = found(np.concatenate(sounds), [v for v in voices if v.name != stranger])
        tallies += [len(heard & {*talkers}), brief in heard, len(heard - {*talkers, brief}), 1]
    show("conversations", "talkers found, of 3 each", "one-turn guests found", "wrong names")
    show(tallies[3], *tallies[:3])


def against_exhaustive(voices: list[Voice], every: int) -> None:
    show("mixtures", "fast", "exhaustive", "fast, s each", "exhaustive, s each", "ratio")
    for kind in ("same", "other"):
        mixtures, rights, seconds = cases.pairs(kind)[::every], [], []
        for exhaustive in (False, True):
            start = time.process_time()
            heard = [found(c.mixture, voices, speakers=2, exhaustive=exhaustive) for c in mixtures]
            seconds.append((time.process_time() - start) / len(mixtures))
            rights.append(share(h == {*c.sources} for h, c in zip(heard, mixtures, strict=True)))
        show(f"pairs-{kind}", *rights, *(f"{s:.3f}" for s in seconds), seconds[1] / seconds[0])


def growth(voices: list[Voice], every: int) -> None:
    """The extra voices are the real ones with their bands shifted: time alone is measured."""
    mixture = cases.pairs("same")[0].mixture
    many = [
        replace(voice, name=f"{voice.name}+{by}", dictionary=np.roll(voice.dictionary, by, axis=1))
        for by in range(10)
        for voice in voices
    ]
    show("voices", "ms")
    for count in (16, 40, 80, 160):
        show(count, 1000 * cpu_seconds(lambda n=count: found(mixture, many[:n], speakers=2), 5))


def an_hour(voices: list[Voice], every: int) -> None:
    """Three people in turn, again and again, and a fourth who speaks once."""
    *talkers, guest = cases.speakers()[::4]
    turns = [cases.level(cases.read(f)) for n in talkers for f in cases.recordings(n, "other")]
    half = np.resize(np.concatenate(turns), 1_800 * RATE)
    once = cases.level(cases.read(cases.recordings(guest, "other")[0]))
    talk = np.concatenate([half, once, half])
    start = time.process_time()
    heard = found(talk, voices)
    show("an hour: s", "talkers found, of 3", "guest found", "wrong names")
    wrong = len(heard - {*talkers, guest})
    show(time.process_time() - start, len(heard & {*talkers}), guest in heard, wrong)


PARTS = {
    part.__name__: part
    for part in (accuracy, strangers, conversations, an_hour, against_exhaustive, growth)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--every", type=int, default=1, help="search exhaustively in 1 pair of N")
    options = parser.parse_args()
    voices = [cases.voice(speaker) for speaker in cases.speakers()]
    for part in options.parts or PARTS:
        PARTS[part](voices, options.every)
        print()


if __name__ == "__main__":
    main()
