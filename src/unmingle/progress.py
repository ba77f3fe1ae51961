"""How long work tells its caller where it is."""

from collections.abc import Callable
from typing import TypeAlias

#: Called with the name of a stage and the share of it that is done, from 0 to 1. An exception
#: that it raises cancels the work.
Progress: TypeAlias = Callable[[str, float], None]


def no_progress(stage: str, done: float) -> None:
    """The :data:`Progress` that tells nobody."""
