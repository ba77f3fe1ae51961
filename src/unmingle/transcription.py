"""Decoding a clip in a known small vocabulary: both talkers' words, and both tracks."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from unmingle.audio.reading import Audio, AudioInput, open_audio
from unmingle.batch.jobs import Method
from unmingle.decoding.clips import read_clip
from unmingle.decoding.question import Question
from unmingle.decoding.recogniser import Recogniser
from unmingle.decoding.talkers import METHODS, Talkers
from unmingle.errors import UnmingleError
from unmingle.plan import Plan
from unmingle.progress import Progress, no_progress
from unmingle.result import Result
from unmingle.survey import survey
from unmingle.threads import single_threaded_products


def decode(
    audio: AudioInput,
    model: Recogniser | str | os.PathLike[str] = "digits",
    *,
    words: int | None = None,
    keyword: str | None = None,
    method: str = "best",
    sample_rate: int | None = None,
) -> Result:
    """Give the words and the track of each of two people who speak at once, for up to 30 s.

    ``model`` is ``"digits"``, a ``.model`` file, or what :func:`~unmingle.train` gave. ``words`` is
    how many each of them says, if that is known. With ``keyword``, whoever says it is named
    ``target``, and the second talker ``other``. ``method`` is ``"best"``, ``"paper"`` or
    ``"paper-gaussians"``.

    >>> decode("clip.wav", "digits", words=3).transcripts
    {'speaker-1': 'three zero two', 'speaker-2': 'nine one one'}
    """
    recogniser = model if isinstance(model, Recogniser) else Recogniser.load(model)
    decoding = Decoding(recogniser, words, keyword, method)
    with single_threaded_products():
        plan = decoding.plan(open_audio(audio, sample_rate), 1, no_progress)
    return Result.of(plan, 1, no_progress)


@dataclass(frozen=True)
class Decoding(Method):
    """A model and its options, which are checked before any recording is read."""

    model: Recogniser
    words: int | None = None
    keyword: str | None = None
    method: str = "best"

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UnmingleError(
                f"there is no method {self.method!r}; choose from {', '.join(METHODS)}"
            )
        self._question()

    def plan(self, audio: Audio, threads: int, progress: Progress) -> Plan:
        audio, power = read_clip(audio)
        talkers = Talkers(self._question(), self.method, audio, power)
        return Plan(survey(audio), talkers, transcripts=talkers.transcripts)

    def made_from(self) -> dict[str, Any]:
        return {
            "model": {"sha256": self.model.fingerprint},
            "options": {"words": self.words, "keyword": self.keyword, "method": self.method},
        }

    def inputs(self) -> Sequence[Path]:
        return self.model.sources

    def anchored(self) -> "Decoding":
        sources = tuple(map(Path.absolute, self.model.sources))
        return replace(self, model=replace(self.model, sources=sources))

    def _question(self) -> Question:
        return Question.of(self.model, self.words, self.keyword)
