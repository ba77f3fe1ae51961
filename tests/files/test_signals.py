"""Rates, channels, lengths and levels, through the library and through the command."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr

import unmingle
from tests.files.support import RATE, command, improvement, read_tracks, write
from unmingle.scores import snr

RATES = [8_000, 22_050, 44_100, 48_000, 96_000]
LAYOUTS = {
    "stereo": [1, 0.7],
    "right only": [0, 1],
    "opposed": [1, -1],
    "six": [0.5, 0.4, 1, 0, -0.3, 0.2],
}
LENGTHS = [1, 100, 4_099]


def telephone(sound):
    band = scipy.signal.butter(8, [300, 3_400], "bandpass", fs=RATE, output="sos")
    return scipy.signal.sosfiltfilt(band, sound).astype(np.float32)


@pytest.fixture(scope="module")
def inputs(talk):
    """Samples and their rate, by name."""
    gap = np.zeros(10 * RATE, np.float32)
    at_16k = {
        "mono": talk,
        "telephone": telephone(talk),
        "zeros": gap[:RATE],
        "gap": np.concatenate([talk[:RATE], gap, talk[-RATE:]]),
        "full scale": talk / np.abs(talk).max(),
        "quiet": talk / np.abs(talk).max() / 100,
        **{name: np.outer(talk, np.float32(gains)) for name, gains in LAYOUTS.items()},
        **{f"{n} samples": talk[RATE : RATE + n] for n in LENGTHS},
    }
    rates = {f"{rate} Hz": (soxr.resample(talk, RATE, rate), rate) for rate in RATES}
    return {name: (samples, RATE) for name, samples in at_16k.items()} | rates


@pytest.fixture(scope="module", params=["default", "plain NMF"])
def tracks(request, inputs, voices, given, tmp_path_factory):
    """Each input's tracks: the default's from the command, plain NMF's from the library."""
    if request.param == "plain NMF":
        return {
            name: unmingle.separate(samples, voices, sample_rate=rate, refine=False).tracks
            for name, (samples, rate) in inputs.items()
        }
    folder = tmp_path_factory.mktemp("signals")
    for name, (samples, rate) in inputs.items():
        write(folder / f"{name}.wav", samples, rate)
    done = command("separate", folder, "-o", folder, "--json", *given)
    assert done.returncode == 0, done.stderr
    paths = {Path(r["input"]).stem: r["tracks"] for r in map(json.loads, done.stdout.splitlines())}
    for name, (_, rate) in inputs.items():
        assert {soundfile.info(path).samplerate for path in paths[name].values()} == {rate}
    return {name: read_tracks(paths[name]) for name in inputs}


def test_tracks_have_the_inputs_shape_and_add_up_to_it(inputs, tracks):
    for name, (samples, _) in inputs.items():
        assert {track.shape for track in tracks[name].values()} == {samples.shape}, name
        np.testing.assert_allclose(sum(tracks[name].values()), samples, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("rate", RATES)
def test_every_rate_is_separated_as_well(rate, tracks, clip):
    sources = {name: soxr.resample(sound, RATE, rate) for name, sound in clip.items()}
    loss = improvement(tracks["mono"], clip) - improvement(tracks[f"{rate} Hz"], sources)
    assert loss < (2 if rate < RATE else 0.5)


def test_a_telephone_mixture_is_separated_by_full_band_voices(tracks, clip):
    assert improvement(tracks["telephone"], {n: telephone(s) for n, s in clip.items()}) > 3


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_separated_as_mono_is(layout, tracks):
    for name, mono in tracks["mono"].items():
        np.testing.assert_allclose(tracks[layout][name], np.outer(mono, LAYOUTS[layout]), atol=1e-3)


def test_zeros_stay_zeros(tracks):
    assert not any(track.any() for track in tracks["zeros"].values())
    assert not any(track[RATE:-RATE].any() for track in tracks["gap"].values())


def test_a_quieter_recording_gives_the_same_tracks_quieter(tracks):
    for name, loud in tracks["full scale"].items():
        np.testing.assert_allclose(tracks["quiet"][name] * 100, loud, atol=1e-3)


@pytest.mark.parametrize("refine", [True, False])
def test_treble_goes_to_the_voice_that_it_came_with(refine, clip, voices):
    """Each takes a turn, with a hiss above 9 kHz that rises and falls with the voice."""
    sources = {}
    for turn, (name, sound) in enumerate(clip.items()):
        low = soxr.resample(sound[: 2 * RATE], RATE, 48_000)
        shifted = 0.1 * low * np.cos(2 * np.pi * 17_000 / 48_000 * np.arange(len(low)))
        sources[name] = np.roll(np.pad(low + shifted, (0, len(low))), turn * len(low))
    result = unmingle.separate(sum(sources.values()), voices, sample_rate=48_000, refine=refine)
    treble = scipy.signal.butter(8, 9_000, "highpass", fs=48_000, output="sos")
    for name, source in sources.items():
        pair = scipy.signal.sosfilt(treble, [result.tracks[name], source])
        assert snr(*pair) > 5


@pytest.mark.parametrize("enrolment", ["8 kHz", "44.1 kHz", "telephone", "one by telephone"])
def test_voices_enrolled_otherwise_get_their_own_tracks(enrolment, samples, talk, clip):
    rate = {"8 kHz": 8_000, "44.1 kHz": 44_100}.get(enrolment, RATE)
    options = []
    for name, sound in samples.items():
        by_phone = enrolment == "telephone" or (enrolment == "one by telephone" and name == "man")
        write(
            f"{name}.wav", soxr.resample(telephone(sound) if by_phone else sound, RATE, rate), rate
        )
        options.append(f"--voice={name}={name}.wav")
    done = command("separate", write("talk.wav", talk), "--json", *options)
    assert improvement(read_tracks(json.loads(done.stdout)["tracks"]), clip) > 2


def test_the_end_of_a_long_file_at_44k_is_separated_as_well_as_the_start(clip, voices):
    """A hop rounded to whole samples would be 45 ms out by now. The benchmark goes on for hours."""
    sources = {name: soxr.resample(sound, RATE, 44_100) for name, sound in clip.items()}
    once = sum(sources.values())
    result = unmingle.separate(np.tile(once, 40), voices, sample_rate=44_100, refine=False)
    copies = [{n: t.reshape(40, -1)[k] for n, t in result.tracks.items()} for k in range(40)]
    scores = [improvement(copy, sources) for copy in copies]
    assert min(scores) > scores[0] - 0.5 > 3
    assert result.turns[-1].end == pytest.approx(80, abs=0.5)


def test_where_blocks_meet_cannot_be_measured(talk, voices):
    """Six channels get shorter blocks than one does, so their seams fall in other places."""
    long = np.tile(talk, 6)
    mono = unmingle.separate(long, voices, sample_rate=RATE).tracks
    wide = unmingle.separate(np.outer(long, np.ones(6)), voices, sample_rate=RATE).tracks
    assert min(snr(wide[voice.name][:, 0], mono[voice.name]) for voice in voices) > 80


@pytest.mark.parametrize("dtype", [np.int16, np.int32])
def test_integers_are_scaled_as_a_file_of_them_is(dtype, talk, voices):
    whole = (talk[:RATE] * np.iinfo(dtype).max).astype(dtype)
    path = write("talk.wav", whole, subtype=f"PCM_{8 * whole.itemsize}")
    from_array = unmingle.separate(whole, voices, sample_rate=RATE).tracks
    np.testing.assert_equal(from_array, unmingle.separate(path, voices).tracks)


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        (np.ones((2, RATE)), RATE, r"looks like \(channels, frames\)"),
        (np.ones((1, RATE)), RATE, r"looks like \(channels, frames\)"),
        (np.ones((1, RATE, 2)), RATE, "not .frames, channels"),
        (np.ones(RATE, np.int64), RATE, "holds int64"),
        (np.ones(RATE, complex), RATE, "holds complex128"),
        (np.ones(0), RATE, "holds no audio"),
        (np.full(RATE, np.nan), RATE, "NaN"),
        (np.ones(RATE), None, "needs its sample_rate"),
        (np.ones(RATE), 16, "limits are 8,000 and 384,000"),
        (np.ones(RATE), 44.1, "whole number of Hz"),
    ],
)
def test_an_array_that_is_not_audio_is_refused_with_the_cause(array, rate, cause, voices):
    with pytest.raises(unmingle.UnmingleError, match=cause):
        unmingle.separate(array, voices, sample_rate=rate)
