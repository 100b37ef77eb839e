"""contrib.learn's input from pandas."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

HAS_PANDAS = importlib.util.find_spec("pandas") is not None


def pandas_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool = True,
    queue_capacity: int = 1000,
    num_threads: int = 1,
    target_column: str = "target",
) -> Callable[[], Any]:
    """An input function that batches a DataFrame: `tf.estimator`'s, with shuffling by default."""
    return tf.estimator.inputs.pandas_input_fn(**locals())


def extract_pandas_matrix(data: Any) -> Any:
    """A DataFrame as an array, and anything else as it is."""
    return data.to_numpy() if _is_frame(data) else data


def extract_pandas_data(data: Any) -> Any:
    """A DataFrame of numbers as an array of floats, and anything else as it is."""
    return _checked(data).to_numpy(float) if _is_frame(data) else data


def extract_pandas_labels(labels: Any) -> Any:
    """A DataFrame with one column of numbers as an array, and anything else as it is."""
    if _is_frame(labels) and len(labels.columns) > 1:
        raise ValueError(f"The labels have the columns {list(labels.columns)}: pick one")
    return _checked(labels).to_numpy() if _is_frame(labels) else labels


def _is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "to_numpy")


def _checked(frame: Any) -> Any:
    if others := {
        name: str(kind) for name, kind in frame.dtypes.items() if kind.kind not in "biuf"
    }:
        raise ValueError(f"These columns of the DataFrame do not hold numbers: {others}")
    return frame


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.learn_io.pandas_io",
        __name__,
        "tf.data.Dataset.from_tensor_slices",
    )
]
