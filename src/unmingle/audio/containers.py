"""The sound of MP3, M4A, video and whatever else libsndfile cannot read, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np

from unmingle.arrays import Floats
from unmingle.errors import UnmingleError

# No playlist is among these, so a file cannot make FFmpeg open another file, or a host.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,dts,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mxf,"
    "nistsphere,ogg,w64,wav,wv"
)
# In frames. A shorter jump is a clock's rounding, and a longer one is damage to the clock itself.
_SHORTEST_LOSS, _LONGEST_LOSS = 128, 1_000_000


def describe(path: Path, *, ignore_length: bool) -> tuple[int, int, int]:
    """The rate, channel count and claimed length of the first audio stream."""
    with _opened(path, ignore_length) as (container, stream):
        seconds = (container.duration or 0) / av.time_base
        codec = stream.codec_context
        return codec.sample_rate, codec.channels, round(seconds * codec.sample_rate)


def decode(path: Path, rate: int, *, ignore_length: bool = False) -> Iterator[Floats]:
    """The first audio stream at ``rate``, as short ``(frames, channels)`` pieces."""
    with _opened(path, ignore_length) as (container, stream):
        layout, channels = stream.codec_context.layout, stream.codec_context.channels
        # Files joined end to end, and broadcasts, change their rate or channels on the way.
        for _, frames in groupby(_frames(container, stream), _kind):
            convert = av.AudioResampler("flt", layout, rate)
            for frame in chain(frames, [None]):
                for piece in convert.resample(frame):
                    yield np.asarray(piece.to_ndarray(), np.float32).reshape(-1, channels)


def _kind(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.rate, frame.layout.name, frame.format.name


def _frames(
    container: av.container.InputContainer, stream: av.AudioStream
) -> Iterator[av.AudioFrame]:
    """What cannot be decoded is silence, as in a player, so that the rest keeps its time."""
    # FLAC's parser drops a damaged frame without a word. Other formats' clocks wander, and a jump
    # in them means a loss only after an error.
    exact = stream.codec_context.name == "flac"
    damaged, clock = False, None
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            damaged = True
            continue
        for frame in frames:
            if frame.time is not None:
                lost = 0 if clock is None else round((frame.time - clock) * frame.rate)
                if (damaged or exact) and _SHORTEST_LOSS <= lost <= _LONGEST_LOSS:
                    yield _silence(lost, like=frame)
                damaged, clock = False, frame.time
            if clock is not None:
                clock += frame.samples / frame.rate
            frame.pts = None
            yield frame


def _silence(samples: int, like: av.AudioFrame) -> av.AudioFrame:
    zeros = np.zeros((1, samples * like.layout.nb_channels), np.float32)
    silence = av.AudioFrame.from_ndarray(zeros, "flt", like.layout)
    silence.rate = like.rate
    return silence


@contextmanager
def _opened(
    path: Path, ignore_length: bool
) -> Iterator[tuple[av.container.InputContainer, av.AudioStream]]:
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
    if ignore_length:
        options["ignore_length"] = "1"
    try:
        with av.open(f"file:{path}", "r", container_options=options) as container:
            if not container.streams.audio:
                raise UnmingleError(f"{path}: has no sound track")
            stream = container.streams.audio[0]
            if stream.codec_context is None or not stream.codec_context.sample_rate:
                raise UnmingleError(f"{path}: is not audio in a format that can be read")
            yield container, stream
    except (av.FFmpegError, ValueError) as error:
        raise UnmingleError(
            f"{path}: is damaged, or not audio in a format that can be read"
        ) from error
