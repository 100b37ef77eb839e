"""Feeds an estimator's `x` and `y`: arrays, DataFrames, dictionaries of them, or iterators."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from ..learn_io.pandas_io import extract_pandas_data, extract_pandas_labels

# TF 1.15 shuffled with this seed, so that training on arrays could be repeated.
_SEED = 42


def resolve_input(
    x: Any,
    y: Any,
    input_fn: Callable[[], Any] | None,
    batch_size: int | None,
    is_training: bool = False,
) -> tuple[Callable[[], Any], list[tf.train.SessionRunHook]]:
    """The input function for either way to give input, and the hooks that it needs."""
    if input_fn is not None:
        if x is not None or y is not None:
            raise ValueError("input_fn supplies the features and the labels, so leave out x and y")
        if batch_size is not None:
            raise ValueError("input_fn makes its own batches, so leave out batch_size")
        return input_fn, []
    if x is None:
        raise ValueError("There is no input: pass x or input_fn")
    if tf.is_tensor(x) or tf.is_tensor(y):
        raise ValueError("The estimator builds its own graph, so make tensors inside an input_fn")
    if batch_size is not None and batch_size <= 0:
        raise ValueError(f"A batch needs at least one row, but batch_size is {batch_size}")
    if isinstance(x, Iterator):
        feeder = _Feeder(_stream_batches(x, y, batch_size or 1))
    else:
        feeder = _Feeder(_array_batches(x, y, batch_size, is_training))
    return feeder.input_fn, [feeder]


class _Feeder(tf.train.SessionRunHook):
    """Feeds batches of (features, labels) to placeholders, and ends the Session after the last."""

    def __init__(self, batches: Iterator[tuple[Any, Any]]) -> None:
        batches = ((_each(_as_features, x), _each(_as_labels, y)) for x, y in batches)
        first = next(batches, None)
        if first is None:
            raise ValueError("x has no rows.")
        self._first, self._batches = first, itertools.chain([first], batches)

    def input_fn(self) -> tuple[Any, Any]:
        features, labels = self._first
        self._placeholders = _placeholders("input", features), _placeholders("output", labels)
        return self._placeholders

    def before_run(self, run_context: Any) -> tf.train.SessionRunArgs:
        batch = next(self._batches, None)
        if batch is None:
            raise tf.errors.OutOfRangeError(None, None, "x has no more rows.")
        pairs = zip(tf.nest.flatten(self._placeholders), tf.nest.flatten(batch), strict=True)
        return tf.train.SessionRunArgs(
            None, {key: value for key, value in pairs if key is not None}
        )


def _array_batches(x: Any, y: Any, size: int | None, is_training: bool) -> Iterator[Any]:
    """One pass in order, or for training, shuffled passes without end."""
    if isinstance(y, Iterator):
        raise ValueError("Only one of x and y is an iterator: pass two iterators or two arrays")
    x = _each(lambda values: np.asarray(extract_pandas_data(values)), x)
    y = _each(lambda values: np.asarray(extract_pandas_labels(values)), y)
    count, *others = {len(array) for array in tf.nest.flatten((x, y)) if array is not None}
    if others:
        raise ValueError(f"x and y must have one number of rows, not {[count, *others]}")
    random = np.random.RandomState(_SEED)
    while count:
        order = random.permutation(count) if is_training else np.arange(count)
        for start in range(0, count, size or count):
            rows = order[start : start + (size or count)]
            yield tuple(_each(operator.itemgetter(rows), part) for part in (x, y))
        if not is_training:
            break


def _stream_batches(x: Iterator[Any], y: Any, size: int) -> Iterator[Any]:
    if not isinstance(y, Iterator | None):
        raise ValueError("Only one of x and y is an iterator: pass two iterators or two arrays")
    rows = zip(x, itertools.repeat(None) if y is None else y, strict=False)
    while batch := list(itertools.islice(rows, size)):
        yield tuple(map(_stack, zip(*batch, strict=True)))


def _stack(rows: Any) -> Any:
    if isinstance(rows[0], dict):
        return {key: np.array([row[key] for row in rows]) for key in rows[0]}
    return None if rows[0] is None else np.array(rows)


def _each(function: Callable[[Any], Any], data: Any) -> Any:
    if isinstance(data, dict):
        return {key: function(value) for key, value in data.items()}
    return None if data is None else function(data)


def _as_features(batch: np.ndarray) -> np.ndarray:
    return batch[:, np.newaxis] if batch.ndim == 1 else batch


def _as_labels(batch: np.ndarray) -> np.ndarray:
    return batch[:, 0] if batch.shape[1:2] == (1,) else batch


def _placeholders(name: str, batch: Any) -> Any:
    if isinstance(batch, dict):
        return {key: _placeholders(f"{name}_{key}", value) for key, value in batch.items()}
    if batch is None:
        return None
    return tf.placeholder(tf.as_dtype(batch.dtype), [None, *batch.shape[1:]], name)
