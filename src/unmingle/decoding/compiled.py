"""Numba's compiler, with its cache wherever there is a folder to keep one in."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

#: The log of zero in compiled loops, which are allowed to assume that nothing is infinite.
NEVER = -1e30


def compiled(function: Function) -> Function:
    """Compile ``function`` on its first call."""
    try:
        return cast(Function, numba.njit(function, cache=True, fastmath=True, nogil=True))
    except RuntimeError:  # no folder is writable
        return cast(Function, numba.njit(function, fastmath=True, nogil=True))
