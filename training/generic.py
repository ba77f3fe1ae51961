"""Learn the generic voice, against which the refiner tells the enrolled from strangers.

python -m training.generic
"""

import argparse

import numpy as np
import safetensors.numpy

from training import channels
from training.channels import ANALYSER, RECIPE, SPEEDS
from training.corpus import Corpus, add_folder_options
from unmingle import nmf
from unmingle.networks.models import GENERIC_FILE
from unmingle.spectra.stft import power_of
from unmingle.voices.recipe import MODEL_RATE, is_speech

SPEECH_ATOMS = 112
NOISE_ATOMS = 16


def main() -> None:
    options = add_folder_options(argparse.ArgumentParser(description=__doc__)).parse_args()
    corpus = Corpus.load(options.data, options.runs)
    random = np.random.default_rng(0)
    speech = []
    for index in random.choice(len(corpus.speakers), 600, p=corpus.chances()):
        samples = corpus.speakers[index].samples
        cut = samples[random.integers(len(samples) - 4 * MODEL_RATE) :][: 4 * MODEL_RATE]
        framing = SPEEDS[random.integers(3, len(SPEEDS) - 1)]
        speech.append(channels.unit_power(channels.spectrum_at(cut.astype(np.float32), framing)))
    noise = [channels.noise(corpus, 64, random) for _ in range(300)]
    parts = []
    for spectra, atoms in ((speech, SPEECH_ATOMS), (noise, NOISE_ATOMS)):
        features = ANALYSER.features(power_of(np.concatenate([s[::4] for s in spectra])))
        frames = RECIPE.training_frames(features[is_speech(features)])
        parts.append(nmf.learn(frames, atoms, RECIPE.learning)[0])
    GENERIC_FILE.parent.mkdir(exist_ok=True)
    safetensors.numpy.save_file({"dictionary": np.concatenate(parts)}, GENERIC_FILE)


if __name__ == "__main__":
    main()
