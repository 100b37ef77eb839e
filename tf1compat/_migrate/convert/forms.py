"""Tells from the source whether a value is one tensor or several, and writes it for tf.data."""

from __future__ import annotations

import enum
from collections.abc import Sequence

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.syntax import Statement, code

_KEY = m.SubscriptElement(m.Index(m.SimpleString() | m.Attribute()))
_DICTIONARY_USE = m.Subscript(m.Name(), [_KEY]) | m.Attribute(
    m.Name(), m.Name("items") | m.Name("keys")
)
_DICTIONARY = (
    m.Dict()
    | m.DictComp()
    | m.Call(m.Name("dict") | m.Attribute(attr=m.Name("parse_single_example")))
)


class Form(enum.Enum):
    """How `Dataset.map` passes an element to its function."""

    ONE = enum.auto()  # A tensor or a dictionary.
    SEVERAL = enum.auto()  # A tuple, as separate arguments.
    UNKNOWN = enum.auto()


class Forms:
    """The `Form` of each variable, as far as the source of the function shows it."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        uses = [use for s in statements for use in m.findall(s.node, _DICTIONARY_USE)]
        self._dictionaries = {code(use.value) for use in uses}  # type: ignore[attr-defined]
        self._known: dict[str, Form] = {}
        self._lists_of_one: set[str] = set()

    def of(self, value: cst.BaseExpression) -> Form:
        """The form of `value` once it has passed a queue, which unwraps a list of one."""
        if (parts := syntax.items(value)) is not None:
            return Form.SEVERAL if len(parts) > 1 else Form.ONE
        if m.matches(value, _DICTIONARY) or code(value) in self._dictionaries:
            return Form.ONE
        return self._known.get(code(value), Form.UNKNOWN)

    def update(self, statement: Statement) -> None:
        """Follows the assignments of a statement that has no queue call."""
        for name in statement.flow.binds | statement.flow.mutates:
            self._known.pop(name, None)
        if statement.target and len(syntax.items(statement.value) or "many") > 1:
            self.learn(statement.target, self.of(statement.value))

    def learn(self, target: cst.BaseExpression, form: Form, is_list_of_one: bool = False) -> None:
        """Records what has been assigned to `target`."""
        self._known[code(target)] = form
        self._lists_of_one.discard(code(target))
        if is_list_of_one:
            self._lists_of_one.add(code(target))

    def as_row(self, tensors: cst.BaseExpression) -> cst.BaseExpression:
        """The argument of a batcher or an enqueue, as a map function returns it."""
        parts = syntax.items(tensors)
        if parts is not None:
            return parts[0] if len(parts) == 1 else _as_tuple(tensors, is_bare=True)
        is_wrapped = code(tensors) in self._lists_of_one and code(tensors) in self._known
        return cst.parse_expression(f"{code(tensors)}[0]") if is_wrapped else tensors


def as_element(value: cst.BaseExpression, is_bare: bool = True) -> cst.BaseExpression:
    """A function's result with tuples for lists, which tf.data would stack into tensors."""
    if isinstance(value, cst.List | cst.Tuple | cst.Dict):
        members = [e.with_changes(value=as_element(e.value, False)) for e in value.elements]
        value = value.with_changes(elements=members)
    return _as_tuple(value, is_bare) if isinstance(value, cst.List) else value


def _as_tuple(value: cst.BaseExpression, is_bare: bool) -> cst.Tuple:
    assert isinstance(value, cst.List | cst.Tuple)
    if is_bare and len(value.elements) > 1 and "\n" not in code(value):
        return cst.Tuple(value.elements, lpar=[], rpar=[])
    return cst.Tuple(value.elements)
