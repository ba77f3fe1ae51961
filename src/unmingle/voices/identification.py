"""Which of many known voices are in a recording."""

import heapq
import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from unmingle.arrays import Floats
from unmingle.audio.reading import AudioInput, open_audio
from unmingle.errors import UnmingleError
from unmingle.nmf import cost
from unmingle.progress import Progress, no_progress
from unmingle.survey import Survey, power_blocks, survey
from unmingle.threads import single_threaded_products
from unmingle.voices.cast import Voices, cast_of
from unmingle.voices.excerpts import EXCERPT_SECONDS, excerpts
from unmingle.voices.judge import Judge, judge_for
from unmingle.voices.lineup import LARGEST_GROUP, Hearing, Lineup
from unmingle.voices.masker import heard_bands
from unmingle.voices.mixture_model import MixtureModel
from unmingle.voices.recipe import Analyser, Recipe, is_speech, levelled
from unmingle.voices.voice import Voice

# However long the recording, each voice is judged on the excerpts that suit it best.
_NOMINATIONS = 8
# The best of many excerpts flatters a voice: the log odds lost for each factor of e in the choice.
_LUCK = 0.6
# In a short clip, someone who is only ever heard under a known voice has no chance to be heard
# clearly. If a second person is plainly there, the best fit gains up to these log odds.
_BENEFIT_OF_DOUBT = 1.5
# In training the judge met only three in ten of the third voices that were not there.
_THIRD_IS_RARER = math.log(10 / 3)
# A lone voice has no rival for a stranger to resemble more, so it must be this much surer.
_UNRIVALLED = 1.5
# Told how many are there, we still leave out a voice whose log odds are below this.
_RULED_OUT = -5.0


def identify(
    audio: AudioInput,
    voices: Voices,
    speakers: int | None = None,
    *,
    sample_rate: int | None = None,
    exhaustive: bool = False,
    progress: Progress = no_progress,
) -> list[Voice]:
    """Those of ``voices`` who are heard in a recording, in the order given. There may be none.

    ``speakers`` is the number of people in it, if that is known. ``exhaustive`` is Schmidt and
    Olsson's search, which fits every group of that many voices, two unless given.

    >>> [voice.name for voice in identify("talk.wav", "voices/")]
    """
    known = cast_of(voices).everyone
    if not known:
        raise UnmingleError("give the voices to look for")
    if speakers is not None and speakers < 1:
        raise UnmingleError(f"the number of speakers must be at least 1, not {speakers}")
    surveyed = survey(open_audio(audio, sample_rate), progress)
    if exhaustive:
        return best_of_every_group(surveyed, known, speakers or 2, progress)
    return present_in(surveyed, known, speakers, progress)


def present_in(
    survey: Survey, voices: Sequence[Voice], speakers: int | None, progress: Progress = no_progress
) -> list[Voice]:
    """Those of ``voices`` who are heard: at most ``speakers`` of them, in the order given."""
    odds = odds_of_presence(survey, voices, speakers, progress)
    # With more people than voices some are strangers, so the number says nothing of the rest.
    unsure = _UNRIVALLED if len(voices) == 1 else 0
    bar = _RULED_OUT if speakers and speakers <= len(voices) else unsure
    likeliest = np.argsort(-odds, kind="stable")[:speakers]
    return [voices[place] for place in sorted(likeliest) if odds[place] > bar]


def odds_of_presence(
    survey: Survey, voices: Sequence[Voice], speakers: int | None, progress: Progress = no_progress
) -> Floats:
    """The log odds that each voice is heard somewhere; minus infinity if it never comes close."""
    judge = judge_for(voices[0].recipe)
    heard = heard_bands(voices, survey.bandwidth)
    dictionaries = [voice.dictionary for voice in voices]
    with single_threaded_products():
        lineup = Lineup(dictionaries, voices[0].recipe, judge.crowd, heard)
        verdicts: list[list[float]] = [[] for _ in lineup.dictionaries]
        chosen, count = _nominated(survey, voices[0].recipe, lineup, progress)
        benefit = _BENEFIT_OF_DOUBT if count == 1 and len(voices) > 1 and not speakers else 0.0
        for done, excerpt in enumerate(chosen, 1):
            found = _verdict(Hearing(lineup, excerpt), judge, len(voices), speakers, benefit)
            for voice, odds in found.items():
                verdicts[voice].append(odds)
            progress("identifying", done / len(chosen))
    return np.array([_pooled(odds, count) for odds in verdicts[: len(voices)]], np.float32)


def best_of_every_group(
    survey: Survey, voices: Sequence[Voice], speakers: int, progress: Progress = no_progress
) -> list[Voice]:
    """The paper's search: fit each group of ``speakers`` voices, and keep the best."""
    recipe = voices[0].recipe
    analyser = Analyser(recipe, survey.audio.rate)
    heard = heard_bands(voices, survey.bandwidth)
    groups = list(combinations(voices, min(speakers, len(voices))))
    costs = np.zeros(len(groups))
    frames = 0
    with single_threaded_products():
        for power in power_blocks(survey.audio, analyser.framing):
            features = analyser.features(power)[:, heard]
            speech = levelled(features[is_speech(features)])
            for place, group in enumerate(groups if len(speech) else ()):
                dictionaries = [voice.dictionary for voice in group]
                solver = MixtureModel(dictionaries, recipe.separating, heard).solver
                fit = cost(speech, solver.dictionary, solver.solve(speech), recipe.separating)
                costs[place] += fit.sum()
                done = frames + len(power) * place / len(groups)
                progress("identifying", done * analyser.framing.hop / survey.frames)
            frames += len(power)
    return list(groups[costs.argmin()]) if costs.any() else []


def _nominated(
    survey: Survey, recipe: Recipe, lineup: Lineup, progress: Progress
) -> tuple[list[Floats], int]:
    """The excerpts worth judging, and the number from which they were chosen."""
    sounding = (pair for pair in enumerate(excerpts(survey.audio, recipe)) if len(pair[1]))
    if survey.seconds <= _NOMINATIONS * EXCERPT_SECONDS:
        everything = [excerpt for _, excerpt in sounding]
        return everything, len(everything)
    best: list[list[tuple[float, int, Floats]]] = [[] for _ in lineup.dictionaries]
    count = 0
    for number, excerpt in sounding:
        count += 1
        for heap, promise in zip(best, Hearing(lineup, excerpt).promise(), strict=True):
            keep = heapq.heappush if len(heap) < _NOMINATIONS else heapq.heappushpop
            keep(heap, (float(promise), number, excerpt))
        progress("listening", number * EXCERPT_SECONDS / survey.seconds)
    return list({number: excerpt for heap in best for _, number, excerpt in heap}.values()), count


def _verdict(
    hearing: Hearing, judge: Judge, voices: int, speakers: int | None, benefit: float
) -> dict[int, float]:
    """The odds of the best pair, which grows to ``speakers``, or else while all are likely."""
    group = hearing.best_pair()
    present, two_people = judge.odds(np.stack([hearing.evidence(v, group) for v in group])).T
    odds = {
        voice: float(own) + benefit * _chance(two_people.mean()) * _chance(partner + 1)
        for voice, own, partner in zip(group, present, present[::-1], strict=True)
    }
    if voices > 1 and not speakers:
        # A second voice is no likelier than a second person.
        weaker = group[present.argmin()]
        odds[weaker] = min(odds[weaker], float(two_people.mean()))
    while len(group) < min(voices, speakers or voices, LARGEST_GROUP):
        if not speakers and present.min() < 0:
            break
        group = hearing.best_with_one_more([group])
        (newcomer,) = set(group) - set(odds)
        present = judge.odds(hearing.evidence(newcomer, group))[:1] - _THIRD_IS_RARER
        odds[newcomer] = float(present[0])
    return odds


def _chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def _pooled(odds: list[float], excerpts: int) -> float:
    """The mean of a voice's best few verdicts, less what choosing them from so many is worth."""
    best = sorted(odds, reverse=True)
    means = (
        sum(best[:few]) / few - _LUCK * math.log(excerpts / few) for few in range(1, len(best) + 1)
    )
    return max(means, default=-math.inf)
