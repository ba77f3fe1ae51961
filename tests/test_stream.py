import subprocess

import numpy as np
import pytest
import soxr

import unmingle
from tests.files.support import RATE, UNMINGLE, command, complaints, given  # noqa: F401


def streamed(voices, blocks, rate=RATE):
    stream = unmingle.Stream(voices, rate)
    parts = [*map(stream.push, blocks), stream.finish()]
    return {name: np.concatenate([part[name] for part in parts]) for name in stream.names}


@pytest.fixture
def pcm(mixture):
    return (mixture[RATE : 3 * RATE] * 32_768).astype("<i2")


@pytest.fixture
def line(given):  # noqa: F811
    return [UNMINGLE, "stream", *given, "--rate", str(RATE)]


def test_it_separates(voices, mixture, speech):
    scores = unmingle.score(streamed(voices, [mixture]), speech)
    assert min(score.si_sdr_improvement for score in scores.values()) > 7


def test_block_size_changes_no_sample(voices, mixture):
    samples = mixture[RATE : 2 * RATE]
    cuts = np.sort(np.random.default_rng(0).integers(len(samples), size=90))
    whole, cut = streamed(voices, [samples]), streamed(voices, np.split(samples, [0, 1, 1, *cuts]))
    for name, track in whole.items():
        np.testing.assert_array_equal(cut[name], track)


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_the_tracks_never_lag_by_more_than_the_stated_delay(rate, voices, mixture):
    stream, lag, lags = unmingle.Stream(voices, rate), 0, []
    for block in soxr.resample(mixture[:8_000], RATE, rate).reshape(-1, rate // 1_000):
        lag += len(block) - len(stream.push(block)["man"])
        lags.append(lag / rate)
    assert stream.delay - 0.002 < max(lags) <= stream.delay <= 0.15
    assert len(stream.finish()["man"]) == lag


def test_misuse_is_refused(voices):
    with pytest.raises(unmingle.UnmingleError, match="at least one voice"):
        unmingle.Stream([], RATE)
    stream = unmingle.Stream(voices, RATE)
    for block, cause in [(np.zeros((9, 2)), "shaped"), (np.full(9, np.nan), "NaN")]:
        with pytest.raises(unmingle.UnmingleError, match=cause):
            stream.push(block)
    assert not len(stream.finish()["rest"])
    with pytest.raises(unmingle.UnmingleError, match="finished"):
        stream.push(np.zeros(9))


def test_the_command_gives_the_librarys_tracks_as_channels(line, pcm, voices):
    done = subprocess.run(line, input=pcm.tobytes(), capture_output=True, check=True)
    channels = np.frombuffer(done.stdout, "<i2").reshape(-1, 3)
    np.testing.assert_array_equal(channels.sum(axis=1), pcm)
    expected = np.stack(list(streamed(voices, [pcm]).values()), axis=1)
    np.testing.assert_allclose(channels, expected * 32_768, atol=1.01)


def test_the_command_writes_as_it_reads_and_ends_quietly_on_a_closed_pipe(line, pcm):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(line, **pipes) as process:
        process.stdin.write(pcm.tobytes()[:8_001])
        process.stdin.flush()
        assert len(process.stdout.read(6 * 2_000)) == 6 * 2_000
        process.stdout.close()
        process.stdin.write(pcm.tobytes()[8_001:16_000])
        process.stdin.close()
        assert process.wait(60) == 0
        assert len(process.stderr.read().splitlines()) == 1


def test_a_rate_past_the_limits_gets_one_line(given):  # noqa: F811
    (said,) = complaints(command("stream", *given, "--rate", 16, input=""))
    assert "8,000" in said
