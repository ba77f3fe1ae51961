"""Make a preset's judge, which tells a known voice in a recording from a stranger's.

python -m training.identification
python -m training.identification --preset schmidt2006 --speakers 40 --excerpts 1000

People with little speech make up the crowd. The others are enrolled, mixed and searched for, and
the perceptron learns from the search's evidence whether the voice found was really there.
"""

import argparse
from dataclasses import replace

import numpy as np
import torch

from training import channels
from training.corpus import Corpus, Speaker, add_folder_options
from unmingle import nmf
from unmingle.spectra.bandwidth import Bandwidth
from unmingle.spectra.stft import Framing, power_of
from unmingle.voices.enrolment import learn_dictionary
from unmingle.voices.excerpts import end_to_end, loud_frames
from unmingle.voices.judge import Judge
from unmingle.voices.lineup import Hearing, Lineup
from unmingle.voices.recipe import MODEL_RATE, PRESETS, Analyser, is_speech

CROWD_ATOMS = 12
NOISE_ATOMS = 64
#: With less speech than this a person joins the crowd.
ENROLLED_SECONDS = 100
HIDDEN = 24
#: How often an excerpt has nobody, one person, two or three.
PEOPLE = (0.05, 0.36, 0.51, 0.08)
STRANGERS = 0.14
TELEPHONE = Bandwidth(300, 3_400)


class Scenes:
    """Voices, and excerpts in which to look for them."""

    def __init__(self, corpus: Corpus, preset: str, speakers: int) -> None:
        self.recipe = PRESETS[preset]
        self.analyser = Analyser(self.recipe, MODEL_RATE)
        self.corpus, self.random = corpus, np.random.default_rng(0)
        everyone = corpus.speakers + corpus.set_aside
        self.crowd = self._crowd([s for s in everyone if s.seconds < ENROLLED_SECONDS])
        long = [s for s in everyone if s.seconds >= ENROLLED_SECONDS]
        self.people = sorted(long, key=lambda s: (not s.second_recording, -s.seconds))[:speakers]
        self.enrolled = [self._enrolled_samples(person) for person in self.people]
        self.dictionaries = [
            learn_dictionary(self._speech(person.samples[:length]), self.recipe)
            for person, length in zip(self.people, self.enrolled, strict=True)
        ]
        chances = np.array([3.0 if person.second_recording else 1.0 for person in self.people])
        self.chances = chances / chances.sum()

    def examples(self) -> list[tuple[np.ndarray, tuple[bool, bool]]]:
        """The evidence for each voice that the search of one excerpt finds, and the truth."""
        random = self.random
        order = random.choice(len(self.people), 36, replace=False, p=self.chances)
        present = order[: random.choice(len(PEOPLE), p=PEOPLE)]
        size = random.choice([1, 2, 3, 4, 8, 16, 32], p=[0.1, 0.1, 0.1, 0.1, 0.18, 0.37, 0.05])
        known = [person for person in present if random.random() > STRANGERS + 0.5 / size**2]
        lined_up = [*known, *order[len(present) :]][:size]
        excerpt = loud_frames(self._features(present), self.recipe)
        if not len(excerpt):
            return []
        heard = (TELEPHONE if random.random() < 0.1 else Bandwidth()).select(self.recipe.centres)
        dictionaries = [self.dictionaries[person] for person in lined_up]
        hearing = Hearing(Lineup(dictionaries, self.recipe, self.crowd, heard), excerpt)
        pair = hearing.best_pair()
        found = [(voice, pair) for voice in pair if voice < size]
        if size > 2 and (len(known) > 2 or random.random() < 0.3):
            trio = hearing.best_with_one_more([pair])
            found += [(voice, trio) for voice in trio if voice not in pair]
        return [
            (hearing.evidence(voice, group), (voice < len(known), len(group) <= len(present)))
            for voice, group in found
        ]

    def _speech(self, samples: np.ndarray) -> np.ndarray:
        framing = self.analyser.framing
        halved = Framing(MODEL_RATE, framing.hop * 2, framing.overlap // 2)
        features = self.analyser.features(power_of(halved.analyse(samples.astype(np.float32))))
        return self.recipe.training_frames(features[is_speech(features)])

    def _crowd(self, people: list[Speaker]) -> np.ndarray:
        sounds = [(person.samples[: 14 * MODEL_RATE], CROWD_ATOMS) for person in people]
        noise = np.concatenate([n[: 2 * MODEL_RATE] / n.std() for n in self.corpus.noises])
        # So few atoms each do not need the paper's 500 plain updates.
        quick = replace(self.recipe.learning, iterations=41, tolerance=0, accelerated=True)
        learnt = [
            nmf.learn(self._speech(samples), atoms, quick)[0]
            for samples, atoms in [*sounds, (noise, NOISE_ATOMS)]
        ]
        return np.concatenate(learnt)

    def _enrolled_samples(self, person: Speaker) -> int:
        seconds = self.random.choice([10, 30, 60, 120], p=[0.12, 0.18, 0.2, 0.5])
        first_recording = person.second_recording or len(person.samples)
        return min(seconds * MODEL_RATE, first_recording - 20 * MODEL_RATE)

    def _features(self, present: np.ndarray) -> np.ndarray:
        random = self.random
        length = int(random.choice([1.5, 3, 4, 5, 5, 5, 6, 7]) * MODEL_RATE)
        in_turn = len(present) > 1 and random.random() < 0.25
        turns = np.sort(np.r_[0, random.uniform(0.2, 0.8, max(len(present) - 1, 0)), 1])
        room = self.corpus.rooms[random.integers(len(self.corpus.rooms))]
        in_room = random.random() < 0.12
        framing = end_to_end(self.analyser.framing)
        spectrum = framing.analyse(np.zeros(length, np.float32))
        for place, person in enumerate(present):
            samples, gain = self._words(person, length)
            if in_turn:
                samples[: int(turns[place] * length)] = 0
                samples[int((turns[place + 1] + 0.05) * length) :] = 0
            if in_room:
                samples = channels.in_room(samples, room[place])
            level = 10 ** (random.normal(0, 2.5) / 20)
            spectrum += level * channels.unit_power(framing.analyse(samples) * gain)
        if not len(present) or random.random() < (0.6 if in_room else 0.1):
            sound = self.corpus.noises[random.integers(len(self.corpus.noises))]
            if random.random() < 0.3:
                sound = random.standard_normal(length, np.float32)
            noise = framing.analyse(np.resize(np.roll(sound, random.integers(length)), length))
            spectrum += channels.unit_power(noise * self._gain(6)) * random.uniform(0.04, 0.3)
        return self.analyser.features(power_of(spectrum))

    def _words(self, person: int, length: int) -> tuple[np.ndarray, np.ndarray | float]:
        """Speech that was not enrolled, half of the time from another recording or microphone."""
        speaker, random = self.people[person], self.random
        first, last, gain = self.enrolled[person], speaker.second_recording, 1.0
        another = random.random() < 0.55
        if another and speaker.second_recording:
            first, last = speaker.second_recording, 0
        elif another:
            gain = self._gain(3)
        samples = speaker.samples[first : last or None]
        start = random.integers(max(len(samples) - length, 1))
        return np.resize(samples[start : start + length], length).astype(np.float32), gain

    def _gain(self, spread_db: float) -> np.ndarray:
        gain = channels.microphone(self.random, spread_db)
        bins = self.analyser.framing.frequencies
        return np.interp(bins, channels.FREQUENCIES, gain).astype(np.float32)


def fitted(crowd: np.ndarray, evidence: np.ndarray, truth: np.ndarray) -> Judge:
    torch.manual_seed(0)
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0)
    inputs, targets = torch.from_numpy((evidence - mean) / spread), torch.from_numpy(truth).float()
    hidden, output = torch.nn.Linear(len(mean), HIDDEN), torch.nn.Linear(HIDDEN, 2)
    optimiser = torch.optim.LBFGS(
        [*hidden.parameters(), *output.parameters()], max_iter=300, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        odds = output(hidden(inputs).tanh())
        total = 2 * torch.nn.functional.binary_cross_entropy_with_logits(odds, targets)
        total = total + 2 * (hidden.weight.square().sum() + output.weight.square().sum()) / len(
            odds
        )
        total.backward()
        return total

    optimiser.step(loss)
    weights = hidden.weight.detach().numpy().T / spread[:, None]
    bias = hidden.bias.detach().numpy() - mean @ weights
    last = (output.weight.detach().numpy().T, output.bias.detach().numpy())
    return Judge(crowd, weights, bias, *last)


def main() -> None:
    parser = add_folder_options(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--preset", choices=PRESETS, default="default")
    parser.add_argument("--speakers", type=int, default=72, help="how many to enrol")
    parser.add_argument("--excerpts", type=int, default=12_000)
    options = parser.parse_args()
    scenes = Scenes(Corpus.load(options.data, options.runs), options.preset, options.speakers)
    examples = [example for _ in range(options.excerpts) for example in scenes.examples()]
    evidence, truth = map(np.array, zip(*examples, strict=True))
    judge = fitted(scenes.crowd, evidence, truth)
    judge.save(options.preset)
    right = np.mean((judge.odds(evidence) > 0)[:, 0] == truth[:, 0])
    print(f"{len(scenes.crowd)} atoms in the crowd; right about {right:.1%} of {len(truth)} voices")


if __name__ == "__main__":
    main()
