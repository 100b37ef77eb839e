"""Picks the top-level statements that a function needs, and leaves the rest of the script."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import code

_FUTURE = re.compile(r"from __future__ .*annotations")
_SETUP = re.compile(r"[\w.]*DEFINE_\w+|sys\.path\.\w+")


def needed_by(source: Source, old: cst.FunctionDef, function: cst.FunctionDef) -> list[Any]:
    """The statements that `function` relies on, in order, with it in the place of `old`."""
    nodes: list[Any] = [function if node is old else node for node in source.module.body]
    candidates = {
        node: syntax.flow_of(node)
        for node in nodes
        if node is function or not _is_main_program(node, old.name.value)
    }
    chosen, needed = {function}, set(candidates[function].reads)
    while more := [
        node
        for node, flow in candidates.items()
        if node not in chosen
        and (
            flow.binds & needed
            or flow.mutates & needed - source.imports.keys()
            or _is_setup(source, node, needed)
        )
    ]:
        chosen.update(more)
        needed.update(*(candidates[node].reads for node in more))
    return [node for node in nodes if node in chosen]


def _is_main_program(node: Any, name: str) -> bool:
    if isinstance(node, cst.FunctionDef | cst.ClassDef):
        return False
    is_guarded = isinstance(node, cst.If) and "__name__" in code(node.test)
    return is_guarded or name in syntax.flow_of(node).reads


def _is_setup(source: Source, node: Any, needed: set[str]) -> bool:
    """Whether the statement prepares for a needed one without naming it."""
    statement = syntax.simple(node)
    if isinstance(statement, cst.ImportFrom):
        return (
            isinstance(statement.names, cst.ImportStar)
            or _FUTURE.match(code(statement)) is not None
        )
    call = statement.value if isinstance(statement, cst.Expr) else None
    if not (isinstance(call, cst.Call) and _SETUP.fullmatch(code(call.func))):
        return False
    return "DEFINE_" not in code(call.func) or any("flags" in name.lower() for name in needed)


def as_module(source: Source, nodes: Sequence[Any]) -> cst.Module:
    """The statements as a file of their own, under the original's header comments."""
    spaced = []
    for index, node in enumerate(nodes):
        comments = list(node.leading_lines)
        while comments and not comments[0].comment:
            comments.pop(0)
        pair = nodes[max(index - 1, 0) : index + 1]
        blanks = min(len(node.leading_lines), 1)
        if any(isinstance(n, cst.FunctionDef | cst.ClassDef) for n in pair):
            blanks = 2
        elif len({is_import(n) for n in pair}) > 1:
            blanks = 1
        lines = [syntax.BLANK] * (blanks if index else 0) + comments
        spaced.append(node.with_changes(leading_lines=lines))
    return source.module.with_changes(body=spaced, footer=[], has_trailing_newline=True)


def is_import(node: Any) -> bool:
    """Whether a top-level statement is an import."""
    return isinstance(syntax.simple(node), cst.Import | cst.ImportFrom)
