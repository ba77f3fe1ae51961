"""A trained model of a small vocabulary, and its file. docs/decode.md describes the format."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.decoding.gaussians import Gaussians
from unmingle.decoding.graph import Topology
from unmingle.decoding.missing import FEATURES, MissingData
from unmingle.decoding.network import Weights
from unmingle.errors import UnmingleError
from unmingle.files import new_file
from unmingle.stored import Tensors, reading_stored, stored_bytes

FORMAT_VERSION = 1
SUFFIX = ".model"
#: The models that come with unmingle, by name.
SHIPPED = {"digits": Path(__file__).parent / "models" / f"digits{SUFFIX}"}

_LOWER = np.tril_indices(FEATURES)


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Word HMMs, whose states are scored by a network and by Gaussians."""

    words: tuple[str, ...]
    #: The words allowed at each position of a sentence; None if any word may follow any.
    grammar: tuple[tuple[str, ...], ...] | None
    #: As they are stored, so that a model decodes the same before saving and after loading.
    tensors: Tensors = field(repr=False)
    #: The files that it was read or learnt from, which no output may replace. Not stored.
    sources: tuple[Path, ...] = field(default=(), repr=False)

    @cached_property
    def topology(self) -> Topology:
        return Topology(self.tensors["word.states"], self.tensors["state.stay"])

    @cached_property
    def network(self) -> Weights:
        return {
            name.removeprefix("network."): values * self.tensors.get(f"scale.{name}", np.float32(1))
            for name, values in self.tensors.items()
            if name.startswith("network.")
        }

    @cached_property
    def missing_data(self) -> MissingData:
        means = self.tensors["gaussian.means"]
        roots = np.zeros((*means.shape, FEATURES), np.float32)
        roots[..., *_LOWER] = self.tensors["gaussian.roots"]
        weights = self.tensors["gaussian.log_weights"]
        return MissingData(Gaussians(weights, means, roots @ roots.swapaxes(-1, -2)))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that is stored."""
        digest = hashlib.sha256(json.dumps(self._description(), sort_keys=True).encode())
        for name, values in sorted(self.tensors.items()):
            digest.update(f"{name} {values.dtype} {list(values.shape)}".encode() + values.tobytes())
        return digest.hexdigest()

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a ``.model`` file. Without ``force``, an existing file is left alone."""
        description = self._description() | {"sha256": self.fingerprint}
        inputs = [source for source in self.sources if source.suffix.lower() != SUFFIX]
        with new_file(Path(path), force=force, inputs=inputs) as temporary:
            temporary.write_bytes(stored_bytes(description, self.tensors))

    @classmethod
    def load(cls, model: str | os.PathLike[str]) -> "Recogniser":
        """Read a ``.model`` file, or the shipped model ``"digits"``."""
        if isinstance(model, str) and model in SHIPPED:
            return _shipped(model)
        path = Path(model)
        if not path.is_file():
            raise UnmingleError(
                f"{path}: no such file; a model is digits, or a {SUFFIX} from `train`"
            )
        wanted = "a model from `train`"
        with reading_stored(path, "model", FORMAT_VERSION, wanted) as (stored, tensors):
            grammar = stored["grammar"] and tuple(map(tuple, stored["grammar"]))
            loaded = cls(tuple(stored["words"]), grammar, tensors, (path,))
            if stored["sha256"] != loaded.fingerprint:
                raise ValueError("wrong digest")
        return loaded

    def _description(self) -> dict[str, Any]:
        return {
            "format": "model",
            "version": FORMAT_VERSION,
            "words": self.words,
            "grammar": self.grammar,
        }


def packed(
    topology: Topology,
    counts: Sequence[int],
    shares: Floats,
    gaussians: Gaussians,
    network: Weights,
) -> dict[str, NDArray[Any]]:
    """A model's tensors. ``counts`` are each word's examples, ``shares`` each state's frames."""
    tensors: dict[str, NDArray[Any]] = {
        "word.states": topology.lengths,
        "word.examples": np.array(counts, np.int32),
        "state.stay": topology.stay,
        "state.share": shares,
        "gaussian.log_weights": gaussians.log_weights,
        "gaussian.means": gaussians.means,
        "gaussian.roots": np.linalg.cholesky(gaussians.covariances)[..., *_LOWER].astype(
            np.float16
        ),
    }
    for name, values in network.items():
        if values.ndim == 2 and name != "white":
            scale = tensors[f"scale.network.{name}"] = np.abs(values).max(axis=0) / 127
            tensors[f"network.{name}"] = np.rint(values / scale).astype(np.int8)
        else:
            tensors[f"network.{name}"] = values
    # Laid out as they will be when loaded, so that sums run in the same order.
    return {name: np.ascontiguousarray(values) for name, values in tensors.items()}


@cache
def _shipped(name: str) -> Recogniser:
    return Recogniser.load(SHIPPED[name])
