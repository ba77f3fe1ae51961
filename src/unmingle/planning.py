"""Choosing the method from what the user has."""

from dataclasses import dataclass
from pathlib import Path

from unmingle.audio.reading import Audio
from unmingle.errors import UnmingleError
from unmingle.networks.refiner import RefinerMasker, can_refine
from unmingle.plan import Plan
from unmingle.progress import Progress
from unmingle.survey import survey
from unmingle.voices.cast import Cast
from unmingle.voices.masker import NmfMasker


@dataclass(frozen=True)
class Request:
    """What the user knows about a recording, and how they want it separated."""

    cast: Cast
    #: How many people are in it.
    speakers: int | None = None
    #: An RTTM or Audacity file of turns.
    labels: Path | None = None
    #: Whether a network refines what NMF finds.
    refine: bool = True
    threads: int = 1


def plan_for(audio: Audio, request: Request, progress: Progress) -> Plan:
    """Make the first pass over ``audio``."""
    voices = request.cast.named
    if request.refine and voices and can_refine(voices):
        surveyed = survey(audio, progress)
        return Plan(surveyed, RefinerMasker(voices, audio.rate, surveyed.bandwidth), voices=voices)
    if len(voices) < 2:
        raise UnmingleError("give at least two voices")
    surveyed = survey(audio, progress)
    return Plan(surveyed, NmfMasker(voices, audio.rate, surveyed.bandwidth), voices=voices)
