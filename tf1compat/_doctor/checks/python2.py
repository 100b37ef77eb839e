"""Files that are Python 2, and files that are no Python at all."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf1compat._doctor.checks.observation import Effect, Observation
from tf1compat._doctor.imports import is_library
from tf1compat._doctor.outline import Condition, Outline, Site
from tf1compat._doctor.project import Project
from tf1compat._python2 import diagnosis, stdlib

# Method: its number of arguments. `six.iteritems(d)` has one more.
_DICT_METHODS = {"has_key": 1, "iteritems": 0, "iterkeys": 0, "itervalues": 0}
_VIEWS = ("items", "keys")  # Not "values": that of an op is a tuple.


def unreadable_blocks(project: Project, outline: Outline) -> Iterator[Observation]:
    """Files and cells that cannot be read or parsed."""
    for block, site in zip(outline.blocks, _block_sites(outline), strict=True):
        if error := block.error:
            cause = getattr(error, "strerror", None) or getattr(error, "msg", None) or error
            message = f"Cannot be parsed, and so was not checked: {cause}."
            line = getattr(error, "lineno", None)
            yield Observation("unparsable", site, message, Effect.RAISES, line=line)


def python2_code(project: Project, outline: Outline) -> Iterator[Observation]:
    """What only Python 2 can run. `--python2` translates it, except in a notebook."""

    def observation(site: Site, sign: str, line: int | None = None) -> Observation:
        if outline.is_notebook:
            message = f"Python 2 ({sign}). Notebooks are not translated: edit the cell."
            return Observation("python2", site, message, Effect.RAISES, line=line)
        message = f"Python 2 ({sign}). Run with --python2."
        return Observation("python2", site, message, line=line, is_about_file=True)

    for block, site in zip(outline.blocks, _block_sites(outline), strict=True):
        if block.python2_error:
            yield observation(site, "syntax", block.python2_error.lineno)
    for site in outline.sites:
        if site.condition != Condition.PROBED and (sign := _sign_of_python2(project, site)):
            yield observation(site, sign)


def is_python2_name(name: str) -> bool:
    """Whether a dotted name of the standard library works only under `--python2`."""
    top = name.partition(".")[0]
    is_renamed = top in stdlib.RENAMED and not is_library(top)
    return is_renamed or stdlib.is_restored(".".join(name.split(".")[:2]))


def _block_sites(outline: Outline) -> list[Site]:
    return [site for site in outline.top.sites if site.parent is None]


def _sign_of_python2(project: Project, site: Site) -> str | None:
    def is_builtin(node: ast.AST, *names: str) -> bool:
        name = getattr(node, "id", None)
        return name in names and not project.is_bound(name, site.scope)

    match node := site.node:
        case ast.Name(id=name) if diagnosis.is_old_builtin(name) and is_builtin(node, name):
            return name
        case ast.Call(func=ast.Attribute(attr=name)) if _DICT_METHODS.get(name) == len(node.args):
            return f".{name}"
        case ast.BinOp(op=ast.RShift()) if is_builtin(node.left, "print"):
            return "print >>"
        case ast.Subscript(value=ast.Call(func=ast.Attribute(attr=name), args=[])) if (
            name in _VIEWS
        ):
            return f"an index into .{name}()"
        case ast.Subscript(value=ast.Call(func=f)) if is_builtin(f, "filter", "map", "zip"):
            return f"an index into {ast.unparse(f)}()"
        case ast.Attribute() if is_python2_name(name := project.library_name(node, site.scope)):
            return name if not is_python2_name(name.rpartition(".")[0]) else None
        case ast.Import() | ast.ImportFrom():
            return _python2_import(project, site)
    return None


def _python2_import(project: Project, site: Site) -> str | None:
    for imported, location in project.locations(site):
        if location is None and not imported.level:
            for name in (imported.module, imported.dotted):
                if is_python2_name(name):
                    return name
        elif location and project.is_implicit_relative(site.scope.outline, location):
            return "an implicit relative import"
    return None
