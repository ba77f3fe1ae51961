"""Words and tracks, from Python and from the command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import unmingle
from tests.decoding import toy
from unmingle.decoding import compiled
from unmingle.decoding.paper import Partitions
from unmingle.decoding.question import Question
from unmingle.decoding.recogniser import SHIPPED
from unmingle.decoding.talkers import METHODS
from unmingle.spectra.stft import power_of, stft

SAID = {"speaker-1": "ay ow wee", "speaker-2": "ya wee ow"}


def decode(samples, model, rate=toy.RATE, **options):
    return unmingle.decode(samples, model, sample_rate=rate, **options)


@pytest.mark.parametrize(("method", "words"), [("best", 3), ("best", None), ("paper", 3)])
def test_each_talker_gets_their_words_and_their_track(model, sources, method, words):
    result = decode(sources.sum(axis=0), model, method=method, words=words)
    assert result.transcripts == SAID
    scores = unmingle.score(result.tracks, dict(zip(SAID, sources, strict=True)), sample_rate=8_000)
    assert min(score.si_sdr_improvement for score in scores.values()) > 2


@pytest.mark.parametrize("method", ["best", "paper"])
@pytest.mark.parametrize(("keyword", "talker"), [("ay", 0), ("Ya", 1)])
def test_the_target_is_whoever_says_the_keyword(model, sources, method, keyword, talker):
    result = decode(sources.sum(axis=0), model, method=method, words=3, keyword=keyword)
    texts = list(SAID.values())
    assert result.transcripts == {"target": texts[talker], "other": texts[1 - talker]}
    assert (sources @ result.tracks["target"]).argmax() == talker


@pytest.mark.parametrize("method", METHODS)
def test_a_lone_talker_is_not_doubled(model, sources, method):
    first, second = decode(sources[0], model, method=method).transcripts.values()
    assert sorted(first.split() + second.split()) == sorted(SAID["speaker-1"].split())
    # The Gaussians alone have nothing that holds a voice together across a pause.
    assert not second or method == "paper-gaussians"


@pytest.mark.parametrize(("rate", "gain"), [(11_025, 1e-6), (48_000, 1e4)])
def test_rate_level_and_channels_change_nothing(model, sources, rate, gain):
    mono = soxr.resample(sources.sum(axis=0), toy.RATE, rate) * np.float32(gain)
    opposed = np.stack([mono, -mono], axis=1)
    result = decode(opposed, model, rate, words=3)
    assert result.transcripts == SAID
    assert np.abs(sum(result.tracks.values()) - opposed).max() < 1e-6 * gain


@pytest.mark.parametrize("method", METHODS)
def test_silence_has_no_words_and_a_click_does_no_harm(model, method):
    result = decode(np.zeros(4_000), model, method=method, words=3)
    assert result.transcripts == {"speaker-1": "", "speaker-2": ""}
    assert not np.any(list(result.tracks.values()))
    assert sum(decode(np.ones(1), model, method=method).tracks.values()) == pytest.approx([1])


def test_the_papers_objective_is_symmetric_and_its_calls_are_few(model, sources):
    framing = decode(sources[0], model).plan.masker.framing
    power = power_of(stft(sources.sum(axis=0), framing))
    partitions = Partitions(Question.of(model, 3, None), power, framing.frequencies, network=True)
    split = partitions.search()
    complement = split.subset ^ (2**partitions.count - 1)
    assert partitions.likelihood(complement) == pytest.approx(-split.cost)
    assert split.evaluations <= 0.054 * partitions.count**3


@pytest.mark.parametrize(
    ("seconds", "options", "message"),
    [
        (30.1, {}, "longer than 30 s"),
        (0.1, {"words": 3}, "too short"),
        (1, {"words": 0}, "from 1 to 50 words"),
        (1, {"keyword": "white"}, "no word 'white'; it has ay, ow, wee, ya"),
        (1, {"method": "magic"}, "no method 'magic'"),
    ],
)
def test_a_bad_request_is_refused(model, seconds, options, message):
    with pytest.raises(unmingle.UnmingleError, match=message):
        decode(np.ones(round(seconds * toy.RATE)), model, **options)


def test_the_command_goes_on_past_a_bad_file_and_remembers_its_work(command, model, sources):
    model.save("toy.model")
    soundfile.write("clip.wav", sources.sum(axis=0), toy.RATE)
    arguments = "decode", "gone.wav", "clip.wav", "--model", "toy.model", "-o", "out", "--report"
    status, printed, _ = command(*arguments, "--words", 3, "--json")
    gone, clip = sorted(map(json.loads, printed.splitlines()), key=lambda line: "error" not in line)
    assert (status, gone["input"], clip["transcripts"]) == (1, "gone.wav", SAID)
    tracks = [soundfile.read(path)[0] for path in clip["tracks"].values()]
    assert sum(tracks) == pytest.approx(soundfile.read("clip.wav")[0], abs=1e-6)
    assert "ya wee ow" in Path("out/clip/report.html").read_text(encoding="utf-8")
    _, printed, said = command(*arguments, "--words", 3)
    assert "skipped" in said
    assert "clip.wav\tspeaker-1\tay ow wee\n" in printed
    assert "words was 3 and is 2" in command(*arguments, "--words", 2)[2]


@pytest.mark.parametrize("method", ["best", "paper"])
def test_the_regions_of_the_report_belong_to_the_louder_talker(model, sources, method):
    talkers = decode(sources.sum(axis=0), model, method=method, words=3).plan.masker
    bins = np.searchsorted(talkers.framing.frequencies, talkers.band_centres)
    power = power_of(stft(sources, talkers.framing))[..., bins]
    right = talkers.region_owners[talkers.regions] == power.argmax(axis=0)
    assert np.average(right, weights=power.sum(axis=0)) > 0.7


def test_the_shipped_model_is_small_and_hears_real_digits(data):
    from benchmarks.decoding import pairs

    assert SHIPPED["digits"].stat().st_size < 1_500_000
    right = [
        pair.right(decode(pair.sources.sum(axis=0), "digits", words=3).transcripts.values())
        for pair in pairs("fsdd")[::4]
    ]
    assert np.mean(right) > 70


def test_loops_compile_where_no_cache_can_be_kept(tmp_path):
    # A file stands where each folder would be, which stops even a superuser.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "loop.py").write_text(
        f"from {compiled.__name__} import compiled\nprint(compiled(lambda x: x + 1)(1))"
    )
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    done = subprocess.run(
        [sys.executable, "loop.py"], cwd=tmp_path, env=os.environ | home, capture_output=True
    )
    assert done.stdout.strip() == b"2", done.stderr
