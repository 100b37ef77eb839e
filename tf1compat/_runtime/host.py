"""Runs a Program on behalf of one of the script's Sessions."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _session_config, _tensorflow
from tf1compat._compiler import ops
from tf1compat._runtime.program import TRAIL_LENGTH, Cursor, Program

# How long to wait for a py_func to return before leaving its iterator to a daemon thread.
_RELEASE_SECONDS = 1.0


def private_session(graph: tf.Graph, script_config: Any = None) -> Any:
    """A Session for datasets, which leaves the accelerators to the script."""
    config = _session_config.private_config(script_config or tf.compat.v1.ConfigProto())
    # The graph only makes datasets, and each of its ops runs once.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return tf.compat.v1.Session(graph=graph, config=config)


class Host:
    """The iterators of one Program, from its first row to the close of the script's Session.

    Args:
        program: What to run.
        script_session: Returns the script's Session, which this object must not keep alive.
        first_counts: Where each CountUpTo op starts. Missing entries are read from the Session.
    """

    def __init__(
        self,
        program: Program,
        script_session: Callable[[], Any],
        first_counts: dict[tf.Operation, int],
    ) -> None:
        self.program = program
        self._script_session = script_session
        self._first_counts = first_counts
        self._own_session: Any = None
        self._feeds: dict[tf.Tensor, Any] | None = None
        self._open: set[Any] = set()
        self._synced: dict[tf.Operation, int] = {}
        self._stopped = False
        self._lock = threading.RLock()

    def _session(self) -> Any:
        return self._own_session if self.program.is_private else self._script_session()

    def _run(self, fetches: Sequence[tf.Tensor] = (), targets: Sequence[tf.Operation] = ()) -> Any:
        feeds = self._feeds or {}
        call = _tensorflow.raw_callable(self._session(), fetches, targets, list(feeds))
        return call(*feeds.values())

    def open(self, key: Any) -> Callable[[], list[np.ndarray]]:
        """Starts one of the Program's plans, and returns the function that pulls a chunk."""
        cursor = self.program.cursors[key]
        with self._lock:
            if self._feeds is None:
                self._prepare()
            self._open.add(key)
        self._run(targets=[cursor.start])
        return _tensorflow.raw_callable(self._session(), cursor.next)

    def _prepare(self) -> None:
        program = self.program
        feeds = {p: self.fixed_value(name) for name, p in program.constants.items()}
        for counter, (placeholder, _) in program.counters.items():
            if counter not in self._first_counts:
                self._first_counts[counter] = self._read_counter(counter)
            feeds[placeholder] = np.array(self._first_counts[counter], np.int64)
        if program.is_private:
            config = _tensorflow.session_config(self._script_session())
            self._own_session = private_session(program.graph, config)
        self._run(targets=program.initializers)
        self._feeds = {placeholder: _aligned(value) for placeholder, value in feeds.items()}
        if self._stopped:
            self._run(targets=[program.stop])
        for cursor in program.shared.values():
            self._run(targets=[cursor.start])

    def fixed_value(self, name: str) -> np.ndarray:
        """The value of a tensor of the script that depends only on constants."""
        tensor = self.program.script.get_tensor_by_name(name)
        if tensor.op.type == "Const":  # A Session that runs a constant keeps a copy of it.
            return tf.get_static_value(tensor)
        (value,) = _tensorflow.raw_callable(self._script_session(), [tensor])()
        return np.asarray(value, tensor.dtype.as_numpy_dtype)

    def _read_counter(self, counter: tf.Operation) -> int:
        value = counter.inputs[0]
        if value.dtype == tf.resource:
            value = next(op for op in ops.users(value.op) if op.type == "ReadVariableOp").outputs[0]
        return int(_tensorflow.raw_callable(self._script_session(), [value])()[0])

    def sync_counter(self, variable: tf.Operation) -> None:
        """Counts the script's own variable up as far as the datasets have come."""
        with self._lock, contextlib.suppress(tf.errors.OutOfRangeError):
            for counter, (_, gauge) in self.program.counters.items() if self._feeds else ():
                if counter.inputs[0].op is variable:
                    count = int(self._run([gauge.value])[0])
                    step = _tensorflow.raw_callable(self._script_session(), targets=[counter])
                    done, self._synced[counter] = self._synced.get(counter, 0), count
                    for _ in range(count - done):
                        step()

    def trail(self, origin: tf.Operation) -> tuple[int, list[Any]]:
        """How many inputs a stage that opens files has taken, and the latest, newest first."""
        if self._feeds is None or origin not in self.program.trails:
            return 0, []
        count, latest = self._run([gauge.value for gauge in self.program.trails[origin]])
        slots = range(int(count) - 1, max(int(count) - TRAIL_LENGTH, 0) - 1, -1)
        return int(count), [latest[slot % TRAIL_LENGTH] for slot in slots]

    def stop(self) -> None:
        """Ends the input at its sources, so that every pull returns soon."""
        with self._lock, contextlib.suppress(tf.errors.OpError):
            if self._feeds is not None and not self._stopped:
                self._run(targets=[self.program.stop])
                if self.program.uses_service and self._own_session:
                    # Only this cancels a wait for a worker that has gone.
                    _briefly(self._own_session.close)
            self._stopped = True

    def release(self, key: Any) -> None:
        """Frees one plan's buffers and threads."""
        with self._lock:
            if key not in self._open:
                return
            self._open.remove(key)
        self._release([self.program.cursors[key]])

    def close(self) -> None:
        """Frees everything."""
        self.stop()
        with self._lock:
            cursors = [self.program.cursors[key] for key in self._open]
            self._open.clear()
        if self._feeds is not None and (cursors or self.program.shared):
            self._release([*cursors, *reversed(self.program.shared.values())])

    def _release(self, cursors: Sequence[Cursor]) -> None:
        session = self._session()

        def run() -> None:
            with contextlib.suppress(tf.errors.CancelledError):
                for cursor in cursors:
                    _tensorflow.raw_callable(session, targets=[cursor.release])()

        _briefly(run)


def _briefly(action: Callable[[], None]) -> None:
    """Runs an action that waits for py_funcs, which may never return, without waiting long."""
    thread = threading.Thread(target=action, daemon=True)
    # An exiting interpreter starts no thread, but `stop` has made the iterators idle by then.
    with contextlib.suppress(RuntimeError):
        thread.start()
        thread.join(_RELEASE_SECONDS)


def _aligned(value: np.ndarray) -> np.ndarray:
    """The array at an address at which TensorFlow uses it in place, instead of copying it."""
    if value.dtype == object or value.ctypes.data % 64 == 0:
        return value
    memory = np.empty(value.nbytes + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + value.nbytes].view(value.dtype).reshape(value.shape)
    copy[...] = value
    return copy
