"""The deformable spectrogram, its layers, boundaries and regions."""

from itertools import product

import numpy as np
import pytest
from scipy import ndimage

import unmingle
from tests.decoding import toy
from unmingle.decoding.boundaries import sounding, subband_sums, true_changes
from unmingle.decoding.deformable import propagate_beliefs
from unmingle.decoding.features import framing_at
from unmingle.spectra.stft import power_of, stft

FRAMING = framing_at(toy.RATE)
FRAMES, BINS = np.ogrid[:24, :128]
BIN_HZ = 25.0
# Harmonics that rise by a bin in each frame, under formants that fall as fast.
HARMONICS = (8 * np.cos(2 * np.pi * (BINS - FRAMES) / 9)).astype("f")
FORMANTS = (15 * np.cos(2 * np.pi * (BINS + FRAMES) / 60)).astype("f")


@pytest.mark.parametrize("shape", [(1, 5), (5, 1)])
def test_belief_propagation_is_exact_on_a_chain(shape):
    random = np.random.default_rng(0)
    evidence, coupling = random.random((3, 5), "f"), random.random((3, 3), "f")
    coupling = coupling + coupling.T
    exact = np.zeros((3, 5))
    for labels in map(np.array, product(range(3), repeat=5)):
        chance = evidence[labels, range(5)].prod() * coupling[labels[:-1], labels[1:]].prod()
        exact[labels, range(5)] += chance
    beliefs = propagate_beliefs(evidence.reshape(3, *shape), coupling, 5)
    assert beliefs.reshape(3, 5) == pytest.approx(exact / exact.sum(axis=0), rel=1e-4)


def test_the_shift_and_each_bands_variance_are_learnt():
    noise = np.random.default_rng(0).normal(size=HARMONICS.shape) * np.where(BINS < 64, 0.5, 2)
    deformation = unmingle.infer_deformation(HARMONICS + noise)
    assert np.median(deformation.motion[1:, 5:]) == pytest.approx(1, abs=0.05)
    # Both frames of a pair are noisy, which doubles the variance.
    assert deformation.variances[15:55].mean() == pytest.approx(0.5 + 0.25, rel=0.3)
    assert deformation.variances[75:120].mean() == pytest.approx(8, rel=0.3)


def test_the_layers_are_harmonics_and_formants():
    layers = unmingle.split_layers(HARMONICS + FORMANTS, BIN_HZ)
    assert np.add(*layers) == pytest.approx(HARMONICS + FORMANTS, abs=1e-3)
    assert (layers.harmonics - HARMONICS)[:, 10:-10].std() < 1


def test_two_layers_follow_two_motions_across_a_gap_and_one_cannot():
    truth = HARMONICS + FORMANTS
    hidden = np.broadcast_to((FRAMES >= 9) & (FRAMES < 15), truth.shape)
    given = np.where(hidden, np.nan, truth)
    one, two = (unmingle.fill_bins(given, BIN_HZ, hidden, layers=n) for n in (1, 2))
    assert np.array_equal(two[~hidden], truth[~hidden])
    lines = np.linspace(truth[8], truth[15], 8)[1:-1]
    errors = [(x - truth[9:15])[:, 10:-10].std() for x in (two[9:15], one[9:15], lines)]
    assert errors[0] < errors[1] < errors[2]


def test_boundaries_find_the_changes_of_talker(speech):
    framing = framing_at(16_000)
    spectra = stft(np.stack(list(speech.values())), framing)
    boundaries = unmingle.find_boundaries(power_of(spectra.sum(axis=0)), framing.frequencies)
    changes = true_changes(subband_sums(power_of(spectra), framing.frequencies), boundaries.power)
    assert ndimage.maximum_filter1d(boundaries.found, 5, 0)[changes].mean() > 0.85
    near = ndimage.maximum_filter1d(changes, 5, 0)
    assert near[boundaries.found].mean() > near[sounding(boundaries.power)].mean() + 0.08


@pytest.mark.parametrize("most", [5, 20, 1_000])
def test_regions_are_runs_that_cover_the_sound_and_start_at_boundaries(sources, most):
    power = power_of(stft(sources.sum(axis=0), FRAMING))
    boundaries = unmingle.find_boundaries(power, FRAMING.frequencies)
    regions = unmingle.find_regions(boundaries, most)
    assert np.array_equal(regions >= 0, sounding(boundaries.power))
    labels = regions.T[regions.T >= 0]
    assert set(np.diff(labels)) == {0, 1}
    assert labels[0] == 0
    assert labels[-1] + 1 == most or most == 1_000
    cuts = (regions[1:] != regions[:-1]) & (regions[1:] >= 0) & (regions[:-1] >= 0)
    assert boundaries.found[1:][cuts].all()
