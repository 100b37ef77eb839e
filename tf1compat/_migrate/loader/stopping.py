"""Stops a main program that a file's own source does not show, as in `trainer.run()`."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.errors import StopScript
from tf1compat._tf import private

_TRAINABLE = tf.compat.v1.GraphKeys.TRAINABLE_VARIABLES


@contextlib.contextmanager
def stopping_jobs() -> Iterator[None]:
    """A block in which this thread gets `StopScript`, with the cause, as soon as it starts a job.

    A Session that only computes a constant, in a graph with nothing to train, is no job.
    """
    runner, session = tf.compat.v1.train.QueueRunner, private.lookup("session")
    create_threads, run, thread = runner.create_threads, session.run, threading.current_thread()

    def guarded_create_threads(*args: Any, **kwargs: Any) -> Any:
        if threading.current_thread() is thread:
            raise StopScript("starts queue runners")
        return create_threads(*args, **kwargs)

    def guarded_run(self: Any, *args: Any, **kwargs: Any) -> Any:
        if threading.current_thread() is thread and self.graph.get_collection(_TRAINABLE):
            raise StopScript("runs a model")
        return run(self, *args, **kwargs)

    runner.create_threads, session.run = guarded_create_threads, guarded_run
    try:
        yield
    finally:
        runner.create_threads, session.run = create_threads, run
