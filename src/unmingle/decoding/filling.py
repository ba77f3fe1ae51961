"""Repairing dropouts: the deformable spectrogram gives the levels, and prediction the phase."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
import scipy.ndimage
import scipy.signal

from unmingle.arrays import Flags, Floats
from unmingle.audio.reading import Audio, AudioInput, open_audio
from unmingle.audio.writing import Encoding, TrackWriter
from unmingle.decoding.deformable import decibels
from unmingle.decoding.layers import fill_bins
from unmingle.errors import UnmingleError
from unmingle.files import new_file
from unmingle.spectra.stft import Framing, istft, power_of, stft

#: The start and end of a dropout, in seconds.
Gap: TypeAlias = tuple[float, float]

#: Past this, whole syllables are gone, and nothing around them says what they were.
LONGEST_GAP_SECONDS = 0.5
_CONTEXT_SECONDS = 0.15
_RANGE_DB = 90.0
_PHASE_ITERATIONS = 12
# The predictor spans the longest pitch period, and learns from a few of them.
_PREDICTOR_SECONDS, _PREDICTED_FROM_SECONDS = 0.016, 0.05
# Trust in the prediction falls by a factor of e in this time. Chosen on training speakers.
_TRUSTED_SECONDS = 0.025
_FLAC_STEPS = 2**23


def fill(audio: AudioInput, gaps: Iterable[Gap], *, sample_rate: int | None = None) -> Floats:
    """The audio with each gap's samples replaced, and all others as they were.

    >>> repaired = fill("talk.wav", [(1.20, 1.26), (4.5, 4.53)])
    """
    recording = open_audio(audio, sample_rate)
    patches, _ = _patches(recording, gaps)
    samples = np.concatenate(list(_patched(recording, patches)))
    return samples[:, 0] if recording.flat else samples


def fill_file(path: Path, gaps: Iterable[Gap], output: Path, *, force: bool = False) -> None:
    """:func:`fill` from file to file, in memory that does not grow."""
    if output.suffix.lower() not in (".wav", ".flac"):
        raise UnmingleError(f"{output}: the repaired file's name must end in .wav or .flac")
    audio, encoding = open_audio(path), Encoding.of(output.suffix[1:], None)
    encoding.check_channels(audio.channels, audio.name)
    flac = encoding.format == "flac"
    with new_file(output, force=force, inputs=[path]) as temporary:
        patches, frames = _patches(audio, gaps)
        for patch in patches.values() if flac else ():
            patch[:] = (
                np.rint(patch * _FLAC_STEPS).clip(-_FLAC_STEPS, _FLAC_STEPS - 1) / _FLAC_STEPS
            )
        with TrackWriter(temporary, audio.rate, audio.channels, frames, encoding) as writer:
            for block in _patched(audio, patches):
                if flac and (
                    (block * _FLAC_STEPS % 1).any() or not -1 <= block.min() <= block.max() < 1
                ):
                    raise UnmingleError(f"{path}: FLAC cannot hold its samples exactly; write .wav")
                writer.write(block)


def framing_for_gaps(rate: int) -> Framing:
    """Frames just long enough to part a man's harmonics, so that a gap spoils few of them."""
    return Framing.at(rate, hop_seconds=0.012, overlap=3)


def spoilt_frames(missing: Flags, framing: Framing) -> Flags:
    """The frames with more than a hundredth of their window's energy on ``missing`` samples."""
    spoilt: Flags = _by_frame(missing, framing) > 0.01
    return spoilt


def _by_frame(values: Flags | Floats, framing: Framing) -> Floats:
    """The mean of a value for each sample, under each frame's window."""
    padding = framing.count(len(values)) * framing.hop - len(values)
    padded = np.pad(values.astype(np.float32), (framing.lead, padding))
    frames = np.lib.stride_tricks.sliding_window_view(padded, framing.size)[:: framing.hop]
    means: Floats = frames @ framing.window**2 / (framing.size / 2)
    return means


def _patches(audio: Audio, gaps: Iterable[Gap]) -> tuple[dict[int, Floats], int]:
    """Each gap's new ``(frames, channels)`` by its first frame, and the length of the audio."""
    spans = _spans(audio, gaps)
    context = round(_CONTEXT_SECONDS * audio.rate)
    excerpts: list[list[Floats]] = [[] for _ in spans]
    frames = 0
    for block in audio.blocks():
        for span, parts in zip(spans, excerpts, strict=True):
            first, last = span.start - context - frames, span.stop + context - frames
            if last > 0 and first < len(block):
                parts.append(block[max(first, 0) : last].copy())
        frames += len(block)
    # An end that was rounded up as it was typed is still the end.
    if spans[-1].start >= frames or spans[-1].stop > frames + audio.rate // 100:
        raise UnmingleError(
            f"{audio.name}: lasts {frames / audio.rate:.3f} s, "
            f"and a gap runs to {spans[-1].stop / audio.rate:.3f} s; give times in seconds"
        )
    patches = {}
    for span, parts in zip(spans, excerpts, strict=True):
        excerpt, offset = np.concatenate(parts), max(span.start - context, 0)
        missing = np.zeros(len(excerpt), bool)
        for other in spans:
            missing[max(other.start - offset, 0) : max(other.stop - offset, 0)] = True
        if np.count_nonzero(~missing) < framing_for_gaps(audio.rate).size:
            raise UnmingleError(
                f"{audio.name}: has too little sound around the gap at "
                f"{span.start / audio.rate:.3f} s to fill it from"
            )
        repaired = np.stack([_repaired(each, missing, audio.rate) for each in excerpt.T], axis=1)
        patches[span.start] = repaired[span.start - offset : span.stop - offset]
    return patches, frames


def _spans(audio: Audio, gaps: Iterable[Gap]) -> list[range]:
    """The gaps in samples and in order, joined where they touch."""
    spans: list[range] = []
    for start, end in sorted(gaps):
        if not 0 <= start < end < 1e9:
            raise UnmingleError(
                f"the gap {start:g}-{end:g} must start at 0 or later, and end after"
            )
        first = round(start * audio.rate)
        span = range(first, max(round(end * audio.rate), first + 1))
        if spans and span.start <= spans[-1].stop:
            before = spans.pop()
            span = range(before.start, max(before.stop, span.stop))
        if len(span) > math.ceil(LONGEST_GAP_SECONDS * audio.rate) + 1:
            raise UnmingleError(
                f"the gap at {span.start / audio.rate:g} s lasts {len(span) / audio.rate:g} s; "
                f"the limit is {LONGEST_GAP_SECONDS:g} s"
            )
        spans.append(span)
    if not spans:
        raise UnmingleError("give at least one gap")
    return spans


def _patched(audio: Audio, patches: dict[int, Floats]) -> Iterator[Floats]:
    done = 0
    for block in audio.blocks():
        block = block.copy()
        for start, patch in patches.items():
            if done - len(patch) < start < done + len(block):
                at, part = max(start - done, 0), patch[max(done - start, 0) :]
                block[at : at + len(part)] = part[: len(block) - at]
        done += len(block)
        yield block


def _repaired(samples: Floats, missing: Flags, rate: int) -> Floats:
    """One channel, by Griffin and Lim's iteration with the known samples held fixed."""
    peak = np.abs(samples[~missing]).max()
    if not peak:
        return np.zeros_like(samples)
    framing = framing_for_gaps(rate)
    guess = _predicted(np.where(missing, 0, samples) / peak, missing, rate)
    power = power_of(stft(guess, framing))
    spoilt = spoilt_frames(missing, framing)
    # Frames that hang over an end of the excerpt see a false silence there.
    cut_off = np.ones(len(power), bool)
    cut_off[framing.overlap - 1 : len(samples) // framing.hop] = False
    hidden = spoilt | cut_off
    if spoilt.any() and not hidden.all():
        depth = scipy.ndimage.distance_transform_edt(missing) / rate
        doubt = _by_frame(1 - np.exp(-depth / _TRUSTED_SECONDS, dtype=np.float32), framing)
        magnitudes = _magnitudes(power, hidden, doubt, framing.frequencies[1])[spoilt]
        for _ in range(_PHASE_ITERATIONS):
            spectrum = stft(guess, framing)
            spectrum[spoilt] *= magnitudes / (np.abs(spectrum[spoilt]) + 1e-12)
            guess[missing] = istft(spectrum, framing, len(guess))[missing]
    repaired: Floats = guess * peak
    return repaired


def _magnitudes(predicted: Floats, hidden: Flags, doubt: Floats, bin_hz: float) -> Floats:
    """The ``predicted`` power gives way to the model's levels as each frame's ``doubt`` grows."""
    levels = decibels(predicted, _RANGE_DB)
    filled = fill_bins(levels, bin_hz, np.broadcast_to(hidden[:, None], levels.shape))
    magnitudes = 10 ** ((levels + doubt[:, None] * (filled - levels)) / 20)
    # A mean in decibels flattens peaks whose place is unsure, which loses most of the loudness.
    loudness, frames = np.log(np.linalg.norm(magnitudes, axis=1)), np.arange(len(levels))
    wanted = np.interp(frames, frames[~hidden], loudness[~hidden])
    restored: Floats = magnitudes * np.exp(wanted - loudness, dtype=np.float32)[:, None]
    return restored


def _predicted(samples: Floats, missing: Flags, rate: int) -> Floats:
    """Each gap as linear prediction continues into it from both sides."""
    edges = np.r_[0, np.flatnonzero(np.diff(missing, prepend=False, append=False)), len(samples)]
    for at in range(1, len(edges) - 1, 2):
        before, start, stop, after = edges[at - 1 : at + 3]
        onward = _continued(samples[before:start], stop - start, rate)
        backward = _continued(samples[stop:after][::-1], stop - start, rate)[::-1]
        fade = np.sin(np.linspace(0, np.pi / 2, stop - start)) ** 2
        samples[start:stop] = onward + fade * (backward - onward)
    return samples


def _continued(past: Floats, count: int, rate: int) -> Floats:
    """``count`` more samples, by Burg's method, whose predictor is always stable."""
    recent = past[-round(_PREDICTED_FROM_SECONDS * rate) :].astype(np.float64)
    forward, backward, predictor = recent[1:], recent[:-1], np.ones(1)
    for _ in range(min(round(_PREDICTOR_SECONDS * rate), len(recent) // 2)):
        # The small term stops the fit at what float32 samples can tell.
        energy = forward @ forward + backward @ backward + 1e-9 * len(recent)
        reflection = -2 * (forward @ backward) / energy
        predictor = np.append(predictor, 0)
        predictor = predictor + reflection * predictor[::-1]
        forward, backward = (
            (forward + reflection * backward)[1:],
            (backward + reflection * forward)[:-1],
        )
    if len(predictor) == 1:
        return np.zeros(count, np.float32)
    state = scipy.signal.lfiltic([1], predictor, recent[::-1])
    future: Floats = scipy.signal.lfilter([1], predictor, np.zeros(count), zi=state)[0]
    return future.clip(-1, 1).astype(np.float32)
