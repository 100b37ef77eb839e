"""Cuts a function in two, for the passes that treat its parts differently."""

from __future__ import annotations

from collections.abc import Iterable

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._graph.function import Function, called_types, is_pure

_READS = ops.VARIABLE_READS | {"Variable"}


class Splitter:
    """Finds and makes valid cuts through one function.

    Attributes:
        depths: How deep inside v1 control flow each op is.
        fixed: The ops that do not depend on the element. Both parts may compute them, except that
            only one part reads variables.
    """

    def __init__(self, function: Function) -> None:
        self.function = function
        self.depths = ops.nesting(function.ops)
        self.fixed: set[tf.Operation] = set()
        self._members = set(function.ops)
        for op in function.ops:
            is_read = ops.kind(op) in {"Variable", "ReadVariableOp", "Placeholder"}
            is_free = not self.depths[op] and op.type not in ops.CONTROL_FLOW
            if op.type == "Const" or (
                (is_read or is_pure(op))
                and is_free
                and self.fixed.issuperset([*(t.op for t in op.inputs), *self._parents(op)])
            ):
                self.fixed.add(op)
        self._from_variables = self._variable_values()
        self._together = self._variable_users()

    def _variable_values(self) -> set[tf.Operation]:
        """The fixed ops that read a variable, or compute something from what was read."""
        found: set[tf.Operation] = set()
        for op in filter(self.fixed.__contains__, self.function.ops):
            if ops.kind(op) in _READS or any(tensor.op in found for tensor in op.inputs):
                found.add(op)
        return found

    def _variable_users(self) -> set[tf.Operation]:
        """The ops that must share a part, so that a row sees the variables of one moment.

        The parts run at different times. Passing a value on would not do either: that of a ref
        variable shares the variable's memory, and changes while it waits.
        """
        users = set(self._from_variables)
        for op in self.function.ops:
            is_read = ops.kind(op) in _READS or not _READS.isdisjoint(called_types([op]))
            if is_read or any(tensor.op in self._from_variables for tensor in op.inputs):
                users.add(op)
        # A py_func may assign to a variable, for the next row or for its own.
        return users and users | {op for op in self.function.ops if op.type in ops.OPAQUE}

    def _parents(self, op: tf.Operation) -> list[tf.Operation]:
        return [parent for parent in ops.predecessors(op) if parent in self._members]

    def first_part(self, members: Iterable[tf.Operation]) -> set[tf.Operation]:
        """The smallest first part with these ops: no cond, loop or handle may cross a cut."""
        part: set[tf.Operation] = set()
        pending = list(members)
        while pending:
            part.update(ops.ancestors(pending, lambda op: () if op in part else self._parents(op)))
            pending = [
                op for op in self.function.ops if op not in part and self._must_join(op, part)
            ]
            if part & self._together:
                pending += self._together - part
        return part

    def _must_join(self, op: tf.Operation, part: set[tf.Operation]) -> bool:
        """Whether the op is in a cond or loop that the part begins, or uses one of its handles."""
        if any(self.depths.get(parent) and parent in part for parent in ops.predecessors(op)):
            return op.type != "Const" or bool(op.control_inputs)
        crossing = [t for t in op.inputs if t.op in part and t.op not in self.fixed]
        return any(tensor.dtype in (tf.resource, tf.variant) for tensor in crossing)

    def later_ops(self, part: set[tf.Operation]) -> list[tf.Operation]:
        """The ops that depend on the element and are not in the first part."""
        return [op for op in self.function.ops if op not in part and op not in self.fixed]

    def cut(self, part: set[tf.Operation]) -> tuple[Function, Function]:
        """The first part, whose results are the arguments of the second, and the second."""
        function = self.function
        later = self.later_ops(part)
        done = part - (self.fixed - self._from_variables)
        staying = {*later, *self.fixed} - done
        wanted = [*(tensor for op in later for tensor in op.inputs), *function.outputs]
        crossing = tuple({t.name: t for t in wanted if t.op not in staying}.values())
        crossing = crossing or function.inputs[:1]
        controls = [c for op in self.function.ops if op not in part for c in op.control_inputs]
        effects = tuple(dict.fromkeys(op for op in (*controls, *function.effects) if op in done))
        own_effects = tuple(op for op in function.effects if op not in done)
        ran = {*function.done, *done, *(tensor.op for tensor in function.inputs)}
        return (
            Function(function.inputs, crossing, effects, function.done),
            Function(crossing, function.outputs, own_effects, ran),
        )
