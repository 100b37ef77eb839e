"""Which shims this process has used."""

from __future__ import annotations

import dataclasses

from . import _tables

_names: set[str] = set()


@dataclasses.dataclass(frozen=True)
class UsedShim:
    """An old dotted name, and what to use in its place today."""

    name: str
    replacement: str


def record(name: str) -> None:
    """Notes a use of the table entry called `name`."""
    _names.add(name)


def used() -> list[UsedShim]:
    """The shims that this process has used, sorted by name."""
    return [UsedShim(name, _tables.by_name()[name].replacement) for name in sorted(_names)]
