"""Replaces a call of the user's own function or method with its statements."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import bind, own_parameters
from tf1compat._migrate.convert.flow import is_attribute
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import Statement, code


def inline(
    source: Source,
    site: Statement,
    function: cst.FunctionDef,
    body: Sequence[Statement],
    live: Collection[str],
) -> list[Statement]:
    """The statements that do what `site` does, given the callee's `body`.

    A variable of the callee keeps its name, unless the caller still needs one of that name: those
    are in `live`.
    """
    values = _arguments(source, site, function)
    rebound = {name for statement in body for name in statement.flow.binds}
    rebound = {name for name in rebound if not is_attribute(name)}
    in_use = {*live, *site.flow.reads, *source.issued_names}
    source.reserve(function)

    renames, statements = {}, []
    for name, value in values.items():
        is_variable = isinstance(value, cst.Name) and code(value) not in ("True", "False", "None")
        is_handed_over = code(value) == name and name not in live
        is_switch = code(value) in ("True", "False")
        if is_handed_over or (name not in rebound and (is_variable or is_switch)):
            renames[name] = code(value)
        else:
            renames[name] = source.fresh_name(name) if name in in_use else name
            statements.append(Statement(syntax.assign(cst.Name(renames[name]), value), site.line))
    renames |= {name: source.fresh_name(name) for name in sorted(rebound & in_use - renames.keys())}

    heading = [*syntax.comments_of(site.node), syntax.comment(f"From {function.name.value}():")]
    for statement in body:
        if m.matches(statement.simple, m.Expr(m.SimpleString())):
            text = ast.literal_eval(code(statement.value))
            summary = str(text).strip().partition("\n")[0].strip()
            if summary and not summary.endswith(":"):  # That would be the title of a section.
                heading.append(syntax.comment(summary))
        else:
            statements += _taken_branch(
                statement.with_node(statement.node.visit(_Renamer(renames)))
            )
    if not isinstance(site.simple, cst.Return):
        statements = _assign_result(source, site, statements)
    first, *rest = statements
    return [first.under(heading), *rest]


def _taken_branch(statement: Statement) -> list[Statement]:
    """The statement, or if an argument has settled its `if`, the statements that will run."""
    node = statement.node
    if not isinstance(node, cst.If) or code(node.test) not in ("True", "False"):
        return [statement]
    if code(node.test) == "True":
        nodes = syntax.body_of(node)
    elif isinstance(node.orelse, cst.Else):
        nodes = syntax.body_of(node.orelse)
    else:
        nodes = [node.orelse] if node.orelse else []
    first, *rest = map(statement.with_node, nodes or [cst.parse_statement("pass")])
    return [first.under(node.leading_lines), *rest]


def _arguments(
    source: Source, site: Statement, function: cst.FunctionDef
) -> dict[str, cst.BaseExpression]:
    signature, name, call = function.params, function.name.value, site.value
    is_decorated = any(code(d.decorator) != "staticmethod" for d in function.decorators)
    if is_decorated or signature.star_kwarg or isinstance(signature.star_arg, cst.Param):
        source.refuse(site.line, f"{name} builds queues, and has decorators or starred parameters")
    if call.args and code(call.args[0].value) == "self" and function in source.owners:
        call = call.with_changes(args=call.args[1:])  # As in `Base.__init__(self)`.
    parameters = own_parameters(function)
    given = bind(call, [parameter.name.value for parameter in parameters])
    values = {p.name.value: p.default for p in parameters if p.default}
    if given is None or len(values.keys() | given.keys()) < len(parameters):
        source.refuse(site.line, f"the arguments of {name} are not all spelled out")
    return values | {parameter: argument.value for parameter, argument in given.items()}


def _assign_result(source: Source, site: Statement, body: list[Statement]) -> list[Statement]:
    *rest, last = body
    result = last.value if isinstance(last.simple, cst.Return) else None
    for statement in rest if result else body:
        if syntax.returns(statement.node):
            source.refuse(statement.line, "a function that builds queues returns early here")
    if result is None:
        return body
    target = site.target
    if target is None:
        node = cst.SimpleStatementLine([cst.Expr(result)])
    elif code(target) == code(result) and not syntax.comments_of(last.node):
        return rest
    else:
        node = syntax.assign(target, result)
    return [*rest, last.with_node(syntax.keep_comments(node, last.node))]


class _Renamer(cst.CSTTransformer):
    def __init__(self, renames: Mapping[str, str]) -> None:
        self._renames = renames

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        name = updated_node.value
        return updated_node.with_changes(value=self._renames.get(name, name))

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> Any:
        return updated_node.with_changes(attr=original_node.attr)

    def leave_Arg(self, original_node: cst.Arg, updated_node: cst.Arg) -> cst.Arg:
        return updated_node.with_changes(keyword=original_node.keyword)
