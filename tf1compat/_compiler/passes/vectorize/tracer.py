"""Rebuilds a function of one row, op by op, as a function of a chunk of rows."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.passes.vectorize import images
from tf1compat._compiler.passes.vectorize.exactness import apply_exactly
from tf1compat._compiler.passes.vectorize.loops import for_each_row
from tf1compat._compiler.passes.vectorize.rules import CANNOT_FAIL, rules
from tf1compat._compiler.passes.vectorize.schedule import Loop, can_be_stacked
from tf1compat._compiler.passes.vectorize.values import (
    NoVectorForm,
    Padded,
    Ragged,
    Site,
    Stacked,
    require,
    stack,
)
from tf1compat._graph import ops
from tf1compat._graph.function import Function, called_functions, is_pure, placeholders
from tf1compat._graph.splitting import Splitter
from tf1compat.data._positions import is_format1

_ALLOWED_IN_A_COND = CANNOT_FAIL | {"Const", "ReverseV2", "Switch"}
# Given static shapes, no value makes these fail. An Assert is told which rows are in its branch.
_ALLOWED_IN_A_COND_SINCE_FORMAT2 = _ALLOWED_IN_A_COND | {
    *("Assert", "ExpandDims", "IsFinite", "IsInf", "IsNan", "NoOp", "Pack", "RandomUniform"),
    *("Select", "Squeeze", "Unpack"),
}
_EFFECTS = ("Assert", "CheckNumerics", "While")

# The predicate of a cond, and the value of it that selects the branch.
Branch = tuple[Any, bool]


class ChunkTracer:
    """One attempt at vectorising a function.

    Args:
        function: The function of one row.
        whole: The splitter that cut it from its map's function.
        aligned: Whether each chunk is exactly one of the script's batches.
        pads: Whether that batch pads its rows.

    Attributes:
        per_row_ops: After a failed attempt, the ops that have to stay per row.
    """

    def __init__(self, function: Function, whole: Splitter, aligned: bool, pads: bool) -> None:
        self.per_row_ops: set[tf.Operation] = set()
        self._function, self._whole, self._aligned, self._pads = function, whole, aligned, pads
        self._is_format1, self._rules = is_format1(), rules()
        self._allowed_in_a_cond = (
            _ALLOWED_IN_A_COND if self._is_format1 else _ALLOWED_IN_A_COND_SINCE_FORMAT2
        )
        self._values: dict[str, Any] = {}
        self._branches: dict[str, Branch] = {}  # By the name of a tensor or an op inside a cond.
        self._random: set[tf.Operation] = set()
        for op in whole.function.ops:
            is_unseeded = ops.kind(op) in ops.RANDOM and not ops.is_seeded(op)
            if is_unseeded or any(tensor.op in self._random for tensor in op.inputs):
                self._random.add(op)

    @property
    def ragged(self) -> set[str]:
        """After any attempt, the names of the vectors whose lengths differ from row to row."""
        values = self._values.items()
        return {name for name, v in values if isinstance(v, Ragged) and v.role == "values"}

    def trace(self, steps: Sequence[tf.Operation | Loop] = ()) -> Function | None:
        """The function of chunks, or None if some op has no vector form.

        Args:
            steps: The function's ops, as `schedule` has arranged them. By default it has no loops.
        """
        with tf.Graph().as_default() as graph:
            inputs = tuple(self._placeholder_for(tensor).tensor for tensor in self._function.inputs)
            self._rows = tf.shape(inputs[0])[0]
            for step in steps or self._function.ops:
                if isinstance(step, Loop):
                    self._visit_loop(step)
                else:
                    self._visit(step)
            try:
                outputs = tuple(map(self._result, self._function.outputs))
            except NoVectorForm:
                return None
        effects = tuple(op for op in graph.get_operations() if op.type in _EFFECTS)
        return None if self.per_row_ops else Function(inputs, outputs, effects, takes_chunks=True)

    def _placeholder_for(self, tensor: tf.Tensor) -> Stacked | Padded:
        """A placeholder for a tensor that is computed per row."""
        shape = tf.TensorShape([None]).concatenate(tensor.shape)
        (chunk,) = placeholders((tf.TensorSpec(shape, tensor.dtype.base_dtype),))
        value = Stacked(chunk) if tensor.shape.is_fully_defined() else Padded(chunk)
        self._values[tensor.name] = value
        return value

    def _visit_loop(self, loop: Loop) -> None:
        body = loop.body
        try:
            require(all(map(can_be_stacked, body.outputs)) and body.ops)
            arguments = [self._values.get(tensor.name) for tensor in body.inputs]
            results = for_each_row(body, arguments, self._rows)
        except (NoVectorForm, ValueError):
            self.per_row_ops.update(loop.members)
            for tensor in body.outputs:
                self._placeholder_for(tensor)
            return
        for tensor, value in zip(body.outputs, results, strict=True):
            value.tensor.set_shape([None, *tensor.shape])
            self._values[tensor.name] = value

    def _visit(self, op: tf.Operation) -> None:
        values = [self._values.get(tensor.name) for tensor in op.inputs]
        site = Site(op, values, self._rows, op in self._random, self._aligned)
        try:
            with tf.compat.v1.get_default_graph().name_scope(op.name + "/"):
                results = self._convert(site)
        except (NoVectorForm, ValueError):
            self.per_row_ops.add(op)
            for tensor in op.outputs:
                self._placeholder_for(tensor)
            return
        self._values |= {t.name: value for t, value in zip(op.outputs, results, strict=True)}

    def _convert(self, site: Site) -> list[Any]:
        op = site.op
        require(not any(value is None or isinstance(value, Padded) for value in site.values))
        require(not self._whole.depths[op] or op.type in self._allowed_in_a_cond)
        if op.type == "Merge":
            return self._merge(site)
        branch = self._follow_branch(site)
        if op.type == "Switch":
            return [site.values[0]] * 2
        if op.type == "Assert" and self._whole.depths[op]:
            site = _only_in(branch, site)
        is_shared = all(isinstance(value, tf.Tensor) for value in site.values)
        is_known = not self._is_format1 or op.type in self._rules or op.type == "NoOp"
        is_plain = is_known and op.type not in ops.CONTROL_FLOW
        if op in self._whole.fixed or (is_shared and is_plain and is_pure(op)):
            require(is_shared and not called_functions([op]))
            return site.apply(*site.values)
        require(op.type in self._rules)
        results = apply_exactly(self._rules[op.type], site)
        for tensor, value in zip(op.outputs, results, strict=True):
            if isinstance(value, Stacked) and op.type != "DecodeRaw":
                value.tensor.set_shape([None, *site.shape(tensor)])
            elif isinstance(value, Stacked):
                # Rows of unequal length fail together, so their length must be checked anyway.
                require([c.type for c in tensor.consumers()] == ["EnsureShape"])
        return results

    def _follow_branch(self, site: Site) -> Branch | None:
        """The branch of a cond that the op is in, which is noted for the ops after it."""
        op = site.op
        names = [source.name for source in (*op.inputs, *op.control_inputs)]
        branch = next((self._branches[name] for name in names if name in self._branches), None)
        if op.type == "Switch":
            require(not branch)
            for tensor in op.outputs:
                self._branches[tensor.name] = site.values[1], tensor.value_index == 1
        elif branch:
            self._branches |= dict.fromkeys((part.name for part in (op, *op.outputs)), branch)
        return branch

    def _merge(self, site: Site) -> list[Any]:
        """Both branches have run on every row; each row takes the one that it chose."""
        op = site.op
        branches = [self._branches.get(tensor.name) for tensor in op.inputs]
        require(len(branches) == 2 and all(branches) and not op.outputs[1].consumers())
        predicate, first_is_true = self._branches[op.inputs[0].name]
        shape = site.shape(op.outputs[0])
        options = map(site.stacked, (0, 1) if first_is_true else (1, 0))
        condition = tf.reshape(stack(predicate, site.rows), [-1])
        chosen = images.choose(condition, *options)
        chosen.set_shape([None, *shape])
        return [Stacked(chosen), None]

    def _result(self, tensor: tf.Tensor) -> tf.Tensor:
        value = self._values[tensor.name]
        if value is None:
            self.per_row_ops.add(tensor.op)
        if isinstance(value, Padded):
            require(self._pads)
            return value.tensor
        if isinstance(value, Ragged):
            if not (self._pads and value.role == "values"):
                self.per_row_ops.add(tensor.op)
            return tf.ensure_shape(value.padded(), [None, None])
        return stack(value, self._rows)


def _only_in(branch: Branch | None, site: Site) -> Site:
    """The site of an Assert, whose condition now holds for the rows that take the other branch."""
    if branch is None:
        raise NoVectorForm
    predicate, wanted = branch
    is_outside = tf.not_equal(tf.reshape(stack(predicate, site.rows), [-1]), wanted)
    condition = is_outside | tf.reshape(site.stacked(0), [-1])
    return dataclasses.replace(site, values=[Stacked(condition), *site.values[1:]])
