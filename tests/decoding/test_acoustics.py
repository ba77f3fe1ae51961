"""The two ways of scoring a state, against slow and obvious versions."""

import numpy as np
import pytest
from scipy import special, stats

from tests.decoding import toy
from unmingle.decoding import features, network
from unmingle.decoding.alignment import align
from unmingle.decoding.cues import SHARE_SIZE, hear
from unmingle.decoding.gaussians import Gaussians, Marginal
from unmingle.progress import no_progress
from unmingle.spectra.stft import power_of, stft

FRAMING = features.framing_at(toy.RATE)


def bands(sound, centres):
    return power_of(stft(sound, FRAMING)) @ features.filter_bank(centres, FRAMING.frequencies)


@pytest.mark.parametrize("bounded", [False, True])
def test_hidden_bands_are_marginalised(bounded):
    random = np.random.default_rng(0)
    roots, means = random.normal(size=(2, 1, 4, 6)), random.normal(size=(2, 1, 4))
    covariances, weights = roots @ roots.swapaxes(2, 3), np.log([[0.3], [0.7]])
    frame, seen = random.normal(size=4), np.array([True, False, True, True])
    terms = []
    for weight, mean, covariance in zip(weights[:, 0], means[:, 0], covariances[:, 0], strict=True):
        own = covariance[seen][:, seen]
        gain = np.linalg.solve(own, covariance[seen, 1])
        centre = mean[1] + gain @ (frame - mean)[seen]
        below = stats.norm(centre, np.sqrt(covariance[1, 1] - gain @ covariance[seen, 1]))
        density = stats.multivariate_normal(mean[seen], own).logpdf(frame[seen])
        terms.append(weight + density + bounded * below.logcdf(frame[1]))
    gaussians = Gaussians(*(x.astype("f") for x in (weights, means, covariances)))
    score = Marginal(gaussians, seen, ~seen & bounded).scores(frame[None].astype("f"))
    assert score[0, 0] == pytest.approx(special.logsumexp(terms), abs=0.04 if bounded else 1e-4)


def test_the_gradients_are_those_of_finite_differences():
    random = np.random.default_rng(0)
    weights = {k: v.astype(float) for k, v in network.initial_weights(5, 4, 8, random).items()}
    fixed = {"white": random.normal(size=(7, 5)), "white.bias": np.zeros(5)}
    cues = random.normal(size=(14, 2, 7))
    run = network.Pass(weights | fixed, cues)
    slopes = network.Opinion(*(random.normal(size=part.shape) for part in run.opinion))
    gradients = run.gradients(slopes)
    assert gradients.keys() == weights.keys()
    for name, values in weights.items():
        step = 1e-7 * random.normal(size=values.shape)
        moved = network.Pass(weights | fixed | {name: values + step}, cues).opinion
        change = sum(np.vdot(s, a - b) for s, a, b in zip(slopes, moved, run.opinion, strict=True))
        assert change == pytest.approx(np.vdot(gradients[name], step), rel=1e-2), name


def test_the_combs_lie_on_both_talkers_harmonics():
    time = np.arange(4_000) / toy.RATE

    def buzz(pitch):
        return sum(np.sin(2 * np.pi * pitch * k * time + k**2) / k for k in range(1, 16))

    cues = hear(bands((buzz(130) + 0.5 * buzz(210)).astype("f"), features.FINE)[None])
    low = features.FINE < 900
    combs = cues.shapes[12, 0, 1:][:, low]
    for pitch in (130, 210):
        wanted = np.cos(2 * np.pi * features.FINE[low] / pitch)
        assert np.corrcoef(wanted, combs)[0, 1:].max() > 0.85

    random = np.random.default_rng(0)
    amounts = random.normal(size=(len(cues.shapes), 1, SHARE_SIZE))
    values = random.normal(size=cues.shapes[:, :, 0].shape)
    assert np.vdot(cues.spread(amounts), values) == pytest.approx(
        np.vdot(amounts, cues.gather(values))
    )


def test_alignment_finds_the_words_without_their_times():
    names, random = [*toy.WORDS], np.random.default_rng(0)
    sentences = [random.permutation(4)[:2].tolist() for _ in range(16)]
    pauses = random.uniform(0.1, 0.6, 16)
    sounds = [
        toy.say(" ".join(names[word] for word in said), 120, seed, pause)
        for seed, (said, pause) in enumerate(zip(sentences, pauses, strict=True))
    ]
    _, _, spans = align([bands(s, features.COARSE) for s in sounds], sentences, 4, no_progress)
    assert [[word for word, _, _ in each] for each in spans] == sentences
    assert FRAMING.times([each[0][1] for each in spans]) == pytest.approx(pauses, abs=0.04)
