"""Finds the entry for a dotted name, by reading the files along its path.

A file's path is the name of the module that it shims. The file is read when that module is
imported or a name under it is looked up. Where two files declare one name, the deeper file wins.

Two folders add nothing to a name: `stdlib/time.py` shims `time`, and all files in `tensorflow/v0/`
shim `tensorflow`. A file whose name starts with an underscore holds only code, and is not read.
"""

from __future__ import annotations

import functools
import importlib
import itertools
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .kinds import Alias, Package, Patch, Shim

PACKAGE = __name__.removesuffix("._core.registry")

_entries: dict[str, Shim] = {}
_by_file: dict[str, Sequence[Shim]] = {}
# Guards changes to the two above. Nothing is imported while it is held.
_lock = threading.Lock()


@functools.cache
def files() -> dict[str, list[str]]:
    """For each upstream name that has files, their module names. No file is read."""
    root = Path(__file__).parents[1]
    found: dict[str, list[str]] = {}
    for path in sorted(root.rglob("*.py")):
        parts = [
            part for part in path.relative_to(root).with_suffix("").parts if part != "__init__"
        ]
        if parts and parts[0] != "object_detection" and not any(p[0] == "_" for p in parts):
            name = ".".join(itertools.takewhile("v0".__ne__, parts)).removeprefix("stdlib.")
            found.setdefault(name, []).append(".".join([PACKAGE, *parts]))
    return found


def get(name: str) -> Shim | None:
    """The entry for `name`, if there is one."""
    for path in _prefixes(name):
        _read(path)
    return _entries.get(name)


def enclosing(name: str) -> Iterator[Shim]:
    """The entries for the packages around `name` and for `name` itself, outermost first."""
    return filter(None, map(get, _prefixes(name)))


def is_known(name: str) -> bool:
    """Whether `name` has a file, or an entry in a file that has been read. No file is read."""
    return name in files() or name in _entries


def children(owner: str) -> list[str]:
    """The full names directly under `owner` that lead to an entry or a file."""
    get(owner)
    return _children_among(owner, [*files(), *_entries])


def entries_under(owner: str) -> list[Shim]:
    """The entries directly under `owner`, without reading the files under it."""
    return [_entries[name] for name in children(owner) if name in _entries]


def owners_under(owner: str) -> list[str]:
    """The names directly under `owner` that have a file, or further names under them."""
    get(owner)
    owners = [name.rpartition(".")[0] for name in list(_entries)]
    return _children_among(owner, [*files(), *owners])


def attribute_names(owner: str) -> list[str]:
    """The attributes that the shims add to `owner`, without reading the files under it."""
    return [
        name.rpartition(".")[2]
        for name in children(owner)
        if name in files() or isinstance(_entries.get(name), Alias | Package)
    ]


def patches(owner: str) -> list[Patch]:
    """The patches that the files at the path `owner` declare."""
    get(owner)
    shims = (shim for file in files().get(owner, ()) for shim in _by_file.get(file, ()))
    return [shim for shim in shims if isinstance(shim, Patch)]


def _read(path: str) -> None:
    for file in files().get(path, ()):
        # A file has no `SHIMS` yet while its own imports are running.
        if file not in _by_file and hasattr(module := importlib.import_module(file), "SHIMS"):
            _check(path, file, module.SHIMS)
            with _lock:
                if file not in _by_file:
                    _entries.update({shim.name: shim for shim in module.SHIMS})
                    _by_file[file] = module.SHIMS


def _check(path: str, file: str, shims: Sequence[Shim]) -> None:
    seen = set()
    for shim in shims:
        if shim.name in seen:
            raise ValueError(f"{file} declares {shim.name} twice")
        if not (isinstance(shim, Patch) or f"{shim.name}.".startswith(f"{path}.")):
            raise ValueError(f"{file} declares {shim.name}, which is not at or under {path}")
        seen.add(shim.name)


def _children_among(owner: str, names: Iterable[str]) -> list[str]:
    """The names directly under `owner` that are one of `names`, or lie on the way to one."""
    prefix = f"{owner}."
    rests = (name.removeprefix(prefix) for name in names if name.startswith(prefix))
    return sorted({prefix + rest.partition(".")[0] for rest in rests})


def _prefixes(name: str) -> Iterator[str]:
    """For "a.b.c": "a", "a.b" and "a.b.c"."""
    return itertools.accumulate(name.split("."), "{}.{}".format)
