"""``report.html``: written while the tracks are, so that its pictures are never all in memory."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from unmingle.arrays import Floats
from unmingle.plan import Plan
from unmingle.report import talk
from unmingle.report.columns import PEAKS_PER_COLUMN, Columns, Meter
from unmingle.report.markup import ASSETS, TIMELINE, as_script_data, page_around
from unmingle.report.tiles import COARSE, RANGE_DB, Tiler
from unmingle.turns import Turn

FILE = "report.html"
# A column lasts from 8 ms, in a clip, to 32 ms; past 70 minutes, as long as keeps the page small.
_FINEST_SECONDS, _USUAL_SECONDS = 0.008, 0.032
_FEW_COLUMNS, _MOST_COLUMNS = 2_048, 131_072
_DESCRIPTION = '<script type="application/json" id="description">\n'


@contextmanager
def reporting(
    path: Path, plan: Plan, blocks: Iterable[Iterable[Floats]], files: Mapping[str, str]
) -> Iterator[Iterator[list[Floats]]]:
    """The same ``blocks``, each drawn into the report as it is taken.

    ``files`` has each track's file, in the report's folder. It and the turns are read at the end.
    """
    audio = plan.survey.audio
    meter = meter_for(audio.rate, audio.channels, len(plan.masker.names), plan.survey.seconds)
    with page_writer(path, meter) as (write, description):

        def drawn() -> Iterator[list[Floats]]:
            for block in map(list, blocks):
                write(block)
                yield block

        yield drawn()
        description |= {
            "title": audio.path.name if audio.path else "Recording",
            "seconds": plan.survey.seconds,
            "regions": _regions(plan, meter),
            **_tracks(plan, files),
        }


def meter_for(rate: int, channels: int, tracks: int, seconds: float) -> Meter:
    usual = min(max(seconds / _FEW_COLUMNS, _FINEST_SECONDS), _USUAL_SECONDS)
    return Meter(rate, channels, tracks, max(usual, seconds / _MOST_COLUMNS))


@contextmanager
def page_writer(
    path: Path, meter: Meter
) -> Iterator[tuple[Callable[[Sequence[Floats]], None], dict[str, Any]]]:
    """A function that takes blocks, and the description, to be completed before leaving."""
    assets = [*TIMELINE, ASSETS / "report.js"]
    before, after = page_around("unmingle report", assets, "media-src 'self' file:")
    tiler = Tiler()
    description = {
        "columnSeconds": meter.column_seconds,
        "peaksPerColumn": PEAKS_PER_COLUMN,
        "coarse": COARSE,
        "rangeDb": RANGE_DB,
        "centres": meter.centres.round().tolist(),
        "neutral": talk.NEUTRAL,
        "tracks": [],
        "turns": [],
        "overlaps": [],
    }
    with path.open("w", encoding="utf-8", newline="\n") as file:

        def write_tiles(tiles: Iterable[dict[str, Any]]) -> None:
            for tile in tiles:
                file.write(f'<script type="application/json" class="tile">{json.dumps(tile)}')
                file.write("</script>\n")

        def write_columns(parts: Iterable[Columns]) -> None:
            write_tiles(tile for columns in parts for tile in tiler.push(columns))

        file.write(before + (ASSETS / "report.html").read_text("utf-8"))
        yield lambda block: write_columns(meter.push(block)), description
        write_columns(meter.finish())
        write_tiles(tiler.finish())
        file.write(f"{_DESCRIPTION}{as_script_data(description)}\n</script>\n{after}")


@dataclass(frozen=True)
class Report:
    """A report on disk, whose description can be changed without drawing it again."""

    path: Path
    description: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Report":
        with path.open(encoding="utf-8") as lines:
            next(line for line in lines if line == _DESCRIPTION)
            return cls(path, json.loads(next(lines)))

    @property
    def names(self) -> list[str]:
        return [track["name"] for track in self.description["tracks"]]

    @property
    def turns(self) -> list[Turn]:
        names = self.names
        return [Turn(names[track], start, end) for track, start, end in self.description["turns"]]

    def retitled(self, title: str) -> "Report":
        return Report(self.path, self.description | {"title": title})

    def renamed(self, files: Mapping[str, str]) -> "Report":
        """With these names for its tracks, in order, and these files."""
        pairs = zip(self.description["tracks"], files.items(), strict=True)
        tracks = [track | {"name": name, "file": file} for track, (name, file) in pairs]
        return Report(self.path, self.description | {"tracks": tracks})

    def html(self) -> str:
        before, _, after = self.path.read_text("utf-8").partition(_DESCRIPTION)
        after = after.partition("\n")[2]
        return f"{before}{_DESCRIPTION}{as_script_data(self.description)}\n{after}"


def _tracks(plan: Plan, files: Mapping[str, str]) -> dict[str, Any]:
    names = list(files)
    turns = [turn for turn in plan.turns or [] if turn.speaker in files]
    people = [talk.speaking(turns, name) for name in names]
    return {
        "tracks": [
            {
                "name": name,
                "file": files[name],
                "colour": colour,
                "talk": talk.duration(spans),
                "transcript": plan.transcripts.get(name),
            }
            for name, colour, spans in zip(names, talk.colours(names), people, strict=True)
        ],
        "turns": [[names.index(t.speaker), float(t.start), float(t.end)] for t in turns],
        "overlaps": np.array(talk.overlaps(people), float).tolist(),
    }


def _regions(plan: Plan, meter: Meter) -> dict[str, Any] | None:
    """Who owns each part of the spectrogram, if it was cut into regions."""
    masker: Any = plan.masker
    if getattr(masker, "regions", None) is None:
        return None
    framing = plan.masker.framing
    distances = np.abs(meter.centres[:, None] - np.asarray(masker.band_centres))
    return {
        "start": float(framing.times(-0.5)),
        "frameSeconds": framing.hop / framing.rate,
        "labels": np.asarray(masker.regions).tolist(),
        "owners": np.asarray(masker.region_owners).tolist(),
        "bandOfRow": distances.argmin(axis=1).tolist(),
    }
