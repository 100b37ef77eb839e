"""Warps by a flow field or by control points, and the polyharmonic spline between such points."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

__all__ = ["dense_image_warp", "interpolate_spline", "sparse_image_warp"]

# Squared distances stay above this under a root or a logarithm, so that gradients are finite.
EPSILON = 1e-10


def dense_image_warp(image: Any, flow: Any, name: str = "dense_image_warp") -> tf.Tensor:
    """Takes the pixel at (y, x) from (y, x) - flow[y, x], by bilinear interpolation.

    Args:
        image: Shape [batch, height, width, channels], at least 2 pixels high and wide.
        flow: Shape [batch, height, width, 2]. A point outside takes the nearest border's value.
        name: The name scope.
    """
    with tf.name_scope(name):
        image, flow = tf.convert_to_tensor(image), tf.convert_to_tensor(flow)
        shape = tf.shape(image)
        points = tf.reshape(_pixels(image, flow.dtype) - flow, [shape[0], -1, 2])
        warped = tf.reshape(interpolate_bilinear(image, points), shape)
        warped.set_shape(image.shape)
        return warped


def interpolate_bilinear(
    grid: Any, query_points: Any, name: str = "interpolate_bilinear", indexing: str = "ij"
) -> tf.Tensor:
    """The values of a batch of images at fractional points, with shape [batch, N, channels].

    Args:
        grid: Shape [batch, height, width, channels], at least 2 pixels high and wide.
        query_points: Shape [batch, N, 2].
        name: The name scope.
        indexing: "ij" if a point is (row, column), and "xy" if it is (column, row).
    """
    if indexing not in ("ij", "xy"):
        raise ValueError(f"indexing must be 'ij' or 'xy', not {indexing!r}")
    with tf.name_scope(name):
        grid, points = tf.convert_to_tensor(grid), tf.convert_to_tensor(query_points)
        if grid.shape.rank != 4:
            raise ValueError(f"the images must have rank 4, not shape {grid.shape}")
        points.shape.assert_is_compatible_with([None, None, 2])
        if indexing == "xy":
            points = tf.reverse(points, [2])
        size = tf.shape(grid)[1:3]
        check = tf.assert_greater_equal(size, 2, message="the images must be at least 2 by 2")
        with tf.control_dependencies([check]):
            corner = tf.clip_by_value(tf.floor(points), 0, tf.cast(size - 2, points.dtype))
        # In this order of arguments, a point exactly on a pixel has the gradient it had on 1.15.
        zero, one = (tf.constant(value, grid.dtype) for value in (0, 1))
        fraction = tf.minimum(tf.maximum(zero, tf.cast(points - corner, grid.dtype)), one)
        down, right = tf.split(fraction, 2, axis=2)
        corner = tf.cast(corner, tf.int32)

        def along_row(row: int) -> tf.Tensor:
            start, end = (
                tf.gather_nd(grid, tf.add(corner, [row, column]), batch_dims=1) for column in (0, 1)
            )
            return start + right * (end - start)

        top, bottom = along_row(0), along_row(1)
        return top + down * (bottom - top)


def sparse_image_warp(
    image: Any,
    source_control_point_locations: Any,
    dest_control_point_locations: Any,
    interpolation_order: int = 2,
    regularization_weight: float = 0.0,
    num_boundary_points: int = 0,
    name: str = "sparse_image_warp",
) -> tuple[tf.Tensor, tf.Tensor]:
    """Moves each source point to its destination, and the pixels between them smoothly.

    Args:
        image: Shape [batch, height, width, channels].
        source_control_point_locations: Shape [batch, N, 2], as (row, column).
        dest_control_point_locations: The same.
        interpolation_order: See `interpolate_spline`.
        regularization_weight: See `interpolate_spline`.
        num_boundary_points: Each edge gets this many further points that stay in place, evenly
            spaced and starting at a corner.
        name: The name scope.

    Returns:
        The warped images, and the flow that `dense_image_warp` made them with.
    """
    with tf.name_scope(name):
        image = tf.convert_to_tensor(image)
        points = tf.convert_to_tensor(dest_control_point_locations)
        moves = points - tf.convert_to_tensor(source_control_point_locations)
        batch, height, width, _ = tf.unstack(tf.shape(image), 4)
        if num_boundary_points > 0:
            last_pixel = tf.cast([height - 1, width - 1], points.dtype)
            border = tf.tile([last_pixel * _unit_border(num_boundary_points)], [batch, 1, 1])
            points = tf.concat([points, border], axis=1)
            moves = tf.concat([moves, tf.zeros_like(border)], axis=1)
        pixels = tf.tile(tf.reshape(_pixels(image, points.dtype), [1, -1, 2]), [batch, 1, 1])
        flow = interpolate_spline(points, moves, pixels, interpolation_order, regularization_weight)
        flow = tf.reshape(flow, [batch, height, width, 2])
        flow.set_shape(image.shape[:3].concatenate([2]))
        return dense_image_warp(image, flow), flow


def interpolate_spline(
    train_points: Any,
    train_values: Any,
    query_points: Any,
    order: int,
    regularization_weight: float = 0.0,
    name: str = "interpolate_spline",
) -> tf.Tensor:
    """Fits a polyharmonic spline to each set of points in a batch, and evaluates it.

    The spline is a linear function plus a weighted sum of radial functions, one about each point.

    Args:
        train_points: Shape [batch, N, D].
        train_values: Shape [batch, N, K].
        query_points: Shape [batch, M, D].
        order: The radial function is r**order if this is odd, and r**order * log(r) otherwise.
        regularization_weight: With 0, the spline passes through each value. More makes it smoother.
        name: The name scope.

    Returns:
        The spline's values at the query points, with shape [batch, M, K].
    """
    with tf.name_scope(name):
        centres, values, queries = map(
            tf.convert_to_tensor, (train_points, train_values, query_points)
        )
        count, terms = tf.shape(centres)[1], tf.shape(centres)[2] + 1
        at_centres = _basis(centres, centres, order)
        at_centres += regularization_weight * tf.eye(count, count + terms, dtype=centres.dtype)
        # The last equations keep the radial weights orthogonal to each linear function.
        constraints = tf.matrix_transpose(at_centres[:, :, count:])
        constraints = tf.pad(constraints, [[0, 0], [0, 0], [0, terms]])
        weights = tf.matrix_solve(
            tf.concat([at_centres, constraints], axis=1),
            tf.pad(values, [[0, 0], [0, terms], [0, 0]]),
        )
        result = tf.matmul(_basis(queries, centres, order), weights)
        result.set_shape(queries.shape[:2].concatenate(values.shape[2:]))
        return result


def _basis(points: tf.Tensor, centres: tf.Tensor, order: int) -> tf.Tensor:
    """At each point: the radial function about each centre, the point's coordinates, and 1."""
    squares = tf.reduce_sum(tf.squared_difference(points[:, :, None], centres[:, None]), axis=3)
    squares = tf.maximum(squares, EPSILON)
    radial = squares ** (order / 2)
    if order % 2 == 0:
        radial *= tf.log(squares) / 2
    return tf.concat([radial, points, tf.ones_like(points[:, :, :1])], axis=2)


def _pixels(images: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    """The (row, column) of each pixel, with shape [height, width, 2]."""
    shape = tf.shape(images)
    rows, columns = tf.meshgrid(tf.range(shape[1]), tf.range(shape[2]), indexing="ij")
    return tf.cast(tf.stack([rows, columns], axis=2), dtype)


def _unit_border(points_per_edge: int) -> np.ndarray:
    steps = np.linspace(0, 1, points_per_edge + 1)
    return np.array([(y, x) for y in steps for x in steps if {y, x} & {0, 1}])
