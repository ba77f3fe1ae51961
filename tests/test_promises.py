"""The promises, over every way of separating. A new method joins `METHODS`."""

import socket
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
import soxr

import unmingle
from unmingle.scores import si_sdr, snr

RATE = 16_000


@dataclass(frozen=True)
class Method:
    #: Takes the `request`, samples and their rate, and gives the tracks.
    run: Callable
    #: Whether it is given voices, and so names the tracks; and whether it keeps silence silent.
    named: bool = False
    silences: bool = False


def known(fixture, count=2, **options):
    def run(request, samples, rate):
        voices = request.getfixturevalue(fixture)[:count]
        return unmingle.separate(samples, voices, sample_rate=rate, **options).tracks

    return run


def live(request, samples, rate):
    channels = samples.shape[1] if samples.ndim == 2 else 1
    stream = unmingle.Stream(request.getfixturevalue("voices"), rate, channels=channels)
    parts = [*map(stream.push, np.array_split(samples, 7)), stream.finish()]
    return {name: np.concatenate([part[name] for part in parts]) for name in stream.names}


def found(**options):
    def run(request, samples, rate):
        folder = request.getfixturevalue("segmentation")
        return unmingle.separate(samples, sample_rate=rate, segmentation=folder, **options).tracks

    return run


def labelled(request, samples, rate):
    file, seconds = request.getfixturevalue("tmp_path") / "turns.txt", len(samples) / rate
    file.write_text(f"0\t{0.7 * seconds}\twoman\n{0.3 * seconds}\t{seconds}\tman\n")
    return found(labels=file)(request, samples, rate)


def decoded(request, samples, rate):
    return unmingle.decode(samples, sample_rate=rate).tracks


METHODS = {
    "refiner": Method(known("voices"), named=True, silences=True),
    "one voice": Method(known("voices", 1), named=True, silences=True),
    "live": Method(live, named=True, silences=True),
    "plain NMF": Method(known("voices", refine=False)),
    "schmidt2006": Method(known("paper_voices")),
    "blind": Method(found(speakers=2)),
    "conversation": Method(found()),
    "labels": Method(labelled),
    "decode": Method(decoded),
}


def methods(keep=lambda method: True):
    chosen = [pytest.param(m, id=name) for name, m in METHODS.items() if keep(m)]
    return pytest.mark.parametrize("method", chosen)


@pytest.fixture(scope="module")
def paper_voices(samples):
    return [
        unmingle.enroll(sound[: 5 * RATE], name, preset="schmidt2006", sample_rate=RATE)
        for name, sound in samples.items()
    ]


@pytest.fixture
def clip(mixture):
    return mixture[RATE : 3 * RATE + 123]


@methods()
@pytest.mark.parametrize(("rate", "channels"), [(8_000, 1), (44_100, 2)])
def test_the_tracks_add_up_to_the_input(method, rate, channels, request, clip):
    sound = soxr.resample(clip, RATE, rate)
    hiss = np.random.default_rng(0).normal(0, 1e-3, (len(sound), channels))
    samples = (sound[:, None] * [8, -3][:channels] + hiss).astype(np.float32)
    assert np.abs(samples).max() > 1
    tracks = method.run(request, samples, rate)
    assert {(track.shape, track.dtype) for track in tracks.values()} == {
        (samples.shape, samples.dtype)
    }
    np.testing.assert_allclose(sum(tracks.values()), samples, atol=1e-5)


@methods()
@pytest.mark.parametrize("length", [1, 100, 1_000])
def test_the_shortest_inputs_lose_nothing(method, length, request, clip):
    tracks = method.run(request, clip[:length], RATE)
    np.testing.assert_allclose(sum(tracks.values()), clip[:length], atol=1e-6)


@methods()
def test_zeros_give_zeros(method, request):
    tracks = method.run(request, np.zeros(RATE, np.float32), RATE)
    assert tracks and not any(track.any() for track in tracks.values())


@methods(lambda method: method.named)
def test_a_name_stays_with_its_voice(method, request, speech):
    woman, man = (sound[RATE : 7 * RATE] for sound in speech.values())
    scenes = [(woman, man), (0 * woman, man), (woman, 0 * man), (woman / 1.5, man * 1.5)]
    tracks = method.run(request, np.concatenate([sum(scene) for scene in scenes]), RATE)
    for heard, (source, other) in zip(np.split(tracks["woman"], 4), scenes, strict=True):
        if source.any():
            assert si_sdr(heard, source) > 3
        else:
            assert heard.std() < 0.2 * other.std()


@methods(lambda method: method.silences)
def test_someone_who_does_not_speak_gets_silence(method, request, speech):
    tracks = method.run(request, speech["man"], RATE)
    assert tracks["woman"].std() < speech["man"].std() * 10 ** (-25 / 20)


@methods()
def test_level_does_not_change_the_result(method, request, clip):
    loud, again, quiet = (method.run(request, clip * gain, RATE) for gain in (1, 1, 0.01))
    assert list(loud) == list(quiet)
    for name, track in loud.items():
        np.testing.assert_array_equal(again[name], track)
        assert snr(clip + 100 * quiet[name] - track, clip) > 45


@methods()
def test_no_connection_is_made(method, request, clip, segmentation, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    assert method.run(request, clip, RATE) and not attempts


def test_threads_do_not_change_the_result(mixture, voices):
    long = np.tile(mixture, 9)
    one, two = (unmingle.separate(long, voices, sample_rate=RATE, threads=n) for n in (1, 2))
    np.testing.assert_array_equal(one.tracks["man"], two.tracks["man"])


@pytest.mark.parametrize("with_voices", [True, False])
def test_memory_does_not_grow_with_length(
    with_voices, speech, voices, tmp_path, request, monkeypatch
):
    # On several threads, the peak depends on which blocks happen to be in hand together.
    monkeypatch.setattr("unmingle.batch.running.default_threads", lambda: 1)
    if not with_voices:
        request.getfixturevalue("segmentation")
    turns = np.concatenate(list(speech.values()))
    peaks = []
    for repeats in (1, 8, 24):
        file = tmp_path / f"{repeats}.wav"
        soundfile.write(file, np.tile(turns, repeats), RATE)
        tracemalloc.start()
        (outcome,) = unmingle.separate_files(file, tmp_path, voices if with_voices else None)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert outcome.error is None
    # The first run is there to load the models.
    assert peaks[2] - peaks[1] < 16 * turns.nbytes / 2
