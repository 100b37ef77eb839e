"""What TF 1.15 built for making, slicing and storing tensors."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf.seeds.counter import Built, Extra
from tf1compat._tf.seeds.rules import (
    OPS,
    captures,
    conversion,
    has_tensors,
    inputs,
    is_tensor,
    operator,
    rule_for,
)


def filled(shape: tf.TensorShape) -> int:
    """The ops of `zeros` or `ones` for a known shape: one constant, unless it would be large."""
    return 1 if shape.num_elements() < 1000 else 3


@rule_for(f"{OPS}.array_ops:zeros", f"{OPS}.array_ops:ones")
def _zeros(shape: Any) -> Built | None:
    if not has_tensors(shape):
        return None
    # It multiplied the sizes and compared the product, before it found that they were tensors.
    count, product = 0, shape[0]
    for size in shape[1:]:
        count += operator(product, size)
        product = size if is_tensor(size) else product
    return Built(count + 2 + inputs(shape) + 2)


@rule_for(f"{OPS}.linalg_ops_impl:eye")
def _eye(num_rows: Any, num_columns: Any, batch_shape: Any) -> Built | None:
    if is_tensor(num_rows) or num_columns not in (None, num_rows) or batch_shape:
        return None
    return Built(filled(tf.TensorShape([num_rows])) + 1)


@rule_for(f"{OPS}.array_ops:one_hot")
def _one_hot(indices: Any, depth: Any, on_value: Any, off_value: Any) -> Built:
    # A given value was converted twice.
    twice = sum(conversion(value) for value in (on_value, off_value) if value is not None)
    return Built(inputs(indices, depth, on_value, off_value) + twice + 1)


@rule_for(f"{OPS}.array_ops:split")
def _split(value: Any, num_or_size_splits: Any, axis: Any) -> Built:
    return Built(inputs(value, num_or_size_splits, axis) + 1)


@rule_for(f"{OPS}.tensor_getitem_override:_slice_helper")
def _slice(tensor: Any, slice_spec: Any) -> Built | None:
    items = slice_spec if isinstance(slice_spec, list | tuple) else [slice_spec]
    bounds = [(s.start, s.stop, s.step) if isinstance(s, slice) else (s, s, 1) for s in items]
    tensors: list[Any] = [bound for triple in bounds for bound in triple if is_tensor(bound)]
    if not tensors or any(bound.dtype == tf.bool for bound in tensors):
        return None
    vectors = list(zip(*bounds, strict=True))
    is_wide = [any(is_tensor(b) and b.dtype.base_dtype == tf.int64 for b in v) for v in vectors]
    casts = is_wide.count(False) if any(is_wide) else 0
    ends = sum(operator(item, 1) for item in items)
    return Built(ends + inputs(tensor, *vectors) + casts + 1)


@rule_for(f"{OPS}.array_ops:boolean_mask")
def _boolean_mask(tensor: Any, mask: Any) -> Built:
    return Built(inputs(tensor, mask) + 27)


@rule_for(f"{OPS}.tensor_array_ops:_GraphTensorArray.size")
def _tensor_array_size(self: Any) -> Built:
    return Built(captures(self.handle, self.flow) + 1)


@rule_for(f"{OPS}.resource_variable_ops:BaseResourceVariable.sparse_read")
def _sparse_read(self: Any, indices: Any) -> Built:
    return Built(inputs(indices) + captures(self) + 2)


@rule_for("tensorflow.python.training.saver:BaseSaverBuilder._AddShardedSaveOpsForV2")
def _sharded_save() -> Extra:
    """The name of the temporary folder did not depend on the file system."""
    return Extra(-3)


@rule_for(
    f"{OPS}.variable_scope:_LazyEvalTensor.__init__",
    f"{OPS}.variable_scope:_LazyEvalTensor._as_tensor",
)
def _repeated_regularizer() -> Built:
    """A variable's regularizer was called once. Today it is called again at each use."""
    return Built(0)
