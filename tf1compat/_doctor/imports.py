"""Finds the project's file for an import, without knowing how `sys.path` will be set."""

from __future__ import annotations

import collections
import dataclasses
import functools
import importlib.util
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tf1compat._doctor.outline import Import, Outline


@dataclasses.dataclass(frozen=True)
class Location:
    """Where an import leads.

    Attributes:
        base: The folder that must be on `sys.path`. None for a relative import.
        modules: The packages on the way and the module, each as a path without a suffix.
        missing: The first part of the name that the package before it does not have.
    """

    base: Path | None
    modules: tuple[Path, ...]
    missing: str | None = None


class Modules:
    """The project's modules and packages."""

    def __init__(self, root: Path, files: Sequence[Path]) -> None:
        self._root = root
        self._files = {path for path in files if path.suffix == ".py"}
        sources = [path for path in files if path.suffix in (".py", ".pyx", ".proto")]
        self._folders = {f for path in sources for f in path.parents if f.is_relative_to(root)}
        self._bases: dict[str, list[Path]] = collections.defaultdict(list)
        for module in sorted({path.with_suffix("") for path in self._files} | self._folders):
            self._bases[module.name].append(module.parent)

    def file(self, module: Path) -> Path | None:
        """The file that runs when the module is imported. A plain folder has none."""
        candidates = (module / "__init__.py", Path(f"{module}.py"))
        return next((path for path in candidates if path in self._files), None)

    def exists(self, module: Path) -> bool:
        """Whether the path names a module or a folder of modules."""
        return module in self._folders or self.file(module) is not None

    def is_package(self, folder: Path) -> bool:
        """Whether the folder has an `__init__.py`."""
        return folder / "__init__.py" in self._files

    def locate(self, importer: Outline, imported: Import) -> Location | None:
        """Where the import leads. None if that is outside the project."""
        parts = imported.module.split(".") if imported.module else []
        if imported.level:
            package = Path(os.path.normpath(importer.path.joinpath(*[".."] * imported.level)))
            is_inside = package.is_relative_to(self._root)
            return self._walk(None, [package], package, parts) if is_inside else None
        found = [
            self._walk(base, [], base, parts) for base in self._search_path(importer, parts[0])
        ]

        def rank(location: Location) -> tuple[bool, bool]:
            last = location.modules[-1]
            has_name = bool(self.file(last) or self.exists(last / (imported.name or "")))
            return location.missing is None, has_name

        return max(found, key=rank, default=None)

    def _search_path(self, importer: Outline, top: str) -> list[Path]:
        """The folders that hold `top`, the likeliest first."""
        own = importer.path.parent
        itself = own if importer.path.stem == top else None
        bases = [base for base in self._bases.get(top, ()) if base != itself]
        is_in_package = self.is_package(own) and own != self._root and not importer.has_main
        if is_library(top):
            # Only what lies beside a script comes before a library, and never a plain folder.
            near = (self._root,) if is_in_package else (own, self._root)
            bases = [base for base in bases if base in near and self.file(base / top)]

        def distance(base: Path) -> tuple[bool, bool, int]:
            shared = len(Path(os.path.commonpath([base, own])).parts)
            return not own.is_relative_to(base), is_in_package and base == own, -shared

        return sorted(bases, key=distance)

    def _walk(
        self, base: Path | None, modules: list[Path], folder: Path, parts: Sequence[str]
    ) -> Location:
        for part in parts:
            if modules and folder not in self._folders:  # Such as `six.moves`.
                break
            folder /= part
            if not self.exists(folder):
                return Location(base, tuple(modules), part)
            modules.append(folder)
        return Location(base, tuple(modules))


@functools.cache
def is_library(name: str) -> bool:
    """Whether a top-level module can be imported from outside the project. It is not imported."""
    return name in sys.modules or importlib.util.find_spec(name) is not None
