"""`tf.contrib.learn.datasets.load_dataset`."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from tf1compat.shims._core import Alias, Package
from tf1compat.shims.tensorflow.examples.tutorials.mnist.input_data import Datasets, load_mnist

from .base import Dataset, load_boston, load_csv_without_header, load_iris

__all__ = ["DATASETS", "load_boston", "load_dataset", "load_dbpedia", "load_iris"]


def load_dbpedia(size: str = "small", test_with_fake_data: bool = False) -> Datasets:
    """Titles and abstracts in 14 classes, from files that you have put in "dbpedia_data".

    The size "small" is one row in 1,000. Fake data is three made-up rows.
    """
    if test_with_fake_data:
        fake = Dataset(np.array([["A title", f"Abstract {n}"] for n in range(3)]), np.arange(3))
        return Datasets(fake, None, fake)
    folder = os.path.join(os.getenv("TF_EXP_BASE_DIR", ""), "dbpedia_data", "dbpedia_csv")

    def load(part: str) -> Dataset:
        path = os.path.join(folder, f"{part}.csv")
        if not os.path.exists(path):
            raise FileNotFoundError(f"{path} is missing. Unpack dbpedia_csv.tar.gz there.")
        found = load_csv_without_header(path, np.int32, str, target_column=0)
        return Dataset(*(values[:: 1000 if size == "small" else 1] for values in found))

    return Datasets(load("train"), None, load("test"))


DATASETS = {"iris": load_iris, "boston": load_boston, "mnist": load_mnist, "dbpedia": load_dbpedia}


def load_dataset(name: str, size: str = "small", test_with_fake_data: bool = False) -> Any:
    """One of `DATASETS`. The other arguments are those of `load_dbpedia`."""
    if name not in DATASETS:
        raise ValueError(f"There is no data set {name!r}: choose among {list(DATASETS)}")
    load: Any = DATASETS[name]
    return load(size, test_with_fake_data) if name == "dbpedia" else load()


_NAME = "tensorflow.contrib.learn.python.learn.datasets"
SHIMS = [
    Package(_NAME, [__name__], "tensorflow_datasets"),
    Alias(
        f"{_NAME}.mnist", ".tensorflow.examples.tutorials.mnist.input_data", "keras.datasets.mnist"
    ),
    Alias(f"{_NAME}.text_datasets.load_dbpedia", load_dbpedia, "tensorflow_datasets"),
]
