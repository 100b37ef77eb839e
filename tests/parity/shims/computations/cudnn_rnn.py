"""`contrib.cudnn_rnn`. TF 1.15 builds its layers without a GPU, but runs only the cells."""

import tensorflow as tf

from tests.parity.shims.results import probe, ramp

TOLERANCE = 1e-4


def compatible_cells():
    cudnn, inputs, state = tf.contrib.cudnn_rnn, tf.constant(ramp(2, 1)), tf.constant(ramp(2, 2))
    return probe([
        cudnn.CudnnCompatibleGRUCell(2)(inputs, state),
        cudnn.CudnnCompatibleLSTMCell(2)(inputs, (state, -state)),
    ])  # fmt: skip


def names_and_shapes_of_layers():
    cudnn = tf.contrib.cudnn_rnn
    layers = [
        cudnn.CudnnLSTM(2, 3),
        cudnn.CudnnGRU(1, 3, direction="bidirectional"),
        cudnn.CudnnRNNRelu(1, 3),
    ]
    described = []
    for layer in layers:
        with tf.variable_scope("net"):
            outputs = layer(tf.ones([4, 2, 5]))
        described.append([
            tf.nest.map_structure(lambda tensor: tensor.shape.as_list(), outputs),
            [layer.kernel.name, layer.saveable.name, *(s.name for s in layer.saveable.specs)],
            layer.canonical_weight_shapes,
            layer.state_shape(2),
        ])  # fmt: skip
    return described


COMPUTATIONS = [compatible_cells, names_and_shapes_of_layers]
