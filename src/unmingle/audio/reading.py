"""One reader for files and arrays. Audio is checked here, and trusted from here on."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import soundfile
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.errors import UnmingleError

#: A path, or samples shaped ``(frames,)`` or ``(frames, channels)``.
AudioInput: TypeAlias = "str | os.PathLike[str] | NDArray[Any] | Audio"

BLOCK_FRAMES = 65_536
LOWEST_RATE, HIGHEST_RATE = 8_000, 384_000
MOST_CHANNELS = 32
MOST_HOURS = 24
#: What counts as a recording in a folder. A file that is named is tried whatever it is called.
AUDIO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "aac aif aiff caf flac m4a m4b mka mkv mov mp3 mp4 oga ogg opus w64 wav webm wma".split()  # noqa: E501, SIM905
)
# Squares of larger samples would overflow float32 when summed.
_LARGEST_SAMPLE = 1e12
# libsndfile gives this length for a stream whose header has none.
_UNKNOWN_LENGTH = 2**63 - 1


@dataclass(frozen=True)
class Audio:
    """Audio that can be read from its start any number of times."""

    #: What messages call it.
    name: str
    rate: int
    channels: int
    #: The length that the header claims, which may be wrong, or 0.
    claimed_frames: int
    decode: Callable[[], Iterator[Floats]]
    path: Path | None = None
    #: Whether tracks take the shape ``(frames,)``.
    flat: bool = False

    def __post_init__(self) -> None:
        check_rate(self.rate, self.name)
        if not 1 <= self.channels <= MOST_CHANNELS:
            raise UnmingleError(
                f"{self.name}: has {self.channels} channels; the limit is {MOST_CHANNELS}"
            )
        self._check_length(self.claimed_frames)

    def blocks(self) -> Iterator[Floats]:
        """The samples, as ``(frames, channels)`` blocks of ``BLOCK_FRAMES`` but for the last."""
        frames = 0
        for block in self.decode():
            check_samples(block, self.name)
            frames += len(block)
            self._check_length(frames)
            yield block
        if not frames:
            raise UnmingleError(f"{self.name}: holds no audio")

    def read(self) -> Floats:
        """All the samples, as ``(frames, channels)``."""
        return np.concatenate(list(self.blocks()))

    def _check_length(self, frames: int) -> None:
        if frames > MOST_HOURS * 3600 * self.rate:
            raise UnmingleError(
                f"{self.name}: is said to last {frames / self.rate / 3600:,.0f} hours; "
                f"the limit is {MOST_HOURS}"
            )


def check_rate(rate: int, name: str) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UnmingleError(
            f"{name}: has a sample rate of {rate:,} Hz; "
            f"the limits are {LOWEST_RATE:,} and {HIGHEST_RATE:,}"
        )


def check_samples(samples: Floats, name: str) -> None:
    if not np.abs(samples).max(initial=0) < _LARGEST_SAMPLE:
        raise UnmingleError(f"{name}: has samples that are NaN, infinite or absurdly large")


def open_audio(source: AudioInput, sample_rate: int | None = None) -> Audio:
    """Open a file, which knows its own rate, or wrap an array at ``sample_rate``."""
    if isinstance(source, Audio):
        return source
    if isinstance(source, str | os.PathLike):
        return _open_file(Path(source))
    if sample_rate is None:
        raise UnmingleError("an array of samples needs its sample_rate")
    if sample_rate != int(sample_rate):
        raise UnmingleError(f"sample_rate must be a whole number of Hz, not {sample_rate}")
    columns = as_columns(source)

    def decode() -> Iterator[Floats]:
        return (columns[at : at + BLOCK_FRAMES] for at in range(0, len(columns), BLOCK_FRAMES))

    frames, channels = columns.shape
    return Audio("the array", int(sample_rate), channels, frames, decode, flat=np.ndim(source) == 1)


def audio_files(folder: Path) -> list[Path]:
    """The recordings in a folder and its subfolders, in order of name, less hidden ones."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )


def as_columns(array: NDArray[Any]) -> Floats:
    """An array as float32 ``(frames, channels)``. Integers are scaled to ±1, as files are."""
    samples = np.asarray(array)
    if samples.ndim not in (1, 2):
        raise UnmingleError(f"the array is shaped {samples.shape}, not (frames, channels)")
    if samples.ndim == 2 and samples.shape[1] > MOST_CHANNELS >= len(samples) > 0:
        raise UnmingleError(
            f"the array's shape {samples.shape} looks like (channels, frames); "
            "transpose it to (frames, channels)"
        )
    if samples.dtype in (np.int16, np.int32):
        samples = samples / np.float32(-np.iinfo(samples.dtype).min)
    elif samples.dtype.kind != "f":
        raise UnmingleError(f"the array holds {samples.dtype}; give floats, int16 or int32")
    columns: Floats = samples.astype(np.float32, copy=False)
    return columns[:, None] if columns.ndim == 1 else columns


def native(path: Path) -> str | bytes:
    """A path as libsndfile takes it whatever its alphabet: wide on Windows, and bytes elsewhere."""
    return str(path) if os.name == "nt" else os.fsencode(path)


def _open_file(path: Path) -> Audio:
    try:
        with path.open("rb") as file:
            if not file.seekable():
                raise UnmingleError(f"{path}: is a pipe; save it to a file, or use `stream`")
            if not file.read(1):
                raise UnmingleError(f"{path}: the file is empty")
    except OSError as error:
        raise UnmingleError(f"{path}: {error.strerror}") from error
    unfinished = _is_unfinished_wav(path)
    info = None if unfinished else _sound_file_info(path)
    if info is None:
        from unmingle.audio import containers

        rate, channels, frames = containers.describe(path, unfinished)
        decode = partial(containers.decode, path, unfinished, BLOCK_FRAMES)
    else:
        rate, channels, frames = info.samplerate, info.channels, info.frames
        decode = partial(_decode_sound_file, path)
    return Audio(str(path), rate, channels, frames, decode, path, flat=channels == 1)


def _sound_file_info(path: Path) -> Any:
    """libsndfile's description, if it can be relied on to read the whole file."""
    # It stops an MP3 at a length that it has guessed, and writes to stderr as it does so.
    if path.suffix.lower() == ".mp3":
        return None
    try:
        with soundfile.SoundFile(native(path)) as info:
            return info if info.format != "MP3" and 0 < info.frames < _UNKNOWN_LENGTH else None
    except (soundfile.LibsndfileError, TypeError):
        return None


def _is_unfinished_wav(path: Path) -> bool:
    """Whether a recorder stopped before it could write the true length into the header."""
    with path.open("rb") as file:
        header = file.read(12)
        if header[:4] != b"RIFF" or header[8:] != b"WAVE":
            return False
        file.seek(8 + int.from_bytes(header[4:8], "little"))
        beyond = file.read(1_024)
    return len(beyond) == 1_024 and not any(tag in beyond[:8] for tag in (b"ID3", b"id3", b"LIST"))


def _decode_sound_file(path: Path) -> Iterator[Floats]:
    try:
        with soundfile.SoundFile(native(path)) as file:
            while len(block := file.read(BLOCK_FRAMES, dtype="float32", always_2d=True)):
                yield block
    except soundfile.LibsndfileError as error:
        raise UnmingleError(f"{path}: is damaged ({error.error_string})") from error
