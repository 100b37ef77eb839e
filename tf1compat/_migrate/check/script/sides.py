"""Runs a script's pipeline from its start, on stock queues or on the layer's own engine."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.network import Network, RunnerInfo
from tf1compat._diagnostics.reasons import Reason
from tf1compat._graph import ops
from tf1compat._graph.function import Function
from tf1compat._migrate.check import fetching, layout
from tf1compat._migrate.check.determinism import PipelineGraph, PipelineInfo
from tf1compat._migrate.check.fetching import Watcher
from tf1compat._migrate.check.findings import CannotCheck, NewPipelineFailed, NoBatch
from tf1compat._migrate.check.samples import Element, Sample, take_sample
from tf1compat._migrate.check.script.consumers import Consumer
from tf1compat._migrate.check.script.engines import CallCounter
from tf1compat._migrate.check.script.state import IteratorStarts, SavedState
from tf1compat._runtime import hooks
from tf1compat._tf import calls, sessions
from tf1compat._tf.protocols import Runner, Session

v1 = tf.compat.v1

# A constant with more values than this is fed, since each Session would parse and fold it anew.
_LARGE = 2**18
# How long one batch may take, with no shuffle queue to fill.
_FIRST_SECONDS = 60


class KeepsRealQueue(Exception):
    """The layer has left a queue to TensorFlow, or handed it over in mid-run."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.cause)
        self.reason = reason


@dataclasses.dataclass(frozen=True)
class Stop:
    """Where the script has been stopped.

    Attributes:
        has_coordinator: Whether it was starting its runners with a Coordinator.
    """

    session: Session
    has_coordinator: bool
    iterator_starts: IteratorStarts


class Part:
    """Some consumers of a network, with the runners and the state behind them.

    Attributes:
        runners: All that have to run for the consumers to get rows.
        operations: The ops that those runners and the consumers run.
    """

    def __init__(self, stop: Stop, network: Network, consumers: Sequence[Consumer]) -> None:
        self.stop, self.consumers = stop, consumers
        needed = {runner for c in consumers for runner in network.upstream(c.queue)}
        self.runners = [runner for runner in network.runners if runner in needed]
        roots = [op for runner in self.runners for op in _ops_of(runner.queue_runner)]
        roots += [tensor.op for consumer in consumers for tensor in consumer.tensors]
        self.state = SavedState(stop.session, roots, stop.iterator_starts)
        self._roots = (*roots, *self.state.initializers)
        self.operations = ops.ancestors(self._roots)

    def config(self) -> tf.compat.v1.ConfigProto:
        """The configuration of the script's Session."""
        config = v1.ConfigProto()
        config.CopyFrom(sessions.session_config(self.stop.session))
        config.log_device_placement = False
        return config

    @contextlib.contextmanager
    def copied(self) -> Iterator[dict[tf.Tensor, np.ndarray]]:
        """A default graph that holds only this part. Yields the feeds that initialise it."""
        large = self._large_constants
        with tf.Graph().as_default() as graph:
            feeds, arguments = {}, []
            with tf.device("/cpu:0"):
                with graph.name_scope("tf1compat_constants"):
                    for tensor, value in large.items():
                        holder = v1.placeholder(tensor.dtype, tensor.shape)
                        arguments.append(v1.Variable(holder, use_resource=True).read_value())
                        feeds[holder] = value
                Function(tuple(large), (), self._roots).copy(arguments)
            for runner in self.runners:
                v1.train.add_queue_runner(_copy_runner(runner, graph))
            yield feeds

    @functools.cached_property
    def _large_constants(self) -> dict[tf.Tensor, np.ndarray]:
        constants = [op.outputs[0] for op in self.operations if op.type == "Const"]
        return {t: tf.get_static_value(t) for t in constants if t.shape.num_elements() > _LARGE}


def _ops_of(runner: Runner) -> list[tf.Operation]:
    return list(map(ops.as_op, [*runner.enqueue_ops, runner.close_op, runner.cancel_op]))


def _copy_runner(runner: RunnerInfo, graph: tf.Graph) -> Runner:
    *enqueues, close, cancel = (
        graph.get_operation_by_name(op.name) for op in _ops_of(runner.queue_runner)
    )
    queue = graph.get_operation_by_name(runner.fills[0].name)
    ends = runner.queue_runner.queue_closed_exception_types
    return v1.train.QueueRunner(queue, enqueues, close, cancel, ends)


class OnQueues:
    """A part on stock runners. It runs in a copy, whose shuffle queues can be resized.

    Attributes:
        enqueues: How many calls have run an enqueue op so far.
    """

    def __init__(self, part: Part, watch: Watcher) -> None:
        self._part, self._watch, self.enqueues = part, watch, 0
        fetches = part.consumers[0].fetches_in(part.stop.session.graph)
        self.layout = layout.of_tensors(fetches)
        with part.copied():
            self.info = self._pipeline_graph().info()

    def sample(self, limit: int, shuffle: bool = True) -> Sample:
        """Runs the first consumer, as `OldPipeline.sample` runs a function."""
        with self._session(limit if shuffle else None) as (session, graph):
            elements = self._watch(_streams(self._part, session)[0], "old", limit)
            tensors = self._part.consumers[0].fetches_in(session.graph)
            return fetching.sample_queues(session, graph, tensors, elements, limit, self.info)

    @contextlib.contextmanager
    def streams(self) -> Iterator[list[Iterator[Element]]]:
        """Starts the runners without the shuffles, and yields the elements of each consumer."""
        with self._session(None) as (session, _), fetching.running(session):
            yield _streams(self._part, session)

    def try_out(self) -> None:
        """Raises `CannotCheck` unless a first batch comes soon.

        A py_func may wait for threads that the script would have started after its runners.
        """
        with self._session(None) as (session, _), fetching.running(session):
            first = next(_streams(self._part, session, _FIRST_SECONDS)[0], None)
        if first is None:
            raise NoBatch("the old pipeline ended before its first batch")

    def _pipeline_graph(self) -> PipelineGraph:
        graph = v1.get_default_graph()
        components = {
            name: [graph.get_tensor_by_name(tensor.name) for tensor in tensors]
            for name, tensors in self._part.consumers[0].components.items()
        }
        return PipelineGraph(graph, components)

    @contextlib.contextmanager
    def _session(self, rows_to_mix: int | None) -> Iterator[tuple[Session, PipelineGraph]]:
        config, counter = self._part.config(), CallCounter()
        config.allow_soft_placement = True
        with fetching.stock_engine(), self._part.copied() as constants, calls.listening(counter):
            graph = self._pipeline_graph()
            fetching.set_mixing(graph, rows_to_mix)
            with v1.Session(config=config) as session:
                if constants:
                    session.run(v1.global_variables_initializer(), constants)
                self._part.state.restore(session)
                yield session, graph
        enqueues = counter.count(ops.ENQUEUES, [session])
        if not (enqueues and counter.count(ops.CONSUMERS, [session])):
            raise CannotCheck("TensorFlow's own queue ops did not run on the old side")
        self.enqueues += enqueues


class OnTfData:
    """A part as `tf1compat run` serves it: in the script's graph, with the script's runners.

    Attributes:
        info: What the old side leaves to chance.
        pulls: How many calls have taken rows from a tf.data iterator so far.
    """

    def __init__(self, part: Part, info: PipelineInfo, watch: Watcher) -> None:
        self._part, self.info, self._watch, self.pulls = part, info, watch, 0

    @functools.cached_property
    def layout(self) -> layout.Layout:
        """The dtypes and shapes of the first element, since both sides have the same tensors."""
        with self.streams() as streams:
            first = next(streams[0], None)
        if first is None:
            raise NewPipelineFailed("no error, but ended before its first batch")
        return layout.of_values(first)

    def sample(self, limit: int) -> Sample:
        """Runs the first consumer, until more than `limit` rows have come."""
        with self.streams() as streams:
            return take_sample(self._watch(streams[0], "new", limit), limit, self.info)

    @contextlib.contextmanager
    def streams(self) -> Iterator[list[Iterator[Element]]]:
        """Starts the runners, and yields the elements of each consumer."""
        part, counter = self._part, CallCounter()
        coordinator = tf.train.Coordinator()
        session = v1.Session(graph=part.stop.session.graph, config=part.config())

        def until_failure(elements: Iterator[Element]) -> Iterator[Element]:
            yield from elements
            coordinator.raise_requested_exception()

        try:
            part.state.restore(session)
            with calls.listening(counter):
                given = coordinator if part.stop.has_coordinator else None
                for runner in part.runners:
                    runner.queue_runner.create_threads(session, given, daemon=True, start=True)
                yield list(map(until_failure, _streams(part, session)))
            self._prove_engine(session, counter)
        except tf.errors.OpError as error:
            raise NewPipelineFailed(fetching.first_line(error)) from error
        finally:
            coordinator.request_stop()
            session.close()

    def _prove_engine(self, session: Session, counter: CallCounter) -> None:
        pipelines = hooks.pipelines_of(session)
        for entry in (entry for pipeline in pipelines for entry in pipeline.entries.values()):
            if entry.reason:
                raise KeepsRealQueue(entry.reason)
        owners = [executor.session for pipeline in pipelines for executor in pipeline.executors]
        pulls = counter.count(ops.ITERATOR_READS, owners)
        if not pulls or counter.count(ops.ENQUEUES | ops.CONSUMERS, [session]):
            raise CannotCheck("the new side's rows did not all come from tf.data")
        self.pulls += pulls


def _streams(
    part: Part, session: Session, patience: float = fetching.SECONDS_PER_BATCH
) -> list[Iterator[Element]]:
    return [
        fetching.fetch(session, consumer.fetches_in(session.graph), consumer.feeds, patience)
        for consumer in part.consumers
    ]
