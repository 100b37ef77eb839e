"""A statement with one queue call, or an `if` with the same kind of call in each branch."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Arguments, Calls, Role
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

    def common(self, parameter: str) -> Any:
        """The argument, which every branch must give alike. None if they all leave it out."""
        values = [getattr(v.arguments.get(parameter), "value", None) for v in self.variants]
        if len({value and "".join(code(value).split()) for value in values}) > 1:
            self.source.refuse(self.line, f"the branches pass different {parameter}")
        return values[0]

    def others(self, parameter: str) -> list[cst.BaseExpression]:
        """All arguments but the named one."""
        return [a.value for v in self.variants for n, a in v.arguments.items() if n != parameter]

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


def site_of(source: Source, calls: Calls, statement: Statement) -> Site:
    """Reads a statement that has queue calls, or refuses it."""
    node, line, found = statement.node, statement.line, calls.among(statement.node)
    for call in found:
        if calls.role(call) is Role.OTHER:
            where = source.line_of(call, line)
            source.refuse(where, f"{code(call.func)} has no translation to tf1compat.data")
    bodies = syntax.branch_bodies(node) if isinstance(node, cst.If) else [[node]]
    lines = [n for body in bodies for n in body if statement.with_node(n).value in found]
    role, callee = calls.role(found[0]), found[0].func
    assert role is not None
    if len(lines) < len(found) or role in _UNTRANSLATED:
        reason = f"{code(callee)} is in a loop, an inner function or another nested construct"
        source.refuse(source.line_of(found[0], line), reason)

    targets = [statement.with_node(n).target for n in lines]
    if isinstance(node, cst.If) and not (
        isinstance(syntax.branches(node)[-1], cst.Else)
        and all(sum(n in lines for n in body) == 1 for body in bodies)
        and {calls.role(call) for call in found} <= _MAY_BRANCH & {role}
        and len({target and code(target) for target in targets}) == 1
    ):
        source.refuse(
            line, "the branches of this `if` do not each make one queue call of the same kind"
        )
    if targets[0] is None and role is not Role.ENQUEUE:
        source.refuse(line, f"the result of {code(callee)} is not assigned to one target")
    variants = [
        _Variant(n, calls.name(call), calls.arguments(call, line))
        for n, call in zip(lines, found, strict=True)
    ]
    owner = code(callee.value) if isinstance(callee, cst.Attribute) else ""
    _, name, arguments = variants[0]
    return Site(source, statement, line, role, targets[0], owner, name, arguments, variants)


def split_off(
    calls: Calls, statement: Statement, is_per_row: Callable[[Statement], bool]
) -> list[Statement]:
    """An `if` that holds both preprocessing and a queue call, as two. Empty if it does not."""
    node = statement.node
    if not isinstance(node, cst.If):
        return []
    early, late = [], []
    for body in syntax.branch_bodies(node):
        queue_at = next((i for i, n in enumerate(body) if calls.among(n)), 0)
        cut = queue_at if any(is_per_row(statement.with_node(n)) for n in body[:queue_at]) else 0
        early.append(body[:cut])
        late.append(body[cut:])
    first = Statement(syntax.with_branches(node, early), statement.line)
    tests = (branch.test for branch in syntax.branches(node) if isinstance(branch, cst.If))
    if not any(early) or any(syntax.flow_of(test).reads & first.flow.binds for test in tests):
        return []
    second = syntax.with_branches(node, late).with_changes(leading_lines=[syntax.BLANK])
    return [first, Statement(second, statement.line)]
