"""Stops a main program that a file's own source does not show, as in `trainer.run()`."""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tensorflow.compat.v1 as v1
import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.errors import StopScript
from tf1compat._tf import private


@contextlib.contextmanager
def stopping_jobs() -> Iterator[None]:
    """A block in which this thread gets `StopScript`, with the cause, as soon as it starts a job.

    A Session that only computes a constant, in a graph with nothing to train, is no job.
    """
    threads = {threading.current_thread()}

    def guarded(stock: Callable[..., Any], cause: str, is_job: Callable[[Any], bool]) -> Any:
        @functools.wraps(stock)
        def guard(*args: Any, **kwargs: Any) -> Any:
            first = next(iter([*args, *kwargs.values()]), None)
            if threading.current_thread() in threads and is_job(first):
                raise StopScript(cause)
            return stock(*args, **kwargs)

        return guard

    deletion = "would delete checkpoints", _holds_checkpoints
    guards: list[tuple[Any, str, str, Callable[[Any], bool]]] = [
        (v1.train.QueueRunner, "create_threads", "starts queue runners", lambda runner: True),
        (private.lookup("session"), "run", "runs a model", _has_model),
        (shutil, "rmtree", *deletion),
        (v1.gfile, "DeleteRecursively", *deletion),
        (v1.io.gfile, "rmtree", *deletion),
        (tf.io.gfile, "rmtree", *deletion),
    ]
    with contextlib.ExitStack() as stack:
        stack.callback(threads.clear)  # A module may keep a guard: `from shutil import rmtree`.
        for owner, name, cause, is_job in guards:
            stock = getattr(owner, name)
            stack.callback(setattr, owner, name, stock)
            setattr(owner, name, guarded(stock, cause, is_job))
        yield


def _has_model(session: v1.Session) -> bool:
    return bool(session.graph.get_collection(v1.GraphKeys.TRAINABLE_VARIABLES))


def _holds_checkpoints(folder: Any) -> bool:
    if not isinstance(folder, str | bytes | os.PathLike):
        return False
    return any(
        file.name == "checkpoint" or file.suffix in (".ckpt", ".index")
        for file in Path(os.fsdecode(folder)).rglob("*")
    )
