"""A result in a notebook: a picture and a player for each track, in HTML with no script."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
import soundfile
from PIL import ImageColor

from unmingle.arrays import Floats
from unmingle.audio.mono import read_mono
from unmingle.audio.reading import open_audio
from unmingle.names import REST
from unmingle.report import talk
from unmingle.report.columns import Columns, Meter
from unmingle.report.tiles import jpeg, shades
from unmingle.turns import Turn

#: The players are stored in the notebook, so they hold no more than this.
PLAYED_SECONDS = 120
_PLAYER_RATE = 24_000
_WIDTH = 1_200
_CELL = "padding:4px 8px;text-align:left;vertical-align:middle;border:0"


def notebook_html(
    tracks: Mapping[str, Floats], rate: int, turns: Sequence[Turn], transcripts: Mapping[str, str]
) -> str:
    lanes = [track.reshape(len(track), -1) for track in tracks.values()]
    seconds = len(lanes[0]) / rate
    people = [talk.speaking(turns, name) for name in tracks]
    overlaps = talk.overlaps(people)
    notes = [f"{_clock(seconds)}, with {_clock(talk.duration(overlaps))} of overlap"]
    for name, spans in zip(tracks, people, strict=True):
        spoken = "everything else" if name == REST else f"talks for {_clock(talk.duration(spans))}"
        notes.append(f"“{transcripts[name]}”" if name in transcripts else spoken)
    colours = [talk.NEUTRAL, *talk.colours(tracks)]
    rows = [
        f'<tr style="background:none"><td style="{_CELL};width:250px;overflow-wrap:anywhere">'
        f'<b style="color:{colour}">{escape(name)}</b> <small>{escape(note)}</small><br>'
        f'<audio controls aria-label="{escape(name)}" style="width:250px;height:36px" '
        f'src="data:audio/mpeg;base64,{sound}"></audio></td><td style="{_CELL}">'
        f'<img alt="Spectrogram of {escape(name)}" src="data:image/jpeg;base64,{picture}" '
        f'style="display:block;width:100%;height:80px;margin:0">{bars}</td></tr>'
        for name, note, colour, sound, picture, bars in zip(
            ["Mixture", *tracks],
            notes,
            colours,
            _sounds(lanes, rate),
            _pictures(lanes, rate, colours),
            [_bars(overlaps, seconds, "#e0a800")]
            + [_bars(spans, seconds, c) for spans, c in zip(people, colours[1:], strict=True)],
            strict=True,
        )
    ]
    cut = (
        f"<small>The players hold the first {_clock(PLAYED_SECONDS)}. To hear it all, use "
        "<code>save(folder, report=True)</code>.</small>"
    )
    # The classes keep MathJax from typesetting a name that has dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore"><table style="width:100%;table-layout:fixed">'
        f"{''.join(rows)}</table>{cut if seconds > PLAYED_SECONDS else ''}</div>"
    )


def _pictures(lanes: list[Floats], rate: int, colours: list[str]) -> list[str]:
    frames, channels = lanes[0].shape
    meter = Meter(rate, channels, len(lanes), max(frames / rate / _WIDTH, 0.004))
    pixels, _ = shades(Columns.joined([*meter.push(lanes), *meter.finish()]).power)
    pictures = []
    for lane, colour in zip(pixels, colours, strict=True):
        stops = np.array([(13, 15, 20), ImageColor.getrgb(colour), (255, 255, 255)]).T
        ramp = np.stack([np.interp(range(256), [16, 150, 255], row) for row in stops], axis=1)
        pictures.append(jpeg(ramp.astype(np.uint8)[lane], quality=80))
    return pictures


def _sounds(lanes: list[Floats], rate: int) -> list[str]:
    """The mixture and each track as MP3, at one gain, which keeps all of them from clipping."""
    played = [lane[: PLAYED_SECONDS * rate] for lane in lanes]
    played.insert(0, np.sum(played, axis=0))
    monos = [read_mono(open_audio(lane, rate), _PLAYER_RATE) for lane in played]
    gain = 0.9 / max(max(float(np.abs(mono).max()) for mono in monos), 0.9)
    sounds = []
    for mono in monos:
        file = io.BytesIO()
        soundfile.write(file, gain * mono, _PLAYER_RATE, format="MP3")
        sounds.append(base64.b64encode(file.getbuffer()).decode())
    return sounds


def _bars(spans: list[talk.Span], seconds: float, colour: str) -> str:
    """A strip that is coloured during the spans."""
    stops = "".join(
        f"#0000 0 {start / seconds:.3%},{colour} 0 {end / seconds:.3%}," for start, end in spans
    )
    background = f"linear-gradient(90deg,#0000 0 0,{stops}#0000 0)"
    return f'<div style="height:6px;margin-top:2px;background:{background}"></div>'


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"
