"""A dictionary made of one small dictionary for each phoneme: the paper's segmented approach."""

import numpy as np
from numpy.typing import NDArray

from unmingle import nmf
from unmingle.arrays import Floats, Indices

#: The CMU dictionary's phonemes, by kind, each with a word that has it.
KINDS = {
    "vowels": {
        "IY": "beat", "IH": "bit", "EY": "bait", "EH": "bet", "AE": "bat", "AH": "but",
        "ER": "bird", "AA": "father", "AO": "bought", "OW": "boat", "UH": "book", "UW": "boot",
        "AY": "bite", "AW": "bout", "OY": "boy",
    },
    "glides": {"W": "we", "Y": "you", "L": "lay", "R": "ray"},
    "nasals": {"M": "me", "N": "no", "NG": "sing"},
    "fricatives": {
        "V": "vie", "DH": "then", "Z": "zoo", "ZH": "vision", "JH": "joy",
        "F": "fee", "TH": "thin", "S": "sea", "SH": "she", "CH": "chew", "HH": "he",
    },
    "stops": {"B": "bee", "D": "day", "G": "go", "P": "pea", "T": "tea", "K": "key"},
}  # fmt: skip
PHONEMES = {phoneme: word for kind in KINDS.values() for phoneme, word in kind.items()}
#: The label of breaths, and of whatever else is loud but is no phoneme.
SILENCE = "SIL"


def learn_by_phoneme(
    speech: Floats, labels: NDArray[np.str_], atoms: int, settings: nmf.Settings
) -> tuple[Floats, tuple[str, ...]]:
    """``atoms`` in all for ``(frames, bands)`` with these labels, and the label of each atom."""
    names = [name for name in (*PHONEMES, SILENCE) if name in labels]
    parts = [speech[labels == name] for name in names]
    sizes = share_out(atoms, np.array([len(part) for part in parts]))
    learnt = [
        nmf.learn(part, size, settings)[0] for part, size in zip(parts, sizes, strict=True) if size
    ]
    return np.concatenate(learnt), tuple(np.repeat(names, sizes).tolist())


def share_out(atoms: int, frames: Indices) -> Indices:
    """Each atom in turn goes to the phoneme that would then have the most frames to an atom.

    So a rare phoneme gets none before it gets one that is a copy of a moment of the enrolment.
    """
    frames_to_an_atom = frames[:, None] / np.arange(1, atoms + 1)
    winners = np.argsort(-frames_to_an_atom, axis=None, kind="stable")[:atoms] // atoms
    return np.bincount(winners, minlength=len(frames))
