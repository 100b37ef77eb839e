"""For each op type, how to compute it for a whole chunk. A rule returns one value per output."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.passes.vectorize import images, sequences
from tf1compat._compiler.passes.vectorize.values import Ragged, Site, Stacked, require
from tf1compat._graph import ops
from tf1compat.data._positions import is_format1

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
_FIRST_ROUNDED = {"Cos", "Exp", "Log", "Log1p", "Pow", "Rsqrt", "Sigmoid", "Sin", "Sqrt", "Tanh"}
_ROUNDED = _FIRST_ROUNDED | {"Acos", "Asin", "Atan", "Erf", "Expm1", "Reciprocal", "Tan"}
# No CPU's vector instructions take more floats at a time, and the others take a divisor of this.
_LARGEST_PACKET = 16
_MORE_ELEMENTWISE = {
    *("BitwiseOr", "BitwiseXor", "Bucketize", "DecodeBase64", "EncodeBase64", "Invert"),
    *("IsFinite", "IsInf", "IsNan", "LeftShift", "Relu6", "RightShift", "Rint", "Snapshot"),
    *("StaticRegexFullMatch", "StaticRegexReplace", "StringLower", "StringStrip"),
    *("StringToHashBucketStrong", "StringUpper"),
}


def _stacked(outputs: list[tf.Tensor]) -> list[Stacked]:
    return [Stacked(output) for output in outputs]


def _elementwise(site: Site) -> list[Any]:
    require(site.is_random or site.op.type not in _ROUNDED or _fills_whole_packets(site))
    if site.has_ragged:
        return sequences.elementwise(site)
    rank = len(site.shape(site.op.outputs[0]))
    # ClipByValue does not broadcast.
    others = site.values[1:]
    require(site.op.type != "ClipByValue" or all(isinstance(v, tf.Tensor) for v in others))
    return _stacked(site.apply(*(site.broadcastable(i, rank) for i in range(len(site.values)))))


def _fills_whole_packets(site: Site) -> bool:
    """Whether vector instructions compute all of a row, as they then do all of a chunk."""
    source, *others = site.op.inputs
    size = source.shape.num_elements()
    is_real = source.dtype in (tf.float32, tf.float64)
    return is_real and not (others or size is None or size % _LARGEST_PACKET or is_format1())


def _select(site: Site) -> list[Any]:
    """The condition has the shape of the values, or that of their first axis, or is a scalar."""
    if site.has_ragged:
        require(all(isinstance(value, Ragged) for value in site.values))
        return sequences.elementwise(site)
    tested, shape, other = map(site.shape, site.op.inputs)
    require(shape == other and tested in ([], shape, shape[:1]))
    condition, if_true, if_false = map(site.stacked, range(3))
    if tested in ([], shape):
        return _stacked(site.apply(condition, if_true, if_false))
    condition = tf.reshape(condition, [site.rows, *tested, *[1] * (len(shape) - 1)])
    return [Stacked(tf.where(condition, if_true, if_false))]


def _join_strings(site: Site) -> list[Any]:
    shape = site.shape(site.op.outputs[0])
    parts = [
        site.stacked(index) if site.shape(tensor) == shape else site.shared(index)
        for index, tensor in enumerate(site.op.inputs)
    ]
    return _stacked(site.apply(*parts))


def _with_scalars(site: Site) -> list[Any]:
    """For ops on each value of their first input, whose other inputs are settings."""
    require(all(tensor.shape.rank == 0 for tensor in site.op.inputs[1:]))
    return _first_input_only(site)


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


def _pad(site: Site) -> list[Any]:
    fill = [site.shared(2)] if len(site.values) == 3 else []
    return _stacked(site.apply(site.stacked(0), [[0, 0], *site.constant(1)], *fill))


def _reduce(site: Site) -> list[Any]:
    is_rounded = site.op.type in ("Mean", "Prod", "Sum") and not site.op.inputs[0].dtype.is_integer
    require(site.is_random or not is_rounded)
    axes = site.constant(1)
    axes = [site.axis(axis) for axis in (axes if isinstance(axes, list) else [axes])]
    return _stacked(site.apply(site.stacked(0), axes))


def _along_axis(site: Site) -> list[Any]:
    return _stacked(site.apply(site.stacked(0), site.axis(site.constant(1))))


def _top_k(site: Site) -> list[Any]:
    require(site.shape(site.op.inputs[0]))
    return _with_scalars(site)


def _tile(site: Site) -> list[Any]:
    return _stacked(site.apply(site.stacked(0), [1, *site.constant(1)]))


def _broadcast(site: Site) -> list[Any]:
    """Fill and BroadcastTo."""
    source = int(site.op.type == "Fill")
    shape = site.constant(1 - source)
    value = site.broadcastable(source, len(shape))
    return [Stacked(tf.broadcast_to(value, [site.rows, *shape]))]


def _split_unevenly(site: Site) -> list[Any]:
    return _stacked(site.apply(site.stacked(0), site.constant(1), site.axis(site.constant(2))))


def _pack(site: Site) -> list[Any]:
    parts = map(site.stacked, range(len(site.values)))
    return _stacked(site.apply(*parts, axis=site.axis(site.op.get_attr("axis"))))


def _concat(site: Site) -> list[Any]:
    if site.has_ragged:
        return sequences.concat(site)
    parts = map(site.stacked, range(len(site.values) - 1))
    return _stacked(site.apply(*parts, site.axis(site.constant(-1))))


def _split(site: Site) -> list[Any]:
    return _stacked(site.apply(site.axis(site.constant(0)), site.stacked(1)))


def _strided_slice(site: Site) -> list[Any]:
    if isinstance(site.values[0], Ragged):
        return sequences.strided_slice(site)
    names = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
    masks = {name: site.op.get_attr(name) << 1 | (name in names[:2]) for name in names}
    begin, end, strides = [0, *site.constant(1)], [0, *site.constant(2)], [1, *site.constant(3)]
    return _stacked(site.apply(site.stacked(0), begin, end, strides, **masks))


def _slice(site: Site) -> list[Any]:
    if isinstance(site.values[1], Stacked):
        return images.crop(site)
    return _stacked(site.apply(site.stacked(0), [0, *site.constant(1)], [-1, *site.constant(2)]))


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
    if site.has_ragged:
        return sequences.elementwise(site)
    # A default for each of a row's keys would not fit the keys of a chunk.
    keys, default = site.op.inputs[1:]
    require(keys.shape.rank == 0 or default.shape.rank != site.op.outputs[0].shape.rank)
    return _stacked(site.apply(site.shared(0), site.stacked(1), site.shared(2)))


def _table_size(site: Site) -> list[Any]:
    return site.apply(site.shared(0))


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


def _assert(site: Site) -> list[Any]:
    details = [value.tensor if isinstance(value, Stacked) else value for value in site.values]
    require(all(isinstance(detail, tf.Tensor) for detail in details))
    return site.apply(tf.reduce_all(details[0]), *details[1:])


Rule = Callable[[Site], list[Any]]

# A saved input position of format 1 fits only the plan that these rules give.
_FORMAT1_RULES: dict[str, Rule] = {
    **dict.fromkeys(_ELEMENTWISE | _FIRST_ROUNDED, _elementwise),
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
    "AddSparseToTensorsMap": sequences.store_sparse,
    "AdjustContrastv2": images.adjust_contrast,
    "Assert": _assert,
    "ConcatV2": _concat,
    "EnsureShape": _ensure_shape,
    "LookupTableFindV2": _lookup,
    "OneHot": _one_hot,
    "ParseExampleV2": sequences.parse_example,
    "ReverseV2": images.reverse,
    "Slice": _slice,
    "SparseToDense": sequences.sparse_to_dense,
    "Split": _split,
    "StridedSlice": _strided_slice,
    "Transpose": _transpose,
    "TruncatedNormal": _random,
}
RULES: dict[str, Rule] = {
    **_FORMAT1_RULES,
    **dict.fromkeys(_MORE_ELEMENTWISE | _ROUNDED, _elementwise),
    **dict.fromkeys(("ArgMax", "ArgMin", "Cumprod", "Cumsum"), _along_axis),
    **dict.fromkeys(("Prod", "ReduceJoin"), _reduce),
    **dict.fromkeys(("AdjustHue", "AdjustSaturation", "CheckNumerics", "Substr"), _with_scalars),
    **dict.fromkeys(("BroadcastTo", "Fill"), _broadcast),
    **dict.fromkeys(("ResizeArea", "ResizeBicubic", "ResizeBilinear"), images.resize),
    **dict.fromkeys(("StringSplit", "StringSplitV2"), sequences.split_string),
    "Bitcast": _first_input_only,
    "LookupTableSizeV2": _table_size,
    "ResizeNearestNeighbor": images.resize,
    "Select": _select,
    "SplitV": _split_unevenly,
    "StringJoin": _join_strings,
    "Tile": _tile,
    "TopKV2": _top_k,
}


def rules() -> dict[str, Rule]:
    """The rules that the position format in use allows, by op type."""
    return _FORMAT1_RULES if is_format1() else RULES
