"""What every way of separating is, as the pipeline sees it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from unmingle.arrays import Complexes, Floats
from unmingle.spectra.stft import Framing


@dataclass(frozen=True)
class Block:
    """A stretch of spectrogram."""

    #: ``(frames, bins)``, summed over channels. It includes the context and look-ahead that the
    #: masker asked for, as far as the audio has them.
    power: Floats
    #: The number, in the whole recording, of the first of those frames.
    first: int
    #: Which of those frames need masks.
    own: slice


class Masker(ABC):
    """Gives masks that sum to one. Whatever needs a first pass is made from that pass."""

    #: One for each track.
    names: Sequence[str]
    framing: Framing
    #: Frames masked at once.
    step: int = 2_048
    #: Frames needed before and after those.
    context: int = 0
    look_ahead: int = 0
    #: A masker that keeps state gets its blocks one at a time, in order. Others may get several
    #: at once, on different threads.
    stateful: bool = False

    @abstractmethod
    def masks(self, block: Block) -> Floats | Complexes:
        """``(tracks, own frames, bins)``. Treble bins may be left off: they follow those below."""
