"""The files that ship with the package."""

from pathlib import Path

import safetensors.numpy

from unmingle.arrays import Floats

FOLDER = Path(__file__).parent / "weights"
GENERIC_FILE = FOLDER / "generic.safetensors"


def generic_dictionary() -> Floats:
    """Atoms of anybody's speech and of everyday noise, for the default recipe."""
    return safetensors.numpy.load_file(GENERIC_FILE)["dictionary"]


def network_file(name: str) -> Path:
    return FOLDER / f"{name}.onnx"
