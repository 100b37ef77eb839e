"""contrib's readers, samplers and state saver."""

import os
import tempfile

import numpy as np
import tensorflow as tf

from tests.parity.shims.results import outcome, plain

TOLERANCE = 1e-6
FEATURES = {"n": tf.FixedLenFeature([], tf.int64), "ones": tf.VarLenFeature(tf.int64)}


def write_records(folder):
    for name, numbers in ("b", [3, 4]), ("a", [0, 1, 2]):
        with tf.python_io.TFRecordWriter(os.path.join(folder, name)) as writer:
            for number in numbers:
                example = tf.train.Example()
                example.features.feature["n"].int64_list.value.append(number)
                example.features.feature["ones"].int64_list.value.extend([1] * number)
                writer.write(example.SerializeToString())
    return os.path.join(folder, "*")


def in_order(fetches):
    batches = []
    with tf.train.MonitoredSession() as session:
        while True:
            batches.append(plain(session.run(fetches)))
    return batches


def variables():
    return sorted(variable.op.name for variable in tf.global_variables() + tf.local_variables())


def readers():
    graph_io, results = tf.contrib.learn.io.graph_io, []
    with tempfile.TemporaryDirectory() as folder:
        pattern = write_records(folder)
        for read, threads in (
            (graph_io.read_keyed_batch_features, "num_enqueue_threads"),
            (graph_io.read_keyed_batch_features_shared_queue, "num_queue_runners"),
        ):
            with tf.Graph().as_default():
                keys, rows = read(pattern, 3, FEATURES, tf.TFRecordReader, False, 2, **{threads: 1})
                names = tf.regex_replace(keys, ".*/", "")
                batches = in_order([names, rows["n"], tf.sparse_tensor_to_dense(rows["ones"])])
                results.append([variables(), rows["n"].shape.as_list(), batches])
        shuffled = graph_io.read_batch_examples(
            [pattern[:-1] + "a", pattern[:-1] + "b"],
            2,
            tf.TFRecordReader,
            num_epochs=2,
            parse_fn=lambda record: tf.parse_single_example(record, FEATURES),
            seed=3,
        )
        errors = [
            outcome(graph_io.read_batch_examples, files, size, tf.TFRecordReader)
            for files, size in [([], 2), (pattern + "x", 2), (pattern, 0), (pattern, 10000)]
        ]
        return [results, errors, in_order(shuffled["n"])]


def resampling():
    training, rows = tf.contrib.training, tf.range(6)
    at_rate = training.resample_at_rate([rows], tf.range(6.0), seed=1)
    weighted = training.weighted_resample([rows], tf.range(6.0), 2.0, seed=2)
    with tf.train.MonitoredSession() as session:
        return [variables(), [session.run([at_rate, weighted]) for _ in range(2)]]


def samplers():
    def numbers():
        return tf.train.range_input_producer(12, num_epochs=1, shuffle=False).dequeue()

    training, n, m = tf.contrib.training, numbers(), numbers()
    odd = training.stratified_sample([n], n % 2, [0.0, 1.0], 2, [0.5, 0.5])
    pairs = [tf.stack([m, m + 12])] * 2
    fourth = training.rejection_sample(
        pairs, lambda row: tf.to_float(tf.equal(row[0] % 4, 0)), 2, enqueue_many=True
    )
    unlike = outcome(training.stratified_sample, [n], n, [0.5, 0.5], 2, [1.0])
    with tf.Graph().as_default():
        training.stratified_sample([0.0], 1, [0.5, 0.5], 2)
        estimated = variables()
    return [estimated, unlike, in_order([odd, fourth])]


def saved_states():
    n = tf.train.range_input_producer(3, num_epochs=1, shuffle=False).dequeue()
    steps = 2 * n + 1
    marks = tf.SparseTensor([[0, 1]], [n], tf.to_int64(tf.stack([steps, 2])))
    batch = tf.contrib.training.batch_sequences_with_states(
        tf.as_string(n),
        {"x": tf.reshape(tf.range(tf.to_float(steps)), [-1, 1]), "marks": marks},
        {"n": n},
        None,
        {"h": tf.zeros([2])},
        num_unroll=2,
        batch_size=1,
        num_threads=1,
    )
    with tf.variable_scope("model", initializer=tf.constant_initializer(0.5)):
        inputs, cell = tf.unstack(batch.sequences["x"], axis=1), tf.nn.rnn_cell.BasicRNNCell(2)
        outputs, _ = tf.contrib.rnn.static_state_saving_rnn(cell, inputs, batch, "h", batch.length)
    counts = [batch.sequence, batch.sequence_count, batch.length, batch.total_length]
    keys = [batch.key, batch.next_key, batch.insertion_index, batch.context["n"]]
    fetches = [keys, counts, tf.sparse_tensor_to_dense(batch.sequences["marks"]), outputs]
    with tf.train.MonitoredSession() as session:
        return [session.run(fetches) for _ in range(6)]


def python_fed_input():
    def rows():
        for n in range(3):
            yield {"x": np.arange(n + 1)}

    io = tf.contrib.learn.io
    padded = io.generator_input_fn(rows, batch_size=3, shuffle=False, pad_value=-1)()
    arrays = io.numpy_input_fn({"x": np.arange(3)}, np.ones(3), 3, shuffle=False)()
    with tf.train.MonitoredSession() as session:
        return session.run([padded, arrays])


def positions_in_a_list():
    from tensorflow.contrib.input_pipeline.python.ops import input_pipeline_ops

    name = input_pipeline_ops.seek_next(["a", "b", "c"], shuffle=True, seed=4, num_epochs=2)
    return in_order(name)


def parameter_servers():
    training = tf.contrib.training
    greedy = training.GreedyLoadBalancingStrategy(2, training.byte_size_load_fn)
    hashed = training.RandomStrategy(3, seed=5)
    ops = [tf.Variable(tf.zeros(shape)).op for shape in ([4], [], [2], [3], [1])]
    return [[greedy(op), hashed(op), training.byte_size_load_fn(op)] for op in ops]


COMPUTATIONS = [
    readers,
    resampling,
    samplers,
    saved_states,
    python_fed_input,
    positions_in_a_list,
    parameter_servers,
]
