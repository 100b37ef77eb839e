"""The MNIST reader of the tutorials."""

import gzip
import os
import struct
import tempfile

import numpy as np
import tensorflow as tf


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


COMPUTATIONS = [mnist]
