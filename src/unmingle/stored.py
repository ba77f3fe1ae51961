"""What ``.voice`` and ``.model`` files share: tensors, and a description with a version."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from unmingle.errors import UnmingleError

Tensors: TypeAlias = Mapping[str, NDArray[Any]]


def stored_bytes(description: dict[str, Any], tensors: Tensors) -> bytes:
    # safetensors scrambles an array that is not contiguous.
    contiguous = {name: np.ascontiguousarray(values) for name, values in tensors.items()}
    return safetensors.numpy.save(contiguous, {"unmingle": json.dumps(description, sort_keys=True)})


@contextmanager
def reading_stored(
    path: Path, kind: str, newest: int, wanted: str
) -> Iterator[tuple[dict[str, Any], Tensors]]:
    """A file's description and tensors. If the caller trips over them, it is not as ``wanted``."""
    try:
        with safetensors.safe_open(path, "np") as file:
            description = json.loads(file.metadata()["unmingle"])
            if description["format"] == kind and description["version"] > newest:
                raise UnmingleError(
                    f"{path}: was made by a newer unmingle (format {description['version']}); "
                    "upgrade to use it"
                )
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
        yield description, tensors
    except OSError as error:
        raise UnmingleError(f"{path}: {error.strerror or 'cannot be read'}") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UnmingleError(f"{path}: is damaged, or not {wanted}") from error
