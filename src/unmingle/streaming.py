"""Live audio: blocks of any size in, blocks of tracks out."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.audio.reading import as_columns, check_rate, check_samples
from unmingle.errors import UnmingleError
from unmingle.networks.live import LiveMasker
from unmingle.networks.refiner import can_refine
from unmingle.pipeline import Piece, Pipeline
from unmingle.spectra.bandwidth import bandwidth_at
from unmingle.threads import single_threaded_products
from unmingle.voices.cast import Voices, cast_of
from unmingle.voices.masker import NmfMasker


class Stream:
    """Separates known voices as the audio arrives. Every one of ``voices`` gets a track.

    >>> stream = Stream([ann, bob], sample_rate=48_000)
    >>> for block in microphone:
    ...     play(stream.push(block)["ann"])
    >>> play(stream.finish()["ann"])
    """

    def __init__(self, voices: Voices, sample_rate: int, *, channels: int = 1) -> None:
        check_rate(sample_rate, "the stream")
        if not (people := cast_of(voices).everyone):
            raise UnmingleError("a stream needs at least one voice")
        make = LiveMasker if can_refine(people) else NmfMasker
        masker = make(people, sample_rate, bandwidth_at(sample_rate))
        masker.step = LiveMasker.step
        framing = masker.framing
        #: The tracks, in order.
        self.names = list(masker.names)
        #: The most, in seconds, by which the tracks lag the input.
        self.delay = (framing.lead + (masker.step + masker.look_ahead) * framing.hop) / sample_rate
        self._channels = channels
        self._flat = channels == 1
        self._pipeline: Pipeline | None = Pipeline(masker, channels)

    def push(self, samples: NDArray[Any]) -> dict[str, Floats]:
        """Take ``(frames,)`` or ``(frames, channels)``, and give what is ready of each track."""
        flat = np.ndim(samples) == 1
        if not flat and np.shape(samples)[1:] != (self._channels,):
            raise UnmingleError(
                f"a block is shaped {np.shape(samples)}, not (frames, {self._channels})"
            )
        if flat and self._channels > 1:
            raise UnmingleError(f"a block has one channel, and the stream {self._channels}")
        columns = as_columns(samples)
        check_samples(columns, "the stream")
        self._flat = flat
        return self._tracks(self._open().push(columns))

    def finish(self) -> dict[str, Floats]:
        """End the stream, and give the rest of each track: in all, as many frames as went in."""
        tracks = self._tracks(self._open().finish())
        self._pipeline = None
        return tracks

    def _open(self) -> Pipeline:
        if self._pipeline is None:
            raise UnmingleError("the stream has finished; make another")
        return self._pipeline

    def _tracks(self, pieces: Iterable[Piece]) -> dict[str, Floats]:
        nothing = np.zeros((len(self.names), 0, self._channels), np.float32)
        with single_threaded_products():
            tracks = np.concatenate([nothing, *(piece.tracks for piece in pieces)], axis=1)
        return dict(zip(self.names, tracks[..., 0] if self._flat else tracks, strict=True))
