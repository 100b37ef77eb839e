"""The kinds of entry in a file's `SHIMS`.

Every `name` is the dotted path that an old script spells, with `tensorflow` standing for the TF1
API. Every `replacement` says what to use today, and appears in reports and errors.

A reference is a string, "module" or "module:attribute", which is imported on first use. `__name__`
refers to the declaring file, and a leading dot to another file of `tf1compat.shims`.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any


@dataclasses.dataclass(frozen=True)
class Alias:
    """A missing attribute or module. Where the name still exists, it is left alone.

    `target` is a reference or the value itself. A reference is also the default `replacement`.
    """

    name: str
    target: Any
    replacement: str = ""

    def __post_init__(self) -> None:
        if not self.replacement:
            if not isinstance(self.target, str):
                raise TypeError(f"the shim {self.name} must name its replacement")
            path = self.target.replace(":", ".").removeprefix("builtins.")
            object.__setattr__(self, "replacement", path)


@dataclasses.dataclass(frozen=True)
class Package:
    """A missing module, made of the entries under its name and the attributes of `sources`.

    The sources are references, and the first that has an attribute wins. The packages between this
    one and an entry further down need no entry of their own.
    """

    name: str
    sources: Sequence[str]
    replacement: str


@dataclasses.dataclass(frozen=True)
class Wrap:
    """A callable that still exists, but refuses an old form of call.

    `wrap(stock)` returns what takes its place, as soon as the owning module is imported. That must
    pass every valid call on unchanged, and call `record(name)` for the old form.
    """

    name: str
    wrap: Callable[[Any], Any]
    replacement: str


@dataclasses.dataclass(frozen=True)
class Patch:
    """Any other change, such as a new method. The code that it adds calls `record(name)`.

    `apply()` runs as soon as the module at the declaring file's path is imported.
    """

    name: str
    apply: Callable[[], None]
    replacement: str


@dataclasses.dataclass(frozen=True)
class Gone:
    """A name with no shim. Using it, or a name under it, raises an error with the replacement."""

    name: str
    replacement: str


Shim = Alias | Package | Wrap | Patch | Gone


def moved(owner: str, home: str, names: str) -> list[Alias]:
    """Declares names that have moved from one module to another.

    Args:
        owner: The module that had the names.
        home: A reference to the module that has them now.
        names: The names, separated by whitespace. "old=new" is one that was also renamed.

    Returns:
        One alias for each name.
    """
    separator = "." if ":" in home else ":"
    pairs = (entry.partition("=") for entry in names.split())
    return [Alias(f"{owner}.{old}", f"{home}{separator}{new or old}") for old, _, new in pairs]
