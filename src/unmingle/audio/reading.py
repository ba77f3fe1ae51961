"""One reader for files and arrays. Audio is checked here, and trusted from here on."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import soundfile
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.audio.headers import header_of
from unmingle.errors import UnmingleError

#: A path, or samples shaped ``(frames,)`` or ``(frames, channels)``.
AudioInput: TypeAlias = "str | os.PathLike[str] | NDArray[Any] | Audio"

BLOCK_FRAMES = 65_536
LOWEST_RATE, HIGHEST_RATE = 8_000, 384_000
MOST_CHANNELS = 32
MOST_HOURS = 24
#: What counts as a recording in a folder. A file that is named is tried whatever it is called.
AUDIO_SUFFIXES = frozenset({
    ".3gp", ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".au", ".avi", ".bwf", ".caf",
    ".dss", ".flac", ".flv", ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3", ".mp4",
    ".mpeg", ".mpg", ".mts", ".mxf", ".oga", ".ogg", ".opus", ".rf64", ".sph", ".w64", ".wav",
    ".webm", ".wma", ".wmv", ".wv",
})  # fmt: skip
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
        _check_layout(self.rate, self.channels, self.name)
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
                f"the limit is {MOST_HOURS} hours"
            )


def check_rate(rate: int, name: str) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UnmingleError(
            f"{name}: has a sample rate of {rate:,} Hz; "
            f"the limits are {LOWEST_RATE:,} and {HIGHEST_RATE:,}"
        )


def _check_layout(rate: int, channels: int, name: str) -> None:
    check_rate(rate, name)
    if not 1 <= channels <= MOST_CHANNELS:
        raise UnmingleError(
            f"{name}: has {channels:,} channels; the limits are 1 and {MOST_CHANNELS}"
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
    """The recordings in a folder and its subfolders, in order of name, less hidden ones.

    A subfolder that cannot be read is among them, so that it fails aloud when it is opened.
    """
    return sorted(_search(folder, above=frozenset()))


def _search(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    try:
        entries = {path: path.is_dir() for path in folder.iterdir() if path.name[0] != "."}
    except OSError:
        yield folder
        return
    above |= {folder.resolve()}
    for path, is_folder in entries.items():
        if is_folder and path.resolve() not in above:
            yield from _search(path, above)
        elif not is_folder and path.suffix.lower() in AUDIO_SUFFIXES:
            yield path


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
        # Opening a pipe that nobody writes to would wait for ever.
        if path.is_fifo():
            raise UnmingleError(f"{path}: is a pipe; save it to a file, or use `stream`")
        with path.open("rb") as file:
            if not file.peek(1):
                raise UnmingleError(f"{path}: the file is empty")
            header = header_of(file)
    except OSError as error:
        raise UnmingleError(f"{path}: {error.strerror or error}") from error
    if header.layout:
        _check_layout(*header.layout, str(path))
    if header.plain and (described := _describe_sound_file(path)):
        rate, channels, frames = described
        pieces = partial(_decode_sound_file, path, rate)
    else:
        from unmingle.audio import containers

        rate, channels, frames = containers.describe(path, ignore_length=header.unfinished)
        pieces = partial(containers.decode, path, rate, ignore_length=header.unfinished)
    return Audio(
        str(path), rate, channels, frames, lambda: _in_blocks(pieces()), path, flat=channels == 1
    )


def _describe_sound_file(path: Path) -> tuple[int, int, int] | None:
    """The rate, channel count and length, if libsndfile knows them."""
    with suppress(soundfile.LibsndfileError, TypeError), soundfile.SoundFile(native(path)) as file:
        if not file.subtype.startswith("MPEG") and 0 < file.frames < _UNKNOWN_LENGTH:
            return file.samplerate, file.channels, file.frames
    return None


def _decode_sound_file(path: Path, rate: int) -> Iterator[Floats]:
    given = 0
    try:
        with soundfile.SoundFile(native(path)) as file:
            while len(block := file.read(BLOCK_FRAMES, dtype="float32", always_2d=True)):
                given += len(block)
                yield block
    except soundfile.LibsndfileError:
        # It gives up at a flaw, such as the end of a FLAC that was cut off. FFmpeg goes on.
        from unmingle.audio import containers

        for piece in containers.decode(path, rate):
            yield piece[max(given, 0) :]
            given -= len(piece)


def _in_blocks(pieces: Iterable[Floats]) -> Iterator[Floats]:
    held: list[Floats] = []
    frames = 0
    for piece in filter(len, pieces):
        held.append(piece)
        frames += len(piece)
        while frames >= BLOCK_FRAMES:
            joined = np.concatenate(held) if len(held) > 1 else held[0]
            yield joined[:BLOCK_FRAMES]
            frames -= BLOCK_FRAMES
            held = [joined[BLOCK_FRAMES:]] if frames else []
    if held:
        yield np.concatenate(held)
