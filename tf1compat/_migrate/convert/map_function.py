"""Writes the function for one `Dataset.map`: its parameters, and the variables that it takes in."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Sequence
from typing import Any

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.flow import Flow, is_attribute, reads_before_writes
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.source import Source, dotted_name, variables
from tf1compat._migrate.convert.syntax import Statement, code


@dataclasses.dataclass(frozen=True)
class Feed:
    """A dataset, whose element the old code assigned to `target`."""

    dataset: str
    target: cst.BaseExpression
    form: Form
    line: int

    @property
    def node(self) -> cst.SimpleStatementLine:
        """An assignment to the target."""
        return syntax.assign(self.target, cst.Name("None"))

    @property
    def flow(self) -> Flow:
        """The variables that the assignment writes."""
        return syntax.flow_of(self.node)


def map_function(
    source: Source,
    items: Sequence[Statement | Feed],
    outer: Collection[str],
    above: list[Any],
) -> cst.FunctionDef:
    """The function that does what `items` do, with a parameter for what the feeds give.

    Args:
        source: The function around the new one.
        items: The new one's feeds and statements, in order.
        outer: The variables of the function around it.
        above: The statements that precede it. A starting value that only it uses is taken out.
    """
    local = _local_names(source, items)
    replace = syntax.renaming(local)
    items = [
        item.with_node(syntax.substitute(item.node, replace))
        if isinstance(item, Statement)
        else dataclasses.replace(item, target=syntax.substitute(item.target, replace))
        for item in items
    ]
    parameters, statements = _signature(source, items)
    nodes = [syntax.substitute(statement.node, _indented) for statement in statements]

    # Assigning to an outer variable makes it local, so its value has to be passed in.
    binds = {name for statement in statements for name in statement.flow.binds}
    captured = reads_before_writes(statement.flow for statement in statements) & binds
    outside = {new: old for old, new in local.items()}
    starts = []
    for variable in sorted(captured - {parameter.lstrip("*") for parameter in parameters}):
        old = outside.get(variable, variable)
        if start := _take_start(old, above):
            starts.append(syntax.substitute(start, replace))
        elif old in outer:
            parameters.append(f"{variable}={old}")

    first, *rest = (*starts, *nodes)
    first = first.with_changes(leading_lines=[line for line in first.leading_lines if line.comment])
    header = cst.parse_statement(f"def function({', '.join(parameters)}): pass")
    return syntax.with_body(header, [first, *rest])


def only_call(function: cst.FunctionDef) -> str:
    """The name of the function to which this one just passes its parameters on, if there is one."""
    first, *rest = syntax.body_of(function)
    call, names = Statement(first, 0).value, syntax.parameters(function)
    if rest or not isinstance(call, cst.Call) or syntax.comments_of(first):
        return ""
    is_passed_on = ", ".join(map(syntax.argument_code, call.args)) == code(function.params)
    return (
        dotted_name(call.func)
        if is_passed_on and not syntax.flow_of(call.func).reads & names
        else ""
    )


def _indented(node: Any) -> Any:
    """Moves a line that follows a backslash, which libcst does not indent with its block."""
    is_break = isinstance(node, cst.SimpleWhitespace) and "\\\n" in node.value
    return node.with_changes(value=f"{node.value}    ") if is_break else node


def _local_names(source: Source, items: Sequence[Statement | Feed]) -> dict[str, str]:
    """A variable for each attribute that holds a row, since the object must not keep one."""
    taken = set().union(*(variables(item.node) for item in items))
    attributes = sorted({name for item in items for name in item.flow.binds if is_attribute(name)})
    wanted = {name: name.removeprefix("self.") for name in attributes}
    return {
        name: source.fresh_name(f"own_{short}") if short in taken else short
        for name, short in wanted.items()
    }


def _take_start(variable: str, above: list[Any]) -> Any:
    """Removes and returns `variable = None`, if that is all that `above` does with it."""
    flows = map(syntax.flow_of, above)
    users = [i for i, flow in enumerate(flows) if variable in flow.reads | flow.binds]
    start = m.Assign([m.AssignTarget(m.Name() | m.Attribute())], m.Name("None"))
    if len(users) != 1 or not m.matches(syntax.simple(above[users[0]]), start):
        return None
    node = above.pop(users[0])
    return node.with_changes(leading_lines=[line for line in node.leading_lines if line.comment])


def _signature(
    source: Source, items: Sequence[Statement | Feed]
) -> tuple[list[str], list[Statement]]:
    """The parameters, which have the user's names where possible, and the statements."""
    parameters: list[str] = []
    statements: list[Statement] = []
    is_alone = sum(isinstance(item, Feed) for item in items) == 1
    changed = {name for item in items if isinstance(item, Statement) for name in item.flow.mutates}

    def parameter(target: Any, star: str = "", value: str = "{0}", is_own: bool = True) -> None:
        taken = {p.lstrip("*") for p in parameters}
        taken.update(*(s.flow.binds | s.flow.reads for s in statements))
        if is_own and isinstance(target, cst.Name) and target.value not in taken:
            return parameters.append(star + target.value)
        name = source.fresh_name(target.attr.value if isinstance(target, cst.Attribute) else "row")
        parameters.append(star + name)
        statements.append(
            Statement(syntax.assign(target, cst.parse_expression(value.format(name))), 0)
        )

    for item in items:
        if isinstance(item, Statement):
            statements.append(item)
        elif item.form is Form.ONE or not is_alone:
            is_changed = item.form is not Form.ONE and code(item.target) in changed
            parameter(item.target, is_own=not is_changed)
        elif (parts := syntax.items(item.target)) is not None:
            for part in parts:
                parameter(part)
        elif item.form is Form.SEVERAL:
            parameter(item.target, "*", "list({0})", is_own=code(item.target) not in changed)
        else:
            parameter(item.target, "*", "list({0}) if len({0}) > 1 else {0}[0]", is_own=False)
    return parameters, statements
