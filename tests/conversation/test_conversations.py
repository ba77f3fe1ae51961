import json
import os

import numpy as np
import pytest
import soundfile

import unmingle
from benchmarks import cases
from tests.files.support import RATE, command, complaints
from unmingle.audio.labels import read_labels
from unmingle.scores import snr


@pytest.fixture(scope="module")
def talk(samples, speech):
    """The man, the woman cutting in at 9 s, the man again at 16 s, and the woman at 25 s."""
    sources = {name: np.zeros(34 * RATE, np.float32) for name in speech}
    for name, start, sound in [
        ("man", 0, samples["man"][: 11 * RATE]),
        ("woman", 9, samples["woman"][: 9 * RATE]),
        ("man", 16, speech["man"][RATE:]),
        ("woman", 25, speech["woman"]),
    ]:
        sources[name][start * RATE :][: len(sound)] = sound
    return cases.Case(sources)


@pytest.fixture
def separate(talk, segmentation):
    return lambda *voices, **options: unmingle.separate(
        talk.mixture, voices, sample_rate=RATE, **options
    )


def test_people_are_found_numbered_and_left_untouched_while_alone(separate, talk):
    result = separate()
    assert list(result.tracks) == ["speaker-1", "speaker-2", "rest"]
    assert snr(result.tracks["speaker-1"], talk.sources["man"]) > 14
    alone = slice(2 * RATE, 7 * RATE)
    np.testing.assert_allclose(result.tracks["speaker-1"][alone], talk.mixture[alone], atol=1e-5)
    assert not result.tracks["speaker-2"][alone].any()
    assert next(t.start for t in result.turns if t.speaker == "speaker-2") == pytest.approx(
        9, abs=0.5
    )


def test_a_named_voice_and_a_count_find_the_other(separate, talk, voices):
    tracks = separate(voices[0], speakers=2).tracks
    assert list(tracks) == ["woman", "speaker-1", "rest"]
    assert snr(tracks["woman"], talk.sources["woman"]) > 14


@pytest.mark.parametrize(
    ("marks", "speakers", "tracks"),
    [
        ("1\t4\tJo Ann\n12\t15\tBo", None, {"Jo Ann": "man", "Bo": "woman"}),
        ("12\t15\tBo", 2, {"Bo": "woman", "speaker-1": "man"}),
        ("12\t15\tBo", None, {"Bo": "woman", "rest": "man"}),
    ],
)
def test_a_few_marked_seconds_name_a_whole_track(marks, speakers, tracks, separate, talk, tmp_path):
    (tmp_path / "marks.txt").write_text(marks)
    result = separate(labels=tmp_path / "marks.txt", speakers=speakers)
    assert set(result.tracks) == {*tracks, "rest"}
    assert min(snr(result.tracks[name], talk.sources[who]) for name, who in tracks.items()) > 13


def test_whole_labels_need_no_model(talk, tmp_path):
    file = tmp_path / "turns.txt"
    file.write_text("0 11 man\n9 18 woman\n16 25 man\n25 34 woman")
    result = unmingle.separate(talk.mixture, sample_rate=RATE, labels=file, segmentation=tmp_path)
    assert min(snr(result.tracks[name], source) for name, source in talk.sources.items()) > 14


def test_someone_who_never_speaks_alone_still_gets_a_track(samples, speech, segmentation):
    aside = np.zeros_like(samples["woman"])
    aside[8 * RATE : 12 * RATE] = speech["man"][RATE : 5 * RATE]
    tracks = unmingle.separate(samples["woman"] + aside, sample_rate=RATE, speakers=2).tracks
    assert snr(tracks["speaker-2"], aside) > 5


def test_a_lone_speaker_gets_one_track_and_silence_none(samples, segmentation):
    tracks = unmingle.separate(samples["woman"], sample_rate=RATE).tracks
    assert list(tracks) == ["speaker-1", "rest"] and snr(tracks["speaker-1"], samples["woman"]) > 30
    hiss = np.random.default_rng(0).normal(0, 1e-3, 12 * RATE)
    assert list(unmingle.separate(hiss, sample_rate=RATE).tracks) == ["rest"]


def test_the_command_writes_turns_and_voices_for_next_time(talk, speech, tmp_path, segmentation):
    soundfile.write(tmp_path / "talk.wav", talk.mixture, RATE)
    done = command("separate", tmp_path / "talk.wav", "-o", tmp_path, "--save-voices", "--json")
    assert list(json.loads(done.stdout)["tracks"]) == ["speaker-1", "speaker-2", "rest"]
    rttm, text = (
        read_labels(tmp_path / "talk" / f, "talk", 34) for f in ("turns.rttm", "turns.txt")
    )
    assert [t.speaker for t in rttm] == [t.speaker for t in text] and rttm[0].speaker == "speaker-1"
    heard = unmingle.identify(speech["woman"], tmp_path / "talk", sample_rate=RATE)
    assert [voice.name for voice in heard] == ["speaker-2"]


def test_with_no_network_and_no_copy_one_line_says_what_to_do(talk, tmp_path):
    soundfile.write(tmp_path / "talk.wav", talk.mixture, RATE)
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    offline.pop("UNMINGLE_SEGMENTATION", None)
    done = command("separate", tmp_path / "talk.wav", "-o", tmp_path / "out", env=offline)
    (said,) = complaints(done)
    assert "--segmentation DIR" in said and not (tmp_path / "out").exists()


@pytest.mark.parametrize(("contents", "cause"), [(None, "has no model.onnx"), (b"text", "damaged")])
def test_a_folder_without_the_model_is_refused(contents, cause, talk, tmp_path):
    if contents:
        (tmp_path / "model.onnx").write_bytes(contents)
    with pytest.raises(unmingle.UnmingleError, match=cause):
        unmingle.separate(talk.mixture, sample_rate=RATE, segmentation=tmp_path)


def test_a_real_conversation_is_separated(data, segmentation):
    case = cases.laid_out(cases.conversation_entries(5)[:12])
    tracks = unmingle.separate(case.mixture, sample_rate=RATE).tracks
    assert len(tracks) == 3 and case.improvement(tracks) > 10
