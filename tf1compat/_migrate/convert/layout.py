"""The imports and the spacing of the new module."""

from __future__ import annotations

import itertools
import re
import sys
from collections.abc import Collection
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import code

SLIM = "tensorflow.contrib.slim"
_RESULT_SECTION = re.compile(r"^[ \t]*(?:returns?|outputs?):[ \t]*\n([ \t]*)(?=\S)", re.I | re.M)


def with_imports(source: Source, module: cst.Module) -> cst.Module:
    """The module with plain TF2 in the place of TF1, and with the layer's own imports.

    Those that nothing uses are dropped later.
    """

    def is_tf1(node: Any) -> bool:
        bound = syntax.flow_of(node).binds if _is_import(node) else ()
        return {source.full_name(cst.Name(name)) for name in bound} == {"tensorflow"}

    def is_slim(node: Any) -> bool:
        return {source.full_name(cst.Name(n)) for n in syntax.flow_of(node).binds} == {SLIM}

    lines = [_import("import", "tensorflow", source.tf), _import("import", "tf_slim", source.slim)]
    lines += ["import tf1compat", _import("from tf1compat import", "data", source.data)]
    imports = [cst.parse_statement(line) for line in lines]
    nodes = [n for n in module.body if not (is_slim(n) and source.slim in syntax.flow_of(n).binds)]
    place = next((index for index, node in enumerate(nodes) if is_tf1(node)), None)
    if place is None:
        place = len(list(itertools.takewhile(_is_import, nodes)))
    else:
        imports[0] = syntax.keep_comments(imports[0], nodes[place])
    rest = [node for node in nodes[place:] if not is_tf1(node)]
    return module.with_changes(body=[*nodes[:place], *imports, *rest])


def tidy_function(old: cst.FunctionDef, body: list[Any], new_names: Collection[str]) -> Any:
    """The function with a new body, indented as the old was, and spaced around new functions."""

    def replace(node: Any) -> Any:
        if not isinstance(node, cst.IndentedBlock):
            return node
        first, *rest = node.body
        statements = [_without_blanks(first)]
        for statement in rest:
            before = statements[-1]
            is_new = isinstance(before, cst.FunctionDef) and before.name.value in new_names
            statements.append(syntax.under([syntax.BLANK] * is_new, statement))
        return node.with_changes(body=statements, indent=getattr(old.body, "indent", None))

    return syntax.substitute(syntax.with_body(old, body), replace).with_changes(returns=None)


def documenting_dataset(function: cst.FunctionDef, has_plain_values: bool) -> Any:
    """The function, with a line about its dataset in the `Returns:` section of its docstring."""
    text = getattr(syntax.simple(syntax.body_of(function)[0]), "value", None)
    if function.get_docstring() is None or not isinstance(text, cst.SimpleString):
        return function
    ending = ", and then the plain values" * has_plain_values
    line = f"A tf.data.Dataset whose elements hold the tensors{ending}:"
    value = _RESULT_SECTION.sub(rf"\g<0>{line}\n\1", text.value, count=1)
    return function.deep_replace(text, text.with_changes(value=value))


def tidy(module: cst.Module) -> cst.Module:
    """The module with the usual blank lines between its statements, and no needless `pass`."""
    nodes: list[Any] = list(syntax.substitute(module, _without_passes).body)
    imports = sorted(itertools.takewhile(_is_import, nodes), key=_import_group)
    nodes[: len(imports)] = imports
    spaced = [_without_blanks(nodes[0])]
    for before, node in itertools.pairwise(nodes):
        blanks = min(len(node.leading_lines), 1)
        if any(isinstance(n, cst.FunctionDef | cst.ClassDef) for n in (before, node)):
            blanks = 2
        elif _is_import(before) or _is_import(node):
            blanks = _import_group(before) != _import_group(node)
        comments = _without_blanks(node).leading_lines
        spaced.append(node.with_changes(leading_lines=[*[syntax.BLANK] * blanks, *comments]))
    text = "".join(map(code, module.header)).strip()
    header = cst.parse_module(f"{text}\n\npass").header if text else []
    return module.with_changes(header=header, body=spaced, footer=[], has_trailing_newline=True)


def _without_passes(node: Any) -> Any:
    """A block whose `pass` statements have left their comments to what follows them."""
    if not isinstance(node, cst.IndentedBlock):
        return node
    body: list[Any] = []
    lines: list[cst.EmptyLine] = []
    for statement in list[Any](node.body):
        if isinstance(syntax.simple(statement), cst.Pass):
            lines += statement.leading_lines
        else:
            body.append(syntax.under(lines, statement))
            lines = []
    if not body or len(body) == len(node.body):
        return node
    body[0] = _without_blanks(body[0])
    return node.with_changes(body=body, footer=[*lines, *node.footer])


def _without_blanks(node: Any) -> Any:
    """The statement without the blank lines above it and its comments."""
    lines = itertools.dropwhile(lambda line: not line.comment, node.leading_lines)
    return node.with_changes(leading_lines=list(lines))


def _import_group(node: Any) -> int:
    """0 for an import of the standard library, 1 for any other, and 2 for other statements."""
    if not _is_import(node):
        return 2
    return int(
        code(syntax.simple(node)).split()[1].partition(".")[0] not in sys.stdlib_module_names
    )


def _import(start: str, name: str, alias: str) -> str:
    return f"{start} {name}" + ("" if alias == name else f" as {alias}")


def _is_import(node: Any) -> bool:
    return isinstance(syntax.simple(node), cst.Import | cst.ImportFrom)
