"""Which files are scripts, and which lines of the project each of them reaches."""

from __future__ import annotations

import ast
import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence

from tf1compat._doctor import sources
from tf1compat._doctor.outline import Condition, Import, Outline, Scope, Site
from tf1compat._doctor.project import Project

_NEVER_SCRIPTS = ("__init__.py", "conf.py", "conftest.py", "setup.py")
# Calls at the top of a module that only prepare for later work.
_PREPARATION = re.compile(r"DEFINE_|add_argument|sys\.path|[Rr]egister|\.use$|logging|warnings")
_TEST_RUNNERS = re.compile(r"(unittest|[._](google|absl)?test)\.(main|TestCase)$")
_APP_RUNNERS = ("tensorflow.app.run", "tensorflow.python.platform.app.run")
_IMPORTERS = ("imp.load_source", "importlib.import_module")
# The methods that Python or Keras calls on an object that is in use.
_IMPLICIT_METHODS = {"__call__", "__enter__", "__init__", "build", "call"}


@dataclasses.dataclass(frozen=True)
class Script:
    """A file that users run.

    Attributes:
        certain: The sites that a whole run reaches, whatever its flags.
        possible: Those that some run may reach.
        files: The files of the latter.
    """

    outline: Outline
    certain: set[Site]
    possible: set[Site]
    files: set[Outline]


def find_scripts(project: Project, code: Sequence[Outline]) -> list[Outline]:
    """The files that are meant to be run. Tests and build files do not count."""
    return [
        outline
        for outline in code
        if outline.path.name not in _NEVER_SCRIPTS and not _is_test(project, outline)
        if outline.is_notebook or outline.has_main or _acts(project, outline)
    ]


def follow(project: Project, outline: Outline, as_library: bool = False) -> Script:
    """Follows imports and calls from a file.

    Args:
        project: The file's project.
        outline: The file.
        as_library: Whether all that the file defines is used, by code outside the project.
    """
    starts = _scopes_in(outline) if as_library else [outline.top]
    certain = _Search(project, outline, is_strict=True).run(starts)
    possible = _Search(project, outline, is_strict=False).run(starts) | certain
    return Script(outline, certain, possible, {site.scope.outline for site in possible})


def _scopes_in(outline: Outline) -> list[Scope]:
    return [outline.top, *_scopes_among(outline.scope_of(site.node) for site in outline.sites)]


def _is_test(project: Project, outline: Outline) -> bool:
    has_tests = outline.path.name.startswith("test_") or outline.path.stem.endswith("_test")
    return has_tests and any(_TEST_RUNNERS.search(n) for _, n in project.library_names(outline))


def _acts(project: Project, outline: Outline) -> bool:
    """Whether a file with no `__main__` test is a program, and not a module in or out of use."""
    if outline in project.imported:
        return False
    if outline.blocks[0].error:
        return "__main__" in sources.text(outline.path)
    for site in outline.top.sites:
        match site.node:
            case ast.With() | ast.While():
                return True
            case ast.Expr(value=ast.Call(func=f)) if not _PREPARATION.search(ast.unparse(f)):
                return True
    if project.modules.is_package(outline.path.parent):
        return False
    defines = any(outline.scope_of(statement) for statement in outline.blocks[0].tree.body)
    return not defines and any(_imports_a_module(site) for site in outline.top.sites)


def _imports_a_module(site: Site) -> bool:
    return any(imported.module != "__future__" for imported in site.imports())


class _Search:
    """A walk of the call graph. A strict one takes only the steps that every run takes."""

    def __init__(self, project: Project, script: Outline, is_strict: bool) -> None:
        self._project, self._script, self._is_strict = project, script, is_strict
        self._scopes: set[Scope] = set()
        # An object's class is not known, so a method is reached by its name and its class's use.
        self._methods = set(_IMPLICIT_METHODS)

    def run(self, starts: Iterable[Scope]) -> set[Site]:
        reached: set[Site] = set()
        pending = set(starts)
        while pending:
            self._scopes |= pending
            sites = [site for scope in pending for site in scope.sites if self._runs(site)]
            reached.update(sites)
            pending = {scope for site in sites for scope in self._entered(site)}
            for scope in self._scopes:
                pending.update(self._members(scope))
            pending -= self._scopes
        return reached

    def _runs(self, site: Site) -> bool:
        if site.needs_main and site.scope.outline is not self._script:
            return False
        return not self._is_strict or site.condition == Condition.ALWAYS

    def _entered(self, site: Site) -> Iterator[Scope]:
        """The modules, functions and classes that one node puts to use."""
        node = site.node
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (outline.top for outline in self._project.imported_files(site))
        if not isinstance(node, ast.Name | ast.Attribute | ast.Lambda):
            return
        if isinstance(site.outer, ast.ClassDef):  # A base class is in use only with its subclass.
            return
        if self._is_strict and not _is_called_or_passed(site):
            return
        meaning = self._project.meaning(node, site.scope)
        if meaning in _APP_RUNNERS:
            meaning = self._project.meaning(ast.Name("main"), self._script.top)
        if isinstance(meaning, Scope):
            yield meaning
        elif not self._is_strict and (
            meaning in _IMPORTERS or getattr(node, "id", "") == "__import__"
        ):
            yield from self._named_in_strings(site.scope.outline)
        elif meaning is None and isinstance(node, ast.Attribute):
            self._methods.add(node.attr)
        elif meaning is None and isinstance(node, ast.Name) and not self._is_strict:
            yield from _scopes_among(site.scope.outline.top.bindings.get(node.id, ()))

    def _named_in_strings(self, importer: Outline) -> Iterator[Scope]:
        """The modules that a file may import by a computed name, such as a flag's default."""
        texts = (site.node.value for site in importer.sites if isinstance(site.node, ast.Constant))
        for text in texts:
            if isinstance(text, str) and all(map(str.isidentifier, text.split("."))):
                for outline in self._project.files_of(importer, Import(text)):
                    yield from _scopes_in(outline)

    def _members(self, scope: Scope) -> Iterator[Scope]:
        """The base classes of a class in use, and its methods that are called."""
        if isinstance(scope.node, ast.ClassDef) and scope.parent:
            yield from _scopes_among(
                self._project.meaning(b, scope.parent) for b in scope.node.bases
            )
            for name, values in scope.bindings.items():
                if name in self._methods or not self._is_strict:
                    yield from _scopes_among(values)


def _is_called_or_passed(site: Site) -> bool:
    """A function that is passed on, such as an Estimator's `model_fn`, is taken to be called."""
    return isinstance(site.outer, ast.Call | ast.keyword)


def _scopes_among(values: Iterable[object]) -> Iterator[Scope]:
    return (value for value in values if isinstance(value, Scope))
