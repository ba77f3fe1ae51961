"""An endless supply of freshly enrolled people, made on spare cores."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import soxr
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from training import channels
from training.channels import ANALYSER, AS_RECORDED, RECIPE, SPEEDS
from training.corpus import Corpus, Speaker
from unmingle.spectra.stft import power_of
from unmingle.threads import single_threaded_products
from unmingle.voices import enrolment
from unmingle.voices.recipe import MODEL_RATE, is_speech

#: Talkers who arrive together.
PARCEL = 16
_EXCERPT = 16 * MODEL_RATE


class Talkers(NamedTuple):
    """People, each at one speed, with a dictionary and speech that it was not learnt from."""

    speaker: Tensor
    speech: Tensor
    #: With rows of zeros where it has fewer atoms than the recipe.
    dictionary: Tensor
    seconds: Tensor


def learn_dictionary(spectrum: np.ndarray) -> np.ndarray:
    features = ANALYSER.features(power_of(spectrum))
    frames = RECIPE.training_frames(features[is_speech(features)])
    atoms = enrolment.learn_dictionary(frames[:: 1 + len(frames) // 2_500], RECIPE)
    return np.pad(atoms, ((0, RECIPE.atoms - len(atoms)), (0, 0)))


def supply(corpus: Corpus, seed: int) -> Iterator[Talkers]:
    """Parcels of talkers."""
    workers = max((os.cpu_count() or 1) - 2, 1)
    return iter(
        DataLoader(_Enrolments(corpus, seed), PARCEL, num_workers=workers, prefetch_factor=4)
    )


class _Enrolments(Dataset):
    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.corpus, self.seed, self.chances = corpus, seed, corpus.chances()

    def __len__(self) -> int:
        return 2**40

    def __getitem__(self, number: int) -> Talkers:
        corpus, random = self.corpus, np.random.default_rng([self.seed, number])
        speaker = random.choice(len(corpus.speakers), p=self.chances)
        heard, unheard = _divided(corpus.speakers[speaker], random)
        if random.random() < 0.12:
            heard = channels.in_room(heard, corpus.rooms[random.integers(len(corpus.rooms)), 0])
        speed = SPEEDS[random.integers(len(SPEEDS))]
        spectrum = channels.unit_power(channels.spectrum_at(heard, speed))
        if random.random() < 0.12:
            gain = 10 ** (random.uniform(-25, -8) / 20)
            spectrum += channels.noise(corpus, len(spectrum), random) * gain
        # People do not speak at quite the pitch that they enrolled at.
        faster = speed.hop / SPEEDS[AS_RECORDED].hop * np.exp(random.normal(0, 0.028))
        places = random.integers(len(unheard)) + np.arange(int(_EXCERPT * faster) + 1)
        speech = unheard.take(places, mode="wrap").astype(np.float32)
        speech = soxr.resample(speech, MODEL_RATE * faster, MODEL_RATE)[:_EXCERPT]
        if random.random() < 0.05:
            speech = channels.through_codec(speech, random)
        with single_threaded_products():
            dictionary = learn_dictionary(spectrum)
        seconds = np.float32(len(heard) / MODEL_RATE)
        return Talkers(speaker, speech.astype(np.float16), dictionary, seconds)


def _divided(speaker: Speaker, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """From 5 to 120 s to enrol from, and other speech, of another recording if there is one."""
    seconds = min(np.exp(random.uniform(np.log(5), np.log(300))), 120, speaker.seconds * 0.52)
    length = int(seconds * MODEL_RATE)
    samples = np.roll(speaker.samples, random.integers(len(speaker.samples)))
    heard, unheard = samples[:length], samples[length:]
    if speaker.second_recording > 20 * MODEL_RATE < len(samples) - speaker.second_recording:
        recordings = np.split(speaker.samples, [speaker.second_recording])
        heard, unheard = recordings[:: random.choice([1, -1])]
        heard = np.roll(heard, random.integers(len(heard)))[:length]
    return heard.astype(np.float32), unheard
