"""How close tracks come to the true sources. Scores are in dB, over the whole of each signal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unmingle.audio.reading import AudioInput, open_audio
from unmingle.errors import UnmingleError

# Keeps a perfect or an empty track's score finite, at ±120 dB.
_FLOOR = 1e-12


@dataclass(frozen=True)
class Score:
    """One reference's scores. ``track`` is None if none was left for it: it scores the mixture."""

    track: str | None
    snr: float
    si_sdr: float
    si_sdr_improvement: float


def snr(track: NDArray[Any], source: NDArray[Any]) -> float:
    """The source's energy over that of the track's error."""
    return _snr(*_products(track, source))


def si_sdr(track: NDArray[Any], source: NDArray[Any]) -> float:
    """The SNR against the source at whatever level fits best (Le Roux and others, 2019)."""
    return _si_sdr(*_products(track, source))


def score(
    tracks: Mapping[str, AudioInput],
    references: Mapping[str, AudioInput],
    mixture: "AudioInput | None" = None,
    *,
    sample_rate: int | None = None,
) -> dict[str, Score]:
    """Score each reference against the track of its name, or else the best of those left over.

    The ``mixture`` is the sum of the tracks unless given.

    >>> score(result.tracks, {"ann": "ann-clean.wav"}, sample_rate=16_000)["ann"].si_sdr
    """
    if not tracks or not references:
        raise UnmingleError("give at least one track and one reference")
    signals = [*references.values(), *tracks.values(), *([] if mixture is None else [mixture])]
    gram = _gram(signals, sample_rate)
    sources = len(references)
    mix = np.zeros(len(signals))
    mix[slice(sources, None) if mixture is None else -1] = 1
    for source, name in enumerate(references):
        if not gram[source, source]:
            raise UnmingleError(f"the reference {name!r} is silent, so nothing can be scored")

    def products(source: int, track: str | None) -> tuple[float, float, float]:
        weights = mix if track is None else np.eye(len(mix))[sources + list(tracks).index(track)]
        return float(weights @ gram @ weights), weights @ gram[source], gram[source, source]

    matched = {source: name for source, name in enumerate(references) if name in tracks}
    unmatched = [source for source in range(sources) if source not in matched]
    spare = [name for name in tracks if name not in references]
    if unmatched and spare:
        from scipy.optimize import linear_sum_assignment

        fits = [[_si_sdr(*products(source, name)) for name in spare] for source in unmatched]
        for row, column in zip(*linear_sum_assignment(fits, maximize=True), strict=True):
            matched[unmatched[row]] = spare[column]
    scores = {}
    for source, name in enumerate(references):
        track = matched.get(source)
        if not products(source, track)[0]:
            track = None
        own, before = products(source, track), products(source, None)
        scores[name] = Score(track, _snr(*own), _si_sdr(*own), _si_sdr(*own) - _si_sdr(*before))
    return scores


def _gram(signals: list[AudioInput], sample_rate: int | None) -> NDArray[np.float64]:
    """The inner product of every two signals, read a block at a time."""
    # Arrays alone can be scored without knowing their rate.
    files = [open_audio(signal) for signal in signals if not isinstance(signal, np.ndarray)]
    rate = sample_rate or (files[0].rate if files else 16_000)
    first, *others = opened = [open_audio(signal, rate) for signal in signals]
    for audio in others:
        if (audio.rate, audio.channels) != (first.rate, first.channels):
            raise UnmingleError(
                f"{audio.name}: has {audio.channels} channel(s) at {audio.rate} Hz, but "
                f"{first.name} has {first.channels} at {first.rate} Hz"
            )
    gram = np.zeros((len(opened), len(opened)))
    readers = [audio.blocks() for audio in opened]
    while any(map(len, blocks := [next(reader, np.zeros(0)) for reader in readers])):
        for audio, block in zip(opened, blocks, strict=True):
            if len(block) != len(blocks[0]):
                raise UnmingleError(f"{audio.name}: is not the same length as {first.name}")
        rows = np.stack([block.ravel() for block in blocks], dtype=np.float64)
        gram += rows @ rows.T
    return gram


def _products(track: NDArray[Any], source: NDArray[Any]) -> tuple[float, float, float]:
    track, source = (np.asarray(signal, np.float64).ravel() for signal in (track, source))
    return float(track @ track), float(track @ source), float(source @ source)


def _snr(track: float, cross: float, source: float) -> float:
    return _decibels(source, track - 2 * cross + source)


def _si_sdr(track: float, cross: float, source: float) -> float:
    explained = cross**2 / source
    return _decibels(explained, track - explained)


def _decibels(signal: float, error: float) -> float:
    ratio = signal / max(error, _FLOOR * signal) if signal else 0
    return float(10 * np.log10(max(ratio, _FLOOR)))
