"""contrib.learn's shortcuts that run tensors in a Session of their own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

Values = dict[str, Any]


def run_feeds_iter(
    output_dict: Values, feed_dicts: Iterable[Any], restore_checkpoint_path: str | None = None
) -> Iterator[Values]:
    """The values of `output_dict` for each feed, with variables initialized or restored."""
    if not output_dict:
        raise ValueError("output_dict names no tensor to run")
    if not feed_dicts:
        raise ValueError("feed_dicts is empty: pass [None] for one run that feeds nothing")
    graph = tf.nest.flatten(output_dict, expand_composites=True)[0].graph
    with graph.as_default(), tf.Session() as session:
        if restore_checkpoint_path and tf.global_variables():
            tf.train.Saver().restore(session, restore_checkpoint_path)
        else:
            session.run(tf.global_variables_initializer())
        session.run([tf.local_variables_initializer(), tf.tables_initializer()])
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        try:
            for feed in feed_dicts:
                yield session.run(output_dict, feed)
        finally:
            coordinator.request_stop()
            coordinator.join(threads)


def run_feeds(*args: Any, **kwargs: Any) -> list[Values]:
    """`run_feeds_iter`, as a list."""
    return list(run_feeds_iter(*args, **kwargs))


def run_n(
    output_dict: Values,
    feed_dict: Any = None,
    restore_checkpoint_path: str | None = None,
    n: int = 1,
) -> list[Values]:
    """The values of `output_dict` in `n` runs with one feed."""
    return run_feeds(output_dict, (feed_dict for _ in range(n)), restore_checkpoint_path)


def infer(
    restore_checkpoint_path: str | None, output_dict: Values, feed_dict: Any = None
) -> Values:
    """The values of `output_dict` in one run."""
    return run_n(output_dict, feed_dict, restore_checkpoint_path)[0]


SHIMS = [Alias("tensorflow.contrib.learn.python.learn.graph_actions", __name__, "tf.function")]
