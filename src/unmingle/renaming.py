"""Giving tracks other names."""

from collections.abc import Mapping, Sequence

from unmingle.errors import UnmingleError
from unmingle.names import REST, check_names


def new_names(names: Sequence[str], changes: Mapping[str, str]) -> dict[str, str]:
    """What each of ``names`` becomes, provided that the tracks can be saved under those names."""
    for old, new in changes.items():
        if old not in names:
            raise UnmingleError(f"there is no track {old!r}; choose from {', '.join(names)}")
        if old == REST != new:
            raise UnmingleError(f"{REST!r} is everybody else's track, and keeps its name")
    renamed = {name: changes.get(name, name) for name in names}
    check_names(new for old, new in renamed.items() if old != REST)
    return renamed
