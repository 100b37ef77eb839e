"""contrib.learn's small data sets, its CSV readers, and `maybe_download`."""

from __future__ import annotations

import csv
import importlib.util
import os
import tempfile
import urllib.request
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias
from tf1compat.shims.tensorflow.examples.tutorials.mnist.input_data import Datasets as Datasets


class Dataset(NamedTuple):
    """Rows of features, and their labels."""

    data: Any
    target: Any


def load_csv_with_header(
    filename: str, target_dtype: Any, features_dtype: Any, target_column: int = -1
) -> Dataset:
    """Reads a file whose first line starts with the numbers of its rows and of its features."""
    header, *rows = _read_rows(filename)
    found = _split(rows, target_dtype, features_dtype, target_column)
    if len(rows) > int(header[0]) or found.data.shape[1:] != (int(header[1]),):
        raise ValueError(f"{filename} has features of shape {found.data.shape}, not {header[:2]}")
    # As in TF 1.15, rows that the header promises and the file lacks are zeros.
    missing = int(header[0]) - len(rows)
    return Dataset(np.pad(found.data, [(0, missing), (0, 0)]), np.pad(found.target, (0, missing)))


def load_csv_without_header(
    filename: str, target_dtype: Any, features_dtype: Any, target_column: int = -1
) -> Dataset:
    """Reads a file that holds only rows."""
    return _split(_read_rows(filename), target_dtype, features_dtype, target_column)


def shrink_csv(filename: str, ratio: int) -> None:
    """Writes one row in `ratio` to a file with "_small" before its extension."""
    stem, extension = os.path.splitext(filename)
    with tf.gfile.Open(f"{stem}_small{extension}", "w") as file:
        csv.writer(file).writerows(_read_rows(filename)[::ratio])


def load_iris(data_path: str | None = None) -> Dataset:
    """R. A. Fisher's 150 irises, from a file with a header, or else from scikit-learn.

    scikit-learn's copy corrects two rows of the one that TF 1.15 had.
    """
    if data_path is None and importlib.util.find_spec("sklearn"):
        from sklearn import datasets

        return Dataset(*datasets.load_iris(return_X_y=True))
    return load_csv_with_header(
        _required(data_path, "iris", ", or install scikit-learn"), int, float
    )


def load_boston(data_path: str | None = None) -> Dataset:
    """Harrison and Rubinfeld's house prices of Boston, from a file with a header."""
    return load_csv_with_header(_required(data_path, "boston"), float, float)


def maybe_download(filename: str, work_directory: str, source_url: str) -> str:
    """The path of a file in `work_directory`, which is first downloaded if it is missing."""
    path = os.path.join(work_directory, filename)
    tf.gfile.MakeDirs(work_directory)
    if not tf.gfile.Exists(path):
        # A download that breaks off must not be taken for the file next time.
        with tempfile.TemporaryDirectory() as folder:
            download, _ = urllib.request.urlretrieve(source_url, os.path.join(folder, "download"))
            tf.gfile.Copy(download, path)
    return path


def _required(data_path: str | None, name: str, alternative: str = "") -> str:
    if data_path is None:
        raise FileNotFoundError(
            f"tf1compat does not include the data set {name!r}. Call load_{name}(data_path) with "
            f"a CSV file that starts with its numbers of rows and features{alternative}."
        )
    return data_path


def _read_rows(filename: str) -> list[list[str]]:
    with tf.gfile.Open(filename) as file:
        return list(csv.reader(file))


def _split(rows: list[list[str]], target_dtype: Any, features_dtype: Any, column: int) -> Dataset:
    target = np.array([row.pop(column) for row in rows], target_dtype)
    return Dataset(np.array(rows, features_dtype), target)


SHIMS = [
    Alias("tensorflow.contrib.learn.python.learn.datasets.base", __name__, "tensorflow_datasets")
]
