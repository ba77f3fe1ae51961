"""Filling gaps of 20 to 100 ms in read speech: the log-spectral error of each way, in dB.

The error is the root mean square over a frame's bins, on a spectrogram with a range of 60 dB; the
mean over the frames that the gap spoils; and then over gaps.
"""

import argparse

import numpy as np

import unmingle
from benchmarks import cases
from benchmarks.measuring import show
from unmingle.decoding.filling import framing_for_gaps, spoilt_frames
from unmingle.spectra.stft import power_of, stft

FRAMING = framing_for_gaps(cases.RATE)
CONTEXT = 2_400  # samples on each side of a gap
WAYS = ["repeat the last frame", "straight lines", "one layer", "two layers"]
SOUNDS = ["audio: silence", "audio: last 20 ms looped", "audio: `fill`", "its loudness"]


def errors(sound: np.ndarray, gap: slice) -> list[float]:
    """In the order of WAYS, then SOUNDS."""
    inside = slice(FRAMING.overlap - 1, len(sound) // FRAMING.hop)
    floor = power_of(stft(sound, FRAMING)).max() * np.float32(1e-6)

    def levels(samples: np.ndarray) -> np.ndarray:
        return 10 * np.log10(power_of(stft(samples, FRAMING))[inside] + floor)

    missing = np.zeros(len(sound), bool)
    missing[gap] = True
    spoilt = spoilt_frames(missing, FRAMING)[inside]
    before, after = np.flatnonzero(spoilt)[[0, -1]] + [-1, 1]
    silenced, looped = sound * ~missing, sound.copy()
    looped[gap] = np.resize(sound[gap.start - 320 : gap.start], missing.sum())
    truth, heard = levels(sound), levels(silenced)
    hidden = np.broadcast_to(spoilt[:, None], truth.shape)
    times = (gap.start / cases.RATE, gap.stop / cases.RATE)
    repaired = unmingle.fill(silenced, [times], sample_rate=cases.RATE)
    guesses = [
        heard[before],
        np.linspace(heard[before], heard[after], after - before + 1)[1:-1],
        *(
            unmingle.fill_bins(heard, FRAMING.frequencies[1], hidden, layers=n)[spoilt]
            for n in (1, 2)
        ),
        heard[spoilt],
        levels(looped)[spoilt],
        levels(repaired)[spoilt],
    ]
    found = [np.sqrt(((guess - truth[spoilt]) ** 2).mean(axis=1)).mean() for guess in guesses]
    return [*found, 20 * np.log10(repaired[gap].std() / sound[gap].std())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gaps", type=int, default=48, help="gaps of each length")
    count = parser.parse_args().gaps
    random = np.random.default_rng(0)
    sounds = [cases.read(cases.recordings(name, "other")[0]) for name in cases.speakers()]
    show("gap", *WAYS, *SOUNDS)
    for milliseconds in (20, 40, 60, 80, 100):
        gap, found = slice(CONTEXT, CONTEXT + milliseconds * cases.RATE // 1_000), []
        while len(found) < count:
            sound = sounds[len(found) % len(sounds)]
            excerpt = sound[random.integers(len(sound) - gap.stop - CONTEXT) :][
                : gap.stop + CONTEXT
            ]
            # A gap in a pause needs no repair.
            if excerpt[gap].std() > 0.3 * sound.std():
                found.append(errors(excerpt, gap))
        show(f"{milliseconds} ms", *map(float, np.mean(found, axis=0)))


if __name__ == "__main__":
    main()
