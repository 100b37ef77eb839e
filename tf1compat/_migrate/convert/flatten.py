"""Brings a function into the form in which each queue call is a statement: `target = call(...)`."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Calls, Role
from tf1compat._migrate.convert.flow import is_attribute, reads_before_writes
from tf1compat._migrate.convert.inline import inline
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import Statement, code

_SCOPES = {"device", "name_scope", "op_scope", "variable_scope"}
APPEND = m.Expr(m.Call(m.Attribute(m.Name(), m.Name("append")), [m.Arg(star="")]))
_EMPTY_LIST = m.List([]) | m.Call(m.Name("list"), [])
_ONE_LOOP = m.ListComp(for_in=m.CompFor(ifs=[], inner_for_in=None))
_RECORD = m.Tuple() | m.List() | m.Dict() | m.Call(m.Name(m.MatchRegex(r"dict|[A-Z]\w*")))
_NAMES: dict[Role | None, str] = {
    Role.PRODUCER: "producer",
    Role.READER: "reader",
    Role.READ: "pair",
    Role.BATCHER: "batch",
    Role.DEQUEUE: "item",
    Role.PROVIDER: "provider",
    Role.BUCKETER: "buckets",
    Role.HELPER: "example",
}
_MOST_INLINED = 50
# A call inside one of these may run any number of times.
_CONDITIONAL = (cst.Lambda, cst.IfExp, cst.BooleanOperation, cst.BaseComp)


class Flattener:
    """Around queue calls, removes scopes, inlines helpers and assigns nested calls to variables.

    A comprehension of sources becomes a loop. `stays` is given a helper's call and whether its
    result is returned, and tells whether to keep the call.
    """

    def __init__(self, source: Source, calls: Calls, stays: Callable[[Any, bool], bool]) -> None:
        self._source, self._calls, self._stays = source, calls, stays
        self._inlined: list[cst.FunctionDef] = []
        binds = (syntax.flow_of(node).binds for node in syntax.body_of(source.function))
        self._locals = syntax.parameters(source.function).union(*binds)

    def flatten(self) -> list[Statement]:
        """The statements of the function that is being converted."""
        return self._flatten(self._body(self._source.function), set())

    def _body(self, node: Any, line: int | None = None) -> list[Statement]:
        line = self._source.line_of(node, line)
        body = [Statement(n, self._source.line_of(n, line)) for n in syntax.body_of(node)]
        return self._with_one_return(_with_direct_return(body))

    def _flatten(self, statements: Sequence[Statement], live: Collection[str]) -> list[Statement]:
        done, todo = [], list(statements)
        while todo:
            statement = todo.pop(0)
            is_joined = statement.flow.binds & joined_lists(self._calls, todo)
            if not (self._calls.among(statement.node) or is_joined):
                done.append(statement)
                continue
            later = reads_before_writes(s.flow for s in todo).union(live)
            if isinstance(statement.node, cst.If):
                done.append(self._flatten_branches(statement, later))
            elif isinstance(statement.node, cst.For):
                body = self._flatten(
                    self._body(statement.node, statement.line), later | statement.flow.reads
                )
                done.append(
                    statement.with_node(syntax.with_body(statement.node, [s.node for s in body]))
                )
            elif parts := self._simplify(statement, later - statement.flow.replaces):
                todo[:0] = parts
            else:
                done.append(statement)
        return self._without_empty_lists(done)

    def _without_empty_lists(self, statements: list[Statement]) -> list[Statement]:
        """Drops `sources = []`, which the translation of the loop that fills it may not need."""
        joined, kept = joined_lists(self._calls, statements), list(statements)
        for index, statement in enumerate(statements):
            if not (statement.target and m.matches(statement.value, _EMPTY_LIST)):
                continue
            name = code(statement.target)
            for place, user in enumerate(kept[index + 1 :], index + 1):
                if name in user.flow.reads:
                    is_loop = isinstance(user.node, cst.For) and name in user.flow.mutates
                    if is_loop and (name in joined or self._calls.among(user.node)):
                        kept[place] = user.under(statement.node.leading_lines)
                        kept[index] = statement.with_node(cst.parse_statement("pass"))
                    break
        return kept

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
        if statement.target and m.matches(simple.value, _ONE_LOOP):
            return _as_loop(statement)
        role, is_returned = self._calls.role(simple.value), isinstance(simple, cst.Return)
        stays = simple.value if role is Role.HELPER or not is_returned else None
        if nested := self._innermost(simple.value, stays):
            name = self._source.fresh_name(*self._names_for(nested))
            if isinstance(nested, cst.Call):
                arguments = list(map(syntax.argument_code, nested.args))
                made = syntax.assign_call(name, code(nested.func), arguments)
            else:
                made = syntax.assign(cst.Name(name), nested)
            rest = node.deep_replace(nested, cst.Name(name)).with_changes(leading_lines=[])
            return [statement.with_node(made).under(node.leading_lines), statement.with_node(rest)]
        is_inlined = role is Role.HELPER and not self._stays(simple.value, is_returned)
        return self._inline(statement, live) if is_inlined else []

    def _names_for(self, node: Any) -> list[str]:
        if not isinstance(node, cst.Call):
            return ["sources"]
        if code(node.func) in self._source.classes:
            return [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", code(node.func)).lower(), "instance"]
        if self._calls.name(node) == "string_input_producer":
            return ["filenames", "filename_queue"]
        return [_NAMES.get(self._calls.role(node), "queue")]

    def _inline(self, site: Statement, live: Collection[str]) -> list[Statement]:
        helper = next(f for f in self._calls.callees(site.value) if f in self._calls.helpers)
        if helper in self._inlined:  # The first copy's variables may be in a map function.
            live = self._locals.union(live)
        self._inlined.append(helper)
        if len(self._inlined) > _MOST_INLINED:
            self._source.refuse(site.line, f"{helper.name.value} calls itself")
        for name in sorted(syntax.flow_of(helper).reads & self._locals):
            if not is_attribute(name):
                self._source.refuse(site.line, f"'{name}' is local here, and global in the callee")
        statements = inline(self._source, site, helper, self._body(helper), live)
        self._locals.update(*(statement.flow.binds for statement in statements))
        return statements

    def _innermost(self, node: cst.CSTNode, stays: cst.CSTNode | None) -> Any:
        """The first queue call or list of sources under a node that needs a variable."""
        lists = _sources_of(node) if self._calls.is_join(node) else None
        if lists and m.matches(lists, _ONE_LOOP):
            return lists
        if isinstance(node, _CONDITIONAL):
            return node if m.matches(node, _ONE_LOOP) and self._calls.among(node) else None
        for child in node.children:
            if found := self._innermost(child, stays):
                return found
        return node if node is not stays and self._calls.role(node) else None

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
            returning = [body for body in bodies if not syntax.raises(body)]
            results = [syntax.simple(body[-1]) for body in returning]
            if all(isinstance(result, cst.Return) and result.value for result in results):
                name = self._source.fresh_name("batch")
                for body, result in zip(returning, results, strict=True):
                    assignment = cst.Assign([cst.AssignTarget(cst.Name(name))], result.value)
                    body[-1] = body[-1].with_changes(body=[assignment])
                ending = syntax.with_branches(node, bodies), cst.parse_statement(f"return {name}")
                return statements[:index] + list(map(statement.with_node, ending))
        return statements


def joined_lists(calls: Calls, statements: Sequence[Statement]) -> set[str]:
    """The variables that the statements give to a join as its list of sources."""
    joins = (call for s in statements for call in syntax.calls_in(s.node) if calls.is_join(call))
    return {code(lists) for lists in map(_sources_of, joins) if isinstance(lists, cst.Name)}


def _sources_of(join: Any) -> cst.BaseExpression | None:
    found = (a for a in join.args if not a.keyword or a.keyword.value == "tensors_list")
    return getattr(next(found, None), "value", None)


def _as_loop(statement: Statement) -> list[Statement]:
    """`name = [item for x in xs]` as a loop that appends."""
    name, loop = code(statement.target), statement.value.for_in
    append = cst.Call(cst.parse_expression(f"{name}.append"), [cst.Arg(statement.value.elt)])
    body = cst.IndentedBlock([cst.SimpleStatementLine([cst.Expr(append)])])
    node = syntax.keep_comments(cst.For(loop.target, loop.iter, body), statement.node)
    return [statement.with_node(node)]


def _with_direct_return(body: list[Statement]) -> list[Statement]:
    """`result = a, b; return result` as `return a, b`, which shows the parts of the result."""
    if len(body) < 2 or not isinstance(body[-1].simple, cst.Return) or not body[-1].value:
        return body
    *rest, made, ending = body
    is_result = isinstance(made.target, cst.Name) and code(made.target) == code(ending.value)
    if not (is_result and m.matches(made.value, _RECORD)):
        return body
    node = made.node.with_changes(body=[cst.Return(made.value)])
    return [*rest, made.with_node(syntax.under(syntax.comments_of(ending.node), node))]
