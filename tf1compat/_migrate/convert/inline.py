"""Replaces a call of one of the module's own functions with that function's statements."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import bind
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import Statement, code


def inline(
    source: Source, site: Statement, body: Sequence[Statement], live: Collection[str]
) -> list[Statement]:
    """The statements that do what `site` does, given the callee's `body`.

    A variable of the callee keeps its name, unless the caller still needs one of that name: those
    are in `live`.
    """
    call = site.value
    function = source.functions[code(call.func)]
    values = _arguments(source, site, function)
    rebound = {name for statement in body for name in statement.flow.binds}
    in_use = {*live, *site.flow.reads}

    renames, statements = {}, []
    for name, value in values.items():
        is_variable = isinstance(value, cst.Name) and code(value) not in ("True", "False", "None")
        if is_variable and (name not in rebound or (code(value) == name and name not in live)):
            renames[name] = code(value)
        else:
            renames[name] = source.fresh_name(name) if name in in_use else name
            statements.append(Statement(syntax.assign(cst.Name(renames[name]), value), site.line))
    renames |= {name: source.fresh_name(name) for name in sorted(rebound & in_use - renames.keys())}

    heading = [*syntax.comments_of(site.node), syntax.comment(f"From {code(call.func)}():")]
    for statement in body:
        if m.matches(statement.simple, m.Expr(m.SimpleString())):
            text = ast.literal_eval(code(statement.value))
            heading += [syntax.comment(line.strip()) for line in str(text).strip().splitlines()[:1]]
        else:
            statements.append(statement.with_node(statement.node.visit(_Renamer(renames))))
    if not isinstance(site.simple, cst.Return):
        statements = _assign_result(source, site, statements)
    first, *rest = statements
    return [first.under(heading), *rest]


def _arguments(
    source: Source, site: Statement, function: cst.FunctionDef
) -> dict[str, cst.BaseExpression]:
    signature, name = function.params, function.name.value
    if function.decorators or signature.star_kwarg or isinstance(signature.star_arg, cst.Param):
        source.refuse(site.line, f"{name} builds queues, and has decorators or starred parameters")
    parameters = [*signature.posonly_params, *signature.params, *signature.kwonly_params]
    given = bind(site.value, [parameter.name.value for parameter in parameters])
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
