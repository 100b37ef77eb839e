"""Pipelines whose stored input positions must keep resuming, and the script that stores them.

    python tests/recorded/positions.py FORMAT

writes positions/formatFORMAT with the tf1compat that Python imports. Format 1 came from commit
f88551d. The positions of a format that has been released must never be written again.
"""

import io
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image

import tf1compat
from tf1compat import data

FOLDER = Path(__file__).resolve().parent / "positions"
BATCHES_TAKEN = 3


def write_files():
    Path("table.csv").write_text("".join(f"{n},0.5\n" for n in range(400)))
    Path("fixed.bin").write_bytes(np.arange(400, dtype="<i4").tobytes())
    # Over 1 MiB, of which little is left for a checkpoint to hold after the header.
    lines = ["#" * 1023] * 1023 + [f"{n:09}" for n in range(400)]
    Path("large.txt").write_text("\n".join(lines))
    picture = io.BytesIO()
    Image.new("L", (8, 8)).save(picture, "JPEG", optimize=True)
    with tf.io.TFRecordWriter("pictures.rec") as writer:
        for number in range(200):
            example = tf.train.Example()
            example.features.feature["number"].int64_list.value.append(number)
            example.features.feature["jpeg"].bytes_list.value.append(picture.getvalue())
            writer.write(example.SerializeToString())


def read(reader, name):
    return reader.read(tf.train.string_input_producer([name], num_epochs=1))[1]


def csv():
    number, _ = tf.decode_csv(read(tf.TextLineReader(), "table.csv"), [[0], [0.0]])
    return [tf.train.shuffle_batch([number], 10, 300, 20)]


def pictures(seed=None, capacity=160):
    features = {
        "number": tf.FixedLenFeature([], tf.int64),
        "jpeg": tf.FixedLenFeature([], tf.string),
    }
    example = tf.parse_single_example(read(tf.TFRecordReader(), "pictures.rec"), features)
    patch = tf.random_crop(tf.image.decode_jpeg(example["jpeg"], 1), [2, 2, 1])
    return tf.train.shuffle_batch([example["number"], patch], 4, capacity, 4, 2, seed)


def large_text():
    line = read(tf.TextLineReader(skip_header_lines=1023), "large.txt")
    return [tf.train.batch([tf.string_to_number(line, tf.int32)], 10)]


def fixed_length():
    number = tf.decode_raw(read(tf.FixedLengthRecordReader(4), "fixed.bin"), tf.int32)[0]
    return [tf.train.shuffle_batch([number], 10, 60, 20, seed=2)]


def padded():
    number = tf.train.range_input_producer(100, num_epochs=2).dequeue()
    return tf.train.batch([number, tf.range(number % 4)], 5, dynamic_pad=True)


def short_and_seeded():
    number = tf.train.range_input_producer(40, num_epochs=1, shuffle=False).dequeue()
    return [tf.train.shuffle_batch([number], 2, 500, 50, seed=3)]


def graph_seed():
    tf.set_random_seed(4)
    sample = tf.Variable(tf.random_shuffle(tf.range(500))[:60])
    number = tf.gather(sample, tf.train.range_input_producer(60, num_epochs=2).dequeue())
    return [tf.train.batch([number], 5)]


def by_hand(capacity):
    return data.shuffle_batch(data.slice_input_producer([range(300)], 1), 5, capacity, 10)


def by_hand_in_two_steps():
    return data.batch(data.shuffle_queue(data.slice_input_producer([range(300)], 1), 40, 10, 1), 5)


def by_hand_from_text():
    files = data.string_input_producer(["table.csv"], num_epochs=1)
    lines = data.TextLineReader().read(files, keys=False)
    rows = lines.map(lambda line: tuple(tf.io.decode_csv(line, [[0], [0.0]])))
    options = tf.data.Options()
    options.experimental_external_state_policy = tf.data.experimental.ExternalStatePolicy.IGNORE
    return data.shuffle_batch(rows, 10, 50, 10).with_options(options)


PIPELINES = {
    "csv": lambda: tf1compat.to_dataset(csv),
    "pictures": lambda: tf1compat.to_dataset(pictures),
    "seeded_pictures": lambda: tf1compat.to_dataset(pictures, 1, 40),
    "large_text": lambda: tf1compat.to_dataset(large_text),
    "fixed_length": lambda: tf1compat.to_dataset(fixed_length),
    "padded": lambda: tf1compat.to_dataset(padded),
    "short_and_seeded": lambda: tf1compat.to_dataset(short_and_seeded),
    "graph_seed": lambda: tf1compat.to_dataset(graph_seed),
    "by_hand": lambda: by_hand(150),
    "by_hand_in_two_steps": by_hand_in_two_steps,
}
# The user's own transformations come last, so that only the setting can rebuild these.
TRANSFORMED = {
    "transformed_csv": lambda: tf1compat.to_dataset(csv).map(lambda number: (number + 1,)),
    "transformed_by_hand": lambda: by_hand(40).take(50),
    "transformed_text": by_hand_from_text,
}


def remaining(iterator):
    """The numbers of the rows that are left, which are each batch's first component."""
    return [number for batch in iterator for number in batch[0].numpy().tolist()]


def record(position_format):
    folder, rows = FOLDER / f"format{position_format}", {}
    pipelines = PIPELINES | TRANSFORMED if position_format == "1" else {"csv": PIPELINES["csv"]}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_files()
        for name, build in pipelines.items():
            iterator = iter(build())
            for _ in range(BATCHES_TAKEN):
                next(iterator)
            tf.train.Checkpoint(input=iterator).write(str(folder / name))
            rows[name] = remaining(iterator)
    (folder / "remaining.json").write_text(json.dumps(rows, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    record(*sys.argv[1:])
