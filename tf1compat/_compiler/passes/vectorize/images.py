"""The rules for crops, flips and other work on small pictures.

Their time goes into moving pixels. So they move them as bytes, before any widening cast, and in
runs that are as long as possible.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.passes.vectorize.values import Site, Stacked, require
from tf1compat.data._positions import is_format1

# A gather takes as long to start a piece as to copy this many bytes.
_SHORT_PIECE_BYTES = 64
# Cropping by offset needs an op for each offset, which pays only against many pieces.
_MOST_OFFSETS, _FEWEST_PIECES = 17, 128


def _on_narrow(move: Callable[..., tf.Tensor], *chunks: tf.Tensor) -> tf.Tensor:
    """`move(*chunks)`, which only moves values, done before the casts that have widened them."""
    sources = [_source(chunk, "Cast") for chunk in chunks]
    dtypes = {cast.inputs[0].dtype if cast else chunks[0].dtype for cast in sources}
    narrow = dtypes.pop()
    if dtypes or not narrow.is_integer or narrow.size >= chunks[0].dtype.size:
        return move(*chunks)
    return tf.cast(move(*(cast.inputs[0] for cast in sources if cast)), chunks[0].dtype)


def _source(chunk: tf.Tensor, op_type: str) -> tf.Operation | None:
    """The op that has made the chunk, if it is of this type and may be put off."""
    op = chunk.op
    while op.type == "Identity" and not op.control_inputs:
        op = op.inputs[0].op
    # Later passes act on the last op of a function, and format 1 fixes what they do.
    may_move = op.type == op_type and not op.control_inputs and not is_format1()
    return op if may_move and op.inputs[0].shape[1:].is_fully_defined() else None


def choose(condition: tf.Tensor, if_true: tf.Tensor, if_false: tf.Tensor) -> tf.Tensor:
    """Each row from one of two chunks, as after a random flip."""

    def pick(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
        if first.dtype.size >= 4 or (first.shape[1:].num_elements() or 0) < _SHORT_PIECE_BYTES:
            return tf.raw_ops.Select(condition=condition, x=first, y=second)
        # Select copies narrow values one by one.
        rows = tf.size(condition)
        numbers = tf.range(rows) + rows * tf.cast(condition, tf.int32)
        return tf.gather(tf.concat([second, first], 0), numbers)

    return _on_narrow(pick, if_true, if_false)


def reverse(site: Site) -> list[Any]:
    """ReverseV2, whose kernel is quick only for the middle one of three axes."""
    axes, shape = site.constant(1), site.shape(site.op.inputs[0])
    if len(axes) != 1 or 0 in shape:
        return [Stacked(*site.apply(site.stacked(0), list(map(site.axis, axes))))]
    axis = axes[0] % len(shape)

    def flip(chunk: tf.Tensor) -> tf.Tensor:
        lines = tf.reshape(chunk, [-1, shape[axis], math.prod(shape[axis + 1 :])])
        return tf.reshape(tf.reverse(lines, [1]), [-1, *shape])

    return [Stacked(_on_narrow(flip, site.stacked(0)))]


def crop(site: Site) -> list[Any]:
    """A Slice for which each row has its own corner, as in a random crop."""
    corners, sizes = site.stacked(1), site.constant(2)
    require(min(sizes) > 0)
    shape = site.shape(site.op.inputs[0])
    # A gather checks the range of its indices, as Slice does.
    starts = tf.unstack(corners, len(sizes), axis=1)
    rooms = [whole - size + 1 for size, whole in zip(sizes, shape, strict=True)]
    checks = [tf.gather([0] * room, start) for room, start in zip(rooms, starts, strict=True)]
    with tf.control_dependencies(checks):
        starts = [tf.identity(tf.cast(start, tf.int32)) for start in starts]
    return [Stacked(_on_narrow(lambda chunk: _windows(chunk, starts, sizes), site.stacked(0)))]


def _windows(chunk: tf.Tensor, starts: Sequence[tf.Tensor], sizes: Sequence[int]) -> tf.Tensor:
    transpose = _source(chunk, "Transpose")
    order = transpose and tf.get_static_value(transpose.inputs[1])
    if transpose and order is not None and order[0] == 0:
        # Transposing is the slowest way of moving, so it gets only the values that are kept.
        axes = (order[1:] % len(order)).argsort()
        kept = _windows(transpose.inputs[0], [starts[a] for a in axes], [sizes[a] for a in axes])
        return tf.transpose(kept, order)
    shape = chunk.shape.as_list()[1:]
    if shape == list(sizes):
        with tf.control_dependencies(starts):
            return tf.identity(chunk)
    for axis, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        if size == shape[axis]:
            continue
        is_short = math.prod(shape[axis + 1 :]) * chunk.dtype.size < _SHORT_PIECE_BYTES
        offsets, pieces = shape[axis] - size + 1, math.prod(shape[:axis]) * size
        if is_short and offsets <= _MOST_OFFSETS and pieces >= _FEWEST_PIECES:
            chunk = _windows_by_offset(chunk, shape, axis, start, size)
        else:
            chunk = tf.gather(chunk, start[:, None] + tf.range(size), axis=axis + 1, batch_dims=1)
        shape[axis] = size
    return chunk


def _windows_by_offset(
    chunk: tf.Tensor, shape: list[int], axis: int, start: tf.Tensor, size: int
) -> tf.Tensor:
    """Crops one axis by sorting the rows into groups of equal offset, with one slice for each."""
    outer, inner = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    offsets = shape[axis] - size + 1
    lines = tf.reshape(chunk, [-1, outer, shape[axis] * inner])
    numbers = tf.dynamic_partition(tf.range(tf.size(start)), start, offsets)
    cuts = [
        tf.slice(group, [0, 0, offset * inner], [-1, -1, size * inner])
        for offset, group in enumerate(tf.dynamic_partition(lines, start, offsets))
    ]
    stitched = tf.dynamic_stitch(numbers, cuts)
    return tf.reshape(stitched, [-1, *shape[:axis], size, *shape[axis + 1 :]])


def resize(site: Site) -> list[Any]:
    """For ops on a batch of pictures, which treat each by itself."""
    before, after = site.shape(site.op.inputs[0]), site.shape(site.op.outputs[0])
    require(0 not in before)
    (resized,) = site.apply(tf.reshape(site.stacked(0), [-1, *before[1:]]), site.shared(1))
    return [Stacked(tf.reshape(resized, [site.rows, *after]))]


def adjust_contrast(site: Site) -> list[Any]:
    """AdjustContrastv2 with a factor for each row. With a factor of 0 it gives the means."""
    require(site.is_random)
    images = site.stacked(0)
    (means,) = site.apply(images, 0.0)
    factors = site.broadcastable(1, len(site.shape(site.op.inputs[0])))
    return [Stacked((images - means) * factors + means)]
