import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import soundfile
import soxr

import unmingle
from unmingle import UnmingleError
from unmingle.audio.reading import open_audio
from unmingle.voices import identification
from unmingle.voices.excerpts import excerpts
from unmingle.voices.judge import judge_for
from unmingle.voices.lineup import Hearing, Lineup

RATE = 16_000


@pytest.fixture(scope="module")
def everyone(voices, samples):
    """The two, among copies of them with higher and lower voices."""
    others = [
        unmingle.enroll(sound[: 10 * RATE], f"{name}-{rate}", sample_rate=rate)
        for name, sound in samples.items()
        for rate in (13_000, 20_000)
    ]
    return [others[0], voices[0], *others[1:], voices[1]]


def names(audio, voices, speakers=None, rate=RATE, **options):
    return [v.name for v in unmingle.identify(audio, voices, speakers, sample_rate=rate, **options)]


@pytest.mark.parametrize("speakers", [None, 2])
def test_both_are_found(speakers, mixture, everyone):
    assert names(mixture, everyone, speakers) == ["woman", "man"]


@pytest.mark.parametrize("name", ["woman", "man"])
def test_one_alone_is_one(name, speech, everyone, voices):
    assert names(speech[name], everyone) == names(speech[name], voices) == [name]


def test_a_stranger_gets_no_name(speech, voices):
    assert names(speech["man"], voices[:1]) == []
    assert names(speech["woman"], voices[1:]) == []


@pytest.mark.parametrize("speakers", [None, 2])
@pytest.mark.parametrize("length", [1, 100, 5 * RATE])
def test_silence_is_nobody(length, speakers, voices):
    assert names(np.zeros(length), voices, speakers) == []
    assert names(np.zeros(length), voices, speakers, exhaustive=True) == []


def test_hiss_and_hum_are_nobody(everyone):
    assert names(np.random.default_rng(0).normal(0, 0.1, 5 * RATE), everyone) == []
    assert names(np.sin(np.arange(5 * RATE) * 2 * np.pi * 120 / RATE), everyone) == []


@pytest.mark.parametrize("rate", [8_000, 44_100])
def test_rate_level_and_channels_have_no_say(rate, mixture, everyone):
    faint = soxr.resample(mixture, RATE, rate) / 100
    assert names(np.c_[faint, -faint], everyone, rate=rate) == ["woman", "man"]


def test_the_papers_search_agrees(mixture, everyone):
    assert names(mixture[2 * RATE : 4 * RATE], everyone, exhaustive=True) == ["woman", "man"]


def test_the_shortlist_holds_the_best_of_all_pairs(mixture, everyone):
    recipe = everyone[0].recipe
    lineup = Lineup(
        [v.dictionary for v in everyone], recipe, judge_for(recipe).crowd, slice(0, 160)
    )
    for excerpt in excerpts(open_audio(mixture, RATE), recipe):
        hearing = Hearing(lineup, excerpt)
        assert hearing.best_pair() == hearing.best_of(combinations(range(len(everyone)), 2))


def test_factorisations_do_not_grow_with_the_number_of_voices(mixture, everyone, monkeypatch):
    groups, fit = set(), Hearing._fit
    monkeypatch.setattr(Hearing, "_fit", lambda self, group: groups.add(group) or fit(self, group))
    many = [replace(v, name=f"{v.name}+{copy}") for copy in range(10) for v in everyone]
    names(mixture[: 5 * RATE], many, 2)
    assert 8 <= len(groups) <= 14


def test_one_short_turn_is_found_in_a_long_talk_with_bounded_work(speech, voices, monkeypatch):
    judged, verdict = [], identification._verdict
    monkeypatch.setattr(identification, "_verdict", lambda *a: judged.append(1) or verdict(*a))
    half = np.tile(speech["woman"], 12)
    talk = np.concatenate([half, speech["man"][RATE : 5 * RATE], half])
    assert names(talk, voices) == ["woman", "man"]
    assert len(judged) <= 16
    assert names(np.concatenate([half, half]), voices) == ["woman"]


def test_bad_requests_are_refused(mixture, voices):
    with pytest.raises(UnmingleError, match="give the voices"):
        names(mixture, [])
    with pytest.raises(UnmingleError, match="at least 1"):
        names(mixture, voices, 0)


def test_the_commands_pick_from_a_folder(mixture, everyone, tmp_path, command):
    for voice in everyone:
        voice.save(tmp_path / "voices" / f"{voice.name}.voice")
    soundfile.write(tmp_path / "talk.wav", mixture[RATE : 6 * RATE], RATE)
    soundfile.write(tmp_path / "hush.wav", np.zeros(RATE), RATE)
    done = command("identify", "talk.wav", "gone.wav", "hush.wav", "--voice", "voices", "--json")
    assert list(map(json.loads, done.stdout.splitlines())) == [
        {"input": "talk.wav", "voices": ["man", "woman"]},
        {"input": "hush.wav", "voices": []},
    ]
    assert done.returncode == 1
    assert "gone.wav" in done.stderr
    done = command("separate", "talk.wav", "--voice", "voices", "--no-refine", "--json")
    assert set(json.loads(done.stdout)["tracks"]) == {"man", "woman"}


def test_real_speakers_in_a_conversation(data):
    people = [data / "voices" / name for name in ("84", "174", "251", "1462", "1673")]
    voices = [unmingle.enroll(sorted(p.glob("enrol/*.opus"))[:4], p.name) for p in people]
    turns = [soundfile.read(file)[0] for p in people[:3] for file in sorted(p.glob("same/*.flac"))]
    assert names(np.concatenate(turns), voices) == ["84", "174", "251"]


def test_real_pairs_among_voices_of_the_papers_recipe(data):
    people = [data / "voices" / name for name in ("84", "174", "1462", "2035", "2902")]
    files = {p.name: sorted(p.glob("enrol/*.opus"))[:6] for p in people}
    voices = [unmingle.enroll(files[n], n, preset="schmidt2006", phonemes=True) for n in files]
    said = {p.name: soundfile.read(min(p.glob("same/*.flac")))[0][: 4 * RATE] for p in people}
    said = {name: np.resize(sound, 4 * RATE) / sound.std() / 20 for name, sound in said.items()}
    # A fit that is too sparse for these atoms gets three of the ten.
    right = [names(said[a] + said[b], voices, 2) == [a, b] for a, b in combinations(said, 2)]
    assert sum(right) >= 7
