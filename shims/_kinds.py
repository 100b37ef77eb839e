"""The kinds of entry in a table of shims.

Every `name` is the dotted path that an old script spells, with `tensorflow` standing for the TF1
API. Every target is "module" or "module:attribute"; a leading dot means a module of this package.
Every `replacement` says what to use today.
"""

from __future__ import annotations

import dataclasses


@dataclasses.dataclass(frozen=True)
class Alias:
    """A missing attribute or module that is `target`. Where the name exists, it is left alone."""

    name: str
    target: str
    replacement: str


@dataclasses.dataclass(frozen=True)
class Package:
    """A missing module, made of the entries under its name and the attributes of `sources`.

    The first source that has an attribute wins. The packages between this one and an entry further
    down need no entry of their own.
    """

    name: str
    sources: tuple[str, ...]
    replacement: str


@dataclasses.dataclass(frozen=True)
class Wrap:
    """A callable that still exists, but refuses an old form of call.

    `target(stock)` returns what takes its place, as soon as the owning module is imported. That
    must pass every valid call on unchanged, and call `_usage.record(name)` for the old form.
    """

    name: str
    target: str
    replacement: str


@dataclasses.dataclass(frozen=True)
class Patch:
    """Any other change, such as a method: `target()` runs once the module `after` is imported.

    The code that it adds calls `_usage.record(name)`.
    """

    name: str
    target: str
    replacement: str
    after: str


@dataclasses.dataclass(frozen=True)
class Gone:
    """A name with no shim. Using it, or a name under it, raises an error that gives the advice."""

    name: str
    replacement: str


Shim = Alias | Package | Wrap | Patch | Gone


def moved(owner: str, home: str, names: str) -> list[Alias]:
    """Aliases for the `names` of `owner` that now live in `home`. "old=new" is a changed name."""
    aliases = []
    for entry in names.split():
        old, _, new = entry.partition("=")
        target = f"{home}{'.' if ':' in home else ':'}{new or old}"
        aliases.append(Alias(f"{owner}.{old}", target, target.replace(":", ".")))
    return aliases
