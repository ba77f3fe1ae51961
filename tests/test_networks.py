import numpy as np
import pytest

import unmingle
from benchmarks import cases
from unmingle.networks.models import FOLDER
from unmingle.networks.refiner import RECIPE, Refiner
from unmingle.networks.separator import CONTEXT, LOOK_AHEAD
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.stft import power_of, stft
from unmingle.voices.recipe import Analyser

RATE = 16_000


def improvements(tracks, speech):
    return [score.si_sdr_improvement for score in unmingle.score(tracks, speech).values()]


def test_the_refiner_beats_plain_nmf(mixture, speech, voices):
    plain, refined = (
        unmingle.separate(mixture, voices, sample_rate=RATE, refine=refine).tracks
        for refine in (False, True)
    )
    assert (list(plain), list(refined)) == (["woman", "man"], ["woman", "man", "rest"])
    assert np.mean(improvements(refined, speech)) > np.mean(improvements(plain, speech)) + 1


def test_a_stranger_goes_to_rest(mixture, speech, voices):
    tracks = unmingle.separate(mixture, voices[1], sample_rate=RATE).tracks
    assert min(improvements({"man": tracks["man"], "woman": tracks["rest"]}, speech)) > 6


def test_noise_with_nobody_speaking_goes_to_rest(voices):
    noise = np.random.default_rng(0).normal(0, 0.05, 3 * RATE)
    result = unmingle.separate(noise, voices, sample_rate=RATE)
    assert max(result.tracks[name].std() for name in ("woman", "man")) < 0.05 * noise.std()
    assert not result.turns


def test_the_order_of_the_voices_does_not_matter(mixture, voices):
    first, second = (
        unmingle.separate(mixture, v, sample_rate=RATE) for v in (voices, voices[::-1])
    )
    np.testing.assert_allclose(first.tracks["man"], second.tracks["man"], atol=1e-3)


def test_a_mask_depends_on_no_more_than_the_declared_context(mixture, voices):
    analyser, refiner = Analyser(RECIPE, RATE), Refiner(voices, Bandwidth())
    features = analyser.features(power_of(stft(mixture, analyser.framing)))
    part = refiner.masks(features[201 - CONTEXT : 220 + LOOK_AHEAD])[:, CONTEXT:-LOOK_AHEAD]
    np.testing.assert_allclose(part, refiner.masks(features)[:, 201:220], atol=1e-3)


def test_a_blind_clip_needs_no_download_and_is_numbered_by_first_speech(mixture, speech, tmp_path):
    result = unmingle.separate(mixture, speakers=2, sample_rate=RATE, segmentation=tmp_path)
    scores = unmingle.score(result.tracks, speech)
    assert [score.track for score in scores.values()] == ["speaker-1", "speaker-2"]
    assert min(score.si_sdr_improvement for score in scores.values()) > 6


def test_a_folder_of_voices_gives_tracks_only_to_those_present(speech, voices, tmp_path):
    for voice in voices:
        voice.save(tmp_path / f"{voice.name}.voice")
    assert list(unmingle.separate(speech["man"], tmp_path, sample_rate=RATE).tracks) == [
        "man",
        "rest",
    ]
    assert list(unmingle.separate(np.zeros(RATE), tmp_path, sample_rate=RATE).tracks) == ["rest"]


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (2, {"speakers": 1}, "2 voices are named"),
        (0, {"speakers": 0}, "from 1 to"),
        (0, {"speakers": 10**9}, "from 1 to"),
        (1, {"refine": False}, "plain NMF needs"),
        (2, {"refine": False, "speakers": 3}, "plain NMF needs"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(count, options, cause, mixture, voices):
    with pytest.raises(unmingle.UnmingleError, match=cause):
        unmingle.separate(mixture, voices[:count], sample_rate=RATE, **options)


def test_the_shipped_weights_stay_small():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 12e6


def test_real_people_are_separated(data):
    scores = []
    for case in cases.pairs("other")[:3]:
        voices = [cases.voice(name) for name in case.sources]
        scores.append(
            case.improvement(unmingle.separate(case.mixture, voices, sample_rate=RATE).tracks)
        )
    assert np.mean(scores) > 5
