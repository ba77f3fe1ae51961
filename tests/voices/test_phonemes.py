import json
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from PIL import Image

import unmingle
from unmingle.audio.reading import open_audio
from unmingle.demo import SCRIPT
from unmingle.nmf import Settings
from unmingle.voices import recogniser as recognising
from unmingle.voices.phonemes import learn_by_phoneme, share_out
from unmingle.voices.recogniser import Recogniser, labels_at
from unmingle.voices.transcripts import read_words, transcript_beside, words_of

RATE = 16_000
WORDS = words_of(SCRIPT["woman"])
TIMES = np.arange(0.005, 7, 0.01)


@pytest.fixture(scope="module")
def recogniser():
    return Recogniser()


@pytest.fixture(scope="module")
def woman(speech):
    return open_audio(speech["woman"], RATE)


@pytest.fixture(scope="module")
def aligned(recogniser, woman):
    return recogniser.segment(woman, WORDS)


def agreement(first, second):
    return np.mean(labels_at(first.phonemes, TIMES) == labels_at(second.phonemes, TIMES))


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("“Don\u2019t,” SHE said—twice…", "don't she said twice"),
        ("a well-known café; 'quoted'", "a well known cafe quoted"),
        ("Ann: hello [laughs]\n00:01:05 Speaker\n", "hello speaker"),
        ("at 7:15, 20% off", "at 7 15 20 % off"),
        ("ﬁne\u00a0co\u00adoperate", "fine cooperate"),
        (" \n...", ""),
    ],
)
def test_typed_text_gives_plain_words(typed, words):
    assert words_of(typed) == words.split()


@pytest.mark.parametrize("name", ["a.b.txt", "a.b.TXT", "a.b.wav.txt"])
def test_a_transcript_is_found_and_read_as_notepad_saves_it(name, tmp_path):
    assert transcript_beside(tmp_path / "a.b.wav") is None
    (tmp_path / name).write_bytes(b"\xef\xbb\xbfOne,\r\ntwo.\r\n")
    assert read_words(transcript_beside(tmp_path / "a.b.wav")) == ["one", "two"]


def test_alignment_finds_every_word_and_its_phonemes(aligned):
    assert [word.label for word in aligned.words] == WORDS
    assert aligned.unmatched_from is None
    ferry = aligned.words[1]
    inside = [p.label for p in aligned.phonemes if ferry.start <= p.start < ferry.end]
    assert inside == ["F", "EH", "R", "IY"]


def test_numerals_and_strange_words_leave_the_rest_aligned(recogniser, woman, aligned):
    typed = SCRIPT["woman"].replace("seven", "7").replace("sandwiches", "sandwidgez")
    found = recogniser.segment(woman, words_of(typed))
    assert [w.label for w in found.words] == [w for w in WORDS if w not in ("seven", "sandwiches")]
    assert agreement(found, aligned) > 0.85


def test_free_recognition_mostly_agrees_at_any_rate_and_level(recogniser, speech, aligned):
    faint = soxr.resample(speech["woman"], RATE, 44_100) / 1_000
    found = recogniser.segment(open_audio(np.c_[faint, -faint], 44_100))
    assert not found.words
    assert agreement(found, aligned) > 0.45


def test_a_long_recording_is_aligned_piece_by_piece(recogniser, woman, aligned, monkeypatch):
    monkeypatch.setattr(recognising, "_PIECE_FRAMES", 300)
    found = recogniser.segment(woman, WORDS)
    assert [word.label for word in found.words] == WORDS
    assert all(a.start < b.start for a, b in pairwise(found.words))
    assert agreement(found, aligned) > 0.8


@pytest.mark.parametrize("wrong", [SCRIPT["man"], "Zxqv 12 " + SCRIPT["man"], "Hello there."])
def test_the_words_of_other_audio_do_not_match(wrong, recogniser, speech):
    found = recogniser.segment(open_audio(speech["woman"][: 3 * RATE], RATE), words_of(wrong))
    assert found.unmatched_from == 0
    assert not found.words
    assert len({phoneme.label for phoneme in found.phonemes}) > 8


def test_atoms_are_shared_out_as_one_at_a_time_would():
    frames = np.random.default_rng(0).integers(1, 500, 40)
    slow = np.zeros(40, int)
    for _ in range(560):
        slow[np.argmax(frames / (slow + 1))] += 1
    np.testing.assert_array_equal(share_out(560, frames), slow)


def test_each_atom_is_learnt_from_its_own_phoneme_alone():
    random = np.random.default_rng(0)
    labels = random.choice(["S", "AA"], 90)
    speech = random.random((90, 8), np.float32) + 0.1
    speech[labels == "S", :4] = speech[labels == "AA", 4:] = 0
    atoms, names = learn_by_phoneme(speech, labels, 9, Settings("kl", 0.1, 21))
    assert len(atoms) == len(names) == 9
    assert names == tuple(np.where(atoms[:, 4:].sum(axis=1) > atoms[:, :4].sum(axis=1), "S", "AA"))


@pytest.mark.parametrize("preset", ["default", "schmidt2006"])
def test_labelled_atoms_sound_like_their_phonemes(preset, speech, tmp_path):
    soundfile.write(tmp_path / "ann.wav", speech["woman"], RATE)
    (tmp_path / "ann.txt").write_text(SCRIPT["woman"].upper())
    voice = unmingle.enroll(tmp_path / "ann.wav", preset=preset, phonemes=True)
    treble = (voice.dictionary[:, voice.recipe.centres > 4_000] ** 2).sum(axis=1)
    labels = np.array(voice.labels)
    assert len(set(voice.labels)) > 20
    assert treble[labels == "S"].mean() > 0.6 > 0.3 > treble[labels == "R"].mean()


def test_the_commands_name_a_wrong_transcript_and_show_the_voice(speech, tmp_path, command):
    soundfile.write(tmp_path / "ann.wav", speech["woman"][: 4 * RATE], RATE)
    (tmp_path / "ann.txt").write_text(SCRIPT["man"])
    done = command("enroll", "ann.wav", "-o", "ann.voice", "--phonemes")
    assert done.returncode == 0
    assert "unmingle: ann.txt: does not match what is said in ann.wav" in done.stderr

    facts = json.loads(command("inspect", "ann.voice", "--json", "-o", "ann.png").stdout)
    voice = unmingle.Voice.load(tmp_path / "ann.voice")
    assert facts["atoms"] == sum(facts["atoms_by_phoneme"].values()) == len(voice.dictionary)
    with Image.open(tmp_path / "ann.png") as picture:
        assert len(picture.getcolors(2**24)) > 100
    assert "already exists" in command("inspect", "ann.voice", "-o", "ann.png").stderr
