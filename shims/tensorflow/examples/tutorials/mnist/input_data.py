"""`tensorflow.examples.tutorials.mnist.input_data`: MNIST as arrays, with `next_batch`."""

from __future__ import annotations

import gzip
import io
import os
import urllib.request
from typing import IO, Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
_FAKE_EXAMPLES = 10_000


class DataSet:
    """Images and labels. float32 images are scaled to 0..1; `reshape` flattens each one."""

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = tf.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        # As in TF1, this seeds NumPy's global generator, from the graph's seed by default.
        graph_seed, op_seed = tf.get_seed(seed)
        np.random.seed(graph_seed if seed is None else op_seed)
        if dtype not in (tf.uint8, tf.float32):
            raise TypeError(f"dtype must be uint8 or float32, not {dtype!r}")
        if not fake_data:
            if len(images) != len(labels):
                raise ValueError(f"there are {len(images)} images but {len(labels)} labels")
            if reshape:
                images = images.reshape(len(images), images.shape[1] * images.shape[2])
            if dtype == tf.float32:
                images = images.astype(np.float32) * (1 / 255)
        self.one_hot = one_hot
        # Scripts read and write these fields.
        self._images, self._labels = images, labels
        self._num_examples = _FAKE_EXAMPLES if fake_data else len(images)
        self._epochs_completed = 0
        self._index_in_epoch = 0

    images = property(lambda self: self._images)
    labels = property(lambda self: self._labels)
    num_examples = property(lambda self: self._num_examples)
    epochs_completed = property(lambda self: self._epochs_completed)

    def next_batch(
        self, batch_size: int, fake_data: bool = False, shuffle: bool = True
    ) -> tuple[Any, Any]:
        """The next images and labels. A batch may span two epochs, each shuffled afresh."""
        if fake_data:
            label = [1] + [0] * 9 if self.one_hot else 0
            return [[1] * 784] * batch_size, [label] * batch_size
        if shuffle and self._epochs_completed == self._index_in_epoch == 0:
            self._shuffle()
        left = self._num_examples - self._index_in_epoch
        if batch_size <= left:
            return self._take(batch_size)
        old_images, old_labels = self._take(left)
        self._epochs_completed += 1
        self._index_in_epoch = 0
        if shuffle:
            self._shuffle()
        images, labels = self._take(batch_size - left)
        return np.concatenate([old_images, images]), np.concatenate([old_labels, labels])

    def _take(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch = min(rows.stop, self._num_examples)
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images, self._labels = self._images[order], self._labels[order]


class Datasets(NamedTuple):
    """The three parts of a data set."""

    train: Any
    validation: Any
    test: Any


def read_data_sets(
    train_dir: str,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = tf.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str = DEFAULT_SOURCE_URL,
) -> Datasets:
    """Reads MNIST's four files from `train_dir`, first downloading any that is missing."""

    def read(part: str) -> tuple[np.ndarray, np.ndarray]:
        url = source_url or DEFAULT_SOURCE_URL
        images = extract_images(_open(f"{part}-images-idx3-ubyte.gz", train_dir, url))
        return images, extract_labels(
            _open(f"{part}-labels-idx1-ubyte.gz", train_dir, url), one_hot
        )

    def data_set(images: Any, labels: Any) -> DataSet:
        return DataSet(images, labels, fake_data, one_hot, dtype, reshape, seed)

    if fake_data:
        return Datasets(data_set([], []), data_set([], []), data_set([], []))
    images, labels = read("train")
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"validation_size must be from 0 to {len(images)}, not {validation_size}")
    return Datasets(
        data_set(images[validation_size:], labels[validation_size:]),
        data_set(images[:validation_size], labels[:validation_size]),
        data_set(*read("t10k")),
    )


def load_mnist(train_dir: str = "MNIST-data") -> Datasets:
    """`read_data_sets` with its defaults."""
    return read_data_sets(train_dir)


def extract_images(f: IO[bytes]) -> np.ndarray:
    """The uint8 images of a gzipped IDX file, with shape (count, height, width, 1)."""
    return _read_idx(f, rank=3)[..., np.newaxis]


def extract_labels(f: IO[bytes], one_hot: bool = False, num_classes: int = 10) -> np.ndarray:
    """The labels of a gzipped IDX file."""
    labels = _read_idx(f, rank=1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


def dense_to_one_hot(labels_dense: np.ndarray, num_classes: int) -> np.ndarray:
    """One float64 row for each label."""
    return np.eye(num_classes)[labels_dense.ravel()]


def _read_idx(file: IO[bytes], rank: int) -> np.ndarray:
    data = gzip.decompress(file.read())
    if data[:4] != bytes([0, 0, 8, rank]):
        raise ValueError(f"not an MNIST file of rank {rank}: it starts with {data[:4]!r}")
    shape = np.frombuffer(data, ">u4", count=rank, offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(shape)


def _open(name: str, folder: str, source_url: str) -> IO[bytes]:
    path = os.path.join(folder, name)
    if not tf.gfile.Exists(path):
        try:
            with urllib.request.urlopen(source_url + name, timeout=60) as response:
                content = response.read()
        except OSError as error:
            raise OSError(f"{path} is missing, and {source_url + name} failed: {error}") from error
        tf.gfile.MakeDirs(folder)
        with tf.gfile.GFile(path, "wb") as file:
            file.write(content)
    with tf.gfile.GFile(path, "rb") as file:
        return io.BytesIO(file.read())


SHIMS = [Alias("tensorflow.examples.tutorials.mnist.input_data", __name__, "keras.datasets.mnist")]
