"""Brings a function into the form in which each queue call is a statement: `target = call(...)`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Calls, Role
from tf1compat._migrate.convert.flow import reads_before_writes
from tf1compat._migrate.convert.inline import inline
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import Statement, code

_SCOPES = {"device", "name_scope", "op_scope", "variable_scope"}
_NAMES: dict[Role | None, str] = {
    Role.PRODUCER: "producer",
    Role.READER: "reader",
    Role.READ: "pair",
    Role.BATCHER: "batch",
    Role.DEQUEUE: "item",
    Role.HELPER: "result",
}
_MOST_INLINED = 50
# A call inside one of these may run any number of times.
_CONDITIONAL = (cst.Lambda, cst.IfExp, cst.BooleanOperation, cst.BaseComp)


class Flattener:
    """Around queue calls, removes scopes, inlines helpers and assigns nested calls to variables."""

    def __init__(self, source: Source, calls: Calls) -> None:
        self._source, self._calls, self._inlined = source, calls, 0
        binds = (syntax.flow_of(node).binds for node in syntax.body_of(source.function))
        self._locals = syntax.parameters(source.function).union(*binds)

    def flatten(self) -> list[Statement]:
        """The statements of the function that is being converted."""
        return self._flatten(self._body(self._source.function), set())

    def _body(self, node: Any, line: int | None = None) -> list[Statement]:
        line = self._source.line_of(node, line)
        body = [Statement(n, self._source.line_of(n, line)) for n in syntax.body_of(node)]
        return self._with_one_return(body)

    def _flatten(self, statements: Sequence[Statement], live: Collection[str]) -> list[Statement]:
        done, todo = [], list(statements)
        while todo:
            statement = todo.pop(0)
            if not self._calls.among(statement.node):
                done.append(statement)
                continue
            later = reads_before_writes(s.flow for s in todo).union(live)
            if isinstance(statement.node, cst.If):
                done.append(self._flatten_branches(statement, later))
            elif parts := self._simplify(statement, later - statement.flow.replaces):
                todo[:0] = parts
            else:
                done.append(statement)
        return done

    def _flatten_branches(self, statement: Statement, live: Collection[str]) -> Statement:
        bodies = [
            [s.node for s in self._flatten(self._body(branch, statement.line), live)]
            for branch in syntax.branches(statement.node)
        ]
        return statement.with_node(syntax.with_branches(statement.node, bodies))

    def _simplify(self, statement: Statement, live: Collection[str]) -> list[Statement]:
        """Simpler statements that do the same; none if this one is as simple as it gets."""
        node, simple = statement.node, statement.simple
        if isinstance(node, cst.With) and all(map(self._is_scope, node.items)):
            first, *rest = self._body(node, statement.line)
            return [first.under(node.leading_lines), *rest]
        if not isinstance(simple, cst.Assign | cst.Expr | cst.Return) or simple.value is None:
            return []
        role = self._calls.role(simple.value)
        stays = simple.value if role is Role.HELPER or not isinstance(simple, cst.Return) else None
        if nested := self._innermost(simple.value, stays):
            name = self._source.fresh_name(_NAMES.get(self._calls.role(nested), "queue"))
            arguments = list(map(syntax.argument_code, nested.args))
            first = statement.with_node(syntax.assign_call(name, code(nested.func), arguments))
            rest = node.deep_replace(nested, cst.Name(name)).with_changes(leading_lines=[])
            return [first.under(node.leading_lines), statement.with_node(rest)]
        return self._inline(statement, live) if role is Role.HELPER else []

    def _inline(self, site: Statement, live: Collection[str]) -> list[Statement]:
        helper = self._source.functions[code(site.value.func)]
        self._inlined += 1
        if self._inlined > _MOST_INLINED:
            self._source.refuse(site.line, f"{helper.name.value} calls itself")
        for name in sorted(syntax.flow_of(helper).reads & self._locals):
            self._source.refuse(site.line, f"'{name}' is local here, and global in the callee")
        statements = inline(self._source, site, self._body(helper), live)
        self._locals.update(*(statement.flow.binds for statement in statements))
        return statements

    def _innermost(self, node: cst.CSTNode, stays: cst.CSTNode | None) -> cst.Call | None:
        if isinstance(node, _CONDITIONAL):
            return None
        for child in node.children:
            if found := self._innermost(child, stays):
                return found
        is_nested = node is not stays and self._calls.role(node)
        return node if is_nested and isinstance(node, cst.Call) else None

    def _is_scope(self, item: cst.WithItem) -> bool:
        return isinstance(item.item, cst.Call) and self._calls.name(item.item) in _SCOPES

    def _with_one_return(self, statements: list[Statement]) -> list[Statement]:
        """Turns a choice between batchers that each return into one that assigns."""
        for index, statement in enumerate(statements):
            node = statement.node
            if not (isinstance(node, cst.If) and syntax.returns(node) and self._calls.among(node)):
                continue
            rest = [s.node for s in statements[index + 1 :]]
            if rest and node.orelse is None:
                node = node.with_changes(orelse=cst.Else(cst.IndentedBlock(rest)))
            bodies = syntax.branch_bodies(node)
            results = [syntax.simple(body[-1]) for body in bodies]
            if all(isinstance(result, cst.Return) and result.value for result in results):
                name = self._source.fresh_name("batch")
                for body, result in zip(bodies, results, strict=True):
                    assignment = cst.Assign([cst.AssignTarget(cst.Name(name))], result.value)
                    body[-1] = body[-1].with_changes(body=[assignment])
                ending = syntax.with_branches(node, bodies), cst.parse_statement(f"return {name}")
                return statements[:index] + list(map(statement.with_node, ending))
        return statements
