"""The sound of MP3, M4A, video and whatever else libsndfile cannot read, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import av
import numpy as np

from unmingle.arrays import Floats
from unmingle.errors import UnmingleError


def describe(path: Path, ignore_length: bool) -> tuple[int, int, int]:
    """The rate, channel count and claimed length of the first audio stream."""
    with _opened(path, ignore_length) as (container, stream):
        seconds = (container.duration or 0) / av.time_base
        return stream.rate, stream.channels, round(seconds * stream.rate)


def decode(path: Path, ignore_length: bool, block_frames: int) -> Iterator[Floats]:
    """The first audio stream, as ``(frames, channels)`` blocks."""
    with _opened(path, ignore_length) as (container, stream):
        channels = stream.channels
        convert = av.AudioResampler("flt", stream.layout, stream.rate, block_frames)
        for frame in chain(_frames(container, stream), [None]):
            for block in convert.resample(frame):
                yield np.asarray(block.to_ndarray(), np.float32).reshape(-1, channels)


def _frames(
    container: av.container.InputContainer, stream: av.AudioStream
) -> Iterator[av.AudioFrame]:
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            # Players too pass over a tag in mid-stream, or the stub at the end of a cut-off file.
            continue
        for frame in frames:
            frame.pts = None
            yield frame


@contextmanager
def _opened(
    path: Path, ignore_length: bool
) -> Iterator[tuple[av.container.InputContainer, av.AudioStream]]:
    # With no protocol allowed, a playlist cannot make FFmpeg open another file or a host.
    options = {"protocol_whitelist": "none", "ignore_length": str(int(ignore_length))}
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=options, metadata_errors="ignore") as container,
        ):
            if not container.streams.audio:
                raise UnmingleError(f"{path}: has no sound track")
            stream = container.streams.audio[0]
            if stream.codec_context is None or not stream.rate:
                raise UnmingleError(f"{path}: is not audio in a format that can be read")
            yield container, stream
    except (av.FFmpegError, ValueError, OSError) as error:
        raise UnmingleError(
            f"{path}: is damaged, or not audio in a format that can be read"
        ) from error
