import numpy as np
import pytest
import soundfile

import unmingle
from unmingle import UnmingleError

RATE = 16_000


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda sound: np.zeros(5 * RATE), "is silent"),
        (lambda sound: sound[:RATE], "too short"),
        (lambda sound: np.pad(sound[:RATE], 5 * RATE), "too short"),
        (lambda sound: sound[:10], "too short"),
    ],
    ids=["silent", "one second", "one second among silence", "ten samples"],
)
def test_too_little_speech_is_refused_in_one_line(make, cause, samples, tmp_path, command):
    soundfile.write(tmp_path / "ann.wav", make(samples["woman"]), RATE)
    done = command("enroll", "ann.wav", "-o", "ann.voice")
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert f"ann.wav: {cause}" in line
    assert [path.name for path in tmp_path.iterdir()] == ["ann.wav"]


def test_an_unknown_preset_lists_the_known(samples):
    with pytest.raises(UnmingleError, match="default, schmidt2006"):
        unmingle.enroll(samples["man"], preset="paper", sample_rate=RATE)


def test_level_has_no_say_and_atoms_have_unit_norm(samples):
    sound = samples["man"][: 4 * RATE]
    loud, quiet = (unmingle.enroll(sound * gain, sample_rate=RATE) for gain in (1, 2**-6))
    np.testing.assert_allclose(quiet.dictionary, loud.dictionary, atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(loud.dictionary, axis=1), 1, atol=1e-5)


def test_a_folder_is_its_recordings_in_order(samples, tmp_path):
    files = [tmp_path / "1.wav", tmp_path / "2.FLAC"]
    for number, file in enumerate(files):
        soundfile.write(file, samples["man"][number * 2 * RATE :][: 2 * RATE], RATE)
    (tmp_path / "notes.txt").write_text("not a recording")
    assert unmingle.enroll(tmp_path).fingerprint == unmingle.enroll(files).fingerprint


def test_the_papers_recipe_separates(samples, speech):
    voices = [
        unmingle.enroll(sound[: 6 * RATE], name, preset="schmidt2006", sample_rate=RATE)
        for name, sound in samples.items()
    ]
    sources = {name: sound[RATE : 4 * RATE] for name, sound in speech.items()}
    result = unmingle.separate(sum(sources.values()), voices, sample_rate=RATE)
    assert voices[0].dictionary.shape[1] == 80
    assert min(score.snr for score in unmingle.score(result.tracks, sources).values()) > 4
    assert unmingle.identify(speech["man"], voices, 1, sample_rate=RATE) == [voices[1]]
