"""Whatever a recorder or an editor saves separates as a plain WAV does."""

import json
from pathlib import Path

import numpy as np
import pytest
import soxr

import unmingle
from tests.files.support import RATE, command, encode, improvement, read_tracks, write
from unmingle.audio.reading import BLOCK_FRAMES, open_audio
from unmingle.scores import snr

SOUND_FILES = {
    "8.wav": "PCM_U8",
    "16.WAV": "PCM_16",
    "24.wav": "PCM_24",
    "32.wav": "PCM_32",
    "lossless.flac": "PCM_16",
    "apple.aiff": "PCM_16",
    "vorbis.ogg": "VORBIS",
    "lame.mp3": None,
    "LOUD: É.MP3": None,
    "réunion à Zürich 会议.wav": "PCM_16",
}
ENCODED = {
    "phone.m4a": "aac",
    "alac.m4a": "alac",
    "film.mp4": "aac",
    "call.opus": "libopus",
}


@pytest.fixture(scope="module")
def folder(talk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    for name, subtype in SOUND_FILES.items():
        write(folder / name, talk, subtype=subtype)
    for name, codec in ENCODED.items():
        encode(folder / name, talk, codec, video=name == "film.mp4")
    return folder


@pytest.fixture(scope="module")
def by_command(folder, given, tmp_path_factory):
    done = command("separate", folder, "-o", tmp_path_factory.mktemp("out"), "--json", *given)
    assert done.returncode == 0, done.stderr
    records = map(json.loads, done.stdout.splitlines())
    return {Path(record["input"]).name: record["tracks"] for record in records}


@pytest.fixture(scope="module")
def plain(talk, clip, voices):
    return improvement(unmingle.separate(talk, voices, sample_rate=RATE).tracks, clip)


@pytest.mark.parametrize("name", [*SOUND_FILES, *ENCODED])
def test_a_format_separates_as_plain_wav_does(name, folder, by_command, plain, clip, talk):
    audio, tracks = open_audio(folder / name), read_tracks(by_command[name])
    np.testing.assert_allclose(sum(tracks.values()), audio.read()[:, 0], atol=1e-6)
    tracks = {n: soxr.resample(track, audio.rate, RATE) for n, track in tracks.items()}
    assert {len(track) for track in tracks.values()} == {len(talk)}
    assert improvement(tracks, clip) > plain - 1 > 3


@pytest.mark.parametrize("name", ["16.WAV", "LOUD: É.MP3", "film.mp4"])
def test_the_library_gives_what_the_command_does(name, folder, by_command, voices):
    result = unmingle.separate(folder / name, voices)
    np.testing.assert_equal(result.tracks, read_tracks(by_command[name]))


def test_the_bytes_decide_the_format_and_not_the_name(talk):
    for made, name in [(write("a.mp3", talk), "a.wav"), (write("b.wav", talk), "b")]:
        assert snr(open_audio(made.rename(name)).read(), talk) > 15


def test_a_name_and_a_tag_need_not_be_utf8(talk, voices):
    made = encode("a.mp3", talk, "libmp3lame", title="cafe").read_bytes()
    Path("caf\udce9.mp3").write_bytes(made.replace(b"cafe", b"caf\xe9"))
    inputs = ["caf\udce9.mp3", write("th\udce9.wav", talk)]
    for outcome in unmingle.separate_files(inputs, "out", voices, refine=False):
        assert sum(read_tracks(outcome.tracks).values()).std() == pytest.approx(talk.std(), rel=0.1)


@pytest.mark.parametrize("suffix", ["wav", "aiff", "w64", "rf64", "flac", "ogg", "mp3"])
def test_a_file_that_was_cut_off_gives_the_audio_that_is_there(suffix, mixture):
    long = np.tile(mixture, 2)
    path = write(f"cut.{suffix}", long)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 + 1])
    blocks = list(open_audio(path).blocks())
    heard = np.concatenate(blocks)[:, 0]
    assert 0.65 < len(heard) / len(long) < 0.8
    assert snr(heard[:-2_000], long[: len(heard) - 2_000]) > 15
    assert {len(block) for block in blocks[:-1]} == {BLOCK_FRAMES}


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize(("riff", "data"), [(0, 0), (36, 0), (9_636, 9_600), (2**32 - 1,) * 2])
def test_a_wav_whose_header_was_never_finished_is_read_whole(riff, data, subtype, talk):
    path = write("crashed.wav", talk, subtype=subtype)
    whole, raw = open_audio(path).read(), bytearray(path.read_bytes())
    at = raw.index(b"data") + 4
    raw[4:8], raw[at : at + 4] = riff.to_bytes(4, "little"), data.to_bytes(4, "little")
    path.write_bytes(raw)
    np.testing.assert_array_equal(open_audio(path).read(), whole)


def test_the_command_separates_a_wav_that_was_cut_off(talk, given):
    path = write("cut.wav", talk)
    path.write_bytes(path.read_bytes()[: -4 * RATE - 1])
    tracks = json.loads(command("separate", path, "--json", *given).stdout)["tracks"]
    np.testing.assert_allclose(sum(read_tracks(tracks).values()), talk[: -RATE - 1], atol=1e-6)


@pytest.mark.parametrize("tag", [b"ID3\3\0", b"APETAGEX", b"iXML\xd0\7\0\0"])
def test_a_tag_after_a_wav_is_not_taken_for_audio(tag, talk):
    path = write("tagged.wav", talk)
    path.write_bytes(path.read_bytes() + tag + b"x" * 2_000)
    np.testing.assert_array_equal(open_audio(path).read()[:, 0], talk)


@pytest.mark.parametrize(
    ("suffix", "second_rate"), [("ogg", RATE), ("opus", RATE), ("mp3", RATE), ("mp3", 2 * RATE)]
)
def test_files_joined_end_to_end_are_read_to_the_end(suffix, second_rate, talk):
    options = {"format": "OGG", "subtype": "OPUS"} if suffix == "opus" else {}
    second = soxr.resample(talk, RATE, second_rate)
    parts = (
        write(f"a.{suffix}", talk, **options),
        write(f"b.{suffix}", second, second_rate, **options),
    )
    Path(f"joined.{suffix}").write_bytes(b"".join(part.read_bytes() for part in parts))
    audio = open_audio(f"joined.{suffix}")
    heard = audio.read()
    assert len(heard) / audio.rate == pytest.approx(2 * len(talk) / RATE, abs=0.3)
    assert heard[len(heard) // 2 :].std() == pytest.approx(talk.std(), rel=0.1)


@pytest.mark.parametrize("suffix", ["m4a", "flac"])
def test_damage_in_the_middle_leaves_the_rest_in_time(suffix, talk):
    path = encode(f"scratched.{suffix}", talk, {"m4a": "aac", "flac": "flac"}[suffix])
    raw = bytearray(path.read_bytes())
    raw[len(raw) // 2 : len(raw) // 2 + 600] = b"\xff" * 600
    path.write_bytes(raw)
    heard = open_audio(path).read()[:, 0]
    assert len(heard) == len(talk)
    assert snr(heard[-RATE // 2 :], talk[-RATE // 2 :]) > 15
