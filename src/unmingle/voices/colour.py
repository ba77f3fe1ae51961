"""Fitting a voice to another microphone and room, by one smooth filter over all its atoms."""

from dataclasses import replace

import numpy as np

from unmingle.arrays import Floats
from unmingle.voices.mixture_model import MixtureModel
from unmingle.voices.recipe import levelled
from unmingle.voices.voice import Voice

# These were chosen on the training speakers who are set aside.
# The filter is blurred by a Gaussian of this many bands, so that it cannot follow harmonics.
BLUR_BANDS = 2.5
# Activations soak up most of a mismatch, so the ratio that is left is raised to this power.
STEP = 3
# A frame counts by this power of the voice's share of it, and hardly at all below some weight.
DOMINANCE, LEAST_WEIGHT = 3, 0.02
# Belief that the voice is as it was, in frames and as a share of them. It keeps someone who is
# absent from learning what leaks into their track.
PRIOR_FRAMES, PRIOR_SHARE = 2, 0.01
_TINY = 1e-30


def recoloured(voice: Voice, features: Floats, mask: Floats, heard: slice) -> Voice:
    """The voice that better fits its ``mask``'s share of a mixture's ``(frames, bands)``."""
    track = (features * mask)[:, heard]
    own, total = track.sum(axis=1), features[:, heard].sum(axis=1) + _TINY
    weights = np.sqrt(own / total.mean()) * (own / total) ** DOMINANCE - LEAST_WEIGHT
    seen, weights = levelled(track[weights > 0]), weights[weights > 0]
    solver = MixtureModel([voice.dictionary], voice.recipe.separating, heard).solver
    fitted = solver.solve(seen) @ solver.dictionary
    usual = levelled(solver.dictionary).mean(axis=0)
    prior = (PRIOR_FRAMES + PRIOR_SHARE * len(track)) * usual + _TINY
    bands = np.arange(len(usual))
    blur = np.exp(-0.5 * ((bands[:, None] - bands) / BLUR_BANDS) ** 2)
    gains = ((weights @ seen + prior) @ blur / ((weights @ fitted + prior) @ blur)) ** STEP
    atoms = voice.dictionary.copy()
    atoms[:, heard] *= gains
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True) + _TINY
    return replace(voice, dictionary=atoms)
