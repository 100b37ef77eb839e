"""Runs the old and the new pipeline. Every run builds its own afresh, as a new process would."""

from __future__ import annotations

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._migrate.check.determinism import PipelineGraph, PipelineInfo
from tf1compat._migrate.check.findings import CannotCheck
from tf1compat._migrate.check.layout import Layout, components
from tf1compat._migrate.check.samples import Element, Sample, Sparse, take_sample
from tf1compat._migrate.results import as_structure
from tf1compat._migrate.tf1_graph import tf1_graph
from tf1compat._tf.overrides import eager_mode, set_integer

v1 = tf.compat.v1

# Wraps the elements of a run, given the run's name and how many rows it reads at most.
Watcher = Callable[[Iterator[Element], str, int], Iterator[Element]]

_SECONDS_PER_BATCH = 600
# A dataset that counts more elements than this stands for an endless one.
_ENDLESS = 2**40
_MAY_GO_ON = ("DataService", "Generator", "IteratorGetNext", "Load", "Random", "Range", "Repeat")


class NewPipelineFailed(Exception):
    """Reading the dataset raised an error, which counts as a difference."""


class OldPipeline:
    """An input function on stock queue runners."""

    def __init__(
        self, function: Callable[..., Any], args: Sequence, kwargs: Mapping, watch: Watcher
    ) -> None:
        self._function, self._args, self._kwargs, self._watch = function, args, kwargs, watch
        with self._built() as (tensors, graph):
            self.layout: Layout = {name: _spec(tensor) for name, tensor in tensors.items()}
            self.info = graph.info()

    def sample(self, limit: int, shuffle: bool = True) -> Sample:
        """Runs the pipeline from its start.

        Args:
            limit: The run stops after more than this many rows.
            shuffle: True keeps the shuffle queues full, as they are behind a slow model. False
                shrinks them to one row, so that they keep the order.
        """
        stock = _config.override(engine="queues", strict=False, service=None, cache=0)
        with stock, self._built() as (tensors, graph), v1.Session() as session:
            for queue in graph.shuffle_queues:
                capacity, minimum = map(queue.get_attr, ("capacity", "min_after_dequeue"))
                minimum = max(minimum, min(capacity - 1, limit))
                set_integer(queue, "capacity", capacity if shuffle else 1)
                set_integer(queue, "min_after_dequeue", minimum if shuffle else 0)
            sizes = [tf.raw_ops.QueueSizeV2(handle=queue.outputs[0]) for queue in graph.queues]
            session.run([v1.global_variables_initializer(), v1.local_variables_initializer()])
            session.run(v1.tables_initializer())
            with _runners(session):
                elements = self._watch(_fetch(session, tensors), "old", limit)
                sample = take_sample(elements, limit, self.info)
                left = zip(graph.queues, session.run(sizes), strict=True)
            dropped = sum(int(size) * graph.rows_per_item(queue) for queue, size in left)
        return dataclasses.replace(sample, dropped=dropped if sample.ended else 0)

    @contextlib.contextmanager
    def _built(self) -> Iterator[tuple[dict[str, Any], PipelineGraph]]:
        with tf1_graph(self._function) as tf_graph:
            tensors = _tensors(self._function(*self._args, **self._kwargs))
            if not tensors:
                raise CannotCheck("the old function returned no tensors")
            parts = {n: tf.nest.flatten(t, expand_composites=True) for n, t in tensors.items()}
            graph = PipelineGraph(tf_graph, parts)
            for queue in graph.unfed_queues():
                raise CannotCheck(f"the old function adds no runner to fill queue '{queue.name}'")
            yield tensors, graph


class NewPipeline:
    """A function that returns a dataset, whose elements are split into rows as the old ones are."""

    def __init__(self, build: Callable[[], Any], old: PipelineInfo, watch: Watcher) -> None:
        self._build, self._old, self._watch = build, old, watch
        with _eagerly():
            dataset = build()
            if not isinstance(dataset, tf.data.Dataset):
                found = type(dataset).__name__
                raise TypeError(f"the new function must return a tf.data.Dataset, not {found}")
            self.layout: Layout = dict(components(dataset.element_spec))
            self.is_endless = _is_endless(dataset)

    def sample(self, limit: int) -> Sample:
        """Runs the pipeline from its start, until more than `limit` rows have come."""
        with _eagerly():
            try:
                elements = (_values(dict(components(element))) for element in self._build())
                return take_sample(self._watch(elements, "new", limit), limit, self._old)
            except tf.errors.OpError as error:
                raise NewPipelineFailed(_first_line(error)) from error


@contextlib.contextmanager
def _eagerly() -> Iterator[None]:
    """Eager mode, which the layer has switched off if it is installed."""
    with eager_mode(), warnings.catch_warnings():
        # That concerns a second pass over a dataset, and each run builds its own.
        warnings.filterwarnings("ignore", "In TF 1, the `rerandomize_each_iteration")
        yield


def _tensors(result: Any) -> dict[str, Any]:
    if any(isinstance(value, tf.data.Dataset) for _, value in components(result)):
        raise CannotCheck("the old function returns a dataset: name the TF1 function first")
    return dict(components(as_structure(result)))


def _spec(tensor: Any) -> tf.TypeSpec:
    kind = tf.SparseTensorSpec if isinstance(tensor, tf.SparseTensor) else tf.TensorSpec
    return kind(tensor.shape, tensor.dtype.base_dtype)


def _is_endless(dataset: tf.data.Dataset) -> bool | None:
    """Whether a dataset never ends. None if neither its cardinality nor its ops show that."""
    count = int(dataset.cardinality())
    if count == tf.data.INFINITE_CARDINALITY or count > _ENDLESS:
        return True
    if count > 0:  # The rest is unknown, or has overflowed.
        return False
    try:
        serialized = tf.raw_ops.DatasetToGraphV2(
            input_dataset=tf.data.experimental.to_variant(dataset), external_state_policy=1
        )
    except tf.errors.OpError:
        return None
    graph = tf.compat.v1.GraphDef.FromString(serialized.numpy())
    nodes = [*graph.node, *(n for function in graph.library.function for n in function.node_def)]
    sources = {node.op for node in nodes if "Dataset" in node.op or "Iterator" in node.op}
    return None if any(word in op for op in sources for word in _MAY_GO_ON) else False


@contextlib.contextmanager
def _runners(session: tf.compat.v1.Session) -> Iterator[None]:
    coordinator = tf.train.Coordinator()
    threads = v1.train.start_queue_runners(session, coordinator)
    try:
        try:
            yield
        finally:
            coordinator.request_stop()
            coordinator.join(threads, stop_grace_period_secs=5, ignore_live_threads=True)
    except tf.errors.OpError as error:
        raise CannotCheck(f"the old pipeline raised {_first_line(error)}") from error


def _fetch(session: tf.compat.v1.Session, tensors: Mapping[str, Any]) -> Iterator[Element]:
    options = v1.RunOptions(timeout_in_ms=1000 * _SECONDS_PER_BATCH)
    with contextlib.suppress(tf.errors.OutOfRangeError):
        while True:
            yield _values(session.run(tensors, options=options))


def _values(element: Mapping[str, Any]) -> Element:
    def convert(value: Any) -> Any:
        if hasattr(value, "dense_shape"):
            shape = tuple(np.asarray(value.dense_shape).tolist())
            return Sparse(np.asarray(value.indices), np.asarray(value.values), shape)
        value = value.numpy() if hasattr(value, "numpy") else value
        return np.asarray(value, object if isinstance(value, bytes) else None)

    return {name: convert(value) for name, value in element.items()}


def _first_line(error: tf.errors.OpError) -> str:
    """The error's cause, without the trace of the graph that TensorFlow puts around it."""
    lines = [line.strip() for line in error.message.splitlines()]
    markers = [index for index, line in enumerate(lines) if line.startswith("[[")]
    cause = lines[markers[0] - 1] if markers and markers[0] else " ".join(lines)
    return f"{type(error).__name__}: {cause.rpartition('}} ')[2]}"
