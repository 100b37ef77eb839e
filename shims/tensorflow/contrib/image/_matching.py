"""Greedy matching and connected components, which had kernels of their own, in plain ops."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

__all__ = ["bipartite_match", "connected_components"]


class BipartiteMatch(NamedTuple):
    """The column of each row, and the row of each column. An unmatched one has -1."""

    row_to_col_match_indices: tf.Tensor
    col_to_row_match_indices: tf.Tensor


def bipartite_match(
    distance_mat: Any, num_valid_rows: Any, top_k: int = -1, name: str = "bipartite_match"
) -> BipartiteMatch:
    """Pairs rows with columns, by taking the closest free pair again and again.

    Among pairs at the same distance, the first in row-major order is taken.

    Args:
        distance_mat: The distance of each row from each column.
        num_valid_rows: Only this many rows take part. A negative number means all.
        top_k: The most pairs to make. A number below 1 means no limit.
        name: The name scope.
    """
    with tf.name_scope(name):
        distances = tf.convert_to_tensor(distance_mat, tf.float32)
        distances.shape.assert_has_rank(2)
        height, width = tf.unstack(tf.shape(distances), 2)
        valid = tf.reshape(tf.cast(num_valid_rows, tf.int32), [])
        check = tf.assert_less_equal(valid, height, message="num_valid_rows exceeds the rows")
        with tf.control_dependencies([check]):
            valid = tf.where(valid < 0, height, valid)
        count = tf.minimum(valid, width)
        if top_k > 0:
            count = tf.minimum(count, top_k)

        def take_closest(pairs: tf.Tensor, costs: tf.Tensor, taken: tf.Tensor) -> Any:
            closest = pairs[tf.argmin(costs, output_type=tf.int32)]
            is_free = tf.reduce_all(tf.not_equal(pairs, closest), axis=1)
            taken = tf.concat([taken, [closest]], axis=0)
            return tf.boolean_mask(pairs, is_free), tf.boolean_mask(costs, is_free), taken

        positions = tf.range(valid * width)
        *_, taken = tf.while_loop(
            lambda pairs, costs, taken: tf.shape(taken)[0] < count,
            take_closest,
            [
                tf.stack([positions // width, positions % width], axis=1),
                tf.reshape(distances[:valid], [-1]),
                tf.zeros([0, 2], tf.int32),
            ],
            [tf.TensorShape(shape) for shape in ([None, 2], [None], [None, 2])],
            back_prop=False,
        )
        column_of_row = tf.scatter_nd(taken[:, :1], taken[:, 1] + 1, [height]) - 1
        row_of_column = tf.scatter_nd(taken[:, 1:], taken[:, 0] + 1, [width]) - 1
        return BipartiteMatch(column_of_row, row_of_column)


def connected_components(images: Any) -> tf.Tensor:
    """Numbers the regions of equal, non-zero pixels that touch along an edge.

    Args:
        images: One image of shape [height, width], or a batch of them.

    Returns:
        Each pixel's region, or 0. Regions count up from 1 through the whole batch, in the order of
        their first pixels.
    """
    with tf.name_scope("connected_components"):
        images = tf.convert_to_tensor(images, name="images")
        if images.shape.rank not in (2, 3):
            raise TypeError(f"images must have a known rank of 2 or 3, not shape {images.shape}")
        is_set = tf.not_equal(images, tf.zeros_like(images))
        pixels = tf.range(tf.size(images))
        grid = tf.reshape(pixels, tf.shape(images))

        def links(first: Any, second: Any) -> tf.Tensor:
            is_linked = is_set[first] & tf.equal(images[first], images[second])
            return tf.gather_nd(tf.stack([grid[first], grid[second]], -1), tf.where(is_linked))

        below = links(np.s_[..., :-1, :], np.s_[..., 1:, :])
        beside = links(np.s_[..., :-1], np.s_[..., 1:])
        roots = _lowest_connected(pixels, tf.concat([below, beside], axis=0))
        is_first = tf.cast(tf.equal(roots, pixels) & tf.reshape(is_set, [-1]), tf.int32)
        regions = tf.gather(tf.cumsum(is_first) * is_first, roots)
        return tf.ensure_shape(tf.reshape(regions, tf.shape(images)), images.shape)


def _lowest_connected(nodes: tf.Tensor, links: tf.Tensor) -> tf.Tensor:
    """For each of the nodes 0..N-1, the lowest node that a path of `links` leads to."""

    def has_split_link(roots: tf.Tensor) -> tf.Tensor:
        ends = tf.gather(roots, links)
        return tf.reduce_any(tf.not_equal(ends[:, 0], ends[:, 1]))

    def merge_trees(roots: tf.Tensor) -> tf.Tensor:
        ends = tf.gather(roots, links)
        lower, higher = tf.reduce_min(ends, axis=1), tf.reduce_max(ends, axis=1)
        parents = tf.minimum(roots, tf.unsorted_segment_min(lower, higher, tf.size(nodes)))
        return _repeat(is_deep, lambda parents: tf.gather(parents, parents), parents)

    def is_deep(parents: tf.Tensor) -> tf.Tensor:
        return tf.reduce_any(tf.not_equal(tf.gather(parents, parents), parents))

    return _repeat(has_split_link, merge_trees, nodes)


def _repeat(condition: Any, step: Any, vector: tf.Tensor) -> tf.Tensor:
    (result,) = tf.while_loop(
        condition,
        lambda value: [step(value)],
        [vector],
        [tf.TensorShape([None])],
        return_same_structure=True,
    )
    return result
