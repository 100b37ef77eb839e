"""Compares each pipeline of a script that has been stopped at the start of its runners."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler.frontend.network import Network
from tf1compat._diagnostics import report
from tf1compat._diagnostics.errors import UsageError
from tf1compat._diagnostics.reasons import Unsupported, location_of
from tf1compat._graph import ops
from tf1compat._graph.function import called_types
from tf1compat._migrate.check.budget import Budget, Limits, resize
from tf1compat._migrate.check.compare import compare_sides
from tf1compat._migrate.check.fetching import Watcher
from tf1compat._migrate.check.findings import CannotCheck, Finding, NoBatch, Verdict
from tf1compat._migrate.check.script import engines
from tf1compat._migrate.check.script.consumers import Consumer, find_consumers
from tf1compat._migrate.check.script.outcomes import Outcome, ScriptVerdict
from tf1compat._migrate.check.script.sharing import compare_sharing
from tf1compat._migrate.check.script.sides import KeepsRealQueue, OnQueues, OnTfData, Part, Stop
from tf1compat._runtime import stop as runtime_stop
from tf1compat._runtime.graph_state import GraphState
from tf1compat._runtime.pipeline import Pipeline
from tf1compat._tf import calls, private
from tf1compat._tf.protocols import Session

_KEEPS_STATE = (
    "it differs from itself on stock queues, so its Python code keeps state from run to run"
)


class Checker:
    """Checks a script when the layer stops it, which the `explain` setting asks for.

    The comparison runs inside the script's call, while its Session and its temporary files still
    exist. The lock makes the script's other threads wait for the end of it.

    Args:
        max_rows: How many rows to read in one run. None chooses a number to suit each pipeline.
        tolerance: The relative error allowed in floats.
        watching: Makes the watcher that sees the elements of each run.
    """

    def __init__(
        self,
        max_rows: int | None,
        tolerance: float,
        watching: Callable[[], AbstractContextManager[Watcher]],
    ) -> None:
        self._max_rows, self._tolerance, self._watching = max_rows, tolerance, watching
        self._starts = engines.IteratorStarts()
        self._recording = contextlib.ExitStack()
        self._lock = threading.Lock()
        self._result: ScriptVerdict | BaseException | None = None

    @contextlib.contextmanager
    def attached(self) -> Iterator[None]:
        """A block in which to run the script."""
        for gone in private.missing():  # Nothing would stop the script.
            raise UsageError(f"this TensorFlow has no {gone}, so no pipeline can run on tf.data")
        runtime_stop.listeners.append(self._check)
        try:
            with self._recording, _without_services():
                self._recording.enter_context(calls.listening(self._starts))
                yield
        finally:
            runtime_stop.listeners.remove(self._check)

    def verdict(self) -> ScriptVerdict | None:
        """The result, or None if the script was never stopped."""
        with self._lock:
            if isinstance(self._result, BaseException):
                raise self._result
            return self._result

    def _check(self, session: Session, pipelines: list[Pipeline], has_coordinator: bool) -> None:
        with self._lock:
            if self._result is not None:
                return
            self._recording.close()
            real = [entry for entry in report.pipelines() if entry.reason]
            outcomes = [Outcome(entry.queue, entry.location, reason=entry.reason) for entry in real]
            stop = Stop(session, has_coordinator, self._starts.of(session))
            try:
                if _config.current().engine != "data":
                    raise UsageError("the script itself selects the 'queues' engine")
                with (
                    _config.override(explain=False, always_compile=True),
                    self._watching() as watch,
                ):
                    job = _Job(stop, self._max_rows, self._tolerance, watch)
                    compared = [o for pipeline in pipelines for o in job.outcomes(pipeline.network)]
                self._result = ScriptVerdict((*compared, *outcomes))
            except BaseException as error:  # The script would take it for one of its own.
                self._result = error


@dataclasses.dataclass(frozen=True)
class _Job:
    stop: Stop
    max_rows: int | None
    tolerance: float
    watch: Watcher
    sharings: dict[frozenset[tf.Operation], Finding] = dataclasses.field(default_factory=dict)

    def outcomes(self, network: Network) -> list[Outcome]:
        """One for each consumer of each of the network's output queues."""
        outcomes, consumers = [], []
        for queue in network.outputs:
            try:
                found = find_consumers(queue, network)
                outcomes += [] if found else [_outcome(queue)]
                consumers += found
            except Unsupported as error:
                outcomes.append(dataclasses.replace(_outcome(queue), reason=error.reason))
        for consumer in consumers:
            outcome = dataclasses.replace(_outcome(consumer.queue), consumer=consumer.op.name)
            try:
                verdict = self._compare(network, consumer, _rivals(network, consumer, consumers))
                outcomes.append(dataclasses.replace(outcome, verdict=verdict))
            except KeepsRealQueue as error:
                outcomes.append(dataclasses.replace(outcome, reason=error.reason))
            except CannotCheck as error:
                outcomes.append(dataclasses.replace(outcome, error=error))
        return outcomes

    def _compare(self, network: Network, consumer: Consumer, rivals: Sequence[Consumer]) -> Verdict:
        part = Part(self.stop, network, [consumer])
        whole = OnQueues(part, self.watch)
        whole.try_out()
        budget = Budget(whole, self.max_rows)
        with _shrunk(part, budget):
            old = OnQueues(part, self.watch)
            new = OnTfData(part, old.info, self.watch)
            limits = budget.limits(old.info)
            verdict = self._compare_sides(part, old, new, limits)
            notes = [*_notes(network, consumer, old, new), *budget.notes(old.info)]
            if rivals and verdict.is_same:
                notes.append(self._compare_sharing(network, [consumer, *rivals], limits.long))
        return verdict.adding(*notes)

    def _compare_sharing(self, network: Network, group: Sequence[Consumer], limit: int) -> Finding:
        queues = frozenset(consumer.queue for consumer in group)
        if queues not in self.sharings:
            self.sharings[queues] = compare_sharing(self.stop, network, group, limit, self.watch)
        return self.sharings[queues]

    def _compare_sides(self, part: Part, old: OnQueues, new: OnTfData, limits: Limits) -> Verdict:
        """A new Session starts all else afresh, but not a generator behind a py_func."""
        types = {op.type for op in part.operations} | called_types(part.operations)
        against = functools.partial(compare_sides, old, limits=limits, tolerance=self.tolerance)
        if not types & ops.PYTHON:
            return against(new)
        try:
            verdict = against(new)
        except NoBatch as error:  # The run in `try_out` did give one.
            raise CannotCheck(_KEEPS_STATE) from error
        if verdict.is_same:
            return verdict
        # A reader that an earlier run left in mid-epoch differs only the first time.
        with contextlib.suppress(CannotCheck):
            if against(old).is_same and not against(new).is_same:
                return verdict
        raise CannotCheck(_KEEPS_STATE)


@contextlib.contextmanager
def _without_services() -> Iterator[None]:
    """Keeps a Supervisor from saving a checkpoint, which would also delete the oldest one.

    It starts the thread for that before it starts the runners.
    """
    supervisor = tf.compat.v1.train.Supervisor
    stock = supervisor.start_standard_services
    supervisor.start_standard_services = lambda self, sess: []
    try:
        yield
    finally:
        supervisor.start_standard_services = stock


@contextlib.contextmanager
def _shrunk(part: Part, budget: Budget) -> Iterator[None]:
    """A block in which the script's own shuffle queues fit the budget."""
    graph_state = GraphState.of(part.stop.session.graph)
    if real_sizes := budget.shrink(part.operations):
        graph_state.forget_compilations()
    try:
        yield
    finally:
        if real_sizes:
            resize(real_sizes)
            graph_state.forget_compilations()


def _outcome(queue: tf.Operation) -> Outcome:
    return Outcome(ops.display_name(queue), location_of(queue))


def _rivals(network: Network, consumer: Consumer, consumers: Sequence[Consumer]) -> list[Consumer]:
    """One consumer for each other queue that has a runner upstream in common with this one."""
    upstream = set(network.upstream(consumer.queue))
    by_queue = {other.queue: other for other in consumers if other.queue is not consumer.queue}
    return [other for queue, other in by_queue.items() if upstream & {*network.upstream(queue)}]


def _notes(network: Network, consumer: Consumer, old: OnQueues, new: OnTfData) -> Iterator[Finding]:
    """What ran, and how that falls short of the job itself."""
    if new.pulls:
        detail = f"old ran {old.enqueues} enqueues on stock queues; new ran none, and "
        yield Finding("engines", "same", f"{detail}{new.pulls} reads of tf.data")
    for size in consumer.feeds.values():
        yield Finding("batch size", "unknown", f"the script feeds it; both sides took {size}")
    for op in network.inspections(consumer.queue)[:1]:
        detail = f"the queue becomes a real one if the script runs '{op.name}'"
        yield Finding("hand-over", "unknown", detail)
