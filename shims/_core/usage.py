"""Which shims this process has used."""

from __future__ import annotations

import dataclasses

from . import registry

_names: set[str] = set()


@dataclasses.dataclass(frozen=True)
class UsedShim:
    """A shim that was used.

    Attributes:
        name: The dotted name that the old code spelled.
        replacement: What to use in its place today.
    """

    name: str
    replacement: str


def record(name: str) -> None:
    """Notes a use of the entry called `name`."""
    _names.add(name)


def used() -> list[UsedShim]:
    """Lists the shims that this process has used.

    Returns:
        One item for each shim, sorted by name.
    """
    shims = filter(None, map(registry.get, sorted(_names)))
    return [UsedShim(shim.name, shim.replacement) for shim in shims]
