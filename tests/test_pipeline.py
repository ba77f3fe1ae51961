import numpy as np
import pytest

from unmingle.pipeline import Pipeline
from unmingle.spectra.bands import Bands, harmonic_centres, mel_centres
from unmingle.spectra.masker import Masker
from unmingle.spectra.stft import Framing, istft, power_of, stft
from unmingle.turns import turns_in_tracks


class Neighbourly(Masker):
    """Its mask depends on the frame's number, on two frames before and on three after."""

    names = ("a", "b")
    framing = Framing(8_000, 16, 4)
    context, look_ahead = 2, 3

    def whole(self, power, first=0):
        padded = np.pad(power, ((2, 3), (0, 0)))
        wave = np.sin(first + np.arange(len(power)))[:, None] ** 2
        return (wave * padded[:-5] / (padded[:-5] + padded[5:] + 1e-9)).astype(np.float32)

    def masks(self, block):
        mask = self.whole(block.power, block.first)[block.own]
        return np.stack([mask, 1 - mask])


@pytest.mark.parametrize("seed", range(12))
def test_blocks_of_any_size_give_what_one_transform_does(seed):
    random = np.random.default_rng(seed)
    samples = random.standard_normal((random.integers(1, 900), 2), np.float32)
    masker = Neighbourly()
    masker.step = int(random.integers(1, 20))
    spectrum = stft(samples.T, masker.framing)
    mask = masker.whole(power_of(spectrum).sum(axis=0))
    expected = istft(spectrum * mask, masker.framing, len(samples)).T

    pipeline = Pipeline(masker, 2)
    blocks = np.split(samples, np.sort(random.integers(len(samples), size=6)))
    pieces = [*(piece for block in blocks for piece in pipeline.push(block)), *pipeline.finish()]
    tracks = np.concatenate([piece.tracks for piece in pieces], axis=1)
    np.testing.assert_allclose(tracks, [expected, samples - expected], atol=1e-4)


@pytest.mark.parametrize("rate", [8_000, 11_025, 22_050, 44_100, 96_000])
def test_a_tone_lands_in_the_same_bin_and_time_at_any_rate(rate):
    framing = Framing.at(rate, hop_seconds=0.016, overlap=4)
    time = np.arange(3 * rate) / rate
    tone = (np.sin(2 * np.pi * 500 * time) * np.exp(-(((time - 2) / 0.1) ** 2))).astype(np.float32)
    power = power_of(stft(tone, framing))
    frame, peak = np.unravel_index(power.argmax(), power.shape)
    assert peak == 32 and framing.times(frame) == pytest.approx(2, abs=0.009)
    np.testing.assert_allclose(istft(stft(tone, framing), framing, len(tone)), tone, atol=1e-5)


@pytest.mark.parametrize("centres", [mel_centres(80, 8_000), harmonic_centres(160, 8_000, 15.625)])
def test_bands_keep_all_the_power_and_masks_of_one(centres):
    bands = Bands(centres, np.linspace(0, 7_990, 513))
    power = np.random.default_rng(0).random(513, np.float32)
    assert bands.gather(power).sum() == pytest.approx(power.sum())
    np.testing.assert_allclose(bands.spread(np.ones(len(centres), np.float32)), 1, atol=1e-6)


def test_turns_pass_over_short_pauses_leakage_and_rest():
    energy = np.full((3, 1_000), 1e-7, np.float32)
    energy[0, 100:300] = energy[0, 320:500] = energy[1, 400:800] = energy[2, 900:] = 1
    energy[1, 100:300] = 0.005
    turns = turns_in_tracks(["a", "b", "rest"], energy, Framing(100, 1, 1), 10)
    assert [turn.speaker for turn in turns] == ["a", "b"]
    np.testing.assert_allclose([(t.start, t.end) for t in turns], [(1, 5), (4, 8)], atol=0.06)
