"""Fresh mixtures, made by the hundred on the device that learns from them."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training import batched, channels
from training.channels import AS_RECORDED, FREQUENCIES, RECIPE, SPEEDS
from training.corpus import Corpus
from training.examples import Cast, Mixtures
from training.optimising import DEVICE
from training.talkers import Talkers, learn_dictionary
from unmingle.spectra.bandwidth import bandwidth_of
from unmingle.voices.recipe import MODEL_RATE

#: About four seconds.
FRAMES = 128
_FRAMING = channels.strided(SPEEDS[AS_RECORDED])
# Frames are taken further apart or closer, by up to this share, which changes tempo but not pitch.
_TEMPO = 0.14
# Room for the fastest tempo; with a room's response, it makes a quick FFT.
_CLIP, _CLIP_AND_ROOM = 75_520, 81_920
_IN_ROOMS = 1 / 3
# A turn holds through pauses of up to 0.4 s.
_TURN_FRAMES = 13
#: By the number enrolled: the chance that each track's person speaks, and that a stranger does.
_SPEAKING = [(0.84, 0), (0.86, 0.06), (0.9, 0.08), (0.85, 0.03)]
_MICROPHONES, _LINES, _NOISES = 4_000, 200, 600


class Studio:
    """Stocks of microphones, telephone lines, rooms and noises, to mix talkers with."""

    def __init__(self, corpus: Corpus, random: np.random.Generator) -> None:
        def stock(arrays: list) -> Tensor:
            return torch.from_numpy(np.array(arrays)).to(DEVICE)

        spreads = random.uniform(0, 3.5, _MICROPHONES)
        self.microphones = stock([channels.microphone(random, 3) for _ in spreads])
        self.mismatches = stock([channels.microphone(random, spread) for spread in spreads])
        lines = [channels.narrow_line(random) for _ in range(_LINES)]
        tilts = [(1 + (FREQUENCIES / 2_500) ** 2) ** -random.uniform(0, 3) for _ in lines]
        passed = np.zeros((_LINES, RECIPE.bands), np.float32)
        for bands, line, tilt in zip(passed, lines, tilts, strict=True):
            bands[bandwidth_of(line**2 * tilt, FREQUENCIES).select(RECIPE.centres)] = 1
        #: Each line's gain for each bin, and the bands that it is judged to pass.
        self.lines, self.passed = stock(lines), stock(passed)
        self.noises = stock([channels.noise(corpus, FRAMES, random) for _ in range(_NOISES)])
        self.rooms, self.window = stock(corpus.rooms), stock(_FRAMING.window)
        self.centres = stock(np.rint(RECIPE.centres / FREQUENCIES[1]).astype(np.int64))

    def mix(self, pool: Talkers, cast: Cast, count: int) -> Mixtures:
        people, enrolled = (count, cast.tracks + 1), slice(cast.enrolled)
        who = _different_people(pool.speaker, people)
        present, stranger = _SPEAKING[cast.enrolled]
        speaking = torch.cat([_chance(present, count, cast.tracks), _chance(stranger, count, 1)], 1)
        in_room = torch.arange(count, device=DEVICE) < (rooms := int(_IN_ROOMS * count))
        line, passed = self._line(0.07, count, 1)
        colour, own_line = _pick(self.microphones, *people), self._line(0.015, *people)[0]
        spectra = self._speech(pool.speech, who, rooms) * (colour * line * own_line)[:, :, None]
        level = _gain((2.5 * torch.randn(people, device=DEVICE)).clamp(-5, 5)) * speaking
        sources = spectra.mul_(level[..., None, None] * _to_unit_power(spectra))

        noisy = _chance(torch.where(in_room, 0.7, 0.15), count) | ~speaking.any(dim=1)
        noise = _pick(self.noises, count) * (_pick(self.microphones, count, 1) * line)
        level = _gain(_uniform(-30, -8, count)) * noisy
        _add_noise(sources, noise * (level[:, None, None] * _to_unit_power(noise)))

        enrolment_line, enrolment_passed = self._line(0.025, *people)
        colour = (colour * _pick(self.mismatches, *people) * enrolment_line)[..., self.centres]
        atoms = pool.dictionary[who[:, enrolled]] * colour[:, enrolled, None]
        # A stream cannot know beforehand what its input will hold. A dull sound may seem narrow.
        heard = torch.where(_chance(0.75, count, 1, 1), passed, 1) * self._line(0.04, count, 1)[1]
        heard = heard * enrolment_passed[:, enrolled].prod(dim=1, keepdim=True)
        weight = torch.where(speaking & (speaking.sum(dim=1, keepdim=True) > 1), 1, 0.2)
        if cast.enrolled == 1:
            # The stand-in's track is only a part of `rest`, and stands for every stranger.
            sources[:, 1] += sources[:, 2]
            sources[:, 2] = 0
            weight[:, 1] /= 3
        seconds = pool.seconds[who[:, enrolled]]
        return Mixtures(sources, batched.unit(atoms), seconds, heard, weight[:, :-1])

    def _line(self, chance: float, *shape: int) -> tuple[Tensor, Tensor]:
        narrow, which = _chance(chance, *shape, 1), torch.randint(_LINES, shape, device=DEVICE)
        return torch.where(narrow, self.lines[which], 1), torch.where(narrow, self.passed[which], 1)

    def _speech(self, speech: Tensor, who: Tensor, rooms: int) -> Tensor:
        """Spectra of random stretches. The first so many mixtures are each in a room."""
        shape, stretches = (*who.shape, 1), speech.unfold(1, _CLIP, 1)
        clips = stretches[who, torch.randint_like(who, stretches.shape[1])].float()
        # A turn starts or ends at the edge.
        edge = _uniform(0.2 * _CLIP, 0.8 * _CLIP, *shape)
        slope = torch.where(_chance(0.5, *shape), 1, -1) * _chance(0.22, *shape) / 400
        clips *= ((torch.arange(_CLIP, device=DEVICE) - edge) * slope + 1).clamp_(0, 1)
        if rooms:
            responses = _pick(self.rooms, rooms)[:, : who.shape[1]]
            dry, room = (torch.fft.rfft(x, _CLIP_AND_ROOM) for x in (clips[:rooms], responses))
            clips[:rooms] = torch.fft.irfft(dry * room)[..., :_CLIP]
        hops = _FRAMING.hop * _uniform(1 - _TEMPO, 1 + _TEMPO, who.numel(), 1)
        starts = (hops * torch.arange(FRAMES, device=DEVICE)).long()
        windows = clips.flatten(0, 1).unfold(1, _FRAMING.size, 1)
        frames = windows[torch.arange(who.numel(), device=DEVICE)[:, None], starts]
        return torch.fft.rfft(frames.mul_(self.window)).unflatten(0, who.shape)


def set_aside_mixtures(corpus: Corpus, cast: Cast) -> Mixtures:
    """Every pair of the set-aside readers, four times each way, enrolled from another chapter."""
    length = FRAMES * _FRAMING.hop + _FRAMING.lead
    random = np.random.default_rng(0)
    speech, dictionaries, seconds = [], [], []
    for speaker in corpus.set_aside:
        heard, unheard = np.split(speaker.samples.astype(np.float32), [speaker.second_recording])
        speech.append(unheard)
        dictionaries.append(learn_dictionary(_FRAMING.analyse(heard[: 120 * MODEL_RATE])))
        seconds.append(len(heard) / MODEL_RATE)
    pairs = np.argwhere(1 - np.eye(len(speech))).repeat(4, axis=0)
    sources = np.zeros((len(pairs), 3, FRAMES, len(FREQUENCIES)), np.complex64)
    for place, who in np.ndenumerate(pairs):
        cut = speech[who][random.integers(len(speech[who]) - length) :][:length]
        sources[place] = channels.unit_power(_FRAMING.analyse(cut))
    known = pairs[:, : cast.enrolled]
    heard, weight = (np.ones((len(pairs), *s), np.float32) for s in ((1, RECIPE.bands), (2,)))
    arrays = sources, np.array(dictionaries)[known], np.float32(seconds)[known], heard, weight
    return Mixtures(*(torch.from_numpy(array).to(DEVICE) for array in arrays))


def _different_people(speakers: Tensor, shape: tuple[int, int]) -> Tensor:
    """Rows of places in the pool, with no speaker twice in a row."""
    drawn = torch.randint(len(speakers), (3 * shape[0], shape[1]), device=DEVICE)
    clashes = (speakers[drawn][:, None] == speakers[drawn][..., None]).sum(dim=(1, 2))
    return drawn[clashes.argsort(stable=True)[: shape[0]]]


def _chance(chance: float | Tensor, *shape: int) -> Tensor:
    return torch.rand(shape, device=DEVICE) < chance


def _uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape, device=DEVICE).uniform_(low, high)


def _pick(stock: Tensor, *shape: int) -> Tensor:
    return stock[torch.randint(len(stock), shape, device=DEVICE)]


def _gain(decibels: Tensor) -> Tensor:
    return 10 ** (decibels / 20)


def _frame_power(spectra: Tensor) -> Tensor:
    return torch.linalg.vector_norm(torch.view_as_real(spectra).flatten(-2), dim=-1) ** 2


def _to_unit_power(spectra: Tensor) -> Tensor:
    return (_frame_power(spectra).mean(dim=-1)[..., None, None] + 1e-9).rsqrt()


def _add_noise(sources: Tensor, noise: Tensor) -> None:
    """Noise stays with someone who has the turn alone, and otherwise belongs to ``rest``."""
    loud = (_frame_power(sources) > 0.01).float()
    turns = functional.max_pool1d(loud, _TURN_FRAMES, 1, _TURN_FRAMES // 2)
    owner = torch.where(turns.sum(dim=1) == 1, turns.argmax(dim=1), sources.shape[1] - 1)
    mixture, frame = (torch.arange(size, device=DEVICE) for size in owner.shape)
    sources[mixture[:, None], owner, frame] += noise
