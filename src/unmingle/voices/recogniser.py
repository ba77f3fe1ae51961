"""Cutting speech into phonemes, with pocketsphinx's model of American English."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pocketsphinx
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.audio.mono import mono_blocks
from unmingle.audio.reading import Audio
from unmingle.progress import Progress, no_progress
from unmingle.voices.phonemes import PHONEMES, SILENCE

_RATE = 16_000
_FRAME = 160
_FRAME_SECONDS = _FRAME / _RATE
# Aligning takes memory for frames times phonemes, so speech is cut into pieces of at most this
# many frames, at the quietest fifth of a second in the last third.
_PIECE_FRAMES = 2_000
_PAUSE_FRAMES = 20
# Faster than anybody talks.
_WORDS_A_SECOND = 7
# The chance of each phoneme in a word that the lexicon lacks: so low that known words come first.
_GUESS = 1e-12
# The mean log likelihood of an aligned frame, against the best that any sound gives it. The right
# words scored -9 to -18 for native speakers and down to -32 for learners; wrong ones, -38 or less.
_WORST_SCORE = -35
# Coughs and laughter are loud too, and are in no transcript.
_MOST_UNSAID = 0.4
# An alignment must end in silence, and a recording may end in the middle of a word.
_PADDING_FRAMES = 30


class Span(NamedTuple):
    """A phoneme or a word, with its times in seconds."""

    label: str
    start: float
    end: float


@dataclass
class Segmentation:
    """What was said when in one recording."""

    phonemes: list[Span] = field(default_factory=list)
    #: The words of the transcript that were found, less those that the lexicon lacks.
    words: list[Span] = field(default_factory=list)
    #: If the transcript does not fit the speech, the time from which it does not.
    unmatched_from: float | None = None


class Recogniser:
    """Aligns speech with its words, or recognises phonemes freely where there are none."""

    def segment(
        self, audio: Audio, words: Sequence[str] = (), progress: Progress = no_progress
    ) -> Segmentation:
        result = Segmentation()
        said, start = 0, 0.0
        for samples in _pieces(audio):
            seconds = len(samples) / _RATE
            sound = _as_16_bit(samples)
            phonemes: list[Span] = []
            if said < len(words) and result.unmatched_from is None:
                coming = words[said : said + int(seconds * _WORDS_A_SECOND) + 1]
                phonemes, found, count = self._aligned(sound, coming)
                said += count
                result.words += _later(found, start)
                if not phonemes:
                    result.unmatched_from = start
            result.phonemes += _later(phonemes or self._recognised(sound), start)
            start += seconds
            progress("recognising", start / max(audio.claimed_frames / audio.rate, start))
        # A gap can swallow any speech, so the wrong words may also show by being left over.
        left = sum(1 for word in words[said:] if self._aligner.lookup_word(word))
        if left > len(result.words) and result.unmatched_from is None:
            return replace(self.segment(audio), unmatched_from=0.0)
        return result

    @cached_property
    def _listener(self) -> pocketsphinx.Decoder:
        # Narrow beams, and scoring every second frame, make it 2.5 times as fast.
        model = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
        search = {"lw": 2.0, "beam": 1e-10, "pbeam": 1e-10, "ds": 2}
        return pocketsphinx.Decoder(allphone=model, lm=None, dict=None, loglevel="FATAL", **search)

    @cached_property
    def _aligner(self) -> pocketsphinx.Decoder:
        decoder = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
        for phoneme in PHONEMES:
            decoder.add_word(f"/{phoneme}/", phoneme, update=False)
        return decoder

    def _recognised(self, sound: bytes) -> list[Span]:
        _decode(self._listener, sound)
        found = self._listener.seg() or ()
        return [_span(_phoneme(part.word), part.start_frame, part.end_frame + 1) for part in found]

    def _aligned(self, sound: bytes, words: Sequence[str]) -> tuple[list[Span], list[Span], int]:
        """The phonemes and words of as many of ``words`` as the sound holds, and their number.

        There are no phonemes if the words do not fit.
        """
        decoder = self._aligner
        known = [place for place, word in enumerate(words) if decoder.lookup_word(word)]
        # State n lies after n known words. A numeral or a strange name is any run of phonemes.
        gaps = [
            after - before > 1
            for before, after in zip([-1, *known], [*known, len(words)], strict=True)
        ]
        end = len(gaps)
        arcs = [(state, state + 1, 1.0, words[place]) for state, place in enumerate(known)]
        for state, gap in enumerate(gaps):
            arcs.append((state, end, 1.0, "<sil>"))
            arcs += [(state, state, _GUESS, f"/{phoneme}/") for phoneme in PHONEMES if gap]
        decoder.add_fsg("transcript", decoder.create_fsg("transcript", 0, end, arcs))
        decoder.activate_search("transcript")
        _decode(decoder, sound)
        try:
            decoder.set_alignment()
            _decode(decoder, sound)
        except RuntimeError:
            return [], [], 0
        if not _fits(alignment := decoder.get_alignment(), sound):
            return [], [], 0
        phonemes = [
            _span(_phoneme(p.name), p.start, p.start + p.duration) for p in alignment.phones()
        ]
        found = [
            _span(word.name.partition("(")[0], word.start, word.start + word.duration)
            for word in alignment.words()
            if word.name[0] not in "</["
        ]
        return phonemes, found, known[len(found) - 1] + 1 if found else 0


def labels_at(spans: Sequence[Span], times: NDArray[np.float64]) -> NDArray[np.str_]:
    """The label of the last span to start by each of these times."""
    labels = np.array([SILENCE, *(span.label for span in spans)])
    return labels[np.searchsorted([span.start for span in spans], times, side="right")]


def _fits(alignment: pocketsphinx.Alignment, sound: bytes) -> bool:
    """Whether the words score well, and leave few of the loud frames to be called silence."""
    samples = np.frombuffer(sound, np.int16).astype(np.float32)
    energy = np.add.reduceat(samples**2, np.arange(0, len(samples), _FRAME))
    loud = energy > energy.mean()
    score, said = 0, np.zeros_like(loud)
    for phone in alignment.phones():
        if phone.name in PHONEMES:
            score += phone.score
            said[phone.start : phone.start + phone.duration] = True
    unsaid = (loud & ~said).sum()
    return bool(score >= _WORST_SCORE * said.sum() and unsaid <= _MOST_UNSAID * loud.sum())


def _pieces(audio: Audio) -> Iterator[Floats]:
    held = np.zeros(0, np.float32)
    for block in mono_blocks(audio, _RATE):
        held = np.concatenate([held, block])
        while len(held) > (_PIECE_FRAMES + _PIECE_FRAMES // 5) * _FRAME:
            first = _PIECE_FRAMES * 2 // 3
            frames = held[first * _FRAME : _PIECE_FRAMES * _FRAME].reshape(-1, _FRAME)
            energy = np.convolve((frames**2).sum(axis=1), np.ones(_PAUSE_FRAMES), "valid")
            cut = (first + int(energy.argmin()) + _PAUSE_FRAMES // 2) * _FRAME
            yield held[:cut]
            held = held[cut:]
    yield held


def _as_16_bit(samples: Floats) -> bytes:
    """At one level whatever the recording's, and dithered: digital silence derails the model."""
    scaled = samples * (30_000 / (float(np.abs(samples).max(initial=0)) or 1))
    padded = np.pad(scaled.round(), (0, _PADDING_FRAMES * _FRAME))
    dither = np.random.default_rng(0).integers(-1, 2, len(padded))
    return (padded + dither).astype(np.int16).tobytes()


def _decode(decoder: pocketsphinx.Decoder, sound: bytes) -> None:
    # The front end's estimate of the noise would carry over from the sound before.
    decoder.reinit_feat()
    decoder.start_utt()
    decoder.process_raw(sound, full_utt=True)
    decoder.end_utt()


def _phoneme(name: str) -> str:
    return name if name in PHONEMES else SILENCE


def _span(label: str, first: int, last: int) -> Span:
    return Span(label, first * _FRAME_SECONDS, last * _FRAME_SECONDS)


def _later(spans: Sequence[Span], seconds: float) -> list[Span]:
    return [Span(label, start + seconds, end + seconds) for label, start, end in spans]
