"""`contrib.nn`, `resampler`, `framework`, `graph_editor`, `factorization` and `predictor`."""

import os
import tempfile

import numpy as np
import tensorflow as tf

from tests.parity.shims.results import evaluate, outcome, probe, ramp

TOLERANCE = 1e-5


def losses_and_activations():
    nn = tf.contrib.nn
    x, alpha = tf.get_variable("x", [2, 3]), tf.get_variable("variance", [3])
    hot, table = tf.one_hot([0, 2], 3), tf.get_variable("table", [5, 3])
    samples = tf.constant([1, 2], tf.int64), [[0.5], [0.25]], [0.3, 0.4]
    labels = tf.constant([[0], [2]], tf.int64)
    return probe(
        [
            nn.deprecated_flipped_softmax_cross_entropy_with_logits(x, hot, 0),
            nn.deprecated_flipped_sparse_softmax_cross_entropy_with_logits(x, [0, 1]),
            nn.deprecated_flipped_sigmoid_cross_entropy_with_logits(x, hot),
            nn.scaled_softplus(x, alpha),
            nn.scaled_softplus(x, 0.5, 0.4),
            nn.sampled_sparse_softmax_loss(table, ramp(5), labels, x, 2, 5, samples),
            nn.alpha_dropout(x, 0.6, [1, 3], seed=3),
            nn.alpha_dropout(x, 1.0),
        ]
    )


def resampling():
    data = tf.get_variable("data", [2, 2, 3, 2])
    on_edges = [[0, 0], [2, 1], [-1, 0], [3, 0.5], [-0.5, 1.5], [1, 1], [9, 9], [0.5, -1]]
    points = np.float32([on_edges, ramp(8, 2) * 2 + 1]).reshape(2, 2, 4, 2)
    warp = points + tf.get_variable("shift", points.shape) * np.float32([0, 1]).reshape(2, 1, 1, 1)
    output = tf.contrib.resampler.resampler(data, warp)
    return [output.shape.as_list(), probe(output)]


def resampling_gradient_on_edges():
    warp = tf.constant([[[0, 0], [2, 1], [-1, 0], [3, 0.5], [-0.5, 1.5], [1, 1], [0.5, -1]]])
    return evaluate(tf.gradients(tf.contrib.resampler.resampler(ramp(1, 2, 3, 1), warp), warp))


def framework():
    f, x = tf.contrib.framework, tf.constant(ramp(2, 3))
    unknown = tf.placeholder_with_default(x, [None, None])
    called = f.py_func(
        lambda a, b: {"sum": a + b["c"], "pair": (a[0], a[1])},
        [x],
        {"b": {"c": x}},
        {"sum": tf.float32, "pair": (tf.float32, tf.float32)},
        {"sum": [2, 3], "pair": ([3], [3])},
    )
    tf.placeholder(tf.int32, name="fed")
    values = [
        called,
        f.reduce_sum_n([x, tf.ones([4])]),
        f.remove_squeezable_dimensions(tf.ones([2, 1]), tf.zeros([2])),
        f.with_shape([2, 3], unknown),
        f.with_same_shape(unknown, x),
        f.assert_scalar_int(3),
    ]
    errors = [
        outcome(f.with_shape, [3, 2], x),
        outcome(f.assert_scalar_int, 3.0),
        outcome(f.reduce_sum_n, []),
    ]
    placeholders = [tensor.name for tensor in f.get_placeholders(x.graph)]
    return [evaluate(values), errors, called["sum"].shape.as_list(), placeholders]


def audio():
    from tensorflow.contrib.framework.python.ops import audio_ops

    wav = audio_ops.decode_wav(audio_ops.encode_wav(ramp(64, 1), 16000))
    spectrogram = audio_ops.audio_spectrogram(wav.audio, 32, 32, magnitude_squared=True)
    return evaluate(audio_ops.mfcc(spectrogram, wav.sample_rate, 4000, 20, 4, 2)) / 100


def graph_editor():
    ge = tf.contrib.graph_editor
    a, b = tf.constant(2.0, name="a"), tf.constant(3.0, name="b")
    c = tf.multiply(a, a, "inner/c")
    with tf.control_dependencies([tf.identity(b, "check")]):
        d = tf.subtract(c, a, "d")
    graph, e = a.graph, tf.multiply(d, b, "e")
    controls = ge.ControlOutputs(graph)
    selections = [
        ge.get_backward_walk_ops(d),
        ge.get_backward_walk_ops([d.op], False, control_inputs=True, stop_at_ts=[c]),
        ge.get_backward_walk_ops(e, within_ops=[e.op, d.op, a.op]),
        ge.get_forward_walk_ops(a, within_ops_fn=lambda op: op.name != "e"),
        ge.get_forward_walk_ops([b.op], False, control_outputs=controls),
        ge.get_walks_intersection_ops([c.op], [e.op], backward_inclusive=False),
        ge.get_walks_union_ops([d.op], [c.op]),
        ge.get_name_scope_ops(graph, "inner"),
        ge.filter_ts_from_regex([d.op], "a|c"),
        ge.get_consuming_ops([a]),
    ]
    copies = ge.graph_replace([e, c], {a: tf.constant(5.0)}, "copy")
    names = [sorted(item.name for item in selection) for selection in selections]
    unrelated = outcome(ge.graph_replace, c, {b: a})
    return [names, [copy.name for copy in copies], evaluate([e, copies]), unrelated]


def kmeans():
    points = ramp(8, 2)
    graph = tf.contrib.factorization.KMeans(tf.constant(points), 2, points[:2]).training_graph()
    _, clusters, scores, _, initialize, step = graph
    with tf.Session() as session:
        for op in tf.global_variables_initializer(), initialize, step:
            session.run(op)
        return [[v.op.name for v in tf.global_variables()], session.run([clusters, scores])]


def predictor():
    from tensorflow.contrib.saved_model.python.saved_model import reader

    x = tf.placeholder(tf.float32, [None], "x")
    y = tf.multiply(x, tf.Variable(3.0), "y")
    load = tf.contrib.predictor.from_saved_model
    with tf.Session() as session, tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model")
        session.run(tf.global_variables_initializer())
        tf.saved_model.simple_save(session, path, {"in": x}, {"out": y})
        return [
            load(path)({"in": [1, 2]}),
            load(path, input_names={"a": "x:0"}, output_names={"b": "y:0"})({"a": [4]}),
            outcome(load(path), {"other": [1]}),
            reader.get_saved_model_tag_sets(path),
        ]


def estimator_predictor():
    def model_fn(features, mode):
        y = features["x"] * tf.get_variable("w", initializer=3.0)
        step = tf.train.get_global_step()
        return tf.estimator.EstimatorSpec(
            mode, {"y": y}, y[0], None if step is None else step.assign_add(1)
        )

    with tempfile.TemporaryDirectory() as folder:
        estimator = tf.estimator.Estimator(model_fn, folder)
        estimator.train(lambda: {"x": tf.ones([1])}, steps=1)
        receiver = tf.estimator.export.build_raw_serving_input_receiver_fn({"x": tf.ones([1])})
        return tf.contrib.predictor.from_estimator(estimator, receiver)({"x": [1, 2]})


COMPUTATIONS = [
    losses_and_activations,
    resampling,
    resampling_gradient_on_edges,
    framework,
    audio,
    graph_editor,
    kmeans,
    predictor,
    estimator_predictor,
]
