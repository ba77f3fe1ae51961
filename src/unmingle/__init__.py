"""Give each person in a one-microphone recording a track of their own."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unmingle.batch.archive import separate_files as separate_files
    from unmingle.batch.jobs import Outcome as Outcome
    from unmingle.decoding.boundaries import find_boundaries as find_boundaries
    from unmingle.decoding.deformable import infer_deformation as infer_deformation
    from unmingle.decoding.filling import fill as fill
    from unmingle.decoding.layers import fill_bins as fill_bins
    from unmingle.decoding.layers import split_layers as split_layers
    from unmingle.decoding.queyranne import queyranne as queyranne
    from unmingle.decoding.recogniser import Recogniser as Recogniser
    from unmingle.decoding.regions import find_regions as find_regions
    from unmingle.decoding.teaching import train as train
    from unmingle.errors import UnmingleError as UnmingleError
    from unmingle.result import Result as Result
    from unmingle.scores import Score as Score
    from unmingle.scores import score as score
    from unmingle.separation import separate as separate
    from unmingle.streaming import Stream as Stream
    from unmingle.transcription import decode as decode
    from unmingle.turns import Turn as Turn
    from unmingle.voices.enrolment import enroll as enroll
    from unmingle.voices.identification import identify as identify
    from unmingle.voices.voice import Voice as Voice

__version__ = "0.1.0"

# Each name is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Outcome": "batch.jobs",
    "Recogniser": "decoding.recogniser",
    "Result": "result",
    "Score": "scores",
    "Stream": "streaming",
    "Turn": "turns",
    "UnmingleError": "errors",
    "Voice": "voices.voice",
    "decode": "transcription",
    "enroll": "voices.enrolment",
    "fill": "decoding.filling",
    "fill_bins": "decoding.layers",
    "find_boundaries": "decoding.boundaries",
    "find_regions": "decoding.regions",
    "identify": "voices.identification",
    "infer_deformation": "decoding.deformable",
    "queyranne": "decoding.queyranne",
    "score": "scores",
    "separate": "separation",
    "separate_files": "batch.archive",
    "split_layers": "decoding.layers",
    "train": "decoding.teaching",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unmingle' has no attribute {name!r}")
    return getattr(import_module(f"unmingle.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
