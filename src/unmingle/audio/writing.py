"""Writing tracks, a block at a time."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from unmingle.arrays import Floats

_WAV_LIMIT_BYTES = 2**32 - 4_096
_SET_ADD_PEAK_CHUNK = 0x1050


@contextmanager
def track_writer(
    path: Path, rate: int, channels: int, frames: int
) -> Iterator[Callable[[Floats], None]]:
    """A function that appends blocks to a float WAV file, which nothing can clip."""
    container = "WAV" if 4 * frames * channels < _WAV_LIMIT_BYTES else "RF64"
    with soundfile.SoundFile(
        os.fsencode(path), "w", rate, channels, "FLOAT", format=container
    ) as file:
        # That chunk holds the time of writing, and the same input must give the same bytes.
        soundfile._snd.sf_command(file._file, _SET_ADD_PEAK_CHUNK, soundfile._ffi.NULL, 0)
        yield file.write


def write_track(path: Path, samples: Floats, rate: int) -> None:
    """Write ``(frames,)`` or ``(frames, channels)`` in one go."""
    with track_writer(path, rate, samples.size // len(samples), len(samples)) as write:
        write(samples)
