"""Fresh enrolments and mixtures, with what the networks see of them and what they should give."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.ndimage

from training import channels
from training.channels import ANALYSER, AS_RECORDED, FREQUENCIES, RECIPE, SPEEDS
from training.corpus import Corpus, Speaker
from unmingle.networks.adaptation import found_blind
from unmingle.networks.inputs import log_spectrum
from unmingle.networks.refiner import Refiner
from unmingle.spectra.bandwidth import Bandwidth, bandwidth_of
from unmingle.spectra.stft import power_of
from unmingle.voices import enrolment
from unmingle.voices.recipe import MODEL_RATE, is_speech
from unmingle.voices.voice import Voice

#: About four seconds.
FRAMES = 128
# Half the recipe's iterations and every other frame give dictionaries as good, to 0.1 dB.
_QUICK_RECIPE = replace(RECIPE, learning=replace(RECIPE.learning, iterations=21))
# A turn holds through pauses of up to 0.4 s.
_TURN_FRAMES = 13
_CENTRES = RECIPE.centres


@dataclass(frozen=True)
class Cast:
    """A kind of mixture. With fewer than two people enrolled, there are still two tracks."""

    enrolled: int
    #: How often the voices have been recoloured. With none, and nobody enrolled, it is blind.
    rounds: int = 0


@dataclass(frozen=True)
class Talker:
    """A person at one speed, with a dictionary and the speech that it was not learnt from."""

    name: str
    speed: int
    unheard: np.ndarray
    dictionary: np.ndarray
    seconds: float


@dataclass(frozen=True)
class Example:
    """One mixture, with a row for each voice in all but ``spectrum``, ``stranger`` and ``power``.

    With a real mask ``m``, a track's squared error is ``sum(power * (m - ideal)²) + residue``.
    """

    spectrum: np.ndarray
    shares: np.ndarray
    stranger: np.ndarray
    profiles: np.ndarray
    power: np.ndarray
    ideal: np.ndarray
    residue: np.ndarray
    weight: np.ndarray
    blind: bool
    #: The two tracks may come in either order.
    unnamed: bool


def learn_dictionary(spectrum: np.ndarray) -> np.ndarray:
    features = ANALYSER.features(power_of(spectrum))
    frames = RECIPE.training_frames(features[is_speech(features)])
    return enrolment.learn_dictionary(frames[:: 1 + len(frames) // 2_500], _QUICK_RECIPE)


def enrol(corpus: Corpus, speaker: Speaker, random: np.random.Generator) -> Talker:
    """Learn a voice from 5 to 120 s, from another recording than the mixtures' if there is one."""
    seconds = min(np.exp(random.uniform(np.log(5), np.log(300))), 120, speaker.seconds * 0.52)
    length = int(seconds * MODEL_RATE)
    samples = np.roll(speaker.samples, random.integers(len(speaker.samples)))
    heard, unheard = samples[:length], samples[length:]
    if speaker.second_recording > 20 * MODEL_RATE < len(samples) - speaker.second_recording:
        recordings = np.split(speaker.samples, [speaker.second_recording])
        heard, unheard = recordings[:: random.choice([1, -1])]
        heard = np.roll(heard, random.integers(len(heard)))[:length]
    heard = heard.astype(np.float32)
    if random.random() < 0.12:
        heard = channels.in_room(heard, corpus.rooms[random.integers(len(corpus.rooms)), 0])
    speed = int(random.integers(len(SPEEDS)))
    spectrum = channels.unit_power(channels.spectrum_at(heard, SPEEDS[speed]))
    if random.random() < 0.12:
        spectrum += channels.noise(corpus, len(spectrum), random) * _gain(random.uniform(-25, -8))
    return Talker(speaker.name, speed, unheard, learn_dictionary(spectrum), seconds)


def mix(corpus: Corpus, pool: list[Talker], cast: Cast, random: np.random.Generator) -> Example:
    people: dict[str, Talker] = {}
    while len(people) <= max(cast.enrolled, 2):
        talker = pool[random.integers(len(pool))]
        people[talker.name] = talker
    *enrolled, stranger = people.values()
    present, stranger_chance = [(0.84, 0), (0.86, 0.06), (0.9, 0.08), (0.85, 0.03)][cast.enrolled]
    speaking = [*(random.random(len(enrolled)) < present), random.random() < stranger_chance]
    room = corpus.rooms[random.integers(len(corpus.rooms))] if random.random() < 0.17 else None
    line = channels.narrow_line(random) if random.random() < 0.06 else np.float32(1)

    sources = np.zeros((len(people), FRAMES, len(FREQUENCIES)), np.complex64)
    known, bandwidth = [], Bandwidth()
    for place, talker in enumerate([*enrolled, stranger]):
        own_line = channels.narrow_line(random) if random.random() < 0.015 else np.float32(1)
        colour = channels.microphone(random, 3)
        if speaking[place]:
            speech = _speech(talker, None if room is None else room[place], random)
            level = _gain(np.clip(random.normal(0, 2.5), -5, 5))
            sources[place] = channels.unit_power(speech * (colour * line * own_line)) * level
        if place < cast.enrolled:
            if random.random() < 0.015:
                own_line = channels.narrow_line(random)
            colour = colour * channels.microphone(random, random.uniform(0, 3.5)) * own_line
            known.append(replace(talker, dictionary=_recoloured(talker.dictionary, colour)))
            if own_line.ndim:
                bandwidth = bandwidth.within(bandwidth_of(own_line**2, FREQUENCIES))
    if random.random() < (0.7 if room is not None else 0.15) or not any(speaking):
        sound = channels.noise(corpus, FRAMES, random) * line * _gain(random.uniform(-30, -8))
        _add_noise(sources, sound)
    # A stream cannot know beforehand what its input will hold.
    if random.random() < 0.75:
        heard = bandwidth_of(power_of(sources.sum(axis=0)).mean(axis=0), FREQUENCIES)
        bandwidth = bandwidth.within(heard)
    weight = np.where(np.array(speaking) & (sum(speaking) > 1), 1, 0.2)
    if cast.enrolled == 1:
        # The stand-in's track is only a part of `rest`, and stands for every stranger.
        sources[1:], weight[1] = (sources[1] + sources[2], 0 * sources[2]), weight[1] / 3
    return example(sources, known, cast.rounds, bandwidth, weight)


def example(
    sources: np.ndarray, known: list[Talker], rounds: int, bandwidth: Bandwidth, weight: np.ndarray
) -> Example:
    """Describe the sum of ``sources``: one spectrum for each voice, then one for ``rest``."""
    mixture, sources = sources.sum(axis=0), sources[:-1]
    features = ANALYSER.features(power_of(mixture))
    power = features**2
    total = power.sum() + 1e-20
    cross = ANALYSER.bands.gather(sources.real * mixture.real + sources.imag * mixture.imag)
    ideal = np.clip(cross / (power + 1e-20), -20, 20)
    energy = np.array([np.vdot(source, source).real for source in sources])
    shares = np.zeros((len(sources) + 1, *features.shape), np.float32)
    profiles = np.zeros((len(sources), RECIPE.bands + 1), np.float32)
    if known or rounds:
        voices = [Voice(t.name, t.dictionary, RECIPE, Bandwidth(), t.seconds) for t in known]
        if known:
            refiner = Refiner(voices, bandwidth).adapted(features, rounds)
        else:
            refiner, _ = found_blind(features, bandwidth, rounds)
        shares, profiles = refiner.model.shares(features), refiner.profiles
    return Example(
        spectrum=log_spectrum(features),
        shares=shares[:-1],
        stranger=shares[-1],
        profiles=profiles,
        power=power / total,
        ideal=ideal,
        residue=np.maximum(energy - (cross * ideal).sum(axis=(1, 2)), 0) / total,
        weight=weight[:-1].astype(np.float32),
        blind=not (known or rounds),
        unnamed=not known,
    )


def set_aside_examples(corpus: Corpus, cast: Cast) -> list[Example]:
    """Every pair of the set-aside readers, twice each way, enrolled from another chapter."""
    framing = channels.strided(SPEEDS[AS_RECORDED])
    length = FRAMES * framing.hop + framing.lead
    random = np.random.default_rng(0)
    talkers = []
    for speaker in corpus.set_aside:
        heard, unheard = np.split(speaker.samples.astype(np.float32), [speaker.second_recording])
        dictionary = learn_dictionary(framing.analyse(heard[: 120 * MODEL_RATE]))
        talkers.append(
            Talker(speaker.name, AS_RECORDED, unheard, dictionary, len(heard) / MODEL_RATE)
        )
    examples = []
    for pair in [(a, b) for a in talkers for b in talkers if a is not b] * 2:
        cuts = [t.unheard[random.integers(len(t.unheard) - length) :][:length] for t in pair]
        sources = [channels.unit_power(framing.analyse(cut)) for cut in cuts]
        stacked, known = np.stack([*sources, 0 * sources[0]]), list(pair[: cast.enrolled])
        examples.append(example(stacked, known, cast.rounds, Bandwidth(), np.ones(3)))
    return examples


def _gain(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 20))


def _speech(talker: Talker, room: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
    # People do not speak at quite the pitch that they enrolled at.
    speed = np.clip(
        talker.speed + random.choice([-2, -1, -1, *[0] * 7, 1, 1, 2]), 0, len(SPEEDS) - 1
    )
    framing = channels.strided(SPEEDS[speed])
    length = FRAMES * framing.hop + framing.lead
    start = random.integers(max(len(talker.unheard) - length, 1))
    samples = np.resize(talker.unheard[start : start + length], length).astype(np.float32)
    if random.random() < 0.22:
        # The turn starts or ends here.
        edge = random.integers(length // 5, 4 * length // 5)
        ramp = np.clip((np.arange(length, dtype=np.float32) - edge) / 400, 0, 1)
        samples *= ramp if random.random() < 0.5 else 1 - ramp
    if room is not None:
        samples = channels.in_room(samples, room)
    if random.random() < 0.05:
        samples = channels.through_codec(samples, random)
    return channels.spectrum_at(samples, framing)


def _recoloured(dictionary: np.ndarray, gain: np.ndarray) -> np.ndarray:
    atoms = dictionary * np.interp(_CENTRES, FREQUENCIES, gain).astype(np.float32)
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


def _add_noise(sources: np.ndarray, noise: np.ndarray) -> None:
    """Noise stays with someone who has the turn alone, and otherwise belongs to ``rest``."""
    loud = power_of(sources).sum(axis=2) > 0.01
    turns = scipy.ndimage.maximum_filter1d(loud, _TURN_FRAMES, axis=1)
    owner = np.where(turns.sum(axis=0) == 1, turns.argmax(axis=0), len(sources) - 1)
    sources[owner, np.arange(FRAMES)] += noise
