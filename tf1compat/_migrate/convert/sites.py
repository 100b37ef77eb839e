"""A statement with one queue call, or an `if` with the same kind of call in its branches."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Arguments, Calls, Role, without
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import Statement, code

_MAY_BRANCH = {Role.PRODUCER, Role.READER, Role.BATCHER, Role.QUEUE}
_UNTRANSLATED = {Role.OTHER, Role.RUNNER, Role.HELPER}


class _Variant(NamedTuple):
    node: cst.SimpleStatementLine
    name: str
    arguments: Arguments


@dataclasses.dataclass(frozen=True)
class Site:
    """`target = owner.name(arguments)`. With branches, `name` and `arguments` are the first's."""

    source: Source
    statement: Statement
    line: int
    role: Role
    target: Any
    owner: str
    name: str
    arguments: Arguments
    variants: Sequence[_Variant]

    @property
    def is_branched(self) -> bool:
        """Whether the statement is an `if`."""
        return isinstance(self.statement.node, cst.If)

    @property
    def is_optional(self) -> bool:
        """Whether the statement may go on without making the call."""
        return self.is_branched and _open_branches(self.statement.node) > len(self.variants)

    def common(self, parameter: str) -> Any:
        """The argument, which every branch must give alike. None if they all leave it out."""
        values = [getattr(v.arguments.get(parameter), "value", None) for v in self.variants]
        if len({value and syntax.outline(value) for value in values}) > 1:
            self.source.refuse(self.line, f"the branches pass different {parameter}")
        return values[0]

    def values(self, parameter: str) -> list[cst.BaseExpression]:
        """The argument in each branch that gives it."""
        return [v.arguments[parameter].value for v in self.variants if parameter in v.arguments]

    def others(self, *parameters: str) -> list[cst.BaseExpression]:
        """All arguments but the named ones."""
        return [a.value for v in self.variants for a in without(v.arguments, *parameters).values()]

    def row_shapes(self, is_single: bool) -> str | None:
        """A queue's `shapes`, in the order and nesting that `data.batch` takes them."""
        shapes, names = self.common("shapes"), self.common("names")
        if shapes is None:
            return None
        if names is not None and code(names) != "None":
            return f"[shape for _, shape in sorted(zip({code(names)}, {code(shapes)}))]"
        parts = syntax.items(shapes)
        is_flat = parts is not None and not any(syntax.items(p) is not None for p in parts)
        is_one_shape = is_flat and (not parts or isinstance(parts[0], cst.Integer))
        return f"[{code(shapes)}]" if is_single and is_one_shape else code(shapes)

    def rewritten(self, target: str, call: Callable[[str, Arguments], tuple[str, list]]) -> Any:
        """The statement with `target = function(arguments)`, from `call`, for each call."""
        replacements = {
            node: syntax.keep_comments(syntax.assign_call(target, *call(name, arguments)), node)
            for node, name, arguments in self.variants
        }
        node = self.statement.node
        if not isinstance(node, cst.If):
            return replacements[node]
        bodies = syntax.branch_bodies(node)
        return syntax.with_branches(node, [[replacements.get(n, n) for n in b] for b in bodies])


def is_site(calls: Calls, statement: Statement) -> bool:
    """Whether the branches of an `if` each make one call of the same kind, for the same target.

    A batcher may be missing from some, if it replaces the variables that it is given.
    """
    found, bodies = calls.among(statement.node), syntax.branch_bodies(statement.node)
    lines = [[s for s in map(statement.with_node, body) if s.value in found] for body in bodies]
    made = [line for branch in lines for line in branch]
    roles = set(map(calls.role, found))
    if (
        len(made) < len(found)
        or any(len(branch) > 1 for branch in lines)
        or len(roles) > 1
        or not roles <= _MAY_BRANCH
        or len({line.target and syntax.outline(line.target) for line in made}) > 1
    ):
        return False
    if len(made) == _open_branches(statement.node):
        others = (s for body in bodies for s in map(statement.with_node, body) if s not in made)
        return not any(s.flow.reads & line.flow.binds for s in others for line in made)
    return roles == {Role.BATCHER} and all(_replaces_tensors(calls, line) for line in made)


def site_of(source: Source, calls: Calls, statement: Statement) -> Site:
    """Reads a statement that has queue calls, or refuses it."""
    node, line, found = statement.node, statement.line, calls.among(statement.node)
    for call in calls.among(node, Role.OTHER):
        where = source.line_of(call, line)
        source.refuse(where, f"{code(call.func)} has no translation to tf1compat.data")
    bodies = syntax.branch_bodies(node) if isinstance(node, cst.If) else [[node]]
    lines = [n for body in bodies for n in body if statement.with_node(n).value in found]
    role, callee = calls.role(found[0]), found[0].func
    assert role is not None
    if len(lines) < len(found) or role in _UNTRANSLATED:
        reason = f"{code(callee)} is in a loop, an inner function or another nested construct"
        source.refuse(source.line_of(found[0], line), reason)

    target = statement.with_node(lines[0]).target
    if target is None and role is not Role.ENQUEUE:
        source.refuse(line, f"the result of {code(callee)} is not assigned to one target")
    variants = [
        _Variant(n, calls.name(call), calls.arguments(call, line))
        for n, call in zip(lines, found, strict=True)
    ]
    owner = code(callee.value) if isinstance(callee, cst.Attribute) else ""
    _, name, arguments = variants[0]
    return Site(source, statement, line, role, target, owner, name, arguments, variants)


def _open_branches(node: cst.If) -> int:
    """The number of ways through an `if` that do not raise, of which one may take no branch."""
    has_else = isinstance(syntax.branches(node)[-1], cst.Else)
    return sum(not syntax.raises(body) for body in syntax.branch_bodies(node)) + (not has_else)


def _replaces_tensors(calls: Calls, batcher: Statement) -> bool:
    tensors = calls.arguments(batcher.value, batcher.line).get("tensors")
    target = batcher.target and syntax.outline(batcher.target)
    return tensors is not None and syntax.outline(tensors.value) in (target, (target,))
