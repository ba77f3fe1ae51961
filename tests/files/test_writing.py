"""Output formats."""

import json
import time

import numpy as np
import pytest
import soundfile

import unmingle
from tests.files.support import RATE, command, read_tracks, write
from unmingle.audio.writing import Encoding, TrackWriter

WHOLE_NUMBERS = [("wav", 16), ("wav", 24), ("flac", 16), ("flac", 24)]


@pytest.mark.parametrize(("format", "bits"), WHOLE_NUMBERS)
def test_tracks_are_the_float_ones_rounded(format, bits, talk, voices):
    path = write("talk.wav", talk)
    (outcome,) = unmingle.separate_files(
        path, "out", voices, refine=False, format=format, bits=bits
    )
    assert not outcome.notes
    for name, exact in unmingle.separate(path, voices, refine=False).tracks.items():
        info = soundfile.info(f"out/talk/{name}.{format}")
        assert (info.format, info.subtype) == (format.upper(), f"PCM_{bits}")
        assert np.abs(read_tracks(outcome.tracks)[name] - exact).max() <= 2.0**-bits


@pytest.mark.parametrize(("format", "bits"), WHOLE_NUMBERS)
@pytest.mark.parametrize("peak_at", [0, 70_000, 139_999])
def test_a_track_that_would_clip_is_kept_whole_as_floats(format, bits, peak_at, tmp_path):
    samples = np.random.default_rng(0).uniform(-1, 1, (140_000, 2)).astype(np.float32)
    samples[peak_at, 1] = -1.5
    with TrackWriter(tmp_path / "a", RATE, 2, len(samples), Encoding(format, bits)) as writer:
        for block in np.split(samples, 4):
            writer.write(block)
    assert soundfile.info("a").subtype == "FLOAT"
    np.testing.assert_allclose(soundfile.read("a")[0], samples, atol=2.0 ** (1 - bits))
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_full_scale_itself_does_not_wrap_round(tmp_path):
    with TrackWriter(tmp_path / "a", RATE, 1, 2, Encoding("wav", 16)) as writer:
        writer.write(np.float32([1, -1]))
    assert soundfile.read("a", dtype="int16")[0].tolist() == [32_767, -32_768]


def test_the_command_says_which_track_it_kept_from_clipping(talk, given):
    limited = np.clip(talk * 30, -1, 1)
    done = command("separate", write("loud.wav", limited), "--format", "flac", "--json", *given)
    assert done.returncode == 0
    paths = json.loads(done.stdout)["tracks"]
    tracks = read_tracks(paths)
    over = [name for name, track in tracks.items() if np.abs(track).max() > 1]
    assert over
    for name, path in paths.items():
        assert path.endswith(".wav" if name in over else ".flac")
        assert (f"{name}.wav passes full scale and would clip" in done.stderr) == (name in over)
    np.testing.assert_allclose(sum(tracks.values()), limited, atol=1e-6)


def test_flac_refuses_more_channels_than_it_can_hold(voices):
    path = write("nine.wav", np.ones((100, 9)))
    (outcome,) = unmingle.separate_files(path, "out", voices, format="flac")
    assert outcome.error == "nine.wav: has 9 channels, and FLAC's limit is 8; write WAV"


def test_a_track_past_4_gb_is_rf64_and_no_file_holds_the_time(talk, tmp_path):
    def written(frames):
        with TrackWriter(tmp_path / "a", RATE, 1, frames) as writer:
            writer.write(talk)
        np.testing.assert_array_equal(soundfile.read("a", dtype="float32")[0], talk)
        return (tmp_path / "a").read_bytes()

    first = [written(2**30 - 2_000), written(2**30)]
    assert [raw[:4] for raw in first] == [b"RIFF", b"RF64"]
    time.sleep(1)
    assert [written(2**30 - 2_000), written(2**30)] == first
