"""Writing tracks, a block at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import soundfile
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.audio.reading import BLOCK_FRAMES, native
from unmingle.errors import UnmingleError

_SUBTYPES = {16: "PCM_16", 24: "PCM_24", 32: "FLOAT"}
_BITS = {"wav": (16, 24, 32), "flac": (16, 24)}
_FLAC_CHANNELS = 8
# A WAV's sizes are 32-bit, and its header needs some of that room.
_WAV_LIMIT_BYTES = 2**32 - 4_096
_SET_ADD_PEAK_CHUNK = 0x1050


@dataclass(frozen=True)
class Encoding:
    """A kind of audio file. 32 bits are floats, which nothing can clip."""

    format: str = "wav"
    bits: int = 32

    @classmethod
    def of(cls, format: str, bits: int | None) -> "Encoding":
        """A user's choice, checked. Without ``bits``, the most that the format has."""
        format = format.lower()
        if format not in _BITS:
            raise UnmingleError(f"there is no format {format!r}; choose from {', '.join(_BITS)}")
        if bits is not None and bits not in _BITS[format]:
            choices = " or ".join(map(str, _BITS[format]))
            raise UnmingleError(f"{format} has {choices} bits, not {bits}")
        return cls(format, bits or _BITS[format][-1])

    def check_channels(self, channels: int, name: str) -> None:
        if self.format == "flac" and channels > _FLAC_CHANNELS:
            raise UnmingleError(
                f"{name}: has {channels} channels, and FLAC's limit is {_FLAC_CHANNELS}; write WAV"
            )


FLOAT_WAV = Encoding()


class TrackWriter:
    """Appends blocks to a file. A track that would clip in ``encoding`` becomes a float WAV.

    A failure to write is an :class:`OSError`, as it is for any other file.
    """

    def __init__(
        self, path: Path, rate: int, channels: int, frames: int, encoding: Encoding = FLOAT_WAV
    ) -> None:
        self._path, self._rate, self._channels, self._frames = path, rate, channels, frames
        self._open(encoding)

    def write(self, samples: Floats) -> None:
        if self.encoding != FLOAT_WAV and np.abs(samples).max(initial=0) > 1:
            self._change_to_floats()
        bits = self.encoding.bits
        with self._explaining_failure():
            self._file.write(samples if bits == 32 else _rounded(samples, bits))
        self._written += len(samples)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self._close()
        else:
            with suppress(soundfile.LibsndfileError):
                self._file.close()

    def _open(self, encoding: Encoding) -> None:
        self.encoding, self._written = encoding, 0
        container = encoding.format.upper()
        size = self._frames * self._channels * encoding.bits // 8
        if container == "WAV" and size >= _WAV_LIMIT_BYTES:
            container = "RF64"
        layout = self._rate, self._channels, _SUBTYPES[encoding.bits]
        with self._explaining_failure():
            self._file = soundfile.SoundFile(native(self._path), "w", *layout, format=container)
        if container == "WAV":
            # That chunk holds the time of writing, and the same input must give the same bytes.
            soundfile._snd.sf_command(self._file._file, _SET_ADD_PEAK_CHUNK, soundfile._ffi.NULL, 0)

    def _close(self) -> None:
        with self._explaining_failure():
            self._file.close()
            if self.encoding.format == "flac" and self._written:
                # libsndfile says nothing when the last FLAC frame does not fit on the disk.
                with soundfile.SoundFile(native(self._path)) as file:
                    file.seek(self._written - 1)
                    file.read(1)

    def _change_to_floats(self) -> None:
        written = self._written
        self._close()
        so_far = self._path.replace(self._path.with_name(f"{self._path.name}.old"))
        self._open(FLOAT_WAV)
        if written:
            for block in soundfile.blocks(native(so_far), BLOCK_FRAMES, dtype="float32"):
                self.write(block)
        so_far.unlink()

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (soundfile.LibsndfileError, AssertionError) as error:
            # soundfile says only "System error", or asserts. The same fault, met here, has a name.
            with self._path.open("ab") as file:
                file.write(bytes(BLOCK_FRAMES))
            raise OSError(str(error) or "the disk took only part of it") from error


def write_track(path: Path, samples: Floats, rate: int) -> None:
    """Write ``(frames,)`` or ``(frames, channels)`` in one go, as a float WAV."""
    with TrackWriter(path, rate, samples.size // len(samples), len(samples)) as writer:
        writer.write(samples)


def _rounded(samples: Floats, bits: int) -> NDArray[np.int32]:
    """The nearest steps, in the top bits. libsndfile's own conversion is not to the nearest."""
    steps = 2 ** (bits - 1)
    nearest: NDArray[np.int32] = np.minimum(np.rint(samples * steps), steps - 1).astype(np.int32)
    return nearest << (32 - bits)
