"""Which shims this process has used, and which names it found unimplemented."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator

from . import advice, registry

# Name: its replacement, unless its entry has that.
_names: dict[str, str | None] = {}
# Name: the first line that asked for it.
_unimplemented: dict[str, str] = {}


@dataclasses.dataclass(frozen=True)
class UsedShim:
    """A shim that was used.

    Attributes:
        name: The dotted name that the old code spelled.
        replacement: What to use in its place today.
    """

    name: str
    replacement: str


@dataclasses.dataclass(frozen=True)
class UnimplementedName:
    """A name for which the script got a placeholder.

    Attributes:
        name: The dotted name that the old code spelled.
        location: The first "file:line" that imported or used it.
        advice: A sentence on what to use today, or "" where none is known.
    """

    name: str
    location: str
    advice: str


def record(name: str, replacement: str | None = None) -> None:
    """Notes a use of the entry called `name`, or of a name with no entry and this `replacement`."""
    _names[name] = replacement


def record_unimplemented(name: str, location: str) -> None:
    """Notes that the line at `location` imported or used a placeholder."""
    _unimplemented.setdefault(name, location)


def used() -> list[UsedShim]:
    """Lists the shims that this process has used.

    Returns:
        One item for each shim, sorted by name.
    """
    found = []
    for name, replacement in sorted(_names.items()):
        if replacement is None and (shim := registry.get(name)):
            replacement = shim.replacement
        if replacement is not None:
            found.append(UsedShim(name, replacement))
    return found


def unimplemented() -> list[UnimplementedName]:
    """The names for which this process got a placeholder, sorted."""
    names = sorted(_unimplemented.items())
    return [UnimplementedName(name, line, advice.remedy(name)) for name, line in names]


@contextlib.contextmanager
def apart() -> Iterator[Callable[[], list[UsedShim]]]:
    """Keeps the uses within a `with` block out of the process's list, and yields their own."""
    global _names
    outer, _names = _names, {}
    try:
        yield used
    finally:
        _names = outer
