"""Rebuilds a function of one row, op by op, as a function of a chunk of rows."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.passes.vectorize.exactness import apply_exactly
from tf1compat._compiler.passes.vectorize.rules import CANNOT_FAIL, RULES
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
from tf1compat._graph.function import Function, placeholders
from tf1compat._graph.splitting import Splitter
from tf1compat._tf import graphs

_ALLOWED_IN_A_COND = CANNOT_FAIL | {"Const", "ReverseV2", "Switch"}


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
        self._values: dict[str, Any] = {}
        # For a tensor inside a cond: the predicate, and on which of its values the tensor exists.
        self._branches: dict[str, tuple[Any, bool]] = {}
        self._random: set[tf.Operation] = set()
        for op in whole.function.ops:
            is_unseeded = ops.kind(op) in ops.RANDOM and not ops.is_seeded(op)
            if is_unseeded or any(tensor.op in self._random for tensor in op.inputs):
                self._random.add(op)

    def trace(self) -> Function | None:
        """The function of chunks, or None if some op has no vector form."""
        with tf.Graph().as_default():
            inputs = tuple(self._placeholder_for(tensor).tensor for tensor in self._function.inputs)
            self._rows = tf.shape(inputs[0])[0]
            for op in self._function.ops:
                self._visit(op)
            try:
                outputs = tuple(map(self._result, self._function.outputs))
            except NoVectorForm:
                return None
            asserts = [op for op in inputs[0].graph.get_operations() if op.type == "Assert"]
        chunked = Function(inputs, outputs, tuple(asserts), takes_chunks=True)
        return None if self.per_row_ops else chunked

    def _placeholder_for(self, tensor: tf.Tensor) -> Stacked | Padded:
        """A placeholder for a tensor that is computed per row."""
        shape = tf.TensorShape([None]).concatenate(tensor.shape)
        (chunk,) = placeholders((tf.TensorSpec(shape, tensor.dtype.base_dtype),))
        value = Stacked(chunk) if tensor.shape.is_fully_defined() else Padded(chunk)
        self._values[tensor.name] = value
        return value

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
        require(not self._whole.depths[op] or op.type in _ALLOWED_IN_A_COND)
        if op.type == "Merge":
            return self._merge(site)
        self._follow_branch(site)
        if op.type == "Switch":
            return [site.values[0]] * 2
        is_shared = all(isinstance(value, tf.Tensor) for value in site.values)
        is_pure = not graphs.is_stateful(op) and op.type not in ops.CONTROL_FLOW
        if op in self._whole.fixed or (is_shared and is_pure and op.type in {*RULES, "NoOp"}):
            require(is_shared)
            return site.apply(*site.values)
        require(op.type in RULES)
        results = apply_exactly(RULES[op.type], site)
        for tensor, value in zip(op.outputs, results, strict=True):
            if isinstance(value, Stacked) and op.type != "DecodeRaw":
                value.tensor.set_shape([None, *site.shape(tensor)])
            elif isinstance(value, Stacked):
                # Rows of unequal length fail together, so their length must be checked anyway.
                require([c.type for c in tensor.consumers()] == ["EnsureShape"])
        return results

    def _follow_branch(self, site: Site) -> None:
        op = site.op
        sources = [*op.inputs, *(t for control in op.control_inputs for t in control.outputs)]
        inside = [self._branches[t.name] for t in sources if t.name in self._branches]
        if op.type == "Switch":
            require(not inside)
            for tensor in op.outputs:
                self._branches[tensor.name] = site.values[1], tensor.value_index == 1
        elif inside:
            self._branches |= dict.fromkeys((tensor.name for tensor in op.outputs), inside[0])

    def _merge(self, site: Site) -> list[Any]:
        """Both branches have run on every row; each row takes the one that it chose."""
        op = site.op
        branches = [self._branches.get(tensor.name) for tensor in op.inputs]
        require(len(branches) == 2 and all(branches) and not op.outputs[1].consumers())
        predicate, first_is_true = self._branches[op.inputs[0].name]
        shape = site.shape(op.outputs[0])
        if_true, if_false = map(site.stacked, (0, 1) if first_is_true else (1, 0))
        chosen = tf.raw_ops.Select(
            condition=tf.reshape(stack(predicate, site.rows), [-1]), x=if_true, y=if_false
        )
        chosen.set_shape([None, *shape])
        return [Stacked(chosen), None]

    def _result(self, tensor: tf.Tensor) -> tf.Tensor:
        value = self._values[tensor.name]
        if isinstance(value, Padded):
            require(self._pads)
            return value.tensor
        if isinstance(value, Ragged):
            if not (self._pads and value.role == "values"):
                self.per_row_ops.add(tensor.op)
            return tf.ensure_shape(value.padded(), [None, None])
        return stack(value, self._rows)
