"""Training from a list, and the file that it makes."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import unmingle
from tests.decoding import toy
from unmingle.decoding import recogniser
from unmingle.decoding.lessons import read_grammar, read_lessons


def test_the_command_trains_with_a_grammar_and_always_the_same(command, index, sources):
    Path("grammar.txt").write_text("ay ya\now\n")
    arguments = "train", index, "--grammar", "grammar.txt", "--effort", 0.01, "-o"
    assert command(*arguments, "a.model")[0] == command(*arguments, "b.model")[0] == 0
    assert Path("a.model").read_bytes() == Path("b.model").read_bytes()
    assert "already exists" in command(*arguments, "a.model")[2]
    result = unmingle.decode(sources.sum(axis=0), "a.model", sample_rate=toy.RATE)
    assert set(result.transcripts.values()) <= {"ay ow", "ya ow"}
    with pytest.raises(unmingle.UnmingleError, match="sentences of 2 words, not 3"):
        unmingle.decode(sources[0], "a.model", words=3, sample_rate=toy.RATE)


@pytest.mark.parametrize(
    "text",
    [
        "file,text\nsub/a.wav,one two\n",
        "\ufeffFile;Text;\r\n;;\r\nsub\\a.wav; One  Two. ;\r\n",
        'My words\ntext\tfile\n"“One, two!”"\t./sub/a.wav',
    ],
)
def test_a_list_is_read_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.wav").touch()
    (tmp_path / "index.csv").write_bytes(text.encode())
    [lesson] = read_lessons(tmp_path / "index.csv")
    assert (lesson.path, lesson.words) == (tmp_path / "sub/a.wav", ("one", "two"))


def test_a_grammar_is_read_as_people_type_it(tmp_path):
    (tmp_path / "g.txt").write_bytes("\ufeff# verbs\r\nGo, stop | go\r\n\r\n\tnow # when".encode())
    assert read_grammar(tmp_path / "g.txt", ["go", "now", "stop"]) == (("go", "stop"), ("now",))


@pytest.mark.parametrize(
    ("row", "grammar", "message"),
    [
        ("gone.wav,ay", "ay", "index.csv, line 3: there is no file gone.wav"),
        ("a.wav, ", "ay", "index.csv, line 3: the text is empty"),
        (",ay", "ay", "index.csv, line 3: names no file"),
        ("a.wav,ay", "ay\nay ow", "grammar.txt, line 2: no recording has the word 'ow'"),
        ("a.wav,ay", "\n", "grammar.txt: has no words"),
        ("long.wav,ay", "ay", "line 3: long.wav: is longer than 30 s"),
        ("silent.wav,ay", "ay", "line 3: silent.wav is silent"),
        ("grammar.txt,ay", "ay", "line 3: grammar.txt: is "),
        ("a.wav," + "ay " * 50, "ay", "line 3: a.wav is too short for its text"),
        ("a.wav," + " ".join(map(str, range(100))), "ay", "101 different words"),
    ],
)
def test_a_bad_list_gets_one_line(command, index, row, grammar, message):
    shutil.copy(index.parent / "0.wav", "a.wav")
    soundfile.write("long.wav", np.full(31 * 8_000, 0.1), 8_000)
    soundfile.write("silent.wav", np.zeros(8_000), 8_000)
    Path("index.csv").write_text(f"file,text\na.wav,ay\n{row}")
    Path("grammar.txt").write_text(grammar)
    status, _, said = command("train", "index.csv", "--grammar", "grammar.txt", "-o", "a.model")
    assert status == 1
    assert message in said.splitlines()[-1]
    assert not Path("a.model").exists()


def test_one_recording_of_one_word_is_enough_to_train(tmp_path):
    soundfile.write(tmp_path / "a.wav", toy.say("ay", 120), toy.RATE)
    (tmp_path / "index.csv").write_text("file,text\na.wav,ay")
    model = unmingle.train(tmp_path / "index.csv", effort=0.01)
    assert all(np.isfinite(values).all() for values in model.tensors.values())


def test_a_saved_model_decodes_as_it_did(model, sources, tmp_path):
    model.save(tmp_path / "toy.model")
    before, after = (
        unmingle.decode(sources.sum(axis=0), each, sample_rate=toy.RATE)
        for each in (model, tmp_path / "toy.model")
    )
    assert np.array_equal(before.tracks["speaker-1"], after.tracks["speaker-1"])


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-1] + bytes([b[-1] ^ 1])]
)
def test_a_damaged_model_is_refused(model, tmp_path, damage):
    path = tmp_path / "toy.model"
    model.save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(unmingle.UnmingleError, match="damaged, or not a model"):
        unmingle.Recogniser.load(path)


def test_a_voice_or_a_newer_model_is_refused(model, voices, tmp_path, monkeypatch):
    voices[0].save(tmp_path / "a.voice")
    with pytest.raises(unmingle.UnmingleError, match="not a model"):
        unmingle.Recogniser.load(tmp_path / "a.voice")
    with monkeypatch.context() as patch:
        patch.setattr(recogniser, "FORMAT_VERSION", 99)
        unmingle.Recogniser(model.words, None, model.tensors).save(tmp_path / "new.model")
    with pytest.raises(unmingle.UnmingleError, match="newer unmingle"):
        unmingle.Recogniser.load(tmp_path / "new.model")
