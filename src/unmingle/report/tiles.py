"""Columns as small pictures, so that a page decodes only those in view."""

import base64
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from unmingle.arrays import Floats
from unmingle.report.columns import Columns

#: From black to white.
RANGE_DB = 64
TILE_COLUMNS = 1_024
#: Columns of a fine tile to each of a coarse one, which is drawn when many minutes are in view.
COARSE = 16
_JPEG_QUALITY = 50
_LEAST = 1e-30


def shades(power: Floats) -> tuple[NDArray[np.uint8], float]:
    """``(lanes, bands, columns)`` in decibels, treble first; and the level that 255 stands for."""
    top = max(float(power.max()), _LEAST)
    levels = np.maximum(power / np.float32(top), np.float32(10 ** (-RANGE_DB / 10)))
    np.log10(levels, out=levels)
    levels *= 255 * 10 / RANGE_DB
    levels += 255.5
    return levels.astype(np.uint8).transpose(0, 2, 1)[:, ::-1], 10 * float(np.log10(top))


def jpeg(pixels: NDArray[np.uint8], quality: int = _JPEG_QUALITY) -> str:
    """Grey or RGB pixels, in base64."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return base64.b64encode(file.getbuffer()).decode()


class Tiler:
    """Gathers columns into fine and coarse tiles, each scaled to its own loudest moment."""

    def __init__(self, scale: int = 1) -> None:
        self._scale = scale
        self._held: list[Columns] = []
        self._width = 0
        self._first = 0
        self._coarser = Tiler(COARSE) if scale == 1 else None

    def push(self, columns: Columns) -> Iterator[dict[str, Any]]:
        self._held.append(columns)
        self._width += columns.width
        while self._width >= TILE_COLUMNS:
            yield from self._tiles()

    def finish(self) -> Iterator[dict[str, Any]]:
        if self._width:
            yield from self._tiles()
        if self._coarser:
            yield from self._coarser.finish()

    def _tiles(self) -> Iterator[dict[str, Any]]:
        held = Columns.joined(self._held)
        columns, self._held = held.cut(0, TILE_COLUMNS), [held.cut(TILE_COLUMNS)]
        pixels, top = shades(columns.power)
        peak = max(float(columns.peaks.max()), _LEAST)
        # The square root keeps the shape of quiet passages in a byte.
        peaks = (255 * np.sqrt(columns.peaks / peak) + 0.5).astype(np.uint8)
        yield {
            "scale": self._scale,
            "first": self._first,
            "width": columns.width,
            "top": top,
            "peak": peak,
            "peaks": base64.b64encode(peaks.tobytes()).decode(),
            "spectrograms": jpeg(pixels.reshape(-1, columns.width)),
        }
        self._first += columns.width
        self._width -= columns.width
        if self._coarser:
            yield from self._coarser.push(columns.pooled(COARSE))
