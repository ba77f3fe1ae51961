"""What a file's first and last bytes show, where libsndfile would lose audio or give no cause."""

import os
import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

# WAV, Wave64, AIFF, CAF, FLAC, Ogg, AU and SPHERE. It would end an MP3 at a length that it guessed.
_LIBSNDFILE_MARKS = (
    b"RIFF",
    b"RF64",
    b"riff",
    b"FORM",
    b"caff",
    b"fLaC",
    b"OggS",
    b".snd",
    b"NIST",
)
_HEAD_BYTES = 4_096
_LONGEST_OGG_PAGE = 65_307
# Less than this after a WAV's stated end is padding or an ID3v1 tag, and no audio worth having.
_SHORTEST_REMAINDER = 1_024


@dataclass(frozen=True)
class Header:
    #: Whether libsndfile can be relied on to read all of it.
    plain: bool
    #: A WAV whose recorder stopped before it could write the true length.
    unfinished: bool = False
    #: A WAV's rate and channel count, which no reader will tell if they are absurd.
    layout: tuple[int, int] | None = None


def header_of(file: BinaryIO) -> Header:
    head = file.read(_HEAD_BYTES)
    if head[:4] in (b"RIFF", b"RF64") and head[8:12] == b"WAVE":
        unfinished = head[:4] == b"RIFF" and _goes_on(file, 8 + int.from_bytes(head[4:8], "little"))
        return Header(not unfinished, unfinished, _wav_layout(head))
    if head[:4] == b"OggS":
        return Header(plain=not _is_chained(file, serial=head[14:18]))
    return Header(plain=head[:4] in _LIBSNDFILE_MARKS)


def _wav_layout(head: bytes) -> tuple[int, int] | None:
    at = 12
    while at + 16 <= len(head):
        name, size, _, channels, rate = struct.unpack_from("<4sIHHI", head, at)
        if name == b"fmt ":
            return rate, channels
        at += 8 + size + size % 2
    return None


def _goes_on(file: BinaryIO, end: int) -> bool:
    """Whether what follows the stated ``end`` is audio, rather than a tag or one more chunk."""
    remainder = file.seek(0, os.SEEK_END) - end
    file.seek(end)
    found = re.match(rb"\0?(?:ID3|APETAGEX|[A-Za-z_][\w ]{3}(....))", file.read(9), re.DOTALL)
    is_tag = found and int.from_bytes(found[1] or b"", "little") <= remainder
    return remainder >= _SHORTEST_REMAINDER and not is_tag


def _is_chained(file: BinaryIO, serial: bytes) -> bool:
    """Whether an Ogg file ends in another stream than it began with, as a joined one does."""
    file.seek(max(file.seek(0, os.SEEK_END) - _LONGEST_OGG_PAGE, 0))
    serials = re.findall(rb"OggS\0.{9}(....)", file.read(), re.DOTALL)
    return serials[-1:] != [serial]
