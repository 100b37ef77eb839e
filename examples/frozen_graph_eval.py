"""Evaluates a frozen graph on one pass over TFRecord shards, as one did on TensorFlow 1.

tf1compat run examples/frozen_graph_eval.py
"""

import argparse
import io
import os
import random
import tempfile

import tensorflow as tf
from PIL import Image

CLASSES = ["red", "green", "blue"]
SIZE = 32


def write_shards(folder, shards=3, per_shard=25):
    """Writes pictures in which one colour is the strongest, labelled with that colour."""
    rng = random.Random(0)
    for shard in range(shards):
        with tf.python_io.TFRecordWriter(os.path.join(folder, f"validation-{shard}")) as writer:
            for _ in range(per_shard):
                label = rng.randrange(len(CLASSES))
                colour = rng.choices(range(120), k=3)
                colour[label] += 130
                jpeg = io.BytesIO()
                Image.new("RGB", (rng.randrange(40, 80), 48), tuple(colour)).save(jpeg, "JPEG")
                example = tf.train.Example()
                example.features.feature["jpeg"].bytes_list.value.append(jpeg.getvalue())
                example.features.feature["label"].int64_list.value.append(label)
                writer.write(example.SerializeToString())


def write_frozen_graph(path):
    """Freezes a classifier that names the strongest colour."""
    with tf.Graph().as_default() as graph, tf.Session() as sess:
        images = tf.placeholder(tf.float32, [None, SIZE, SIZE, 3], name="images")
        weights = tf.Variable(10 * tf.eye(3))
        tf.nn.softmax(tf.matmul(tf.reduce_mean(images, [1, 2]), weights), name="scores")
        sess.run(tf.global_variables_initializer())
        frozen = tf.graph_util.convert_variables_to_constants(
            sess, graph.as_graph_def(), ["scores"]
        )
    with tf.gfile.GFile(path, "wb") as file:
        file.write(frozen.SerializeToString())


def validation_batches(pattern, batch_size):
    """Every picture once, with its label. The last batch may be short."""
    shards = sorted(tf.gfile.Glob(pattern))
    files = tf.train.string_input_producer(shards, num_epochs=1, shuffle=False)
    _, record = tf.TFRecordReader().read(files)

    fields = tf.parse_single_example(
        record,
        {"jpeg": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)},
    )
    image = tf.image.decode_jpeg(fields["jpeg"], channels=3)
    image = tf.image.resize_images(image, [SIZE, SIZE]) / 255
    return tf.train.batch([image, fields["label"]], batch_size, allow_smaller_final_batch=True)


def evaluate(model_path, pattern):
    images, labels = validation_batches(pattern, batch_size=16)
    with tf.gfile.GFile(model_path, "rb") as file:
        model = tf.GraphDef.FromString(file.read())
    (scores,) = tf.import_graph_def(model, {"images": images}, ["scores:0"])
    is_right = tf.equal(tf.argmax(scores, 1), labels)

    results = []
    with tf.Session() as sess:
        sess.run(tf.local_variables_initializer())
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coord)
        try:
            while not coord.should_stop():
                results.extend(sess.run(is_right))
        except tf.errors.OutOfRangeError:
            print(f"{sum(results)} of {len(results)} pictures right")
        finally:
            coord.request_stop()
            coord.join(threads)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data-dir", help="where to keep the data (default: a temporary folder)")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.data_dir or scratch
        os.makedirs(folder, exist_ok=True)
        model_path = os.path.join(folder, "frozen.pb")
        write_shards(folder)
        write_frozen_graph(model_path)
        evaluate(model_path, os.path.join(folder, "validation-*"))


if __name__ == "__main__":
    main()
