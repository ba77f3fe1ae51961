"""Draws the pictures of docs/paper-blind-decoding.md."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import unmingle
from benchmarks import cases
from benchmarks.decoding import FRAMING, RATE, pairs
from unmingle.decoding.boundaries import SUBBAND_EDGES, subband_of, subband_sums, true_changes
from unmingle.decoding.deformable import decibels
from unmingle.decoding.features import TOP_HZ
from unmingle.decoding.filling import framing_for_gaps
from unmingle.spectra.stft import power_of, stft

IMAGES = Path(__file__).resolve().parents[1] / "docs/images"


def panels(rows: int, columns: int) -> np.ndarray:
    size = (10, 2.9 * rows)
    _, axes = plt.subplots(
        rows, columns, figsize=size, sharex=True, sharey=True, layout="constrained"
    )
    plt.gcf().supxlabel("seconds", size="medium")
    plt.gcf().supylabel("kHz", size="medium")
    return axes.ravel()


def draw(axes, title: str, values: np.ndarray, hop: float, limits, colours="gray_r", alpha=1.0):
    axes.set_title(title, size="medium")
    place = (0, len(values) * hop, 0, TOP_HZ / 1_000)
    style = {"origin": "lower", "aspect": "auto", "interpolation": "nearest", "alpha": alpha}
    return axes.imshow(values.T, colours, vmin=limits[0], vmax=limits[1], extent=place, **style)


def save(name: str) -> None:
    plt.savefig(IMAGES / f"decoding-{name}.png", dpi=80)


def one_speaker() -> None:
    framing = framing_for_gaps(cases.RATE)
    hop, bin_hz = framing.hop / cases.RATE, framing.frequencies[1]
    speech = cases.read(cases.recordings("84", "same")[0])[8_000:26_000]
    levels = decibels(power_of(stft(speech, framing))[3:-3, framing.frequencies < TOP_HZ])
    limits = levels.min(), levels.max()

    left, right = panels(1, 2)
    draw(left, "Speech", levels, hop, limits)
    motion = unmingle.infer_deformation(levels).motion
    plt.colorbar(draw(right, "Expected shift", motion, hop, (-2, 2), "RdBu_r"), label="bins upward")
    save("deformation")

    layers = unmingle.split_layers(levels, bin_hz)
    hidden = np.zeros(levels.shape, bool)
    hidden[14:21], hidden[40:48, :70], hidden[66:72] = True, True, True
    axes = panels(2, 3)
    draw(axes[0], "Speech", levels, hop, limits)
    draw(axes[1], "= harmonics", layers.harmonics, hop, (-15, 15))
    draw(axes[2], "+ formants", layers.formants, hop, limits)
    draw(axes[3], "Hidden cells", levels, hop, limits)
    draw(axes[3], "Hidden cells", np.where(hidden, 1, np.nan), hop, (0, 2), "Blues")
    for count, title in ((1, "Filled in by one layer"), (2, "Filled in by two")):
        filled = unmingle.fill_bins(levels, bin_hz, hidden, layers=count)
        draw(axes[3 + count], title, filled, hop, limits)
    save("layers")


def two_speakers() -> None:
    pair, hop = pairs("fsdd")[1], FRAMING.hop / RATE
    frequencies = FRAMING.frequencies[FRAMING.frequencies < TOP_HZ]
    spectra = stft(pair.sources, FRAMING)[..., : len(frequencies)]
    power, subbands = power_of(spectra.sum(axis=0)), subband_of(frequencies)
    levels, sources = decibels(power), subband_sums(power_of(spectra), frequencies)
    boundaries = unmingle.find_boundaries(power, frequencies)
    regions = unmingle.find_regions(boundaries)
    result = unmingle.decode(pair.sources.sum(axis=0), words=3, method="paper", sample_rate=RATE)
    owners = result.plan.masker.region_owners[regions + 1]
    truth = sources[0] > sources[1]
    if np.average(owners == truth, weights=boundaries.power) < 0.5:
        truth = ~truth

    axes, edges = panels(2, 2), np.array(SUBBAND_EDGES) / 1_000
    starts = np.diff(regions, axis=0, prepend=-1) != 0
    for panel, title, lines, sides in (
        (axes[0], "Boundaries found", boundaries.found, None),
        (axes[1], f"{regions.max() + 1} regions", starts, None),
        (
            axes[2],
            "Truth: " + " / ".join(map(" ".join, pair.texts)),
            true_changes(sources, boundaries.power),
            truth,
        ),
        (axes[3], "Found: " + " / ".join(result.transcripts.values()), starts, owners),
    ):
        draw(panel, title, levels, hop, (levels.min(), levels.max()))
        if sides is not None:
            tint = np.where(regions < 0, np.nan, sides)[:, subbands]
            draw(panel, title, tint, hop, (-0.3, 1.3), "coolwarm", 0.45)
        frames, bands = np.nonzero(lines)
        panel.vlines(
            frames * hop, edges[bands], edges[bands + 1], "darkred" if sides is None else "k", lw=1
        )
        panel.hlines(edges[1:-1], 0, len(levels) * hop, "k", lw=0.5)
    save("regions")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    one_speaker()
    two_speakers()
