"""Lets the check run old code whose queue is fed by a thread that the caller would have started."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tensorflow.compat.v1 as v1

from tf1compat._migrate.loader import Function


@dataclasses.dataclass(frozen=True)
class FedClass:
    """A class whose method `builder` makes the op `enqueue`, which its method `feeder` runs."""

    path: Path
    name: str
    builder: str
    feeder: str
    enqueue: str


@dataclasses.dataclass(frozen=True)
class FedFunction(Function):
    """A function that adds a runner for the feeder of each such object that it makes."""

    classes: tuple[FedClass, ...] = ()

    @contextlib.contextmanager
    def loaded(self, is_tf1: bool) -> Iterator[Callable[..., Any]]:
        with super().loaded(is_tf1) as function, contextlib.ExitStack() as stack:
            for fed in set(self.classes):
                for owner in _loaded_classes(fed):
                    builder = getattr(owner, fed.builder)
                    stack.callback(setattr, owner, fed.builder, builder)
                    setattr(owner, fed.builder, _adding_runner(builder, fed))
            yield function


def _loaded_classes(fed: FedClass) -> Iterator[type]:
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        if fed.name in names and Path(names.get("__file__") or "").resolve() == fed.path.resolve():
            yield names[fed.name]


def _adding_runner(builder: Callable[..., Any], fed: FedClass) -> Callable[..., Any]:
    @functools.wraps(builder)
    def build(instance: Any, *args: Any, **kwargs: Any) -> Any:
        result = builder(instance, *args, **kwargs)
        runner = _FeedingRunner(getattr(instance, fed.enqueue), getattr(instance, fed.feeder))
        v1.train.add_queue_runner(runner)
        return result

    return build


class _FeedingRunner(v1.train.QueueRunner):
    """Runs the feeder in place of the enqueue op, and closes the queue when that returns."""

    def __init__(self, enqueue: v1.Operation, feeder: Callable[[v1.Session], None]) -> None:
        dtypes = [tensor.dtype for tensor in enqueue.inputs[1:]]
        super().__init__(v1.QueueBase(dtypes, None, None, enqueue.inputs[0]), [enqueue])
        self._feeder = feeder

    def create_threads(
        self, sess: v1.Session, coord: Any = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        def feed() -> None:
            with coord.stop_on_exception(), contextlib.suppress(v1.errors.CancelledError):
                self._feeder(sess)
                sess.run(self.close_op)

        def cancel() -> None:
            coord.wait_for_stop()
            sess.run(self.cancel_op)

        threads = [threading.Thread(target=target, daemon=daemon) for target in (feed, cancel)]
        for thread in threads if start else ():
            thread.start()
        return threads
