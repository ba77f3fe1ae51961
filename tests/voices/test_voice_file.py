import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import unmingle
from unmingle import UnmingleError, Voice
from unmingle.spectra.bandwidth import Bandwidth

#: Written by the first release, from 3 s of the demo's woman. It must never be made again.
VERSION_1 = Path(__file__).parent / "version-1.voice"


def rewritten(voice, path, **changes):
    voice.save(path)
    with safetensors.safe_open(path, "np") as file:
        stored = json.loads(file.metadata()["unmingle"]) | changes
    path.write_bytes(
        safetensors.numpy.save({"dictionary": voice.dictionary}, {"unmingle": json.dumps(stored)})
    )
    return path


def test_everything_comes_back_and_the_name_is_the_files(voices, tmp_path):
    labels = ("AA",) * len(voices[0].dictionary)
    voice = replace(voices[0], labels=labels, bandwidth=Bandwidth(300, 3_400))
    voice.save(tmp_path / "Zoë B.voice")
    loaded = Voice.load(tmp_path / "Zoë B.voice")
    assert loaded.name == "Zoë B"
    np.testing.assert_array_equal(loaded.dictionary, voice.dictionary)
    for part in ("recipe", "bandwidth", "seconds", "labels"):
        assert getattr(loaded, part) == getattr(voice, part)
    assert loaded.to_bytes() == voice.to_bytes()


def test_a_dictionary_in_column_order_is_not_scrambled(voices, tmp_path):
    replace(voices[0], dictionary=np.asfortranarray(voices[0].dictionary)).save(
        tmp_path / "a.voice"
    )
    np.testing.assert_array_equal(Voice.load(tmp_path / "a.voice").dictionary, voices[0].dictionary)


def test_the_first_format_still_opens_and_separates(voices, speech, mixture):
    old = Voice.load(VERSION_1, "woman")
    assert (old.recipe.preset, old.dictionary.shape[1]) == ("default", 160)
    assert len(old.labels) == len(old.dictionary)
    result = unmingle.separate(mixture, [old, voices[1]], sample_rate=16_000, refine=False)
    assert unmingle.score(result.tracks, speech)["woman"].si_sdr_improvement > 3


def test_a_voice_keeps_its_own_recipe(voices, tmp_path):
    recipe = replace(voices[0].recipe, mask_power=1.25)
    replace(voices[0], recipe=recipe).save(tmp_path / "a.voice")
    assert Voice.load(tmp_path / "a.voice").recipe.mask_power == 1.25


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"just some text",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-5] + bytes([data[-5] ^ 1]) + data[-4:],
        lambda data: data.replace(b"harmonic", b"harmonix"),
        lambda data: pickle.dumps({"dictionary": [1.0]}),
        lambda data: safetensors.numpy.save({"weights": np.ones(3)}),
    ],
    ids=["empty", "text", "cut off", "one bit", "recipe", "pickle", "another model"],
)
def test_a_damaged_file_is_named(damage, voices, tmp_path):
    (tmp_path / "ann.voice").write_bytes(damage(voices[0].to_bytes()))
    with pytest.raises(UnmingleError, match=r"ann\.voice: is damaged"):
        Voice.load(tmp_path / "ann.voice")


@pytest.mark.parametrize("spoil", [lambda d: d[:, :80], lambda d: d * np.nan, lambda d: -d])
def test_an_intact_file_of_impossible_atoms_is_refused(spoil, voices, tmp_path):
    replace(voices[0], dictionary=spoil(voices[0].dictionary)).save(tmp_path / "ann.voice")
    with pytest.raises(UnmingleError, match="is damaged"):
        Voice.load(tmp_path / "ann.voice")


def test_a_newer_file_says_to_upgrade(voices, tmp_path, command):
    rewritten(voices[0], tmp_path / "ann.voice", version=2)
    done = command("inspect", "ann.voice", "-o", "ann.png")
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "ann.voice: was made by a newer unmingle" in line
    assert not (tmp_path / "ann.png").exists()


def test_saving_replaces_nothing_unasked(voices, tmp_path):
    voices[0].save(tmp_path / "a.voice")
    with pytest.raises(UnmingleError, match="already exists"):
        voices[1].save(tmp_path / "a.voice")
    assert (tmp_path / "a.voice").read_bytes() == voices[0].to_bytes()
    voices[1].save(tmp_path / "a.voice", force=True)
    assert (tmp_path / "a.voice").read_bytes() == voices[1].to_bytes()
