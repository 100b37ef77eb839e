"""The loop that runs a contrib.learn estimator's predictions, and the forms of their values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf


def select(predictions: Any, outputs: Sequence[str] | None) -> Any:
    """The predictions that are called `outputs`, or all of them."""
    if not outputs:
        return predictions
    if not isinstance(predictions, dict):
        raise ValueError(f"The model predicts one unnamed tensor, so it has no outputs {outputs}")
    if selected := {key: value for key, value in predictions.items() if key in outputs}:
        return selected
    raise ValueError(f"None of {outputs} is among the predictions {list(predictions)}")


def run(
    graph: tf.Graph, creator: Any, hooks: Any, fetches: Any, is_one_batch: bool
) -> Iterator[Any]:
    """The values of `fetches`, batch by batch."""
    # The graph must not stay the default one while the caller's code runs between batches.
    with graph.as_default():
        session = tf.train.MonitoredSession(creator, hooks)
    with session:
        while not session.should_stop():
            yield session.run(fetches)
            if is_one_batch:
                break


def rows(batch: Any) -> Iterator[Any]:
    """The rows of an array, or of a dictionary of arrays."""
    if not isinstance(batch, dict):
        return iter(batch)
    count = len(next(iter(batch.values())))
    return ({key: value[index] for key, value in batch.items()} for index in range(count))


def concatenate(batches: Iterable[Any]) -> Any:
    """Several batches as one."""
    first, *others = batches
    if not others:
        return first
    return tf.nest.map_structure(lambda *parts: np.concatenate(parts), first, *others)
