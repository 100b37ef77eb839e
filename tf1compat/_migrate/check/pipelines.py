"""Runs the two sides. Every run builds its pipeline afresh, as a new process would."""

from __future__ import annotations

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._migrate.check.determinism import Network, Traits
from tf1compat._migrate.check.endless import is_endless
from tf1compat._migrate.check.findings import CannotCheck
from tf1compat._migrate.check.layout import Layout, components
from tf1compat._migrate.check.samples import Element, Sample, Sparse, take_sample
from tf1compat._migrate.tf1_graph import tf1_graph

v1 = tf.compat.v1

# Wraps the elements of a run, given the run's name and how many rows it reads at most.
Watcher = Callable[[Iterator[Element], str, int], Iterator[Element]]
# Maps a shuffle queue's capacity and min_after_dequeue to new ones.
_Resize = Callable[[int, int], tuple[int, int]]

_SECONDS_PER_BATCH = 600


class NewPipelineFailed(Exception):
    """Reading the dataset raised an error, which is one more way to differ."""


class OldPipeline:
    """An input function on stock queue runners."""

    def __init__(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        self._function, self._args, self._kwargs = function, args, kwargs
        with self._built() as (tensors, network):
            self.layout: Layout = {name: _spec(tensor) for name, tensor in tensors.items()}
            self.traits = network.traits()

    def sample(self, limit: int, traits: Traits, watch: Watcher) -> Sample:
        """One run from the start, with full shuffle queues, as behind a slow model."""

        def keep_full(capacity: int, minimum: int) -> tuple[int, int]:
            return capacity, max(minimum, min(capacity - 1, limit))

        return self._sample(limit, traits, watch, keep_full)

    def sample_unshuffled(self, limit: int, traits: Traits, watch: Watcher) -> Sample:
        """One run in which the shuffle queues hold one row, and so keep the order."""
        return self._sample(limit, traits, watch, lambda *_: (1, 0))

    def _sample(self, limit: int, traits: Traits, watch: Watcher, resize: _Resize) -> Sample:
        stock = _config.override(engine="queues", strict=False, service=None)
        with stock, self._built() as (tensors, network), v1.Session() as session:
            for queue in network.pools:
                _resize_pool(queue, resize)
            sizes = [tf.raw_ops.QueueSizeV2(handle=queue.outputs[0]) for queue in network.queues]
            session.run([v1.global_variables_initializer(), v1.local_variables_initializer()])
            session.run(v1.tables_initializer())
            with _runners(session):
                elements = watch(_fetch(session, tensors), "old", limit)
                sample = take_sample(elements, limit, traits)
                left = zip(network.queues, session.run(sizes), strict=True)
            dropped = sum(int(size) * network.rows_per_item(queue) for queue, size in left)
        return dataclasses.replace(sample, dropped=dropped if sample.ended else 0)

    @contextlib.contextmanager
    def _built(self) -> Iterator[tuple[dict[str, Any], Network]]:
        with tf1_graph(self._function) as graph:
            tensors = _tensors(self._function(*self._args, **self._kwargs))
            if not tensors:
                raise CannotCheck("the old function returned no tensors")
            parts = {n: tf.nest.flatten(t, expand_composites=True) for n, t in tensors.items()}
            network = Network(graph, parts)
            for queue in network.unfed_queues():
                raise CannotCheck(f"the old function adds no runner to fill queue '{queue.name}'")
            yield tensors, network


class NewPipeline:
    """A function that returns a dataset."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build = build
        with _eagerly():
            dataset = build()
            if not isinstance(dataset, tf.data.Dataset):
                found = type(dataset).__name__
                raise TypeError(f"the new function must return a tf.data.Dataset, not {found}")
            self.layout: Layout = dict(components(dataset.element_spec))
            self.is_endless = is_endless(dataset)

    def sample(self, limit: int, traits: Traits, watch: Watcher) -> Sample:
        """One run from the start."""
        with _eagerly():
            try:
                elements = (_values(dict(components(element))) for element in self._build())
                return take_sample(watch(elements, "new", limit), limit, traits)
            except tf.errors.OpError as error:
                raise NewPipelineFailed(_first_line(error)) from error


@contextlib.contextmanager
def _eagerly() -> Iterator[None]:
    """Eager mode, which the layer has switched off if it is installed."""
    with tf.__internal__.eager_context.eager_mode(), warnings.catch_warnings():
        # That concerns a second pass over a dataset, and each run builds its own.
        warnings.filterwarnings("ignore", "In TF 1, the `rerandomize_each_iteration")
        yield


def _tensors(result: Any, path: str = "element") -> dict[str, Any]:
    tensors: dict[str, Any] = {}
    for name, value in components(result, path):
        if isinstance(value, tf.data.Dataset):
            raise CannotCheck("the old function returns a dataset: name the TF1 function first")
        if hasattr(value, "dequeue"):
            tensors |= _tensors(value.dequeue(), name)
        else:
            is_sparse = isinstance(value, tf.SparseTensor)
            tensors[name] = value if is_sparse else tf.convert_to_tensor(value)
    return tensors


def _spec(tensor: Any) -> tf.TypeSpec:
    kind = tf.SparseTensorSpec if isinstance(tensor, tf.SparseTensor) else tf.TensorSpec
    return kind(tensor.shape, tensor.dtype.base_dtype)


def _resize_pool(queue: tf.Operation, resize: _Resize) -> None:
    names = "capacity", "min_after_dequeue"
    for name, size in zip(names, resize(*map(queue.get_attr, names)), strict=True):
        queue._set_attr(name, v1.AttrValue(i=size))


@contextlib.contextmanager
def _runners(session: Any) -> Iterator[None]:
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


def _fetch(session: Any, tensors: Mapping[str, Any]) -> Iterator[Element]:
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
