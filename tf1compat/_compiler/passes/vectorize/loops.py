"""Runs a function of one row on each row of a chunk, inside the chunk's own function.

Each op sees exactly the tensors that it would see in a map over rows, so any op gives the same
bits. A step of the loop takes several rows, since starting one costs as much as five small ops.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.passes.vectorize.values import Ragged, Stacked, attributes_of, require
from tf1compat._graph.function import ROW_LOOP, Function, Specs, specs_of
from tf1compat._tf import graphs

_MOST_ROWS_IN_A_STEP = 16
_OPS_IN_A_STEP = 96
# On recent CPUs, oneDNN's kernels take the place of these, and round in another way.
_REPLACED_BY_ONEDNN = (
    *("AvgPool", "BatchMatMul", "Conv", "DepthwiseConv", "Einsum", "FusedBatchNorm", "LRN"),
    *("MatMul", "Softmax"),
)


def for_each_row(body: Function, arguments: Sequence[Any], rows: tf.Tensor) -> list[Stacked]:
    """The function's results for all the rows.

    Args:
        body: Plain ops and v1 conds, with results of static shapes.
        arguments: What its inputs have become in the chunk.
        rows: The number of rows in the chunk.
    """
    width = min(max(_OPS_IN_A_STEP // len(body.ops), 1), _MOST_ROWS_IN_A_STEP)
    columns = [_tensors(argument) for argument in arguments]
    fixed = [tensor for column in columns for tensor in column]
    empty = {"element_shape": -1, "max_num_elements": -1}
    lists = [tf.raw_ops.EmptyTensorList(element_dtype=s.dtype, **empty) for s in body.specs]

    def step(count: int, left: tf.Tensor, start: tf.Tensor, *state: tf.Tensor) -> list[tf.Tensor]:
        numbers, parts = start + list(range(count)), iter(state)
        by_argument = [
            _take(argument, [next(parts) for _ in column], numbers)
            for argument, column in zip(arguments, columns, strict=True)
        ]
        runs = [_replicate(body, [taken[row] for taken in by_argument]) for row in range(count)]
        results = zip(*(outputs for outputs, _ in runs), strict=True)
        pushed = [
            tf.raw_ops.TensorListPushBack(input_handle=held, tensor=tf.raw_ops.Pack(values=result))
            for held, result in zip(parts, results, strict=True)
        ]
        with tf.control_dependencies([effect for _, effects in runs for effect in effects]):
            left -= 1
        return [left, start + count, *state[: len(fixed)], *pushed]

    specs = specs_of([rows, rows, *fixed, *lists])
    test = _traced(lambda left, *_: left > 0, specs)
    is_stateful = any(map(graphs.is_stateful, body.ops))
    loop = tf.raw_ops.While if is_stateful else tf.raw_ops.StatelessWhile
    start = tf.constant(0)
    for count in dict.fromkeys([width, 1]):  # The second loop takes the rows that are left over.
        advance = _traced(functools.partial(step, count), specs)
        if any(op.type.startswith(_REPLACED_BY_ONEDNN) for op in body.ops):
            advance = _traced(advance, specs)  # That happens in a call, but not in a loop.
        state = [(rows - start) // count, start, *fixed, *lists]
        _, start, *state = loop(input=state, cond=test, body=advance)
        lists = state[len(fixed) :]
    return [Stacked(_joined(held, spec)) for held, spec in zip(lists, body.specs, strict=True)]


def _joined(held: tf.Tensor, spec: tf.TensorSpec) -> tf.Tensor:
    """The rows of all the steps, from their list."""
    shape = [-1, *spec.shape.as_list()]
    joined, _ = tf.raw_ops.TensorListConcatV2(
        input_handle=held, element_shape=shape, leading_dims=[], element_dtype=spec.dtype
    )
    return joined


def _tensors(argument: Any) -> list[tf.Tensor]:
    """What the loop holds of an argument."""
    if isinstance(argument, Stacked):
        return [argument.tensor]
    if isinstance(argument, Ragged):
        require(argument.role == "values")
        lengths = argument.lengths()
        return [argument.values, tf.cumsum(lengths, exclusive=True)[:, None], lengths[:, None]]
    require(isinstance(argument, tf.Tensor))
    return [tf.identity(argument)]  # Not a reference.


def _take(argument: Any, tensors: list[tf.Tensor], numbers: tf.Tensor) -> list[tf.Tensor]:
    """An argument for each of the rows with these numbers."""
    if isinstance(argument, Stacked):
        return tf.unstack(tf.gather(tensors[0], numbers))
    if isinstance(argument, Ragged):
        values, *bounds = tensors
        starts, lengths = (tf.unstack(tf.gather(bound, numbers)) for bound in bounds)
        return [tf.slice(values, *span) for span in zip(starts, lengths, strict=True)]
    return tensors * numbers.shape.as_list()[0]


def _replicate(body: Function, row: list[tf.Tensor]) -> tuple[list[tf.Tensor], list[tf.Operation]]:
    """Builds the ops once more, and returns their results and effects.

    Each copy is in a scope with its original's name, by which an error is traced to the script.
    """
    values = {tensor.name: value for tensor, value in zip(body.inputs, row, strict=True)}
    copies: dict[tf.Operation, tf.Operation] = {}
    for op in body.ops:
        controls = [copies[control] for control in op.control_inputs if control in copies]
        inputs = [values[tensor.name] for tensor in op.inputs]
        copies[op] = graphs.add_op(op.type, op.name + "/row", inputs, attributes_of(op), controls)
        values |= {old.name: new for old, new in zip(op.outputs, copies[op].outputs, strict=True)}
    return [values[tensor.name] for tensor in body.outputs], [copies[op] for op in body.effects]


def _traced(function: Any, specs: Specs) -> Any:
    """The function in the default graph's library, without automatic control dependencies."""
    traced = tf.compat.v1.wrap_function(function, specs, ROW_LOOP)
    traced.add_to_graph(tf.compat.v1.get_default_graph())
    return traced
