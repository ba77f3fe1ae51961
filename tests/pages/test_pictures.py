import base64
import io
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from tests.pages.made import tone
from unmingle import Turn
from unmingle.report import talk
from unmingle.report.columns import BANDS, PEAKS_PER_COLUMN, Columns, Meter
from unmingle.report.page import meter_for, page_writer
from unmingle.report.tiles import COARSE, Tiler
from unmingle.spectra.bands import Bands


def measured(meter, tracks, block):
    cuts = range(0, tracks.shape[1], block)
    parts = [part for at in cuts for part in meter.push(tracks[:, at : at + block])]
    return Columns.joined([*parts, *meter.finish()])


@pytest.mark.parametrize(
    ("rate", "size", "column_seconds", "frames"),
    [
        (8_000, 256, 0.008, 70_001),
        (8_000, 256, 0.008, 3),
        (16_000, 512, 0.032, 65_536),
        (44_100, 1_408, 0.1, 99_999),
    ],
)
def test_columns_equal_a_slow_measurement_whatever_the_blocks(rate, size, column_seconds, frames):
    tracks = np.random.default_rng(0).normal(size=(2, frames, 2)).astype(np.float32)
    tracks[0, :, 0] *= 0.1
    tracks[1, :, 1] *= 0.1
    meter = Meter(rate, 2, 2, column_seconds)
    columns, hop = measured(meter, tracks, 1_234), meter.hop
    assert columns.width == -(-frames // hop)
    for part, whole in zip(
        columns, measured(Meter(rate, 2, 2, column_seconds), tracks, frames), strict=True
    ):
        np.testing.assert_array_equal(part, whole)

    padding = size + hop
    lanes = np.pad([tracks.sum(axis=0), *tracks], [(0, 0), (padding, padding), (0, 0)])
    loudest = np.stack([lanes[1, :, 1] + lanes[2, :, 0], lanes[1, :, 1], lanes[2, :, 0]])
    window = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
    bands = Bands(meter.centres, np.fft.rfftfreq(size, 1 / rate))
    for column in {0, columns.width // 2, columns.width - 1}:
        start = padding + column * hop
        frame = loudest[:, start + (hop - size) // 2 :][:, :size] * window
        power = np.abs(np.fft.rfft(frame) / size) ** 2
        found = columns.cut(column, column + 1)
        np.testing.assert_allclose(found.power[:, 0], bands.gather(power), rtol=1e-3, atol=1e-9)
        peaks = np.abs(lanes[:, start : start + hop]).reshape(3, PEAKS_PER_COLUMN, -1).max(axis=2)
        np.testing.assert_array_equal(found.peaks, peaks)


def test_tiles_show_a_note_at_its_time_and_pitch_at_both_scales():
    meter, tiler = Meter(8_000, 1, 2, 0.032), Tiler()
    tracks = np.stack([tone(500, 80, [(10, 20)]), tone(2_000, 80, [(70, 75)])])[..., None]
    tiles = [*tiler.push(measured(meter, tracks, 50_000)), *tiler.finish()]
    for scale in (1, COARSE):
        pictures = [base64.b64decode(t["spectrograms"]) for t in tiles if t["scale"] == scale]
        lanes = np.hstack([Image.open(io.BytesIO(p)) for p in pictures]).reshape(3, BANDS, -1)
        for lane, hertz, span in [(1, 500, (10, 20)), (2, 2_000, (70, 75))]:
            rows, columns = np.nonzero(lanes[lane] > 220)
            assert meter.centres[::-1][round(rows.mean())] == pytest.approx(hertz, rel=0.05)
            seconds = np.array([columns.min(), columns.max() + 1]) * scale * 0.032
            assert seconds == pytest.approx(span, abs=scale * 0.032)


def test_memory_does_not_grow_with_length(tmp_path):
    block = list(np.random.default_rng(0).normal(size=(1, 80_000, 1)).astype(np.float32))

    def peak(minutes):
        tracemalloc.start()
        with page_writer(tmp_path / "report", meter_for(8_000, 1, 1, 60 * minutes)) as (write, _):
            for _ in range(6 * minutes):
                write(block)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(60) < 1.1 * peak(20)


@pytest.mark.parametrize("seed", range(20))
def test_talk_time_and_overlaps_equal_a_count_of_seconds(seed):
    random = np.random.default_rng(seed)
    turns = [
        Turn(str(random.integers(3)), start, start + random.integers(6))
        for start in random.integers(40, size=12)
    ]
    busy = np.zeros((3, 50), bool)
    for turn in turns:
        busy[int(turn.speaker), turn.start : turn.end] = True
    people = [talk.speaking(turns, name) for name in "012"]
    assert list(map(talk.duration, people)) == busy.sum(axis=1).tolist()
    edges = np.flatnonzero(np.diff(busy.sum(axis=0) > 1, prepend=False))
    assert np.ravel(talk.overlaps(people)).tolist() == edges.tolist()
