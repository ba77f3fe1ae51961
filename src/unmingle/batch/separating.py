"""Separation as a batch's method: the voices that all recordings share, and each one's own."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from os import urandom
from pathlib import Path
from typing import Any

from unmingle.audio.reading import Audio
from unmingle.batch.jobs import Method
from unmingle.manifest import digest
from unmingle.plan import Plan
from unmingle.planning import Request, plan_for
from unmingle.progress import Progress
from unmingle.voices.cast import Cast, cast_of

# A voice takes 160 kB, so these take 160 MB at most.
_KEPT_VOICES = 1_024
_loading = threading.Lock()


@dataclass(frozen=True)
class Separating(Method):
    request: Request
    #: This recording's own voices, each a name, or None, and a path. A worker loads each once.
    own_voices: tuple[tuple[str | None, Path], ...] = ()
    #: A worker may outlive a batch, and by the next one a voice's file may have changed.
    batch: bytes = field(default_factory=lambda: urandom(8))

    def plan(self, audio: Audio, threads: int, progress: Progress) -> Plan:
        return plan_for(audio, replace(self.request, cast=self._cast(), threads=threads), progress)

    def made_from(self) -> dict[str, Any]:
        cast, request = self._cast(), self.request
        return {
            "voices": {voice.name: voice.fingerprint for voice in cast.named},
            "candidates": {voice.name: voice.fingerprint for voice in cast.candidates},
            "labels": {"sha256": digest(request.labels)} if request.labels else {},
            "options": {"speakers": request.speakers, "refine": request.refine},
        }

    def inputs(self) -> Sequence[Path]:
        sources = [path for voice in self._cast().everyone for path in voice.sources]
        return [*sources, self.request.labels] if self.request.labels else sources

    def anchored(self) -> "Separating":
        request = self.request
        named, candidates = (
            tuple(replace(v, sources=tuple(map(Path.absolute, v.sources))) for v in voices)
            for voices in (request.cast.named, request.cast.candidates)
        )
        labels = request.labels and request.labels.absolute()
        folder = request.segmentation and request.segmentation.absolute()
        cast = Cast(named, candidates)
        return replace(
            self,
            request=replace(request, cast=cast, labels=labels, segmentation=folder),
            own_voices=tuple((name, path.absolute()) for name, path in self.own_voices),
        )

    def _cast(self) -> Cast:
        with _loading:
            casts = [self.request.cast, *(_loaded(self.batch, *own) for own in self.own_voices)]
        return Cast(
            tuple(voice for cast in casts for voice in cast.named),
            tuple(voice for cast in casts for voice in cast.candidates),
        )


@lru_cache(_KEPT_VOICES)
def _loaded(batch: bytes, name: str | None, path: Path) -> Cast:
    return cast_of(path if name is None else {name: path})
