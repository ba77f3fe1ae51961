"""Choosing the method from what the user has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from unmingle.audio.labels import read_labels
from unmingle.audio.reading import Audio
from unmingle.errors import UnmingleError
from unmingle.networks.adaptation import blind_masker, known_masker, overlapped_share
from unmingle.networks.refiner import can_refine
from unmingle.plan import Plan
from unmingle.progress import Progress
from unmingle.survey import Survey, survey
from unmingle.voices.cast import Cast
from unmingle.voices.masker import NmfMasker
from unmingle.voices.voice import Voice

MOST_SPEAKERS = 20
# Two people in a clip this short are split blind, if both are heard in so much of the speech.
_CLIP_SECONDS, _THROUGHOUT = 30.0, 0.55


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
    #: A folder with pyannote's model.
    segmentation: Path | None = None
    threads: int = 1

    def __post_init__(self) -> None:
        named = len(self.cast.named)
        if self.speakers is None:
            return
        if self.speakers not in range(1, MOST_SPEAKERS + 1):
            raise UnmingleError(
                f"the number of speakers must be from 1 to {MOST_SPEAKERS}, not {self.speakers}"
            )
        if self.speakers < named:
            raise UnmingleError(
                f"{named} voices are named, but the number of speakers is {self.speakers}; "
                "to have those present picked out, give a folder of voices"
            )


def plan_for(audio: Audio, request: Request, progress: Progress) -> Plan:
    """Make the first pass over ``audio``."""
    cast, speakers = request.cast, request.speakers
    surveyed = survey(audio, progress)
    if not (request.refine and can_refine(cast.everyone)):
        return _plain(surveyed, request, progress)
    labels = []
    if request.labels:
        stem = audio.path.stem if audio.path else None
        labels = read_labels(request.labels, stem, surveyed.seconds)
    voices = _present(surveyed, request, progress)
    if cast.everyone and not labels and (speakers or 0) <= len(voices):
        return Plan(surveyed, known_masker(voices, surveyed), voices=voices)
    clip = speakers == 2 and not voices and not labels and surveyed.seconds <= _CLIP_SECONDS
    if clip and overlapped_share(surveyed) >= _THROUGHOUT:
        return Plan(surveyed, blind_masker(surveyed))

    from unmingle.conversation.people import conversation_plan

    return conversation_plan(
        surveyed,
        voices,
        labels,
        speakers=speakers,
        segmentation=request.segmentation,
        threads=request.threads,
        progress=progress,
    )


def _present(surveyed: Survey, request: Request, progress: Progress) -> Sequence[Voice]:
    """The named voices, and those from folders who are heard."""
    cast, speakers = request.cast, request.speakers
    if not cast.candidates or speakers == len(cast.named):
        return cast.named
    from unmingle.voices.identification import present_in

    heard = present_in(surveyed, cast.everyone, speakers, progress)
    return [*cast.named, *(voice for voice in heard if voice in cast.candidates)][:speakers]


def _plain(surveyed: Survey, request: Request, progress: Progress) -> Plan:
    known = len(request.cast.everyone)
    if request.labels or known < max(request.speakers or 0, 2):
        method = (
            f"the preset {request.cast.everyone[0].recipe.preset}"
            if request.refine
            else "plain NMF"
        )
        raise UnmingleError(f"{method} needs a voice for everybody, at least two, and no labels")
    if not (voices := _present(surveyed, request, progress)):
        raise UnmingleError(f"{surveyed.audio.name}: none of the {known} voices is heard in it")
    return Plan(surveyed, NmfMasker(voices, surveyed.audio.rate, surveyed.bandwidth), voices=voices)
