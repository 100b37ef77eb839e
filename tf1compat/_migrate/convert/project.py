"""The user's modules, and which definition each of their names leads to. Nothing is imported."""

from __future__ import annotations

import ast
import dataclasses
import functools
import importlib.util
from collections.abc import Iterator, Sequence
from pathlib import Path

from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.convert.flow import Flow
from tf1compat._migrate.loader import parse
from tf1compat._python2.syntax import as_python3

_LIBRARIES = ("tensorflow", "tf_slim", "tf1compat")
# object_detection's queues are translated by name, even where a project has a copy of them.
_TRANSLATED = {("batcher", "BatchQueue"), ("prefetcher", "prefetch")}

Import = ast.Import | ast.ImportFrom


@dataclasses.dataclass(frozen=True)
class Symbol:
    """A global variable of one module."""

    module: Module
    name: str


class Module:
    """One file, or a package's folder.

    Attributes:
        imports: The statement that imports each name, at any depth.
        defined: The global names that other statements bind.
    """

    def __init__(self, project: Project, path: Path, text: str, tree: ast.Module) -> None:
        self.project, self.path, self.tree, self.lines = project, path, tree, text.split("\n")
        self.imports: dict[str, tuple[Import, ast.alias]] = {}
        self.stars: list[ast.ImportFrom] = []
        for node in ast.walk(tree):
            for alias in node.names if isinstance(node, Import) else ():
                assert isinstance(node, Import)
                self.imports.setdefault(bound_name(alias), (node, alias))
                if alias.name == "*" and isinstance(node, ast.ImportFrom):
                    self.stars.append(node)
        others = (node for node in tree.body if not (isinstance(node, Import) or is_guard(node)))
        self.defined = {name for node in others for name in Flow.of_tree(node).binds}

    @functools.cached_property
    def is_tf1(self) -> bool:
        """Whether importing the module imports TensorFlow, so that TF2 code cannot rely on it."""
        modules = [self]
        for module in modules:
            for node, alias in module.imports.values():
                name = alias.name if isinstance(node, ast.Import) else node.module or ""
                if name.partition(".")[0] in _LIBRARIES:
                    return True
            modules += [other for other in set(module._imported()) if other not in modules]
        return False

    def resolve(self, parts: Sequence[str]) -> tuple[Symbol, int] | None:
        """The variable that a dotted name starts with, and how many of the parts lead to it.

        An import is followed only into TF1 modules. None stands for a builtin or an unknown name.
        """
        found, length = self._lookup(parts[0], frozenset()), 1
        while isinstance(found, Module) and length < len(parts):
            found, length = found._member(parts[length], frozenset()), length + 1
        if isinstance(found, Symbol):
            return found, length
        return (Symbol(self, parts[0]), 1) if parts[0] in self.imports else None

    def source_of(self, node: ast.ImportFrom) -> Module | None:
        """The user's module that the statement imports from, if it is one."""
        return self.project.find(node.module or "", self, node.level)

    def _lookup(self, name: str, seen: frozenset[Symbol]) -> Symbol | Module | None:
        own = Symbol(self, name)
        if own in seen:
            return None
        if name in self.defined:
            return self._copied(name) or own
        if name not in self.imports:
            sources = filter(None, map(self.source_of, reversed(self.stars)))
            found = (source._lookup(name, seen | {own}) for source in sources if source.is_tf1)
            return next(filter(None, found), None)
        node, alias = self.imports[name]
        if isinstance(node, ast.Import):
            return self.project.find(alias.name if alias.asname else name, self) or own
        source = self.source_of(node)
        return (source and source._member(alias.name, seen | {own})) or own

    def _copied(self, name: str) -> Symbol | None:
        """The other module's variable, if this one is only ever set by `name = module.name`."""
        node, *others = (n for n in self.tree.body if name in Flow.of_tree(n).binds)
        parts = dotted_parts(node.value) if isinstance(node, ast.Assign) and not others else []
        found = self.resolve(parts) if parts[1:] == [name] and parts[0] != name else None
        return found[0] if found and found[1] == len(parts) else None

    def _member(self, name: str, seen: frozenset[Symbol]) -> Symbol | Module | None:
        if (self.path.stem, name) in _TRANSLATED:
            return None
        found = self._lookup(name, seen) if self.is_tf1 else None
        is_package = self.path.name == "__init__.py"
        return found or (self.project.load(self.path.parent / name) if is_package else None)

    def _imported(self) -> Iterator[Module]:
        for node, alias in self.imports.values():
            if isinstance(node, ast.Import):
                found = [self.project.find(alias.name, self)]
            else:
                inner = f"{node.module or ''}.{alias.name}"
                found = [self.source_of(node), self.project.find(inner, self, node.level)]
            yield from filter(None, found)


class Project:
    """A main file, and the modules that it finds in its own folder or in the current one."""

    def __init__(self, path: Path, text: str | None = None, python2: bool = False) -> None:
        """With `text`, the project is that text alone. With `python2`, files are translated."""
        self._python2 = python2
        self._modules: dict[Path, Module | None] = {}
        self._roots = [path.parent, Path()] if text is None else []
        self.main = self._read(path) if text is None else Module(self, path, text, ast.parse(text))
        self._modules[path.resolve().with_suffix("")] = self.main

    def find(self, name: str, importer: Module, level: int = 0) -> Module | None:
        """The user's module of that name, as `importer` sees it."""
        parts = [part for part in name.split(".") if part]
        if not self._roots or (not level and parts[0] in _LIBRARIES):
            return None
        folder = importer.path.parent
        roots = [folder.joinpath(*[".."] * (level - 1))] if level else self._roots
        roots = [folder, *roots] if self._python2 and not level else roots
        return next(filter(None, (self.load(root.joinpath(*parts)) for root in roots)), None)

    def load(self, stem: Path) -> Module | None:
        """The module or package at a path without its suffix. None if it cannot be read."""
        key = stem.resolve()
        if key not in self._modules:
            package, file = stem / "__init__.py", Path(f"{stem}.py")
            path = next((path for path in (package, file) if path.is_file()), None)
            try:
                module = self._read(path) if path else None
            except UsageError:
                module = None
            if path is None and stem.is_dir():
                module = Module(self, package, "", ast.parse(""))
            self._modules[key] = module
        return self._modules[key]

    def _read(self, path: Path) -> Module:
        if self._python2:
            try:
                text = as_python3(path.read_bytes(), str(path))
                return Module(self, path, text, ast.parse(text, str(path)))
            except (OSError, SyntaxError) as error:
                raise UsageError(f"cannot read {path}: {error}") from None
        tree = parse(path)
        return Module(self, path, importlib.util.decode_source(path.read_bytes()), tree)


def bound_name(alias: ast.alias) -> str:
    """The variable that an import makes."""
    return alias.asname or alias.name.partition(".")[0]


def dotted_parts(node: ast.AST) -> list[str]:
    """The parts of a name like `a.b.c`. Any other node has none."""
    if isinstance(node, ast.Attribute) and (base := dotted_parts(node.value)):
        return [*base, node.attr]
    return [node.id] if isinstance(node, ast.Name) else []


def is_guard(node: ast.AST) -> bool:
    """Whether the statement is `if __name__ == "__main__":`."""
    return isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
