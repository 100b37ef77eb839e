"""What is shimmed. Each module here has a `SHIMS` sequence, and no name appears twice."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Mapping

from .._kinds import Shim


@functools.cache
def by_name() -> Mapping[str, Shim]:
    """Every entry of every table."""
    shims: dict[str, Shim] = {}
    for table in pkgutil.iter_modules(__path__):
        for shim in importlib.import_module(f".{table.name}", __name__).SHIMS:
            if shims.setdefault(shim.name, shim) is not shim:
                raise ValueError(f"{shim.name} is listed twice, once in table {table.name!r}")
    return shims


@functools.cache
def owners() -> frozenset[str]:
    """Every dotted name that has an entry somewhere under it."""
    paths = [name.split(".") for name in by_name()]
    return frozenset(".".join(path[:end]) for path in paths for end in range(1, len(path)))


def children(owner: str) -> list[tuple[str, Shim]]:
    """The entries directly under `owner`, each with the last part of its name."""
    parts = ((name.rpartition("."), shim) for name, shim in by_name().items())
    return [(child, shim) for (parent, _, child), shim in parts if parent == owner]


def enclosing(name: str) -> list[Shim]:
    """The entries for `name` and for the packages around it, innermost first."""
    path = name.split(".")
    names = (".".join(path[:end]) for end in range(len(path), 0, -1))
    return [by_name()[name] for name in names if name in by_name()]
