"""The parts of `contrib.image` that are rewritten in plain ops."""

import numpy as np
import tensorflow as tf

from tests.parity.shims.results import evaluate, outcome, probe, ramp

TOLERANCE = 2e-4


def composed_transforms():
    image = tf.contrib.image
    turns = image.angles_to_projective_transforms([0.3, 1.0], 4.0, 5.0)
    shifts = image.translations_to_projective_transforms([[1, 2], [0, -1]])
    results = [
        image.compose_transforms(turns, shifts, turns),
        image.flat_transforms_to_matrices(tf.constant(ramp(8))),
        image.matrices_to_flat_transforms(tf.constant(ramp(3, 3))),
    ]
    return evaluate(results), outcome(image.flat_transforms_to_matrices, tf.ones([1, 1, 8]))


def bipartite_matches():
    from tensorflow.contrib.image.python.ops.image_ops import bipartite_match

    distances = tf.placeholder_with_default(ramp(4, 5), [None, None])
    matches = [
        bipartite_match(distances, -1),
        bipartite_match(distances, tf.constant([2.0])),
        bipartite_match(distances, 0),
        bipartite_match(distances, 4, top_k=2),
        bipartite_match(distances, 4, top_k=0),
        bipartite_match(ramp(5, 2), 5),
        bipartite_match(tf.zeros([0, 3]), -1),
        bipartite_match([[np.inf, 1.0], [np.inf, 0.0]], -1),
    ]
    return evaluate([match._asdict() for match in matches])


def connected_components():
    regions = tf.contrib.image.connected_components
    noise = np.random.RandomState(0).choice(3, (2, 6, 7), p=[0.2, 0.6, 0.2])
    images = [noise, noise[0] > 0, [["a", "", "a"], ["a", "b", "b"]], np.zeros((1, 2))]
    return evaluate([regions(image) for image in images]), outcome(regions, [1])


def dense_warp():
    from tensorflow.contrib.image.python.ops.dense_image_warp import _interpolate_bilinear

    image = tf.get_variable("image", [2, 3, 3, 1])
    flow, no_flow = tf.get_variable("flow", [2, 3, 3, 2]), tf.zeros([2, 3, 3, 2])
    warps = [tf.contrib.image.dense_image_warp(image, each) for each in (4 * flow, no_flow)]
    points = _interpolate_bilinear(image, 2 * ramp(2, 2, 2), indexing="xy")
    on_pixels = tf.stop_gradient(tf.gradients(warps[1], no_flow)[0])
    return probe([warps[0], points, on_pixels]), warps[0].shape.as_list()


def splines():
    points = tf.constant(np.random.RandomState(0).rand(2, 5, 2))
    values, queries = tf.get_variable("values", [2, 5, 1], tf.float64), points[:, :2] / 2
    spline = tf.contrib.image.interpolate_spline
    settings = [(1, 0.0), (2, 0.0), (2, 0.1), (3, 0.0), (4, 0.1), (6, 0.1)]
    return probe([spline(points, values, queries, *setting) for setting in settings])


def sparse_warp():
    source = np.float32([[[1, 1], [0.5, 2], [1.5, 2.5], [1.7, 0.4]]])
    destination = source + tf.get_variable("moves", [1, 4, 2]) / 2
    warp = tf.contrib.image.sparse_image_warp
    warps = [warp(ramp(1, 3, 4, 1), source, destination, num_boundary_points=n) for n in (0, 1, 3)]
    return probe(warps)["outputs"]


def colors():
    from tensorflow.contrib.image.python.ops import distort_image_ops as ops

    pixels = np.abs(ramp(1, 2, 3))
    results = [
        ops.adjust_hsv_in_yiq(pixels, 0.7, 1.2, 0.9),
        ops.adjust_hsv_in_yiq(np.uint8(100 * pixels + 50), -0.3),
        ops.random_hsv_in_yiq(pixels, 0.5, 0.5, 1.5, 0.8, 0.8, seed=1),
    ]
    return evaluate(results), outcome(ops.random_hsv_in_yiq, pixels, lower_value=2)


COMPUTATIONS = [
    composed_transforms,
    bipartite_matches,
    connected_components,
    dense_warp,
    splines,
    sparse_warp,
    colors,
]
