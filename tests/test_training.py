"""Training prepares its mixtures in torch, and must show a network just what separation will."""

import numpy as np
import pytest

from unmingle.networks.inputs import log_spectrum, profile
from unmingle.networks.models import generic_dictionary
from unmingle.networks.refiner import RECIPE
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.voices.colour import recoloured
from unmingle.voices.mixture_model import MixtureModel
from unmingle.voices.voice import Voice

torch = pytest.importorskip("torch", reason="the `training` extra is not installed")
batched = pytest.importorskip("training.batched")

RANDOM = np.random.default_rng(0)
ATOMS = np.split(generic_dictionary(), [50])
PARTS = [RANDOM.random((70, len(atoms)), np.float32) ** 20 @ atoms for atoms in ATOMS]
FEATURES = sum(PARTS) * RANDOM.random((70, 1), np.float32)
BANDS = pytest.mark.parametrize("heard", [slice(0, RECIPE.bands), slice(19, 120)])


def batch(array):
    return torch.tensor(array, dtype=torch.float32)[None]


def padded(atoms):
    return batch(np.pad(atoms, ((0, RECIPE.atoms - len(atoms)), (0, 0))))


def ones_in(heard):
    return batch(np.isin(range(RECIPE.bands), range(RECIPE.bands)[heard]))[None]


def test_the_spectrum_and_the_profile_are_the_same():
    spectrum = batched.log_spectra(batch(FEATURES))[0]
    np.testing.assert_allclose(spectrum, log_spectrum(FEATURES), atol=1e-4)
    brief = batched.profiles(padded(ATOMS[0]), batch(200))[0]
    np.testing.assert_allclose(brief, profile(ATOMS[0], 200), atol=1e-4)


@BANDS
def test_the_shares_are_the_same(heard):
    expected = MixtureModel(ATOMS, RECIPE.separating, heard).shares(FEATURES)
    found = batched.shares(batch(FEATURES), list(map(padded, ATOMS)), ones_in(heard))
    np.testing.assert_allclose(found[0], expected, atol=1e-3)


@BANDS
def test_recolouring_is_the_same(heard):
    voice, mask = Voice("a", ATOMS[0], RECIPE, Bandwidth(), 10), (PARTS[0] / sum(PARTS)) ** 0.3
    features = FEATURES * np.geomspace(0.3, 3, RECIPE.bands, dtype=np.float32)
    expected = recoloured(voice, features, mask, heard).dictionary
    found = batched.recoloured(padded(ATOMS[0]), batch(features), batch(mask), ones_in(heard))
    assert np.abs(expected - ATOMS[0]).max() > 0.02
    np.testing.assert_allclose(found[0], padded(expected)[0], atol=1e-3)
