"""What can happen to a voice on its way into a recording: speed, room, microphone and codec."""

import io

import numpy as np
import scipy.signal
import soundfile

from training.corpus import Corpus
from unmingle.networks.inputs import STRIDE
from unmingle.spectra.stft import Framing, power_of
from unmingle.voices.recipe import MODEL_RATE, PRESETS, Analyser

RECIPE = PRESETS["default"]
ANALYSER = Analyser(RECIPE, MODEL_RATE)
FREQUENCIES = ANALYSER.framing.frequencies
#: Reading speech with a longer hop and frame is the same as playing it faster. 256 is as recorded.
SPEEDS = [
    Framing(MODEL_RATE, hop, RECIPE.overlap)
    for hop in (216, 224, 231, 240, 245, 250, 256, 264, 270, 280, 288, 300)
]
AS_RECORDED = 6
_MEL = np.log1p(FREQUENCIES / 400) / np.log1p(FREQUENCIES[-1] / 400)


def spectrum_at(samples: np.ndarray, framing: Framing) -> np.ndarray:
    """The ``(frames, 513)`` spectrum of these samples, played at the framing's speed."""
    spectrum = framing.analyse(samples)[:, : len(FREQUENCIES)]
    return np.pad(spectrum, ((0, 0), (0, len(FREQUENCIES) - spectrum.shape[1])))


def strided(framing: Framing) -> Framing:
    """The frames that a network sees."""
    return Framing(framing.rate, framing.hop * STRIDE, framing.overlap // STRIDE)


def in_room(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    return scipy.signal.fftconvolve(samples, response)[: len(samples)]


def microphone(random: np.random.Generator, spread_db: float) -> np.ndarray:
    """A smooth random gain for each bin."""
    knots = random.integers(3, 14)
    decibels = np.interp(_MEL, np.linspace(0, 1, knots), random.normal(0, spread_db, knots))
    bass = 1 / np.sqrt(1 + (random.uniform(0, 25 * spread_db) / (FREQUENCIES + 1)) ** 4)
    return (10 ** (decibels / 20) * bass).astype(np.float32)


def narrow_line(random: np.random.Generator) -> np.ndarray:
    """The gain of each bin through a telephone or a low sample rate."""
    high = random.choice([3_400, 3_400, 3_800, 3_800, 5_200])
    low = 300 if high == 3_400 else 20
    order = random.choice([8, 16, 60])
    gain = (1 + (FREQUENCIES / high) ** (2 * order)) * (1 + (low / (FREQUENCIES + 1)) ** order)
    return np.maximum(gain**-0.5, 1e-7).astype(np.float32)


def through_codec(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A round trip through MP3, or through one of two telephone codecs."""
    container, codec = [("MP3", "MPEG_LAYER_III"), ("WAV", "ULAW"), ("WAV", "IMA_ADPCM")][
        random.integers(3)
    ]
    file = io.BytesIO()
    scaled = samples * (0.5 / (np.abs(samples).max() + 1e-9))
    soundfile.write(file, scaled, MODEL_RATE, subtype=codec, format=container)
    file.seek(0)
    return np.resize(soundfile.read(file, dtype="float32")[0], len(samples))


def noise(corpus: Corpus, frames: int, random: np.random.Generator) -> np.ndarray:
    """The spectrum of an everyday sound or of a coloured hiss, at about unit power."""
    framing = strided(SPEEDS[random.integers(len(SPEEDS))])
    length = frames * framing.hop + framing.lead
    if random.random() < 0.75:
        sound = corpus.noises[random.integers(len(corpus.noises))]
        samples = np.resize(np.roll(sound, random.integers(len(sound))), length)
        gain = microphone(random, 5)
    else:
        samples = random.standard_normal(length, np.float32)
        gain = microphone(random, 6) * (FREQUENCIES + 60) ** -random.uniform(0, 1.2)
    return unit_power(spectrum_at(samples, framing) * gain.astype(np.float32))


def unit_power(spectrum: np.ndarray) -> np.ndarray:
    """Scaled so that the mean frame has a power of one."""
    return spectrum * np.float32(np.sqrt(len(spectrum) / (power_of(spectrum).sum() + 1e-12)))
