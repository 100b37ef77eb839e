"""Small data files for tests. Each writer returns the path that it wrote."""

import io
from pathlib import Path

import numpy as np
import tensorflow.compat.v2 as tf
from PIL import Image


def write_bytes(path, data):
    Path(path).write_bytes(data)
    return path


def write_lines(path, lines):
    return write_bytes(path, "".join(f"{line}\n" for line in lines).encode())


def write_records(path, records, compression=""):
    with tf.io.TFRecordWriter(path, compression) as writer:
        for record in records:
            writer.write(record)
    return path


def example(**features):
    """A serialised tf.train.Example. An empty list counts as integers."""
    message = tf.train.Example()
    for name, values in features.items():
        feature = message.features.feature[name]
        kinds = {bytes: feature.bytes_list, float: feature.float_list}
        kinds.get(type(values[0]) if values else int, feature.int64_list).value.extend(values)
    return message.SerializeToString()


def picture(height, width, seed=0, mode="RGB", format="JPEG", **options):
    """An encoded picture of noise."""
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    encoded = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(encoded, format, **options)
    return encoded.getvalue()
