import numpy as np
import pytest
import scipy.signal

import unmingle
from unmingle.audio.reading import open_audio
from unmingle.networks.adaptation import overlapped_share, stretches_of
from unmingle.networks.refiner import RECIPE, RefinerMasker
from unmingle.spectra.stft import Framing, power_of, stft
from unmingle.survey import power_at, power_blocks, survey
from unmingle.voices.colour import recoloured
from unmingle.voices.recipe import Analyser

RATE = 16_000
EVERY_BAND = slice(0, RECIPE.bands)


def features_of(samples):
    analyser = Analyser(RECIPE, RATE)
    return analyser.features(power_of(stft(samples.astype(np.float32), analyser.framing)))


def test_a_voice_takes_on_the_colour_of_another_microphone(speech, voices):
    peak = scipy.signal.lfilter(*scipy.signal.iirpeak(1_000, 3, RATE), speech["woman"])
    plain, coloured = (features_of(speech["woman"] + gain * peak) for gain in (0, 3))
    before, after = (
        recoloured(voices[0], heard, np.ones_like(heard), EVERY_BAND).dictionary.mean(axis=0)
        for heard in (plain, coloured)
    )
    gains = after / before
    assert RECIPE.centres[gains.argmax()] == pytest.approx(1_000, rel=0.1)
    assert gains.max() > 2 * np.median(gains)


def test_leakage_teaches_an_absent_voice_nothing(speech, voices):
    heard = features_of(speech["man"])
    after = recoloured(voices[0], heard, np.full_like(heard, 0.2), EVERY_BAND)
    np.testing.assert_allclose(after.dictionary, voices[0].dictionary, atol=1e-6)


def test_a_sample_from_another_microphone_costs_little(mixture, samples, speech, voices):
    thin = scipy.signal.lfilter([1, -0.9], 1, samples["man"])
    cast = [voices[0], unmingle.enroll(thin, "man", sample_rate=RATE)]
    same, other = (
        unmingle.score(unmingle.separate(mixture, v, sample_rate=RATE).tracks, speech)["man"].snr
        for v in (voices, cast)
    )
    assert other > same - 1.5


def test_the_voices_that_are_kept_are_those_given(mixture, voices):
    result = unmingle.separate(mixture, voices, sample_rate=RATE)
    assert [v.fingerprint for v in result.voices.values()] == [v.fingerprint for v in voices]


def test_chosen_frames_are_those_of_the_whole_spectrogram():
    random = np.random.default_rng(0)
    audio, framing = open_audio(random.normal(size=(900_000, 2)), RATE), Framing(RATE, 500, 2)
    whole = np.concatenate(list(power_blocks(audio, framing)))
    frames = np.sort(random.choice(len(whole), 200))
    chosen = np.concatenate(list(power_at(audio, framing, frames)))
    np.testing.assert_allclose(chosen, whole[frames], rtol=1e-4)


@pytest.mark.parametrize("count", [1, 1_024, 1_025, 1_100, 10**6])
def test_a_sample_is_bounded_in_order_and_spread_out(count):
    frames = stretches_of(np.arange(count))
    assert len(frames) == min(count, 1_024) and (np.diff(frames) > 0).all()
    assert 0 <= frames[0] < count / 16 and 15 * count / 16 <= frames[-1] + 1 <= count


def test_a_clip_of_turns_is_a_conversation_and_not_split_blind(mixture, samples, segmentation):
    turns = np.concatenate([sound[: 8 * RATE] for sound in samples.values()])
    taking_turns, at_once = (
        overlapped_share(survey(open_audio(sound, RATE))) for sound in (turns, mixture)
    )
    assert taking_turns < 0.4 < 0.6 < at_once
    result = unmingle.separate(turns, speakers=2, sample_rate=RATE)
    assert not isinstance(result.plan.masker, RefinerMasker)
    assert not result.tracks["speaker-2"][: 7 * RATE].any()
