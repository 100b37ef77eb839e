"""A project's files, and what the names in them stand for."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator
from pathlib import Path

from tf1compat._diagnostics.installed import is_installed
from tf1compat._doctor import sources
from tf1compat._doctor.imports import Location, Modules
from tf1compat._doctor.outline import Import, Outline, Scope, Site

# A dotted name outside the project; a module of the project; a function or a class; or not known.
Meaning = str | Path | Scope | None

_TF1 = re.compile(r"^(tensorflow\.compat|tf1compat)\.v1\b")


class Project:
    """The files under a folder. Each is parsed when it is first needed.

    Attributes:
        files: All of them, code or not.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = sources.find_files(root)
        self.modules = Modules(root, self.files)
        self.outline = functools.cache(Outline)
        self.locate = functools.cache(self.modules.locate)
        self.library_names = functools.cache(self._library_names)
        self.is_own = functools.cache(self._is_own)
        self._meanings: dict[tuple[Scope, str], Meaning] = {}

    def code(self) -> list[Outline]:
        """The modules and notebooks, without any libraries that are installed among them."""
        paths = [path for path in self.files if path.suffix in (".py", ".ipynb")]
        return [self.outline(path) for path in paths if self.is_own(path)]

    def _is_own(self, path: Path) -> bool:
        """Whether the file is the project's. An installed package can be examined too."""
        return not is_installed(path) or is_installed(self.root / "__init__.py")

    def name(self, path: Path) -> str:
        """The path as reports show it."""
        return path.relative_to(self.root).as_posix()

    def locations(self, site: Site) -> Iterator[tuple[Import, Location | None]]:
        """Each thing that a statement imports, and where in the project that leads."""
        return ((name, self.locate(site.scope.outline, name)) for name in site.imports())

    def imported_files(self, site: Site) -> Iterator[Outline]:
        """The project's files that an import statement runs."""
        for imported in site.imports():
            yield from self.files_of(site.scope.outline, imported)

    def files_of(self, importer: Outline, imported: Import) -> Iterator[Outline]:
        """The project's files that one import runs: the packages on the way, and the module."""
        location = self.locate(importer, imported)
        modules = [*location.modules] if location else []
        if location and imported.name and not location.missing:
            modules.append(modules[-1] / imported.name)
        paths = filter(None, map(self.modules.file, modules))
        return (self.outline(path) for path in paths if self.is_own(path))

    def changes_search_path(self, outline: Outline) -> bool:
        """Whether the file touches `sys.path`, after which any import may be right."""
        return any(name.startswith("sys.path") for _, name in self.library_names(outline))

    def is_implicit_relative(self, importer: Outline, location: Location) -> bool:
        """Whether an import finds its module only by Python 2's rule for packages."""
        folder = importer.path.parent
        if location.base != folder or folder == self.root or not self.modules.is_package(folder):
            return False
        is_module = importer in self.imported or importer.path.name == "__init__.py"
        is_in_use = folder in self._imported_packages
        return is_module and is_in_use and not self.changes_search_path(importer)

    @functools.cached_property
    def imported(self) -> set[Outline]:
        """The files that another file imports."""
        pairs = ((s, file) for s in self._sites() for file in self.imported_files(s))
        return {file for site, file in pairs if file is not site.scope.outline}

    @functools.cached_property
    def _imported_packages(self) -> set[Path]:
        """The folders that some file imports by name, as opposed to running a script in them."""
        locations = (location for site in self._sites() for _, location in self.locations(site))
        return {module for location in locations if location for module in location.modules}

    def _sites(self) -> Iterator[Site]:
        return (site for outline in self.code() for site in outline.sites)

    def meaning(self, node: ast.AST, scope: Scope) -> Meaning:
        """What an expression such as `slim.conv2d` stands for in a scope."""
        attributes = []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        if isinstance(node, ast.Name):
            owner = self._scope_with(node.id, scope)
            meaning = self._lookup(owner, node.id)
        else:
            meaning = scope.outline.scope_of(node)
        return functools.reduce(self._attribute, reversed(attributes), meaning)

    def library_name(self, node: ast.AST, scope: Scope) -> str:
        """The dotted name outside the project that an expression stands for, or ""."""
        meaning = self.meaning(node, scope)
        return meaning if isinstance(meaning, str) else ""

    def _library_names(self, outline: Outline) -> list[tuple[Site, str]]:
        """Each whole dotted name that the file reads from outside the project."""
        return [
            (site, name)
            for site in outline.sites
            if isinstance(getattr(site.node, "ctx", None), ast.Load)
            if not isinstance(site.outer, ast.Attribute)
            if (name := self.library_name(site.node, site.scope))
        ]

    @functools.cached_property
    def assigned_library_names(self) -> set[str]:
        """The names outside the project that it supplies itself, as in `np.int = int`."""
        targets = (site for site in self._sites() if isinstance(site.node, ast.Attribute))
        stores = (site for site in targets if isinstance(site.node.ctx, ast.Store))
        return {self.library_name(site.node, site.scope) for site in stores}

    def is_bound(self, name: str, scope: Scope) -> bool:
        """Whether the project's own code may give the name a value in this scope."""
        owner = self._scope_with(name, scope)
        return any(name in top.bindings for top in self._with_stars(owner))

    def _scope_with(self, name: str, scope: Scope) -> Scope:
        found = scope
        # A method does not see the names of its class.
        while found.parent and (name not in found.bindings or (found.is_class and found != scope)):
            found = found.parent
        return found

    def _with_stars(self, scope: Scope) -> list[Scope]:
        """The scope, and for a module those from which it imports `*`, however indirectly."""
        found = [scope]
        for top in found:
            for star in reversed([] if top.parent else top.outline.stars):
                other = self._top(self._imported(star, top.outline))
                if other and other not in found:
                    found.append(other)
        return found

    def _lookup(self, scope: Scope, name: str) -> Meaning:
        """The name's meaning, if all its bindings agree."""
        if (scope, name) not in self._meanings:
            self._meanings[scope, name] = None  # For a binding that refers to itself.
            owner = next((s for s in self._with_stars(scope) if name in s.bindings), scope)
            meanings = {self._bound(value, owner) for value in owner.bindings.get(name, ())}
            self._meanings[scope, name] = meanings.pop() if len(meanings) == 1 else None
        return self._meanings[scope, name]

    def _bound(self, value: Scope | Import | ast.expr | None, scope: Scope) -> Meaning:
        if isinstance(value, Import):
            return self._imported(value, scope.outline)
        return self.meaning(value, scope) if isinstance(value, ast.expr) else value

    def _imported(self, imported: Import, importer: Outline) -> Meaning:
        location = self.locate(importer, imported)
        module: Meaning
        if location:
            module = None if location.missing else location.modules[-1]
        else:
            module = None if imported.level else library_path(imported.module)
        return self._attribute(module, imported.name) if imported.name else module

    def _attribute(self, owner: Meaning, name: str) -> Meaning:
        if isinstance(owner, str):
            return library_path(f"{owner}.{name}")
        if isinstance(owner, Scope):
            return self._lookup(owner, name) if owner.is_class else None
        if owner is None:
            return None
        top = self._top(owner)
        submodule = owner / name if self.modules.exists(owner / name) else None
        return (top and self._lookup(top, name)) or submodule

    def _top(self, module: Meaning) -> Scope | None:
        path = self.modules.file(module) if isinstance(module, Path) else None
        return self.outline(path).top if path and self.is_own(path) else None


def library_path(name: str) -> str:
    """The dotted name, with "tensorflow" for each way to spell the TF1 API."""
    return _TF1.sub("tensorflow", name)
