"""An endless supply of two-talker mixtures, made from a few aligned recordings.

Everything happens on power spectra, so a mixture costs no Fourier transform. Each talker gets
another tempo, vocal tract, accent, microphone, level and room tone: that is how a handful of
speakers stands in for everybody.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Flags, Floats, Indices
from unmingle.decoding.alignment import Span
from unmingle.decoding.features import BIN_HZ, FINE, cosines, filter_bank, smoothing
from unmingle.decoding.graph import SILENCE, Nodes

#: Recordings are kept on these bins, which reach far enough to be warped down into the top band.
FREQUENCIES = np.arange(round(4400 / BIN_HZ), dtype=np.float64) * BIN_HZ

# How far a talker strays from the recordings at a `variety` of one. The warp is the most, and the
# others are standard deviations. The first three are logs of ratios.
_WARP, _TEMPO, _FORMANT_SHIFT = 0.14, 0.18, 0.05
_MICROPHONE_DB, _WORD_DB = 3.0, 1.5
_EXPANSION = 0.2
# The mean distance of a talker's level from the usual one.
_GAIN_DB = 2.0
_ROOM_TONE_DB = (-65.0, -20.0)
_DB = np.log(10) / 10  # one decibel, in log power
_WARPS, _SHUFFLES = 29, 6
_SAME_SPEAKER_SHARE, _LATE_SHARE, _ABSENT_SHARE = 0.12, 0.15, 0.015
# A speaker with fewer words than this would only repeat them, and so joins a common pool.
_FEWEST_WORDS = 3

# Smooth curves over the bands, the slower ones larger.
_CURVES = cosines(len(FINE), 9).T[1:] * np.sqrt(len(FINE)) / np.arange(1, 9)[:, None] ** 0.8
_ENVELOPE = smoothing(120 + FINE / 25)
# Takes the slope of a curve against log frequency.
_SLOPE = np.array(np.gradient(np.eye(len(FINE)), np.log(FINE + 200), axis=1), np.float32)
# A band's power varies less by chance the more bins it has.
_CHANCE = (np.maximum(np.gradient(FINE) / BIN_HZ, 1) ** -0.5).astype(np.float32)


@dataclass(frozen=True)
class Recording:
    """``power`` is ``(frames, bins)`` on ``FREQUENCIES``, and ``states`` has one for each frame."""

    power: Floats
    states: Nodes
    spans: Sequence[Span]
    speaker: str


class Simulator:
    """Draws pairs of talkers from tapes, on which each speaker's words follow in random orders."""

    def __init__(self, recordings: Sequence[Recording], variety: float, seed: int = 0) -> None:
        # Recordings of one person make a model of that person, who needs less disguise.
        alone = len({each.speaker for each in recordings}) == 1
        variety /= 2 if alone else 1
        self._twins = 1 - _SAME_SPEAKER_SHARE if alone else _SAME_SPEAKER_SHARE
        self._rng, self._variety = np.random.default_rng(seed), variety
        # Frame 0 is digital silence.
        self._power = np.concatenate(
            [np.zeros((1, len(FREQUENCIES)), np.float32), *map(_levelled, recordings)]
        )
        self._states = np.concatenate([[SILENCE], *(each.states for each in recordings)])
        self._levels = self._power.mean(axis=1)
        tapes = [self._shuffled(words) for words in _words_by_speaker(recordings)]
        self._counts = np.array([len(tape) for tape in tapes])
        self._firsts = np.cumsum(self._counts) - self._counts
        # A speaker with much speech is drawn more often, but not in proportion.
        self._chances = self._counts**0.75 / (self._counts**0.75).sum()
        self._cuts = np.concatenate(tapes)
        warps = np.exp(np.linspace(-_WARP, _WARP, _WARPS) * variety)
        self._banks = np.stack([filter_bank(FINE, FREQUENCIES * warp) for warp in warps])

    def talkers(self, pairs: int, frames: int) -> tuple[Floats, Nodes]:
        """Power ``(2, pairs, frames, fine bands)`` and states ``(2, pairs, frames)``."""
        rng = self._rng
        same = rng.random(pairs) < self._twins
        # Which talker's voice and microphone each one has.
        twin = np.r_[np.arange(pairs), np.arange(pairs) + pairs * ~same]
        rows, word = self._rows(
            rng.choice(len(self._chances), 2 * pairs, p=self._chances)[twin], frames
        )
        power = self._power[rows] @ self._banks[rng.integers(_WARPS, size=2 * pairs)[twin]]
        power *= self._disguise(power, word, twin)
        power = self._reverberation(twin, frames) @ power
        sounding = rows > 0
        gain = np.exp(_DB * rng.laplace(0, _GAIN_DB, 2 * pairs))
        level = power.mean(axis=2).sum(axis=1) / (sounding.sum(axis=1) + 1e-9) + 1e-9
        power *= (gain / level).astype(np.float32)[:, None, None]
        power += self._room_tone(gain, sounding, twin)
        states = self._states[rows].astype(np.int32)
        return power.reshape(2, pairs, frames, -1), states.reshape(2, pairs, frames)

    def mix(self, power: Floats) -> Floats:
        """The power of the two talkers together, with the beating that their phases would give."""
        # A harmonic is about two bands wide, and has one phase.
        phases = self._rng.random((*power.shape[1:-1], len(FINE) // 2), np.float32)
        beating = np.cos(phases * np.float32(np.pi)).repeat(2, axis=-1) * (1.9 * _CHANCE)
        mixed: Floats = power[0] + power[1] + beating * np.sqrt(power[0] * power[1])
        return mixed

    def _disguise(self, power: Floats, word: Indices, twin: Indices) -> Floats:
        """Gains that colour each talker and each word, and move their formants."""
        rng, variety = self._rng, self._variety
        talkers, words = len(twin), word.max() + 1

        def by_frame(values: NDArray[np.float64]) -> Floats:
            return (values * variety).astype(np.float32)[np.arange(talkers)[:, None], word]

        microphone = rng.normal(0, _MICROPHONE_DB, (talkers, 1, len(_CURVES)))[twin]
        colours = (
            microphone + rng.normal(0, _WORD_DB / 2, (talkers, words, len(_CURVES)))
        ) @ _CURVES
        colours += rng.normal(0, _WORD_DB, (talkers, words, 1))
        shifts = rng.normal(0, _FORMANT_SHIFT, (talkers, words, 3)) @ _CURVES[:3]
        shifts += rng.normal(0, _FORMANT_SHIFT, (talkers, 1, 1))[twin]
        slopes = np.log(power @ _ENVELOPE + np.float32(1e-4)) @ _SLOPE
        # Noise gates make faint sounds fainter, and gain controls make them louder.
        expansion = rng.normal(0.1, _EXPANSION, (talkers, 1, 1))[twin] * variety
        levels = np.log(power.mean(axis=2, keepdims=True).clip(1e-4, 1)) * expansion.astype(
            np.float32
        )
        moved = (by_frame(shifts) * slopes).clip(-2, 2)
        gains: Floats = np.exp(by_frame(_DB * colours) + moved + levels)
        return gains

    def _reverberation(self, twin: Indices, frames: int) -> Floats:
        """``(talkers, frames, frames)``: how much of each frame's power lingers in later ones."""
        each = (len(twin), 1)
        tail = self._rng.uniform(-30, -4, each) - self._rng.uniform(2, 8, each) * np.arange(frames)
        response = np.where(tail > -60, np.exp(_DB * tail), 0).astype(np.float32)[twin]
        response *= self._variety
        response[:, 0] = 1
        return np.tril(response[:, np.arange(frames)[:, None] - np.arange(frames)])

    def _room_tone(self, gain: NDArray[np.float64], sounding: Flags, twin: Indices) -> Floats:
        rng = self._rng
        tone = rng.normal(0, 4, (len(twin), len(_CURVES))) @ _CURVES
        tone -= rng.random((len(twin), 1)) * np.linspace(-10, 10, len(FINE))
        tone += rng.uniform(*_ROOM_TONE_DB, (len(twin), 1))
        steady = (gain[:, None] * np.exp(_DB * tone[twin])).astype(np.float32)
        speckle = (
            1 + (rng.standard_exponential((sounding.shape[1], len(FINE)), np.float32) - 1) * _CHANCE
        )
        heard: Floats = steady[:, None] * speckle * sounding[..., None]
        return heard

    def _rows(self, speakers: Indices, frames: int) -> tuple[Indices, Indices]:
        """For each talker and frame: the row of the recordings, and the count of words so far."""
        rng, each = self._rng, (len(speakers), 1)
        ahead = np.arange(frames // 4)
        place = rng.integers(self._counts[speakers])[:, None] + ahead
        cuts = self._cuts[self._firsts[speakers, None] + place % self._counts[speakers, None]]
        ends = np.cumsum(cuts[..., 1] - cuts[..., 0], axis=1)
        tempo = np.exp(rng.normal(0, _TEMPO * self._variety, each).clip(-0.4, 0.4))
        delay = rng.integers(frames // 3, size=each) * (rng.random(each) < _LATE_SHARE)
        delay += frames * (rng.random(each) < _ABSENT_SHARE)
        clock = np.floor((np.arange(frames) - delay) * tempo + rng.random(each)).astype(np.intp)
        word = np.minimum((clock[..., None] >= ends[:, None]).sum(axis=-1), len(ahead) - 1)
        rows = np.take_along_axis(cuts[..., 1] - ends, word, axis=1) + clock
        # Some fall silent after a word, so that the other is heard alone.
        stop = rng.integers(frames // 6, 4 * frames, each).clip(max=frames - 1)
        end = np.take_along_axis(ends, np.take_along_axis(word, stop, axis=1), axis=1)
        rows[(clock < 0) | (clock >= end)] = 0
        return rows, word

    def _shuffled(self, words: Indices) -> Indices:
        """``(cuts, 2)`` rows, from a speaker's words as ``(before, start, stop, after)``."""
        rng = self._rng
        follows = np.r_[False, words[1:, 0] == words[:-1, 2]]
        tapes = []
        for shuffle in range(_SHUFFLES):
            # Words that were said in a row mostly stay so, for their transitions.
            run = np.cumsum(~follows | (rng.random(len(words)) < 0.3))
            order = np.argsort(rng.permutation(run.max() + 1)[run], kind="stable")
            before, start, stop, after = words[order].T
            joined = np.r_[False, run[order][1:] == run[order][:-1]]
            # Most cuts are tight, and a few keep a long pause.
            margins = rng.geometric(0.4, (2, len(words))) - 2
            margins += rng.integers(20, size=margins.shape) * (rng.random(margins.shape) < 0.05)
            start = np.where(joined, before, np.maximum(start - margins[0], before))
            stop = np.where(np.roll(joined, -1), stop, np.minimum(stop + margins[1], after))
            start = np.minimum(start, after - 1)
            if shuffle == 0:
                start, stop = self._trimmed(start, np.maximum(stop, start + 1))
            tapes.append(np.stack([start, np.maximum(stop, start + 1)], axis=1))
        return np.concatenate(tapes)

    def _trimmed(self, start: Indices, stop: Indices) -> tuple[Indices, Indices]:
        """The cuts as an editor that removes silence leaves them, without their faint ends."""
        rows = np.minimum(start[:, None] + np.arange((stop - start).max()), stop[:, None] - 1)
        levels = self._levels[rows]
        depth = np.exp(_DB * self._rng.uniform(-28, -12, (len(rows), 1)))
        loud = levels >= depth * levels.max(axis=1, keepdims=True)
        return np.where(loud, rows, stop[:, None]).min(axis=1), (rows * loud).max(axis=1) + 1


def _levelled(recording: Recording) -> Floats:
    speech = recording.power[recording.states != SILENCE]
    levelled: Floats = recording.power / (speech.mean() + np.float32(1e-30))
    return levelled


def _words_by_speaker(recordings: Sequence[Recording]) -> list[Indices]:
    """Each word's rows: the start of the pause before it, its own two ends, the next word's."""
    speakers: dict[str, list[tuple[int, int, int, int]]] = {}
    offset = 1
    for recording in recordings:
        edges = [0, *(edge for span in recording.spans for edge in span[1:]), len(recording.power)]
        for at in range(0, len(edges) - 2, 2):
            before, start, stop, after = (offset + edge for edge in edges[at : at + 4])
            speakers.setdefault(recording.speaker, []).append((before, start, stop, after))
        offset += len(recording.power)
    pool = [word for words in speakers.values() if len(words) < _FEWEST_WORDS for word in words]
    kept = [words for words in speakers.values() if len(words) >= _FEWEST_WORDS]
    return [np.array(words) for words in [*kept, pool] if words]
