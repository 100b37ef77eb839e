"""For each op type, how to compute it for a whole chunk. A rule returns one value per output."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.passes.vectorize.values import Ragged, Site, Stacked, require
from tf1compat._graph import ops

# With fewer normal values in a row, one op is faster than ten.
_FEWEST_PAIRS = 64
# Both branches of a cond may run these on every row.
CANNOT_FAIL = {
    *("Abs", "Add", "AddV2", "Cast", "Ceil", "ClipByValue", "Equal", "Floor", "Greater"),
    *("GreaterEqual", "Identity", "Less", "LessEqual", "LogicalAnd", "LogicalNot", "LogicalOr"),
    *("Maximum", "Minimum", "Mul", "Neg", "NotEqual", "Relu", "Round", "SelectV2", "Sign"),
    *("Square", "SquaredDifference", "StopGradient", "Sub", "ZerosLike", "OnesLike"),
}
_ELEMENTWISE = CANNOT_FAIL | {
    *("AsString", "BitwiseAnd", "Div", "FloorDiv", "FloorMod", "RealDiv", "StringLength"),
    *("StringToHashBucket", "StringToHashBucketFast", "StringToNumber"),
}
# The last bit of these results depends on how the kernel happens to walk its input.
_ROUNDED = {"Cos", "Exp", "Log", "Log1p", "Pow", "Rsqrt", "Sigmoid", "Sin", "Sqrt", "Tanh"}


def _stacked(outputs: list[tf.Tensor]) -> list[Stacked]:
    return [Stacked(output) for output in outputs]


def _elementwise(site: Site) -> list[Any]:
    require(site.is_random or site.op.type not in _ROUNDED)
    first, *others = site.values
    if isinstance(first, Ragged):
        scalars = [site.shared(index) for index in range(1, len(site.values))]
        require(all(scalar.shape.rank == 0 for scalar in scalars))
        if site.op.type == "Identity":
            return [first]
        require(first.role == "values")
        return [dataclasses.replace(first, values=site.apply(first.values, *scalars)[0])]
    rank = len(site.shape(site.op.outputs[0]))
    # ClipByValue does not broadcast.
    require(site.op.type != "ClipByValue" or all(isinstance(v, tf.Tensor) for v in others))
    return _stacked(site.apply(*(_broadcastable(site, i, rank) for i in range(len(site.values)))))


def _broadcastable(site: Site, index: int, rank: int) -> tf.Tensor:
    """An input with its own axes lined up against those of a result of this rank."""
    if not isinstance(site.values[index], Stacked):
        return site.shared(index)
    shape = site.shape(site.op.inputs[index])
    tensor = site.values[index].tensor
    padding = [1] * (rank - len(shape))
    return tf.reshape(tensor, [site.rows, *padding, *shape]) if padding else tensor


def _add_all(site: Site) -> list[Any]:
    require(site.is_random or len(site.values) == 2 or site.op.outputs[0].dtype.is_integer)
    return _stacked(site.apply(*map(site.stacked, range(len(site.values)))))


def _reshape(site: Site) -> list[Any]:
    site.shape(site.op.inputs[0])
    shape = site.shape(site.op.outputs[0])
    if site.op.type == "Reshape" and tf.get_static_value(site.op.inputs[1]) is None:
        # Shape inference works out one unknown length from the others. A row may ask for another.
        asked = site.stacked(1)
        is_right = tf.reduce_all(tf.equal(asked, shape) | tf.equal(asked, -1))
        message = f"Input to reshape has shape {site.op.inputs[0].shape}, but the rows request"
        tf.raw_ops.Assert(condition=is_right, data=[message, asked])
    return [Stacked(tf.reshape(site.stacked(0), [site.rows, *shape]))]


def _ensure_shape(site: Site) -> list[Any]:
    (value,) = site.values
    if isinstance(value, Ragged):
        require(site.op.outputs[0].shape.as_list() == [None])
        return [value]
    return [Stacked(tf.ensure_shape(site.stacked(0), [None, *site.shape(site.op.outputs[0])]))]


def _measure(site: Site) -> list[Any]:
    (value,), result = site.values, site.op.outputs[0]
    if isinstance(value, Ragged):
        require(value.role == "values" and site.op.type != "Rank")
        lengths = tf.cast(value.lengths(), result.dtype)
        return [Stacked(lengths[:, None] if site.op.type == "Shape" else lengths)]
    site.shape(site.op.inputs[0])
    return [tf.constant(tf.get_static_value(result), result.dtype)]


def _transpose(site: Site) -> list[Any]:
    return _stacked(site.apply(site.stacked(0), [0, *map(site.axis, site.constant(1))]))


def _reverse(site: Site) -> list[Any]:
    return _stacked(site.apply(site.stacked(0), [site.axis(axis) for axis in site.constant(1)]))


def _pad(site: Site) -> list[Any]:
    fill = [site.shared(2)] if len(site.values) == 3 else []
    return _stacked(site.apply(site.stacked(0), [[0, 0], *site.constant(1)], *fill))


def _reduce(site: Site) -> list[Any]:
    is_rounded = site.op.type in ("Mean", "Sum") and not site.op.inputs[0].dtype.is_integer
    require(site.is_random or not is_rounded)
    axes = site.constant(1)
    axes = [site.axis(axis) for axis in (axes if isinstance(axes, list) else [axes])]
    return _stacked(site.apply(site.stacked(0), axes))


def _pack(site: Site) -> list[Any]:
    parts = map(site.stacked, range(len(site.values)))
    return _stacked(site.apply(*parts, axis=site.axis(site.op.get_attr("axis"))))


def _concat(site: Site) -> list[Any]:
    parts = map(site.stacked, range(len(site.values) - 1))
    return _stacked(site.apply(*parts, site.axis(site.constant(-1))))


def _split(site: Site) -> list[Any]:
    return _stacked(site.apply(site.axis(site.constant(0)), site.stacked(1)))


def _strided_slice(site: Site) -> list[Any]:
    names = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
    masks = {name: site.op.get_attr(name) << 1 | (name in names[:2]) for name in names}
    begin, end, strides = [0, *site.constant(1)], [0, *site.constant(2)], [1, *site.constant(3)]
    return _stacked(site.apply(site.stacked(0), begin, end, strides, **masks))


def _slice(site: Site) -> list[Any]:
    if not isinstance(site.values[1], Stacked):
        return _stacked(
            site.apply(site.stacked(0), [0, *site.constant(1)], [-1, *site.constant(2)])
        )
    # Each row has its own corner, as in a random crop. A gather checks its range as Slice does.
    result, corners, sizes = site.stacked(0), site.stacked(1), site.constant(2)
    require(min(sizes) > 0)
    checks = []
    for axis, (size, whole) in enumerate(zip(sizes, site.shape(site.op.inputs[0]), strict=True)):
        if size == whole:
            checks.append(tf.gather([0], corners[:, axis]))
        else:
            indices = corners[:, axis : axis + 1] + tf.range(size, dtype=corners.dtype)
            result = tf.gather(result, indices, axis=axis + 1, batch_dims=1)
    with tf.control_dependencies(checks):
        return [Stacked(tf.identity(result))]


def _gather(site: Site) -> list[Any]:
    is_v2 = site.op.type == "GatherV2"
    require(site.op.type == "Gather" or site.op.get_attr("batch_dims") == 0)
    if isinstance(site.values[0], Stacked):
        axis = site.axis(site.constant(2) if is_v2 else 0)
        return [Stacked(tf.gather(site.stacked(0), site.shared(1), axis=axis))]
    require(not is_v2 or site.constant(2) == 0)
    return _stacked(site.apply(site.shared(0), site.stacked(1), *([0] if is_v2 else [])))


def _one_hot(site: Site) -> list[Any]:
    rest = map(site.shared, (1, 2, 3))
    return _stacked(site.apply(site.stacked(0), *rest, axis=site.axis(site.op.get_attr("axis"))))


def _first_input_only(site: Site) -> list[Any]:
    """For ops that take a first input of any shape."""
    return _stacked(site.apply(site.stacked(0), *map(site.shared, range(1, len(site.values)))))


def _lookup(site: Site) -> list[Any]:
    # A default for each of a row's keys would not fit the keys of a chunk.
    keys, default = site.op.inputs[1:]
    require(keys.shape.rank == 0 or default.shape.rank != site.op.outputs[0].shape.rank)
    return _stacked(site.apply(site.shared(0), site.stacked(1), site.shared(2)))


def _random(site: Site) -> list[Any]:
    require(not ops.is_seeded(site.op))
    shape = tf.cast([site.rows, *site.shape(site.op.outputs[0])], site.op.inputs[0].dtype)
    return _stacked(site.apply(shape, *map(site.shared, range(1, len(site.values)))))


def _normal(site: Site) -> list[Any]:
    """The kernel's Box-Muller transform, twice as fast: these ops use vector instructions."""
    require(not ops.is_seeded(site.op))
    shape = site.shape(site.op.outputs[0])
    pairs, is_odd = divmod(math.prod(shape), 2)
    if is_odd or pairs < _FEWEST_PAIRS or site.op.outputs[0].dtype != tf.float32:
        return _random(site)
    half = tf.stack([site.rows, pairs])
    first, second = (tf.raw_ops.RandomUniform(shape=half, dtype=tf.float32) for _ in range(2))
    radius, angle = tf.sqrt(-2 * tf.math.log(tf.maximum(first, 1e-7))), 2 * math.pi * second
    values = tf.concat([radius * tf.sin(angle), radius * tf.cos(angle)], 1)
    return [Stacked(tf.reshape(values, [site.rows, *shape]))]


def _adjust_contrast(site: Site) -> list[Any]:
    require(site.is_random)
    images = site.stacked(0)
    (means,) = site.apply(images, 0.0)
    factors = _broadcastable(site, 1, len(site.shape(site.op.inputs[0])))
    return [Stacked((images - means) * factors + means)]


def _assert(site: Site) -> list[Any]:
    details = [value.tensor if isinstance(value, Stacked) else value for value in site.values]
    require(all(isinstance(detail, tf.Tensor) for detail in details))
    return site.apply(tf.reduce_all(details[0]), *details[1:])


def _parse_example(site: Site) -> list[Any]:
    op = site.op
    require(site.shape(op.inputs[0]) == [] and not op.get_attr("ragged_value_types"))
    require(site.constant(1) == [])
    outputs = site.apply(site.stacked(0), *map(site.shared, range(1, len(site.values))))
    count = op.get_attr("num_sparse")
    features = [outputs[index : 3 * count : count] for index in range(count)]
    roles = ("indices", "values", "shape")
    sparse = [Ragged(role, *feature) for role in roles for feature in features]
    for dense in op.outputs[3 * count :]:
        site.shape(dense)
    return [*sparse, *_stacked(outputs[3 * count :])]


def _feature(site: Site, indices: int, values: int, shape: int) -> Ragged:
    """The values of one variable-length feature, whose three tensors are these inputs."""
    parts = [site.values[index] for index in (indices, values, shape)]
    require(all(isinstance(part, Ragged) for part in parts))
    require([part.role for part in parts] == ["indices", "values", "shape"])
    require(all(part.indices is parts[0].indices for part in parts))
    return parts[1]


def _sparse_to_dense(site: Site) -> list[Any]:
    return [_feature(site, indices=0, shape=1, values=2)]  # One row's feature has no gaps to fill.


def _store_sparse(site: Site) -> list[Any]:
    # Each stored row takes the chunk's width, which is right only if the chunk is the batch.
    require(site.aligned)
    feature = _feature(site, indices=0, values=1, shape=2)
    handles = tf.raw_ops.AddManySparseToTensorsMap(
        sparse_indices=feature.indices,
        sparse_values=feature.values,
        sparse_shape=feature.shape,
        container=site.op.get_attr("container"),
        shared_name=site.op.get_attr("shared_name"),
    )
    return [Stacked(handles)]


RULES: dict[str, Callable[[Site], list[Any]]] = {
    **dict.fromkeys(_ELEMENTWISE | _ROUNDED, _elementwise),
    **dict.fromkeys(("Reshape", "ExpandDims", "Squeeze"), _reshape),
    **dict.fromkeys(("Shape", "Size", "Rank"), _measure),
    **dict.fromkeys(("Pad", "PadV2", "MirrorPad"), _pad),
    **dict.fromkeys(("All", "Any", "Max", "Mean", "Min", "Sum"), _reduce),
    **dict.fromkeys(("Pack", "Unpack"), _pack),
    **dict.fromkeys(("Gather", "GatherV2", "ResourceGather"), _gather),
    **dict.fromkeys(("DecodeCSV", "DecodeRaw"), _first_input_only),
    **dict.fromkeys(("RandomUniform", "RandomUniformInt"), _random),
    "RandomStandardNormal": _normal,
    "AddN": _add_all,
    "AddSparseToTensorsMap": _store_sparse,
    "AdjustContrastv2": _adjust_contrast,
    "Assert": _assert,
    "ConcatV2": _concat,
    "EnsureShape": _ensure_shape,
    "LookupTableFindV2": _lookup,
    "OneHot": _one_hot,
    "ParseExampleV2": _parse_example,
    "ReverseV2": _reverse,
    "Slice": _slice,
    "SparseToDense": _sparse_to_dense,
    "Split": _split,
    "StridedSlice": _strided_slice,
    "Transpose": _transpose,
    "TruncatedNormal": _random,
}
