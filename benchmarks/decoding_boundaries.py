"""Changes of the dominant speaker that a boundary finds within two frames, in per cent.

Changes are frequent, so two detectors that know little stand beside ours: a boundary in every
fifth frame, and the peaks of the deformable model's error with nothing else weighed.
"""

from collections import defaultdict

import numpy as np
from scipy.ndimage import maximum_filter1d

import unmingle
from benchmarks import cases
from benchmarks.measuring import show
from unmingle.decoding.boundaries import sounding, subband_sums, true_changes
from unmingle.decoding.deformable import decibels
from unmingle.decoding.features import TOP_HZ, framing_at
from unmingle.spectra.stft import power_of, stft

FRAMING = framing_at(cases.RATE)
FREQUENCIES = FRAMING.frequencies[FRAMING.frequencies < TOP_HZ]
KINDS = {"FF": "women", "MM": "men", "FM": "mixed", "MF": "mixed"}


def mixtures() -> list[tuple[str, cases.Case]]:
    """``pairs-same``, and each speaker's files of that list against one another."""
    sexes = {row["speaker"]: row["sex"] for row in cases.rows(cases.VOICES / "speakers.csv")}
    found = [(KINDS["".join(map(sexes.get, case.sources))], case) for case in cases.pairs("same")]
    for speaker in sexes:
        files = cases.recordings(speaker, "same")[:4]
        for a, b in zip(files[::2], files[1::2], strict=False):
            found.append(("same talker", cases.mixed({"a": a, "b": b})))
    return found


def error_peaks(power: np.ndarray) -> np.ndarray:
    deformation = unmingle.infer_deformation(decibels(power))
    error = subband_sums(deformation.errors / deformation.variances, FREQUENCIES)
    return error == maximum_filter1d(error, 3, axis=0)


def main() -> None:
    counts = defaultdict(lambda: np.zeros(5))
    for kind, case in mixtures():
        spectra = stft(np.stack(list(case.sources.values())), FRAMING)[..., : len(FREQUENCIES)]
        power = power_of(spectra.sum(axis=0))
        ours = unmingle.find_boundaries(power, FREQUENCIES)
        changes = true_changes(subband_sums(power_of(spectra), FREQUENCIES), ours.power)
        heard = sounding(ours.power)
        for name, found in {
            kind: ours.found,
            "~ all": ours.found,
            "~ all, the error's peaks": error_peaks(power) & heard,
            "~ all, every fifth frame": (np.arange(len(power)) % 5 == 0)[:, None] & heard,
        }.items():
            hits = [
                changes & maximum_filter1d(found, 5, 0),
                found & maximum_filter1d(changes, 5, 0),
            ]
            counts[name] += [*map(np.sum, [*hits, changes, found]), 1]
    show("pairs", "mixtures", "changes found", "boundaries true", "boundaries for each change")
    for name, (found, true, changes, boundaries, mixed) in sorted(counts.items()):
        figures = 100 * found / changes, 100 * true / boundaries, boundaries / changes
        show(name.lstrip("~ "), int(mixed), *figures)


if __name__ == "__main__":
    main()
