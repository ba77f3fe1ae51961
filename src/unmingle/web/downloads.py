"""A finished job's files, under the names that the user has given the tracks since."""

import io
import time
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unmingle.names import safe_spelling
from unmingle.renaming import new_names
from unmingle.report.page import FILE, Report
from unmingle.saving import listings
from unmingle.voices.voice import SUFFIX

_CHUNK_BYTES = 2**20


@dataclass
class Downloads:
    """The files on disk keep their first names, so a rename copies nothing and stops no player."""

    report: Report
    tracks: list[Path]

    def rename(self, old: str, new: str) -> None:
        names = new_names(self.report.names, {old: new})
        self.report = self.report.renamed({n: f"{safe_spelling(n)}.wav" for n in names.values()})

    def files(self) -> dict[str, Path | bytes | Report]:
        """What the command would have written, by file name."""
        listed = {track["name"]: track["file"] for track in self.report.description["tracks"]}
        tracks = dict(zip(listed.values(), self.tracks, strict=False))
        voices = {
            file.removesuffix(path.suffix) + SUFFIX: path.with_suffix(SUFFIX)
            for file, path in tracks.items()
            if path.with_suffix(SUFFIX).exists()
        }
        texts = listings(listed, self.report.turns, Path(self.report.description["title"]))
        return {**tracks, **texts, FILE: self.report, **voices}

    def zipped(self, folder: str) -> Iterator[bytes]:
        """All the files in one folder of an archive, which is never whole in memory or on disk."""
        sink = _Sink()
        with zipfile.ZipFile(sink, "w") as archive:
            for name, source in self.files().items():
                entry = zipfile.ZipInfo(f"{folder}/{name}", time.localtime()[:6])
                entry.external_attr = 0o100644 << 16
                with (
                    source.open("rb")
                    if isinstance(source, Path)
                    else io.BytesIO(contents(source)) as file
                ):
                    entry.file_size = file.seek(0, io.SEEK_END)
                    file.seek(0)
                    with archive.open(entry, "w") as member:
                        while chunk := file.read(_CHUNK_BYTES):
                            member.write(chunk)
                            yield sink.taken()
        yield sink.taken()


def contents(source: bytes | Report) -> bytes:
    return source.html().encode() if isinstance(source, Report) else source


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, chunk: Any) -> int:
        self._chunks.append(chunk)
        return len(chunk)

    def taken(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)
