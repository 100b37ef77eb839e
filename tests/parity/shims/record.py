"""Computations whose results under the layer must equal those of the old stack.

Run as a script on TensorFlow 1.15.5, SciPy 1.1.0 and NumPy 1.18, this writes `results.json` and the
checkpoint `model.*` beside itself. It therefore keeps to Python 3.7.
"""

import gzip
import json
import os
import struct
import tempfile
import zlib

import numpy as np
import tensorflow as tf

HERE = os.path.dirname(os.path.abspath(__file__))
CHECKPOINT = os.path.join(HERE, "model")
RESULTS = os.path.join(HERE, "results.json")


def ramp(*shape):
    return np.sin(np.arange(np.prod(shape))).reshape(shape).astype(np.float32)


def outcome(function, *args, **kwargs):
    """The result, or the name of the exception."""
    try:
        return function(*args, **kwargs)
    except (KeyError, TypeError, ValueError) as error:
        return type(error).__name__


def plain(value):
    """`value` as it would come back from JSON."""
    text = json.dumps(value, default=lambda v: v.decode() if isinstance(v, bytes) else v.tolist())
    return json.loads(text)


def evaluate(fetches):
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.tables_initializer()])
        return session.run(fetches)


def drain(fetches):
    batches = []
    with tf.train.MonitoredSession() as session:
        while True:
            batches.append(plain(session.run(fetches)))
    return sorted(batches, key=json.dumps)


def model():
    """One of each kind of layer that has variables; returns their outputs by name."""
    slim, layers, rnn = tf.contrib.slim, tf.contrib.layers, tf.contrib.rnn
    images, steps = tf.constant(ramp(2, 4, 4, 2)), tf.constant(ramp(2, 3, 2))
    ids = tf.constant([[0, 2, 2], [1, 0, 2]])
    outputs = {
        "slim.conv2d": slim.conv2d(images, 2, 3, normalizer_fn=slim.batch_norm),
        "slim.conv2d_transpose": slim.conv2d_transpose(images, 1, 2),
        "slim.separable_conv2d": slim.separable_conv2d(images, 2, 3, 1),
        "slim.stack": slim.stack(slim.flatten(images), slim.fully_connected, [3, 2]),
        "slim.batch_norm": slim.batch_norm(images, is_training=False, scale=True),
        "layers.batch_norm": layers.batch_norm(images, updates_collections=None, fused=False),
        "layers.layer_norm": layers.layer_norm(steps),
        "layers.instance_norm": layers.instance_norm(images),
        "layers.embed_sequence": layers.embed_sequence(ids, 3, 2),
        "layers.embed_sequence unique": layers.embed_sequence(ids, 3, 2, unique=True),
        "dense": tf.layers.dense(tf.layers.dense(steps, 2), 2),
        "Dense": tf.layers.Dense(2)(steps),
        "Dense.apply": tf.layers.Dense(2).apply(steps),
        "conv1d": tf.layers.max_pooling1d(tf.layers.conv1d(steps, 2, 2), 2, 1),
        "conv2d": tf.layers.max_pooling2d(tf.layers.conv2d(images, 2, 2), 2, 1),
        "conv2d_transpose": tf.layers.conv2d_transpose(images, 1, 2),
        "separable_conv2d": tf.layers.separable_conv2d(images, 2, 2),
        "batch_normalization": tf.layers.batch_normalization(images, training=tf.constant(True)),
    }
    cells = {
        "basic": rnn.BasicRNNCell(2),
        "lstm": rnn.LSTMCell(3, use_peepholes=True, num_proj=2),
        "multi": rnn.MultiRNNCell([rnn.DropoutWrapper(rnn.GRUCell(2)), rnn.BasicLSTMCell(2)]),
        "residual": rnn.ResidualWrapper(tf.nn.rnn_cell.LSTMCell(2)),
        "output": rnn.OutputProjectionWrapper(rnn.GRUCell(2), 3, tf.tanh),
        "input": rnn.InputProjectionWrapper(rnn.GRUCell(2), 3),
    }
    for name, cell in cells.items():
        outputs[name] = tf.nn.dynamic_rnn(cell, steps, dtype=tf.float32, scope=name)[0]
    embedder = rnn.EmbeddingWrapper(rnn.OutputProjectionWrapper(rnn.GRUCell(2), 1), 3, 2)
    outputs["embedding"] = rnn.static_rnn(embedder, tf.unstack(ids[..., None]), dtype=tf.float32)[0]

    def pair():
        return [rnn.GRUCell(2), rnn.GRUCell(1)]

    outputs["bidirectional"] = rnn.static_bidirectional_rnn(
        *pair(), tf.unstack(steps), dtype=tf.float32
    )[0]
    outputs["stack"] = rnn.stack_bidirectional_rnn(
        pair(), pair(), tf.unstack(steps), dtype=tf.float32, scope="unrolled"
    )[0]
    outputs["dynamic stack"] = rnn.stack_bidirectional_dynamic_rnn(
        pair(), pair(), steps, dtype=tf.float32, sequence_length=[3, 2]
    )[0]
    optimizer = tf.contrib.opt.MovingAverageOptimizer(tf.train.AdamOptimizer())
    optimizer.minimize(tf.reduce_sum(outputs["dense"]), tf.train.get_or_create_global_step())
    return outputs


def scipy_images():
    from scipy import misc

    def digest(function, *args, **kwargs):
        result = outcome(function, *args, **kwargs)
        if isinstance(result, str):
            return result
        pixels = np.asarray(result)
        return f"{pixels.dtype} {pixels.shape} {zlib.crc32(pixels.tobytes()):x}"

    def saved(array, **options):
        with tempfile.TemporaryDirectory() as folder:
            misc.imsave(os.path.join(folder, "a.png"), array)
            return misc.imread(os.path.join(folder, "a.png"), **options)

    def numbers(*shape):
        return np.arange(np.prod(shape)).reshape(shape) * 37 % 251

    arrays = {
        "grey": numbers(5, 6) / 97 - 1,
        "float32": (numbers(5, 6, 3) / 97).astype(np.float32),
        "uint8": numbers(5, 6, 3).astype(np.uint8),
        "int": numbers(5, 6, 4) * 3,
        "channels first": numbers(3, 5, 6) / 3,
        "three rows": numbers(3, 5, 3) / 3,
        "constant": np.full((5, 6), 7.0),
        "one channel": numbers(5, 6, 1) / 3,
    }
    return {
        name: [
            digest(misc.bytescale, array),
            digest(misc.bytescale, array, cmin=0, cmax=1, high=200, low=10),
            digest(misc.bytescale, array, high=300),
            digest(misc.toimage, array, cmin=0, cmax=2),
            *(digest(misc.toimage, array, mode=mode) for mode in ("F", "P", "L", "RGB")),
            digest(misc.toimage, array, cmin=-1, mode="I"),
            digest(saved, array),
            digest(saved, array, flatten=True),
            digest(saved, array, mode="RGB"),
            *(digest(misc.imresize, array, size) for size in (50, 1.5, (4, 7), [4, 7, 3])),
            digest(misc.imresize, array, np.array([9, 2]), "bicubic"),
            digest(misc.imresize, array, 200, "nearest", "F"),
            digest(misc.imrotate, array, 30),
            digest(misc.imfilter, array, "sharpen"),
        ]
        for name, array in arrays.items()
    }


def hparams():
    def fresh():
        return tf.contrib.training.HParams(n=1, x=0.5, s="a", on=True, ns=[1], xs=(0.5,))

    texts = """n=2,x=3,s=b c,on=0|on=False, n=-1|ns=[1, 2,3],xs=[1e-3]|s=|n = 4,|n=1.5|on=yes|q=1
        |n=1,n=2|n=[1]|ns=1|ns[0]=2|ns=[]|n|s=a/b.c=d||ns=[1"""
    changes = [("n", 2.0), ("x", 2), ("x", "2"), ("s", 1), ("on", 1), ("n", True), ("xs", [1])]
    changes += [("ns", (1,)), ("q", 1), ("n", None)]
    parse_values = tf.contrib.training.parse_values
    return {
        "parse": [outcome(lambda t: str(fresh().parse(t)), t) for t in texts.split("|")],
        "set": [outcome(lambda c: repr(fresh().override_from_dict(dict([c]))), c) for c in changes],
        "get": [outcome(fresh().get, *change) for change in changes],
        "json": fresh().parse_json('{"n": 5, "xs": [2]}').to_json(sort_keys=True),
        "reserved": [outcome(fresh().add_hparam, name, 1) for name in ("n", "values", "new")],
        "indices": [
            outcome(parse_values, text, {"a": int}, ignore_unknown=True)
            for text in ("a[0]=1,a[2]=3,b=1", "a[0]=1,a[0]=2", "a=1,a[0]=2", "a[0]=[1]")
        ],
    }


def buckets():
    results = []
    for options in (
        {"batch_size": 2},
        {"batch_size": [1, 3], "allow_smaller_final_batch": True},
        {"batch_size": 2, "keep_input": None, "num_threads": 1},
    ):
        with tf.Graph().as_default():
            n = tf.train.range_input_producer(9, num_epochs=1, shuffle=False).dequeue()
            if "keep_input" in options:
                options["keep_input"] = n > 2
            row = {"n": n, "dense": tf.range(n), "sparse": tf.SparseTensor([[1]], [n], [2])}
            index, batch = tf.contrib.training.bucket(
                row, n % 2, num_buckets=2, dynamic_pad=True, **options
            )
            batch["sparse"] = tf.sparse_tensor_to_dense(batch["sparse"])
            results.append([batch["dense"].shape.as_list(), drain([index, batch])])
    n = tf.train.range_input_producer(7, num_epochs=1, shuffle=False).dequeue()
    lengths, batch = tf.contrib.training.bucket_by_sequence_length(n, {"n": n}, 2, [1, 4])
    return [results, drain([lengths, batch])]


def lookup():
    tables = tf.contrib.lookup
    words, ids = tf.constant(["b", "z"]), tf.constant([1, 5], tf.int64)
    pairs = tables.KeyValueTensorInitializer(["a", "b"], [3, 4])
    return evaluate(
        [
            tables.HashTable(pairs, -7).lookup(words),
            tables.index_table_from_tensor(mapping=["a", "b"], num_oov_buckets=1).lookup(words),
            tables.index_to_string_table_from_tensor(mapping=["a", "b"]).lookup(ids),
            tables.string_to_index(words, ["a", "b"], default_value=9),
            tables.index_to_string(ids, ["a", "b"], default_value="?"),
        ]
    )


def image_transforms():
    image = tf.contrib.image
    grey = np.arange(12, dtype=np.float32).reshape(3, 4)
    pair = np.stack([grey, -grey])[..., None]
    results = [
        image.rotate(grey, 0.7),
        image.rotate(pair, [0.3, -1.0], "BILINEAR"),
        image.translate(pair[0], [1, -1]),
        image.transform(grey, [1, 0, 1, 0, 1, 0, 0, 0], output_shape=[2, 2]),
    ]
    return [np.round(result.astype(float), 3) for result in evaluate(results)]


def moving_average():
    weight = tf.Variable(8.0, name="weight")
    optimizer = tf.contrib.opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(0.25), 0.5)
    step = optimizer.minimize(weight * weight)
    with tf.Session() as session, tempfile.TemporaryDirectory() as folder:
        session.run(tf.global_variables_initializer())
        session.run(step)
        session.run(step)
        path = optimizer.swapping_saver().save(session, os.path.join(folder, "swapped"))
        stored = {n: tf.train.load_variable(path, n) for n, _ in tf.train.list_variables(path)}
    return [stored, outcome(optimizer.swapping_saver, [weight])]


def write_mnist(folder):
    for part, count in ("train", 7), ("t10k", 2):
        for kind, shape in ("images-idx3", (count, 1, 2)), ("labels-idx1", (count,)):
            header = struct.pack(f">{len(shape) + 1}I", 2048 + len(shape), *shape)
            with gzip.open(os.path.join(folder, f"{part}-{kind}-ubyte.gz"), "wb") as file:
                file.write(header + bytes(n % 10 for n in range(np.prod(shape))))


def mnist():
    from tensorflow.examples.tutorials.mnist import input_data

    with tempfile.TemporaryDirectory() as folder:
        write_mnist(folder)
        flat = input_data.read_data_sets(folder, validation_size=2, seed=3)
        batches = [flat.train.next_batch(2) for _ in range(6)]
        raw = input_data.read_data_sets(folder, False, True, tf.uint8, False, validation_size=2)
    return [batches, flat.train.epochs_completed, raw.validation.images, raw.test.labels]


def numpy_names():
    grid = np.array([[3, 1], [2, 4]], np.int)
    return [
        [np.product(grid), np.cumproduct(grid), np.alltrue(grid), np.trapz([1, 3]), np.alen(7)],
        [np.msort(grid), np.in1d(grid, [1, 2]), np.asscalar(grid[:1, 0])],
        [str(a.dtype) for a in (np.asfarray(grid), np.asfarray(grid, "i"), np.cast["f"](grid))],
        [repr(float(x)) for x in (np.NINF, np.Inf, np.NaN, np.NZERO, np.float("1.5"))],
        [list(grid.astype(np.uint8).tostring("F")), list(np.uint8(3).tostring())],
        [
            np.fromstring("ab", np.uint8),
            np.fromstring(b"abc", "B", 2),
            np.fromstring("1 2", sep=" "),
        ],
    ]


COMPUTATIONS = (
    buckets,
    hparams,
    image_transforms,
    lookup,
    mnist,
    moving_average,
    numpy_names,
    scipy_images,
)


def main():
    results = {}
    for computation in COMPUTATIONS:
        with tf.Graph().as_default():
            results[computation.__name__] = plain(computation())
    outputs = model()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, CHECKPOINT, write_meta_graph=False, write_state=False)
        results["model"] = plain(session.run(outputs))
    with open(RESULTS, "w") as file:
        lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in results.items()]
        file.write("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
