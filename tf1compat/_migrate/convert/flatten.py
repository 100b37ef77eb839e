"""Brings a function into the form in which each queue call is a statement: `target = call(...)`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Calls, Role
from tf1compat._migrate.convert.flow import reads_before_writes
from tf1compat._migrate.convert.inline import inline
from tf1compat._migrate.convert.source import Names, Source
from tf1compat._migrate.convert.syntax import Statement, code

_SCOPES = {"device", "name_scope", "op_scope", "variable_scope"}
_NAMES = {
    Role.PRODUCER: "producer",
    Role.READER: "reader",
    Role.READ: "pair",
    Role.BATCHER: "batch",
    Role.DEQUEUE: "item",
    Role.HELPER: "result",
}
_MOST_INLINED = 50
# What is under these may run any number of times.
_CONDITIONAL = (cst.Lambda, cst.IfExp, cst.BooleanOperation, cst.BaseComp)


class Flattener:
    """Where queues are involved, opens scopes, copies in helpers and names nested calls."""

    def __init__(
        self, source: Source, calls: Calls, names: Names, function: cst.FunctionDef
    ) -> None:
        self._source, self._calls, self._names, self._function = source, calls, names, function
        self._inlined = 0
        binds = (syntax.flow_of(node).binds for node in syntax.body_of(function))
        self._locals = syntax.parameters(function).union(*binds)

    def flatten(self) -> list[Statement]:
        return self._flatten(self._body(self._function), set())

    def _body(self, node: Any, line: int | None = None) -> list[Statement]:
        line = self._source.line_of(node, line)
        return self._with_one_return(
            [self._source.statement(n, line) for n in syntax.body_of(node)]
        )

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
            elif parts := self._take_apart(statement, later - statement.flow.replaces):
                todo[:0] = parts
            else:
                done.append(statement)
        return done

    def _flatten_branches(self, statement: Statement, live: Collection[str]) -> Statement:
        bodies = [
            [s.node for s in self._flatten(self._body(branch, statement.line), live)]
            for branch in syntax.branches(statement.node)
        ]
        return Statement(syntax.with_branches(statement.node, bodies), statement.line)

    def _take_apart(self, statement: Statement, live: Collection[str]) -> list[Statement]:
        """Simpler statements that do the same; none if this one is as simple as it gets."""
        node, simple = statement.node, statement.simple
        if isinstance(node, cst.With) and all(map(self._is_scope, node.items)):
            first, *rest = self._body(node, statement.line)
            return [Statement(syntax.under(node.leading_lines, first.node), first.line), *rest]
        if not isinstance(simple, cst.Assign | cst.Expr | cst.Return) or simple.value is None:
            return []
        role = self._calls.role(simple.value)
        stays = simple.value if role is Role.HELPER or not isinstance(simple, cst.Return) else None
        if nested := self._innermost(simple.value, stays):
            name = self._names.fresh(_NAMES.get(self._calls.role(nested), "queue"))  # type: ignore[arg-type]
            first = syntax.assign_call(
                name, code(nested.func), list(map(syntax.argument_code, nested.args))
            )
            rest = node.deep_replace(nested, cst.Name(name)).with_changes(leading_lines=[])
            parts = syntax.under(node.leading_lines, first), rest
            return [Statement(part, statement.line) for part in parts]
        return self._inline(statement, live) if role is Role.HELPER else []

    def _inline(self, site: Statement, live: Collection[str]) -> list[Statement]:
        helper = self._source.functions[code(site.simple.value.func)]
        self._inlined += 1
        if self._inlined > _MOST_INLINED:
            self._source.refuse(site.line, f"{helper.name.value} calls itself")
        for name in sorted(syntax.flow_of(helper).reads & self._locals):
            self._source.refuse(site.line, f"'{name}' is local here, and global in the callee")
        statements = inline(self._source, self._names, site, self._body(helper), live)
        self._locals.update(*(statement.flow.binds for statement in statements))
        return statements

    def _innermost(self, node: cst.CSTNode, stays: cst.CSTNode | None) -> cst.Call | None:
        if isinstance(node, _CONDITIONAL):
            return None
        for child in node.children:
            if found := self._innermost(child, stays):
                return found
        is_nested = isinstance(node, cst.Call) and node is not stays and self._calls.role(node)
        return node if is_nested else None  # type: ignore[return-value]

    def _is_scope(self, item: cst.WithItem) -> bool:
        is_call = isinstance(item.item, cst.Call)
        return is_call and self._calls.name(item.item) in _SCOPES  # type: ignore[arg-type]

    def _with_one_return(self, statements: list[Statement]) -> list[Statement]:
        """Turns a choice between batchers that each return into one that assigns."""
        for index, statement in enumerate(statements):
            node = statement.node
            if not (isinstance(node, cst.If) and syntax.returns(node) and self._calls.among(node)):
                continue
            rest = [s.node for s in statements[index + 1 :]]
            if rest and node.orelse is None:
                node = node.with_changes(orelse=cst.Else(cst.IndentedBlock(rest)))
            bodies = [syntax.body_of(branch) for branch in syntax.branches(node)]
            results = [syntax.simple(body[-1]) for body in bodies]
            if all(isinstance(result, cst.Return) and result.value for result in results):
                name = self._names.fresh("batch")
                for body, result in zip(bodies, results, strict=True):
                    assignment = cst.Assign([cst.AssignTarget(cst.Name(name))], result.value)
                    body[-1] = body[-1].with_changes(body=[assignment])
                ending = syntax.with_branches(node, bodies), cst.parse_statement(f"return {name}")
                return statements[:index] + [Statement(part, statement.line) for part in ending]
        return statements
