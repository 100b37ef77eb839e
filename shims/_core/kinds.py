"""The kinds of entry in a file's `SHIMS`.

The name of an entry is the dotted path that an old script spells, with `tensorflow` standing for
the TF1 API. Its replacement appears in reports and errors.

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

    Args:
        name: The old name.
        target: A reference to the value, or the value itself.
        replacement: What to use today. The default is the reference.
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

    The packages between this one and an entry further down need no entry of their own.

    Args:
        name: The module's old name.
        sources: References to modules. The first that has an attribute supplies it.
        replacement: What to use today.
    """

    name: str
    sources: Sequence[str]
    replacement: str


@dataclasses.dataclass(frozen=True)
class Wrap:
    """A callable that still exists, but refuses an old form of call.

    Args:
        name: The callable's name.
        wrap: Takes the stock callable once its module is imported, and returns a new one. That must
            pass every valid call on unchanged, and call `record(name)` for the old form.
        replacement: The form of call to use today.
    """

    name: str
    wrap: Callable[[Any], Any]
    replacement: str


@dataclasses.dataclass(frozen=True)
class Patch:
    """Any other change, such as a new method.

    Args:
        name: What is changed. The added code calls `record(name)` when a script uses it.
        apply: Makes the change, as soon as the module at the declaring file's path is imported.
        replacement: What to use today.
    """

    name: str
    apply: Callable[[], None]
    replacement: str


@dataclasses.dataclass(frozen=True)
class Gone:
    """A name with no shim. Using it, or a name under it, raises an error with the replacement.

    No other kind gives an error its advice, so the replacement must do the name's own job.

    Args:
        name: The old name.
        replacement: What to use today.
    """

    name: str
    replacement: str


Shim = Alias | Package | Wrap | Patch | Gone


def moved(owner: str, source: str, names: str) -> list[Alias]:
    """Declares names that have moved from one module to another.

    Args:
        owner: The module that had the names.
        source: A reference to the module that has them now.
        names: The names, separated by whitespace. "old=new" is one that was also renamed.

    Returns:
        One alias for each name.
    """
    separator = "." if ":" in source else ":"
    pairs = (entry.partition("=") for entry in names.split())
    return [Alias(f"{owner}.{old}", f"{source}{separator}{new or old}") for old, _, new in pairs]
