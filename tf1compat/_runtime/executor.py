"""Runs a Program on behalf of one of the script's Sessions."""

from __future__ import annotations

import concurrent.futures
import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler.backends.guards import Variable
from tf1compat._compiler.backends.program import RECENT_INPUTS, RECENT_STARTS, IteratorOps, Program
from tf1compat._graph import ops
from tf1compat._tf import datasets, float_mode, session_config, sessions
from tf1compat._tf.protocols import Session, SessionRef

# How long to wait for a py_func to return before leaving its iterator to a daemon thread.
_RELEASE_SECONDS = 1.0

T = TypeVar("T")


class Executor:
    """The iterators of one Program, from its first row to the close of the script's Session.

    Its lock guards the start and the stop. It is taken after the Session's lock, never before.

    Args:
        program: What to run.
        script_session: Returns the script's Session, which this object must not keep alive.
    """

    def __init__(self, program: Program, script_session: SessionRef) -> None:
        self.program = program
        self.config = sessions.session_config(script_session())
        self._script_session = script_session
        self._first_counts: dict[tf.Operation, int] = {}
        self._extra_runs: dict[tf.Operation, int] = {}
        self._own_session: Session | None = None
        self._feeds: dict[tf.Tensor, Any] | None = None
        self._open: set[tf.Operation] = set()
        self._stopped = False
        self._lock = threading.RLock()

    def for_program(self, program: Program) -> Executor:
        """An executor for another program, whose counters start where this one's did."""
        other = Executor(program, self._script_session)
        other._first_counts = self._first_counts
        return other

    @property
    def has_started(self) -> bool:
        """Whether the program's variables have their first values."""
        return self._feeds is not None

    @property
    def session(self) -> Session:
        """The Session that holds the iterators, once the program has started."""
        return self._own_session or self._script_session()

    def _run(self, fetches: Sequence[tf.Tensor] = (), targets: Sequence[tf.Operation] = ()) -> Any:
        feeds = self._feeds or {}
        return self._callable(fetches, targets, list(feeds))(*feeds.values())

    def _callable(self, *fetches_targets_and_feeds: Any) -> Callable[..., list[Any]]:
        """A dataset runs its functions as the call that starts or pulls it runs its ops."""
        inline = not self.program.uses_iterators
        call = sessions.raw_callable(self.session, *fetches_targets_and_feeds, inline=inline)
        return float_mode.as_in_pool(call) if inline else call

    def open(self, queue: tf.Operation) -> Callable[[], list[np.ndarray]]:
        """Starts a queue's dataset, and returns the function that pulls a chunk."""
        iterator_ops = self.program.iterators[queue]
        with self._lock:
            if self._feeds is None:
                self._prepare()
            elif queue in self._open:
                self._run(targets=self.program.variables.restart)
                self._start_shared()
            self._open.add(queue)
        self._run(targets=[iterator_ops.start])
        return self._callable(iterator_ops.next)

    def _prepare(self) -> None:
        program = self.program
        feeds = {p: self.fixed_value(name) for name, p in program.constants.items()}
        for op, count in program.counts.items():
            if op not in self._first_counts:
                self._first_counts[op] = self.read_counter(op) if op.type in ops.COUNTERS else 0
            feeds[count.first] = np.array(self._first_counts[op], np.int64)
        if program.is_private:
            self._own_session = session_config.private_session(program.graph, self.config)
        feeds = {placeholder: _aligned(value) for placeholder, value in feeds.items()}
        initializers = program.variables.initializers
        sessions.raw_callable(self.session, (), initializers, list(feeds))(*feeds.values())
        self._feeds = feeds
        if self._stopped:
            self._run(targets=[program.stop.set])
        self._start_shared()

    def _start_shared(self) -> None:
        for iterator_ops in self.program.shared.values():
            self._run(targets=[iterator_ops.start])

    def draws(self, queue: tf.Operation) -> Iterator[int]:
        """The random integers from which a RandomShuffleQueue picks its rows."""
        iterator_ops = self.program.draws[queue]
        sessions.raw_callable(self.session, targets=[iterator_ops.start])()
        pull = sessions.raw_callable(self.session, iterator_ops.next)
        while True:
            yield from pull()[0].tolist()

    def fixed_value(self, name: str) -> np.ndarray:
        """The value of a tensor of the script that depends only on constants."""
        tensor = self.program.script.get_tensor_by_name(name)
        if tensor.op.type == "Const":  # A Session that runs a constant keeps a copy of it.
            return tf.get_static_value(tensor)
        (value,) = sessions.raw_callable(self._script_session(), [tensor])()
        return np.asarray(value, tensor.dtype.as_numpy_dtype)

    # Counters

    def read_counter(self, counter: tf.Operation) -> int:
        """The value of the script's variable in which a CountUpTo op counts."""
        value = counter.inputs[0]
        if value.dtype == tf.resource:
            value = next(op for op in ops.users(value.op) if op.type == "ReadVariableOp").outputs[0]
        return int(sessions.raw_callable(self._script_session(), [value])()[0])

    def count_up(self, counter: tf.Operation, times: int) -> None:
        """Runs the script's own CountUpTo op, which the dataset does not."""
        step = sessions.raw_callable(self._script_session(), targets=[counter])
        with contextlib.suppress(tf.errors.OutOfRangeError):
            for _ in range(times):
                step()

    def runs(self, count: tf.Operation) -> int:
        """How many values the `Count` stage with this origin has given."""
        return int(self._run([self.program.counts[count].runs.value])[0])

    def total_runs(self, count: tf.Operation) -> int:
        """How many values that stage gives before it ends."""
        usual = self.program.counts[count].limit - self._first_counts[count]
        return usual + self._extra_runs.get(count, 0)

    def set_total_runs(self, count: tf.Operation, total: int) -> None:
        """Makes that stage end sooner or later."""
        with self._lock:
            extra = total - self.total_runs(count)
            self._extra_runs[count] = self._extra_runs.get(count, 0) + extra
            self._add(self.program.counts[count].value, -extra)

    def _add(self, variable: Variable, amount: int) -> None:
        add = sessions.raw_callable(self.session, (), [variable.add], [variable.amount])
        add(np.array(amount, np.int64))

    def has_more_epochs(self) -> bool:
        """Whether the only dataset met its epoch limits before a reset raised all of them."""
        counts = self.program.counts
        if self._stopped or len(self.program.iterators) > 1 or not self._extra_runs:
            return False
        has_ended = any(self._run([count.has_ended.value for count in counts.values()]))
        return has_ended and all(self.runs(op) < self.total_runs(op) for op in counts)

    # Errors and stopping

    def shared_input_failed(self) -> bool:
        """Whether a stream that several datasets take from has given one of them an error."""
        failures = self.program.shared_failures
        return bool(failures) and self.has_started and any(self._run(failures))

    def end_joins(self, queue: tf.Operation) -> None:
        """Ends every branch of the joins in a queue's dataset, because one of them has failed."""
        if self.has_started and (switches := self.program.join_switches[queue]):
            self._run(targets=[switch.set for switch in switches])

    def end_files(self, queue: tf.Operation, more: int) -> None:
        """Lets the readers of a queue of file names open only so many more files."""
        switch = self.program.file_switches.get(queue)
        if switch and self.has_started:
            self._run(targets=[switch.set])
            self._add(switch.variable, -more)

    def recent_inputs(self, origin: tf.Operation) -> tuple[int, list[Any]]:
        """How many inputs a stage that opens files has taken, and the latest, newest first."""
        if self._feeds is None or origin not in self.program.recent_inputs:
            return 0, []
        count, latest = self._run([part.value for part in self.program.recent_inputs[origin]])
        slots = range(int(count) - 1, max(int(count) - RECENT_INPUTS, 0) - 1, -1)
        return int(count), [latest[slot % RECENT_INPUTS] for slot in slots]

    def file_starts(self, read: tf.Operation) -> tuple[int, int, list[int]]:
        """A reader's counts of files and records, and the records before each recent file."""
        if self._feeds is None or read not in self.program.file_starts:
            return 0, 0, []
        files = self.recent_inputs(read)[0]
        records, starts = self._run([part.value for part in self.program.file_starts[read]])
        slots = np.arange(max(files - RECENT_STARTS, 0), files) % RECENT_STARTS
        return files, int(records), starts[slots].astype(int).tolist()

    def stop(self) -> None:
        """Ends the input at every stage that may take long, so that every pull returns soon."""
        with self._lock, contextlib.suppress(tf.errors.OpError):
            if self._feeds is not None and not self._stopped:
                self._run(targets=[self.program.stop.set])
                if self.program.uses_service and self._own_session:
                    # Only this cancels a wait for a worker that has gone.
                    _briefly(self._own_session.close)
            self._stopped = True

    def release(self, queue: tf.Operation) -> None:
        """Frees a dataset's buffers and threads."""
        with self._lock:
            if queue not in self._open:
                return
            self._open.remove(queue)
        self._release([self.program.iterators[queue]])

    def close(self) -> None:
        """Frees everything."""
        self.stop()
        with self._lock:
            iterators = [self.program.iterators[queue] for queue in self._open]
            self._open.clear()
        if self._feeds is not None and (iterators or self.program.shared):
            self._release([*iterators, *reversed(self.program.shared.values())])

    def _release(self, iterators: Sequence[IteratorOps]) -> None:
        session = self.session

        def run() -> None:
            with contextlib.suppress(tf.errors.CancelledError):
                for iterator_ops in iterators:
                    sessions.raw_callable(session, targets=[iterator_ops.release])()

        _briefly(run)


def call_within(seconds: float, function: Callable[[], T]) -> T:
    """Calls a function that may wait for a py_func, which may never return.

    Raises:
        TimeoutError: The call took longer, and has been left to a daemon thread.
    """
    future: concurrent.futures.Future[T] = concurrent.futures.Future()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if not concurrent.futures.wait([future], seconds).done:
        raise TimeoutError
    return future.result()


def _briefly(action: Callable[[], None]) -> None:
    # An exiting interpreter starts no thread, but `stop` has made the iterators idle by then.
    with contextlib.suppress(RuntimeError, TimeoutError):
        call_within(_RELEASE_SECONDS, action)


def _aligned(value: np.ndarray) -> np.ndarray:
    """The array at an address at which TensorFlow uses it in place, instead of copying it."""
    if value.dtype == object or value.ctypes.data % datasets.ALIGNMENT == 0:
        return value
    copy = datasets.aligned_bytes(value.nbytes).view(value.dtype).reshape(value.shape)
    copy[...] = value
    return copy
