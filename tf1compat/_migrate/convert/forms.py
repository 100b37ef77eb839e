"""Tells from the source whether a value is one tensor or several, and writes it for tf.data."""

from __future__ import annotations

import copy
import enum
import re
from collections.abc import Sequence

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Calls
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import Statement, code

_KEY = m.SubscriptElement(m.Index(m.SimpleString() | m.Attribute()))
_DICTIONARY_USE = m.Subscript(m.Name(), [_KEY]) | m.Attribute(
    m.Name(), m.Name("items") | m.Name("keys")
)
_GROWTH = m.Call(m.Attribute(attr=m.Name("append") | m.Name("extend")))
_DICTIONARY = (
    m.Dict()
    | m.DictComp()
    | m.Call(m.Name("dict") | m.Attribute(attr=m.Name("parse_single_example")))
)
# TensorFlow's functions that are known to return one tensor.
_TENSOR = re.compile(
    r"tensorflow\.(cast|concat|constant|expand_dims|gather|one_hot|pad|random_crop|reshape|slice|"
    r"squeeze|stack|to_\w+|transpose|(io\.)?(decode_raw|read_file)|string_to_number|strided_slice|"
    r"image\.(adjust|convert|crop|decode|flip|per_image|random|resize|rgb)_?\w*)"
)
_SPLIT = re.compile(r"tensorflow\.(dynamic_partition|split|unstack|(io\.)?decode_csv)")


class Form(enum.Enum):
    """How `Dataset.map` passes an element to its function."""

    ONE = enum.auto()  # A tensor or a dictionary.
    SEVERAL = enum.auto()  # A tuple, as separate arguments.
    UNKNOWN = enum.auto()


class Forms:
    """The `Form` of each variable, as far as the source of the function shows it."""

    def __init__(self, source: Source, calls: Calls, statements: Sequence[Statement]) -> None:
        self._source, self._calls = source, calls
        uses = [use for s in statements for use in syntax.find(s.node, _DICTIONARY_USE)]
        self._dictionaries = {code(use.value) for use in uses}
        self._known: dict[str, Form] = {}
        self._lists_of_one: set[str] = set()
        self._lists: set[str] = set()
        self._callers: tuple[cst.FunctionDef, ...] = ()

    def fork(self) -> Forms:
        """A copy, for an inner block."""
        inner = copy.copy(self)
        inner._known, inner._lists_of_one = dict(self._known), set(self._lists_of_one)
        inner._lists = set(self._lists)
        return inner

    def of(self, value: cst.BaseExpression) -> Form:
        """The form of `value` once it has passed a queue, which unwraps a list of one."""
        if (parts := syntax.items(value)) is not None:
            return Form.SEVERAL if len(parts) > 1 else Form.ONE
        if m.matches(value, _DICTIONARY) or code(value) in self._dictionaries:
            return Form.ONE
        if isinstance(value, cst.BinaryOperation):
            is_tensor = Form.ONE in map(self.of_result, (value.left, value.right))
            return Form.ONE if is_tensor else Form.UNKNOWN
        if isinstance(value, cst.Call):
            if _TENSOR.fullmatch(self._source.full_name(value.func)):
                return Form.ONE
            found = {self._of_function(callee) for callee in self._calls.callees(value)}
            return found.pop() if len(found) == 1 else Form.UNKNOWN
        return self._known.get(code(value), Form.UNKNOWN)

    def of_result(self, value: cst.BaseExpression) -> Form:
        """The form of what a function returns, where a list of one stays a list."""
        is_list = syntax.items(value) is not None or self._is_wrapped(value)
        return Form.SEVERAL if is_list else self.of(value)

    def update(self, statement: Statement) -> None:
        """Follows the assignments of a statement that has no queue call."""
        target, value = statement.target, statement.value
        form = self.of(value) if target and not self._is_wrapped(value) else Form.UNKNOWN
        is_list = value is not None and self._is_list(value)
        for name in statement.flow.binds | (statement.flow.mutates & self._lists_of_one):
            self._known.pop(name, None)
        if target and syntax.items(value) != []:
            self.learn(target, form, is_list_of_one=len(syntax.items(value) or ()) == 1)
        self._lists -= statement.flow.binds
        if target and is_list:
            self._lists.add(code(target))
        for call in syntax.find(statement.node, _GROWTH):
            self._lists.add(code(call.func.value))

    def learn(self, target: cst.BaseExpression, form: Form, is_list_of_one: bool = False) -> None:
        """Records what has been assigned to `target`."""
        self._known[code(target)] = form
        self._lists_of_one.discard(code(target))
        self._lists.discard(code(target))
        if is_list_of_one:
            self._lists_of_one.add(code(target))

    def as_row(self, tensors: cst.BaseExpression) -> cst.BaseExpression:
        """The argument of a batcher or an enqueue, as a map function returns it."""
        parts = syntax.items(tensors)
        if parts is not None:
            return parts[0] if len(parts) == 1 else _as_tuple(tensors, is_bare=True)
        return cst.parse_expression(f"{code(tensors)}[0]") if self._is_wrapped(tensors) else tensors

    def as_member(self, tensors: cst.BaseExpression, unwraps: bool = True) -> cst.BaseExpression:
        """`as_row` for a place inside a tuple, where tf.data would stack a list into a tensor."""
        parts, name = syntax.items(tensors), code(tensors)
        if unwraps and (self._is_wrapped(tensors) or len(parts or ()) == 1):
            return self.as_row(tensors)
        if parts is not None:
            return syntax.as_tuple(parts, is_bare=False)
        if self.of_result(tensors) is Form.ONE:
            return tensors
        if self.of_result(tensors) is Form.SEVERAL:
            return cst.parse_expression(f"tuple({name})")
        return cst.parse_expression(f"({name} if isinstance({name}, dict) else tuple({name}))")

    def as_element(self, value: cst.BaseExpression, is_whole: bool = True) -> cst.BaseExpression:
        """A result or a part of one, with tuples for lists, which tf.data would stack."""
        if isinstance(value, cst.List | cst.Tuple | cst.Dict):
            parts = [e.with_changes(value=self.as_element(e.value, False)) for e in value.elements]
            value = value.with_changes(elements=parts)
        if isinstance(value, cst.List):
            return _as_tuple(value, is_bare=is_whole)
        if self._is_list(value) and not is_whole:
            return cst.Call(cst.Name("tuple"), [cst.Arg(value)])
        return value

    def _is_list(self, value: cst.BaseExpression) -> bool:
        if isinstance(value, cst.Call):
            name = self._source.full_name(value.func)
            return code(value.func) == "list" or bool(_SPLIT.fullmatch(name))
        return isinstance(value, cst.List | cst.ListComp) or code(value) in self._lists

    def _is_wrapped(self, value: cst.BaseExpression) -> bool:
        return code(value) in self._lists_of_one and code(value) in self._known

    def _of_function(self, function: cst.FunctionDef) -> Form:
        *body, last = (Statement(node, 0) for node in syntax.body_of(function))
        has_one_return = isinstance(last.simple, cst.Return) and last.value is not None
        if (
            function in self._callers
            or not has_one_return
            or any(syntax.returns(s.node) for s in body)
        ):
            return Form.UNKNOWN
        inner = Forms(self._source, self._calls, body)
        inner._callers = (*self._callers, function)
        for statement in body:
            inner.update(statement)
        form = inner.of(last.value)
        return form if form is inner.of_result(last.value) else Form.UNKNOWN


def _as_tuple(value: cst.BaseExpression, is_bare: bool) -> cst.Tuple:
    assert isinstance(value, cst.List | cst.Tuple)
    if is_bare and len(value.elements) > 1 and "\n" not in code(value):
        return cst.Tuple(value.elements, lpar=[], rpar=[])
    return cst.Tuple(value.elements)
