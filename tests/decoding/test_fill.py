"""Repairing dropouts, from Python and from the command."""

import numpy as np
import pytest
import soundfile
import soxr

import unmingle
from tests.decoding import toy

SOUND = toy.say("ay ow", 140)


def fill(sound, *gaps, rate=toy.RATE):
    return unmingle.fill(sound, gaps, sample_rate=rate)


@pytest.mark.parametrize("rate", [8_000, 44_100])
def test_only_the_gap_changes_and_it_sounds_like_what_was_lost(rate):
    whole = soxr.resample(np.stack([SOUND, -0.5 * SOUND], axis=1), toy.RATE, rate)
    gap = np.arange(round(0.2 * rate), round(0.22 * rate))
    damaged = whole.copy()
    damaged[gap] = 0.9
    repaired = fill(damaged, (0.2, 0.22), rate=rate)
    assert repaired.dtype == np.float32
    assert np.array_equal(np.delete(repaired, gap, 0), np.delete(whole, gap, 0))
    assert ((repaired - whole)[gap].std(axis=0) < 0.7 * whole[gap].std(axis=0)).all()
    assert (damaged[gap] == 0.9).all()


def test_a_long_gap_keeps_its_loudness():
    assert 0.5 < fill(SOUND, (0.18, 0.28))[1_440:2_240].std() / SOUND[1_440:2_240].std() < 1.5


def test_gaps_may_overlap_touch_the_ends_and_come_in_any_order():
    cut = SOUND[1_000:2_600]
    repaired = fill(cut, (0.1, 0.12), (0.19, 0.2), (0, 0.01), (0.09, 0.11))
    assert np.array_equal(repaired, fill(cut, (0, 0.01), (0.09, 0.12), (0.19, 0.2)))
    changed = np.flatnonzero(repaired != cut)
    assert np.array_equal(changed, np.r_[0:80, 720:960, 1_520:1_600])
    assert np.abs(repaired).max() < 2 * np.abs(cut).max()


def test_a_gap_across_two_blocks_is_filled_as_any_other():
    long = np.r_[np.zeros(64_000, "f"), SOUND]
    assert fill(long, (8.18, 8.21))[64_000:] == pytest.approx(fill(SOUND, (0.18, 0.21)), abs=1e-6)


def test_silence_is_filled_with_silence():
    assert not fill(np.zeros(4_000), (0.2, 0.3)).any()


@pytest.mark.parametrize("output", ["out.wav", "out.flac"])
def test_the_command_keeps_every_other_sample(command, output):
    soundfile.write("in.wav", SOUND, toy.RATE)
    arguments = "fill", "in.wav", "--gap", "0.2-0.24", "--gap", "0:00.6-0:00.62", "-o", output
    assert command(*arguments)[0] == 0
    changed = np.flatnonzero(soundfile.read("in.wav")[0] != soundfile.read(output)[0])
    assert set(changed) <= {*range(1_600, 1_920), *range(4_800, 4_960)}
    assert len(changed) > 470
    assert "already exists" in command(*arguments)[2]
    assert command(*arguments, "-f")[0] == 0


@pytest.mark.parametrize(
    ("gap", "output", "message"),
    [
        ("0,2-0,3", "out.wav", "START-END"),
        ("0.3-0.2", "out.wav", "end after"),
        ("0.1-0.7", "out.wav", "the limit is 0.5 s"),
        ("200-200.1", "out.wav", "give times in seconds"),
        ("0.2-0.3", "out.mp3", ".wav or .flac"),
        ("0.2-0.3", "out.flac", "cannot hold its samples exactly"),
        ("0.2-0.3", "in.wav", "never overwritten"),
    ],
)
def test_a_bad_request_gets_one_line_and_writes_nothing(command, tmp_path, gap, output, message):
    soundfile.write("in.wav", SOUND, toy.RATE, "FLOAT")
    status, _, said = command("fill", "in.wav", "--gap", gap, "-o", output, "-f")
    assert (status, said.count("\n")) == (1, 1)
    assert message in said
    assert [path.name for path in tmp_path.iterdir()] == ["in.wav"]


def test_a_gap_needs_sound_around_it():
    with pytest.raises(unmingle.UnmingleError, match="too little sound"):
        fill(SOUND[:800], (0, 0.1))
