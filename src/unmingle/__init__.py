"""Give each person in a one-microphone recording a track of their own."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unmingle.batch.archive import separate_files as separate_files
    from unmingle.batch.jobs import Outcome as Outcome
    from unmingle.errors import UnmingleError as UnmingleError
    from unmingle.result import Result as Result
    from unmingle.scores import Score as Score
    from unmingle.scores import score as score
    from unmingle.separation import separate as separate
    from unmingle.streaming import Stream as Stream
    from unmingle.turns import Turn as Turn
    from unmingle.voices.enrolment import enroll as enroll
    from unmingle.voices.identification import identify as identify
    from unmingle.voices.voice import Voice as Voice

__version__ = "0.1.0"

# Each name is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Outcome": "batch.jobs",
    "Result": "result",
    "Score": "scores",
    "Stream": "streaming",
    "Turn": "turns",
    "UnmingleError": "errors",
    "Voice": "voices.voice",
    "enroll": "voices.enrolment",
    "identify": "voices.identification",
    "score": "scores",
    "separate": "separation",
    "separate_files": "batch.archive",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unmingle' has no attribute {name!r}")
    return getattr(import_module(f"unmingle.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
