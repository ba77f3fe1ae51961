"""Learning a voice from samples of it."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unmingle import nmf
from unmingle.arrays import Flags, Floats
from unmingle.audio.reading import Audio, AudioInput, audio_files, open_audio
from unmingle.errors import UnmingleError
from unmingle.progress import Progress, no_progress
from unmingle.spectra.bandwidth import Bandwidth, bandwidth_of
from unmingle.survey import power_blocks
from unmingle.threads import single_threaded_products
from unmingle.voices.phonemes import learn_by_phoneme
from unmingle.voices.recipe import PRESETS, Analyser, Recipe, is_speech
from unmingle.voices.transcripts import read_words, transcript_beside
from unmingle.voices.voice import Voice

SHORTEST_SECONDS = 2.0
# Five minutes' worth. Of more speech than that, frames are taken evenly.
_MOST_FRAMES = 18_750
# With this many frames to each, no atom is a copy of one moment of the enrolment.
_FRAMES_PER_ATOM = 4
# The mean frame power of 16-bit dither is about a tenth of this.
_SILENT_POWER = 1e-9


@dataclass(frozen=True)
class Sample:
    """One enrolment recording, analysed."""

    audio: Audio
    #: ``(frames, bands)``, pauses included.
    features: Floats
    bandwidth: Bandwidth

    @property
    def speaking(self) -> Flags:
        return is_speech(self.features)


def enroll(
    audio: "AudioInput | Sequence[AudioInput]",
    name: str | None = None,
    *,
    preset: str = "default",
    phonemes: bool = False,
    sample_rate: int | None = None,
    progress: Progress = no_progress,
) -> Voice:
    """Learn a voice from recordings of that person alone: files, folders or arrays.

    Ten seconds will do, and two minutes is better. ``preset`` is ``"default"``, or
    ``"schmidt2006"`` for the recipe of Schmidt and Olsson's paper. With ``phonemes``, each
    English phoneme gets atoms of its own; a ``.txt`` transcript beside a file helps to find them.

    >>> ann = enroll(["ann-1.wav", "ann-2.m4a"], name="ann")
    """
    if preset not in PRESETS:
        raise UnmingleError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    recipe = PRESETS[preset]
    recordings = _opened(audio, sample_rate)
    with single_threaded_products():
        samples: list[Sample] = []
        for recording in recordings:
            progress("enrolling", len(samples) / (len(recordings) + 1))
            samples.append(analysed(recording, recipe))
        speech = training_frames(samples, recipe)
        seconds = round(len(speech) * recipe.hop_seconds, 2)
        if seconds < SHORTEST_SECONDS:
            raise _too_short(recordings, seconds)
        if phonemes:
            labels = phoneme_labels(samples, recipe, progress)
            dictionary, atom_labels = learn_phoneme_dictionary(speech, labels, recipe)
        else:
            dictionary, atom_labels = learn_dictionary(speech, recipe), None
    progress("enrolling", 1)
    paths = tuple(recording.path for recording in recordings if recording.path)
    if name is None:
        name = paths[0].stem if paths else "voice"
    return Voice(name, dictionary, recipe, widest(samples), seconds, atom_labels, paths)


def widest(samples: Sequence[Sample]) -> Bandwidth:
    return max((sample.bandwidth for sample in samples), key=lambda bandwidth: bandwidth.high)


def training_frames(samples: Sequence[Sample], recipe: Recipe) -> Floats:
    """The samples' speech, end to end, scaled for learning."""
    return np.concatenate([recipe.training_frames(s.features[s.speaking]) for s in samples])


def learn_dictionary(speech: Floats, recipe: Recipe) -> Floats:
    """The atoms for these training frames: the recipe's number, or fewer for little speech."""
    atoms, used = _atoms_and_frames(len(speech), recipe)
    return nmf.learn(np.ascontiguousarray(speech[used]), atoms, recipe.learning)[0]


def learn_phoneme_dictionary(
    speech: Floats, labels: NDArray[np.str_], recipe: Recipe
) -> tuple[Floats, tuple[str, ...]]:
    """As many atoms as :func:`learn_dictionary` gives, and the phoneme of each."""
    atoms, used = _atoms_and_frames(len(speech), recipe)
    return learn_by_phoneme(speech[used], labels[used], atoms, recipe.learning)


def phoneme_labels(
    samples: Sequence[Sample], recipe: Recipe, progress: Progress = no_progress
) -> NDArray[np.str_]:
    """The phoneme of each of :func:`training_frames`, by the transcripts where there are any."""
    from unmingle.voices.recogniser import Recogniser, labels_at

    # All are read first, so that one that cannot be is refused before the slow work.
    transcripts = [sample.audio.path and transcript_beside(sample.audio.path) for sample in samples]
    texts = [read_words(path) if path else [] for path in transcripts]
    recogniser = Recogniser()
    labels: list[NDArray[np.str_]] = []

    def overall(stage: str, done: float) -> None:
        progress(stage, (len(labels) + done) / len(samples))

    for sample, transcript, words in zip(samples, transcripts, texts, strict=True):
        found = recogniser.segment(sample.audio, words, overall)
        if (start := found.unmatched_from) is not None:
            where = f" from {start:.0f} s on" if start else ""
            warnings.warn(
                f"{transcript}: does not match what is said in {sample.audio.name}{where}; "
                "it may be a transcript of other audio, so phonemes were recognised without it",
                stacklevel=3,
            )
        times = recipe.framing(sample.audio.rate).times(np.flatnonzero(sample.speaking))
        labels.append(labels_at(found.phonemes, times))
    return np.concatenate(labels)


def _atoms_and_frames(frames: int, recipe: Recipe) -> tuple[int, slice]:
    atoms = max(min(recipe.atoms, frames // _FRAMES_PER_ATOM), 1)
    return atoms, slice(None, None, -(-frames // _MOST_FRAMES))


def _opened(audio: "AudioInput | Sequence[AudioInput]", sample_rate: int | None) -> list[Audio]:
    sources: list[AudioInput] = []
    for source in audio if isinstance(audio, Sequence) and not isinstance(audio, str) else [audio]:
        if isinstance(source, str | os.PathLike) and Path(source).is_dir():
            if not (found := audio_files(Path(source))):
                raise UnmingleError(f"{source}: has no audio files")
            sources += found
        else:
            sources.append(source)
    if not sources:
        raise UnmingleError("give at least one recording to enrol from")
    return [open_audio(source, sample_rate) for source in sources]


def analysed(audio: Audio, recipe: Recipe) -> Sample:
    analyser = Analyser(recipe, audio.rate)
    total = np.zeros(len(analyser.framing.frequencies), np.float32)
    blocks = []
    for power in power_blocks(audio, analyser.framing):
        total += power.sum(axis=0)
        blocks.append(analyser.features(power))
    if not blocks:
        raise _too_short([audio], 0)
    features = np.concatenate(blocks)
    if total.sum() < _SILENT_POWER * len(features) or not features.any():
        raise UnmingleError(f"{audio.name}: is silent, so there is no voice to learn from it")
    return Sample(audio, features, bandwidth_of(total, analyser.framing.frequencies))


def _too_short(recordings: list[Audio], seconds: float) -> UnmingleError:
    return UnmingleError(
        f"{', '.join(recording.name for recording in recordings)}: too short, with "
        f"{seconds:.1f} s of speech; a voice needs {SHORTEST_SECONDS:.0f} s, and 10 s is better"
    )
