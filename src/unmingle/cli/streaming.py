"""The ``stream`` command."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from unmingle.cli.console import VoiceOption, say
from unmingle.errors import UnmingleError

if TYPE_CHECKING:
    from unmingle.arrays import Floats

# A read gives whatever has arrived, up to this.
_MOST_BYTES = 16_384
_FULL_SCALE = 32_768


def stream(
    rate: Annotated[int, typer.Option(metavar="HZ", help="The input's sample rate.")],
    voice: VoiceOption = None,
) -> None:
    """Separate live audio, from standard input to standard output.

    Both are raw 16-bit little-endian samples. The input is mono. The output has a channel for
    each --voice, in order, and then one for the rest.

    \b
    Example:
      unmingle stream --voice ann.voice --voice bob.voice --rate 16000 <talk.raw >tracks.raw
    """
    import numpy as np

    from unmingle.streaming import Stream

    live = Stream(voice, rate)
    if sys.stdin.isatty() or sys.stdout.isatty():
        raise UnmingleError("stream reads and writes raw audio; put a pipe or a file on each side")
    say(f"{len(live.names)} channels: {', '.join(live.names)}; {live.delay * 1000:.0f} ms of delay")
    held = b""
    with suppress(BrokenPipeError):
        while arrived := os.read(sys.stdin.fileno(), _MOST_BYTES):
            held += arrived
            samples = np.frombuffer(held, "<i2", len(held) // 2)
            held = held[samples.nbytes :]
            _write(live.push(samples))
        _write(live.finish())
        if held:
            raise UnmingleError("the input ended in half a sample; is it 16-bit audio?")


def _write(tracks: "dict[str, Floats]") -> None:
    import numpy as np

    # Rounding the running sums keeps the channels' total exact.
    sums = np.cumsum(np.stack(list(tracks.values()), axis=1) * _FULL_SCALE, axis=1).round()
    channels = np.diff(sums, axis=1, prepend=0).clip(-_FULL_SCALE, _FULL_SCALE - 1)
    unwritten = channels.astype("<i2").tobytes()
    while unwritten:
        unwritten = unwritten[os.write(sys.stdout.fileno(), unwritten) :]
