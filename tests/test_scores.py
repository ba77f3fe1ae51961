"""Scores, against their definitions."""

import json

import numpy as np
import pytest

import unmingle
from tests.files.support import command, complaints, write


def decibels(signal, error):
    return 10 * np.log10(np.sum(signal**2) / np.sum(error**2))


def slow_si_sdr(track, source):
    target = source * np.sum(track * source) / np.sum(source**2)
    return decibels(target, track - target)


@pytest.fixture(params=[(150_000,), (500, 2)], ids=["several blocks", "stereo"])
def signals(request):
    """Two sources, and a leaky track for each."""
    a, b, noise = np.random.default_rng(0).normal(0, 0.1, (3, *request.param))
    return {"a": a, "b": b}, {"a": 0.8 * a + 0.1 * b + 0.05 * noise, "b": 0.2 * a + 0.9 * b}


def test_scores_follow_their_definitions(signals):
    sources, tracks = signals
    for given in None, sum(sources.values()):
        mixture = sum(tracks.values()) if given is None else given
        for name, score in unmingle.score(tracks, sources, given).items():
            track, source = tracks[name], sources[name]
            assert score.snr == pytest.approx(decibels(source, track - source), abs=1e-4)
            assert score.si_sdr == pytest.approx(slow_si_sdr(track, source), abs=1e-4)
            before = slow_si_sdr(mixture, source)
            assert score.si_sdr_improvement == pytest.approx(score.si_sdr - before, abs=1e-4)


def test_a_named_track_is_held_to_its_name_and_others_are_matched(signals):
    sources, tracks = signals
    swapped = unmingle.score({"a": tracks["b"], "b": tracks["a"]}, sources)
    assert all(score.si_sdr < 0 for score in swapped.values())
    unnamed = unmingle.score({"1": tracks["b"], "2": tracks["a"]}, sources)
    assert [score.track for score in unnamed.values()] == ["2", "1"]


def test_a_source_with_no_track_or_an_empty_one_scores_the_mixture(signals):
    sources, tracks = signals
    for more in {}, {"b": 0 * tracks["b"]}:
        score = unmingle.score({"a": tracks["a"]} | more, sources, sum(sources.values()))["b"]
        assert (score.track, score.si_sdr_improvement) == (None, 0)


def test_a_perfect_track_has_a_finite_score(signals):
    assert unmingle.score(signals[0], signals[0])["a"].si_sdr == pytest.approx(120, abs=1)


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        (np.zeros(100), "is silent"),
        (np.ones(99), "not the same length"),
        (np.ones((100, 2)), "channel"),
    ],
)
def test_what_cannot_be_compared_is_refused(reference, cause):
    with pytest.raises(unmingle.UnmingleError, match=cause):
        unmingle.score({"a": np.ones(100)}, {"a": reference})


def test_the_command_scores_a_folder(tmp_path):
    a, b = np.random.default_rng(0).normal(0, 0.1, (2, 1_000))
    files = {"true/a": a, "true/b": b, "out/a": 0.9 * a, "out/b": b + 0.1 * a}
    for name, samples in files.items():
        write(tmp_path / f"{name}.wav", samples)
    line = "score", tmp_path / "out", "-r", tmp_path / "true"
    assert json.loads(command(*line, "--json").stdout)["scores"]["a"]["snr"] == pytest.approx(20)
    assert command(*line).stdout.splitlines()[1].split()[:3] == ["a", "a", "20.00"]
    write(tmp_path / "true/b.wav", b, 8_000)
    assert "8000 Hz" in complaints(command(*line))[0]
