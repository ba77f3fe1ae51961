"""Makes the classifier of transition boundaries: ``python -m training.boundaries DATA``."""

import argparse
from pathlib import Path

import numpy as np
import safetensors.numpy
import soundfile
from scipy.ndimage import maximum_filter1d
from sklearn.neural_network import MLPClassifier

from unmingle.audio.tables import read_table
from unmingle.decoding import boundaries
from unmingle.decoding.features import framing_at
from unmingle.spectra.stft import power_of, stft

RATE = 16_000
MIXTURES, SECONDS = 300, 4


def examples(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signs in each sounding cell of a mixture, and whether a change is within a frame."""
    length, framing = min(len(first), len(second)), framing_at(RATE)
    spectra = stft(np.stack([x[:length] / x[:length].std() for x in (first, second)]), framing)
    power = power_of(spectra.sum(axis=0))
    sources, mixture = (
        boundaries.subband_sums(each, framing.frequencies) for each in (power_of(spectra), power)
    )
    near = maximum_filter1d(boundaries.true_changes(sources, mixture), 3, axis=0)
    heard = boundaries.sounding(mixture)
    return boundaries.signs_of_change(power, framing.frequencies)[heard], near[heard]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/index.csv")
    folder = parser.parse_args().data / "train"
    files = [row.cells["file"] for row in read_table(folder / "index.csv", ["file"])]
    chosen = np.random.default_rng(0).choice(files, MIXTURES, replace=False)
    sounds = [soundfile.read(folder / f, SECONDS * RATE, dtype="float32")[0] for f in chosen]
    signs, near = zip(*map(examples, sounds, sounds[1:] + sounds[:1]), strict=True)
    network = MLPClassifier(
        (64,), alpha=0.01, batch_size=1_024, learning_rate_init=0.003, max_iter=25, random_state=0
    ).fit(np.concatenate(signs), np.concatenate(near))
    layers = [*network.coefs_, *network.intercepts_]
    names = ["in", "out", "in.bias", "out.bias"]
    safetensors.numpy.save_file(
        dict(zip(names, map(np.ascontiguousarray, layers), strict=True)), boundaries.WEIGHTS
    )


if __name__ == "__main__":
    main()
