"""The rules for vectors whose length differs from row to row: features, words and their ids."""

from __future__ import annotations

import dataclasses
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.passes.vectorize.values import Ragged, Site, Stacked, require
from tf1compat.data._positions import is_format1


def parse_example(site: Site) -> list[Any]:
    """ParseExampleV2 of one record."""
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
    return [*sparse, *map(Stacked, outputs[3 * count :])]


def split_string(site: Site) -> list[Any]:
    """The words of one string. Their indices and shape have no form in a chunk."""
    require(site.shape(site.op.inputs[0]) == [1])
    words = site.apply(tf.reshape(site.stacked(0), [-1]), site.shared(1))
    return [None, Ragged("values", *words), None]


def _feature(site: Site, indices: int, values: int, shape: int) -> Ragged:
    """The values of one variable-length feature, whose three tensors are these inputs."""
    parts = [site.values[index] for index in (indices, values, shape)]
    require(all(isinstance(part, Ragged) for part in parts))
    require([part.role for part in parts] == ["indices", "values", "shape"])
    require(all(part.indices is parts[0].indices for part in parts))
    return parts[1]


def sparse_to_dense(site: Site) -> list[Any]:
    """One row's feature has no gaps to fill."""
    return [_feature(site, indices=0, shape=1, values=2)]


def store_sparse(site: Site) -> list[Any]:
    """Each stored row takes the chunk's width, which is right only if the chunk is the batch."""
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


def elementwise(site: Site) -> list[Any]:
    """An op on each value of equally long vectors. Its other inputs are scalars or a table."""
    first, *others = (value for value in site.values if isinstance(value, Ragged))
    if site.op.type == "Identity":
        return [first]
    require(not is_format1() or (first is site.values[0] and not others))
    require(all(v.role == "values" and v.indices is first.indices for v in (first, *others)))
    require(site.op.outputs[0].shape.rank == 1)
    inputs = []
    for index, value in enumerate(site.values):
        require(isinstance(value, Ragged) or site.shared(index).shape.rank == 0)
        inputs.append(value.values if isinstance(value, Ragged) else value)
    return [dataclasses.replace(first, values=site.apply(*inputs)[0])]


def strided_slice(site: Site) -> list[Any]:
    """`vector[begin:end]`, with constant bounds."""
    vector, mask = site.values[0], site.op.get_attr
    require(not is_format1() and vector.role == "values" and site.constant(3) == [1])
    require(not any(mask(name + "_mask") for name in ("ellipsis", "new_axis", "shrink_axis")))
    rows, places = tf.unstack(vector.indices, axis=1)
    lengths = tf.cast(vector.lengths(), tf.int64)

    def bound(index: int) -> tf.Tensor:
        (place,) = site.constant(index)
        return tf.minimum(lengths, place) if place >= 0 else tf.maximum(lengths + place, 0)

    begin = tf.zeros_like(lengths) if mask("begin_mask") & 1 else bound(1)
    sizes = tf.maximum((lengths if mask("end_mask") & 1 else bound(2)) - begin, 0)
    places -= tf.gather(begin, rows)
    kept = tf.where((places >= 0) & (places < tf.gather(sizes, rows)))[:, 0]
    indices = tf.gather(tf.stack([rows, places], 1), kept)
    return [_vectors(indices, tf.gather(vector.values, kept), sizes)]


def concat(site: Site) -> list[Any]:
    """Vectors end to end, such as a sentence and its end mark."""
    require(not is_format1() and site.constant(-1) in (0, -1))
    parts = [_as_ragged(site, index) for index in range(len(site.values) - 1)]
    sizes, moved = tf.zeros([site.rows], tf.int64), []
    for part in parts:
        rows, places = tf.unstack(part.indices, axis=1)
        moved.append(tf.stack([rows, places + tf.gather(sizes, rows)], 1))
        sizes += tf.cast(part.lengths(), tf.int64)
    indices, values = tf.concat(moved, 0), tf.concat([part.values for part in parts], 0)
    starts = tf.gather(tf.cumsum(sizes, exclusive=True), indices[:, 0])
    order = tf.math.invert_permutation(starts + indices[:, 1])
    return [_vectors(tf.gather(indices, order), tf.gather(values, order), sizes)]


def _as_ragged(site: Site, index: int) -> Ragged:
    value = site.values[index]
    if isinstance(value, Ragged):
        require(value.role == "values")
        return value
    dense = site.stacked(index)
    require(dense.shape.rank == 2)
    shape = tf.shape(dense, tf.int64)
    return Ragged("values", tf.where(tf.fill(shape, True)), tf.reshape(dense, [-1]), shape)


def _vectors(indices: tf.Tensor, values: tf.Tensor, sizes: tf.Tensor) -> Ragged:
    shape = tf.stack([tf.size(sizes, tf.int64), tf.maximum(tf.reduce_max(sizes), 0)])
    return Ragged("values", indices, values, shape)
