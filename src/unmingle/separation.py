"""Separating one recording into memory."""

import os
from pathlib import Path

from unmingle.audio.reading import AudioInput, open_audio
from unmingle.planning import Request, plan_for
from unmingle.progress import Progress, no_progress
from unmingle.result import Result
from unmingle.threads import default_threads
from unmingle.voices.cast import Voices, cast_of


def separate(
    audio: AudioInput,
    voices: Voices = None,
    *,
    sample_rate: int | None = None,
    speakers: int | None = None,
    labels: str | os.PathLike[str] | None = None,
    refine: bool = True,
    segmentation: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Result:
    """Give each person in a recording a track of their own.

    ``audio`` is a file, or an array shaped ``(frames,)`` or ``(frames, channels)`` at
    ``sample_rate``. Each of ``voices`` gets a track under its name. ``speakers`` is the number of
    people; those beyond the named are found. ``labels`` is an RTTM or Audacity file with some or
    all of the turns. ``refine=False`` gives plain NMF. ``segmentation`` is a folder with
    pyannote's model, in place of the one that is fetched.

    >>> separate("talk.wav", [ann, bob]).save("tracks")
    """
    recording = open_audio(audio, sample_rate)
    labels = None if labels is None else Path(labels)
    folder = None if segmentation is None else Path(segmentation)
    threads = threads or default_threads()
    request = Request(cast_of(voices), speakers, labels, refine, folder, threads)
    return Result.of(plan_for(recording, request, progress), request.threads, progress)
