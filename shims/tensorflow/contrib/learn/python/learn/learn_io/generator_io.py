"""`generator_input_fn`: batches from a Python generator of dictionaries."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection
from typing import Any

from tf1compat.shims._core import Alias

from tf1compat._tf import learn


def generator_input_fn(
    x: Callable[[], Any],
    target_key: str | Collection[str] | None = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool = True,
    queue_capacity: int = 1000,
    num_threads: int = 1,
    pad_value: Any = None,
) -> Callable[[], Any]:
    """An input function that batches the rows that `x()` yields, each a dictionary of arrays.

    It returns the features, and with a `target_key` also the labels: a tensor for one key, and a
    dictionary for several. `pad_value` pads the last dimension of rows that differ in length.
    """
    keys = _keys(x)
    targets = [target_key] if isinstance(target_key, str) else target_key
    if targets is not None:
        if not isinstance(targets, Collection) or not all(isinstance(k, str) for k in targets):
            raise TypeError(f"target_key is one key or a list of keys, not {target_key!r}")
        if missing := [key for key in targets if key not in keys]:
            raise KeyError(f"The rows have the keys {keys}, and lack the targets {missing}")

    def input_fn() -> Any:
        queue = learn.enqueue_data(
            x,
            queue_capacity,
            shuffle=shuffle,
            num_threads=num_threads,
            enqueue_size=batch_size,
            num_epochs=num_epochs,
            pad_value=pad_value,
        )
        batch = (queue.dequeue_many if num_epochs is None else queue.dequeue_up_to)(batch_size)
        features = dict(zip(keys, batch if len(keys) > 1 else [batch], strict=True))
        if targets is None:
            return features
        labels = {key: features.pop(key) for key in targets}
        return features, labels if len(labels) > 1 else labels.popitem()[1]

    return input_fn


def _keys(x: Any) -> list[str]:
    if not inspect.isfunction(x):
        raise TypeError(f"x is {x!r}: pass the function that makes the generator")
    if not inspect.isgenerator(rows := x()):
        raise TypeError(f"x() returned {rows!r}: it has to yield its rows")
    if not isinstance(first := next(rows), dict):
        raise TypeError(f"Each row is a dictionary of arrays, but x() yielded {first!r}")
    return sorted(first)


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.learn_io.generator_io",
        __name__,
        "tf.data.Dataset.from_generator",
    )
]
