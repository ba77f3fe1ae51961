"""The one block loop: analyse, mask, apply. Files, arrays and live streams all go through it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from unmingle.arrays import Complexes, Floats
from unmingle.audio.reading import Audio
from unmingle.spectra.masker import Block, Masker
from unmingle.spectra.stft import power_of
from unmingle.threads import ordered_map
from unmingle.turns import runs

# Cells transformed at once, so that a transform's arrays stay in the cache.
_CACHED_CELLS = 65_536
# A block of many channels or a high rate gets fewer frames, since every thread holds one. This is
# 512 frames of 48 kHz stereo, about 70 MB a thread.
_BLOCK_CELLS, _STEP_UNIT = 1_600_000, 128
# Bins above a mask follow the mean of its top quarter.
_FOLLOWED_SHARE = 0.25
# This many zeros in a row are digital silence, into which no track may spill.
_SILENT_RUN = 64


@dataclass(frozen=True)
class Piece:
    """The next stretch of every track."""

    #: ``(tracks, frames, channels)``.
    tracks: Floats
    #: ``(tracks, spectrogram frames)``: what each track got of each frame's power.
    energy: Floats


@dataclass(frozen=True)
class _Job:
    #: ``(channels, samples)`` under the block's frames.
    samples: Floats
    first: int
    own: slice


class Pipeline:
    """Takes samples in blocks of any size, and gives tracks that add up to them.

    The masker's own blocks lie on a fixed grid, so the sizes given here never change the result.
    """

    def __init__(self, masker: Masker, channels: int) -> None:
        self.masker = masker
        self._framing = framing = masker.framing
        units = _BLOCK_CELLS // (channels * len(framing.frequencies) * _STEP_UNIT)
        self._step = min(masker.step, max(units, 1) * _STEP_UNIT)
        # The samples from the start of frame `_kept` on. Frame 0 starts before the audio.
        self._held = [np.zeros((channels, framing.lead), np.float32)]
        self._kept = 0
        self._next = 0
        self._received = 0
        self._tail = np.zeros((len(masker.names) - 1, channels, framing.lead), np.float32)

    def push(self, samples: Floats) -> Iterator[Piece]:
        """What these ``(frames, channels)`` complete."""
        return (self._join(*self._separate(job)) for job in self._cut(samples))

    def finish(self) -> Iterator[Piece]:
        """The remainder, so that as many frames have come out as went in."""
        return (self._join(*self._separate(job)) for job in self._cut_last())

    def run(self, audio: Audio, threads: int = 1) -> Iterator[Piece]:
        """All of ``audio``."""
        jobs = chain(chain.from_iterable(map(self._cut, audio.blocks())), self._cut_last())
        for done in ordered_map(self._separate, jobs, 1 if self.masker.stateful else threads):
            yield self._join(*done)

    def _cut(self, samples: Floats) -> Iterator[_Job]:
        self._held.append(samples.T.copy())
        self._received += len(samples)
        whole = self._received // self._framing.hop
        while self._next + self._step + self.masker.look_ahead <= whole:
            yield self._job(whole)

    def _cut_last(self) -> Iterator[_Job]:
        count = self._framing.count(self._received)
        padding = count * self._framing.hop - self._received
        self._held.append(np.zeros((len(self._held[0]), padding), np.float32))
        while self._next < count:
            yield self._job(count)

    def _job(self, available: int) -> _Job:
        hop, masker = self._framing.hop, self.masker
        held = np.concatenate(self._held, axis=1) if len(self._held) > 1 else self._held[0]
        stop = min(self._next + self._step, available)
        frames = min(stop + masker.look_ahead, available) - self._kept
        own = slice(self._next - self._kept, stop - self._kept)
        job = _Job(held[:, : frames * hop + self._framing.lead], self._kept, own)
        kept = max(stop - masker.context, 0)
        self._held = [held[:, (kept - self._kept) * hop :]]
        self._kept, self._next = kept, stop
        return job

    def _separate(self, job: _Job) -> tuple[_Job, Floats, Floats]:
        """Every track but the last, with its unfinished tail; and every track's energy."""
        framing, hop = self._framing, self._framing.hop
        channels, bins = len(job.samples), len(framing.frequencies)
        count = (job.samples.shape[1] - framing.lead) // hop
        stride = max(_CACHED_CELLS // (channels * bins), 8)
        spectrum = np.empty((channels, count, bins), np.complex64)
        power = np.empty((count, bins), np.float32)
        for at in range(0, count, stride):
            part = framing.analyse(job.samples[:, at * hop : (at + stride) * hop + framing.lead])
            spectrum[:, at : at + stride] = part
            power[at : at + stride] = power_of(part).sum(axis=0)

        masks = self.masker.masks(Block(power, job.first, job.own))
        spectrum, power = spectrum[:, job.own], power[job.own]
        energy = np.einsum("ktf,ktf,tf->kt", *[np.abs(masks)] * 2, power[:, : masks.shape[2]])
        tracks = np.zeros((len(masks) - 1, channels, len(power) * hop + framing.lead), np.float32)
        for at in range(0, len(power), stride):
            for track, mask in zip(tracks, masks[:-1, at : at + stride], strict=True):
                if mask.any():
                    sound = framing.synthesise(_masked(spectrum[:, at : at + stride], mask))
                    track[:, at * hop : at * hop + sound.shape[1]] += sound
        _keep_silence(tracks, job.samples[:, job.own.start * hop :][:, : tracks.shape[2]])
        return job, tracks, energy

    def _join(self, job: _Job, tracks: Floats, energy: Floats) -> Piece:
        hop, lead = self._framing.hop, self._framing.lead
        tracks[..., :lead] += self._tail
        self._tail = tracks[..., tracks.shape[2] - lead :].copy()
        start = (job.first + job.own.start) * hop - lead
        inside = slice(max(-start, 0), min(tracks.shape[2] - lead, self._received - start))
        mixture = job.samples[:, job.own.start * hop :][:, inside]
        joined = np.empty((len(tracks) + 1, *mixture.shape), np.float32)
        joined[:-1] = tracks[..., inside]
        # The masks sum to one, so the last track is what the others leave.
        np.subtract(mixture, joined[:-1].sum(axis=0), out=joined[-1])
        return Piece(joined.transpose(0, 2, 1), energy)


def _masked(spectrum: Complexes, mask: Floats | Complexes) -> Complexes:
    given, masked = mask.shape[1], np.empty_like(spectrum)
    np.multiply(spectrum[..., :given], mask, out=masked[..., :given])
    if given < spectrum.shape[-1]:
        treble = mask[:, -int(given * _FOLLOWED_SHARE) :].real.mean(axis=1, keepdims=True)
        np.multiply(spectrum[..., given:], treble, out=masked[..., given:])
    return masked


def _keep_silence(tracks: Floats, mixture: Floats) -> None:
    """Zero the tracks where the mixture is digitally silent, since a masked frame spills."""
    edges = runs((mixture == 0).all(axis=0))
    for start, stop in edges[edges[:, 1] - edges[:, 0] >= _SILENT_RUN]:
        tracks[..., start:stop] = 0
