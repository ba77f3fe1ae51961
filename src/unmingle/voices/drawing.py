"""A picture of a voice's atoms: figure 3 of Schmidt and Olsson's paper."""

from itertools import groupby

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from unmingle.arrays import Floats
from unmingle.voices.phonemes import PHONEMES
from unmingle.voices.voice import Voice

# In pixels: a row of panels, an atom, the narrowest panel, and the spaces around them.
_ROW_WIDTH, _ROW_HEIGHT = 1_120, 160
_ATOM_WIDTH, _NARROWEST = 7, 62
_LEFT, _ABOVE, _GAP = 52, 26, 10
_RANGE_DB = 45
_MARKED_HZ = (250, 1_000, 2_000, 4_000, 8_000)
# Silent, faint, loud and loudest.
_COLOURS = np.array([(255, 255, 255), (158, 202, 225), (33, 102, 172), (8, 20, 55)])
_INK = (40, 40, 40)


def picture_of(voice: Voice) -> Image.Image:
    """Each atom is a column, with treble at the top, in a panel for its phoneme if it has one."""
    placed = []
    x = row = 0
    for title, atoms in _panels(voice):
        width = max(len(atoms) * _ATOM_WIDTH, _NARROWEST)
        if x and x + width > _ROW_WIDTH:
            x, row = 0, row + 1
        placed.append((title, atoms, _LEFT + x, _ABOVE + row * (_ABOVE + _ROW_HEIGHT)))
        x += width + _GAP
    size = (_LEFT + _ROW_WIDTH + _GAP, (row + 1) * (_ABOVE + _ROW_HEIGHT) + _GAP)
    picture = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(12)
    centres = voice.recipe.centres
    heights = _ROW_HEIGHT * np.interp(_MARKED_HZ, centres, np.linspace(1, 0, len(centres)))
    for title, atoms, left, top in placed:
        panel = _shaded(atoms)
        picture.paste(panel, (left, top))
        pen.rectangle((left - 1, top - 1, left + panel.width, top + panel.height), outline=_INK)
        pen.text((left, top - 6), title, _INK, font, anchor="ls")
        for hertz, height in zip(_MARKED_HZ, heights, strict=True) if left == _LEFT else ():
            mark = f"{hertz} Hz" if hertz < 1_000 else f"{hertz // 1_000} kHz"
            pen.text((left - 6, top + height), mark, _INK, font, anchor="rm")
    return picture


def _panels(voice: Voice) -> list[tuple[str, Floats]]:
    """Titled runs of atoms that fit in a row. Within a phoneme they go from dark to bright."""
    brightness = voice.dictionary**2 @ np.arange(voice.recipe.bands)
    labels = voice.labels or ("",) * len(brightness)
    most = _ROW_WIDTH // _ATOM_WIDTH
    panels = []
    for label, run in groupby(range(len(labels)), key=labels.__getitem__):
        order = sorted(run, key=brightness.__getitem__)
        title = f"{label} {PHONEMES.get(label, '')}"
        panels += [
            (title, voice.dictionary[order[at:][:most]]) for at in range(0, len(order), most)
        ]
    return panels


def _shaded(atoms: Floats) -> Image.Image:
    relative = atoms / atoms.max(axis=1, keepdims=True)
    loudness = 1 + 20 * np.log10(relative + 1e-6).T[::-1] / _RANGE_DB
    stops = np.linspace(0, 1, len(_COLOURS))
    pixels = np.stack([np.interp(loudness, stops, channel) for channel in _COLOURS.T], axis=2)
    size = (len(atoms) * _ATOM_WIDTH, _ROW_HEIGHT)
    return Image.fromarray(pixels.astype(np.uint8)).resize(size, Image.Resampling.NEAREST)
