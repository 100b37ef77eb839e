"""Runs the old and the new function. Every run builds its own pipeline, as a new process would."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._migrate import python_fed
from tf1compat._migrate.check import fetching, layout, plain_values
from tf1compat._migrate.check.determinism import PipelineGraph
from tf1compat._migrate.check.fetching import Watcher
from tf1compat._migrate.check.findings import CannotCheck, NewPipelineFailed
from tf1compat._migrate.check.layout import Layout, components
from tf1compat._migrate.check.samples import Element, Sample, take_sample
from tf1compat._migrate.results import as_structure, is_constant
from tf1compat._migrate.tf1_graph import tf1_call
from tf1compat._tf.overrides import eager_mode

v1 = tf.compat.v1

# A dataset that counts more elements than this stands for an endless one.
_ENDLESS = 2**40
_MAY_GO_ON = ("DataService", "Generator", "IteratorGetNext", "Load", "Random", "Range", "Repeat")


class OldPipeline:
    """An input function on stock queue runners.

    Attributes:
        plain: The plain values that it returns beside its tensors.
        plain_names: The components of an element that hold them, which are no part of a row.
    """

    def __init__(
        self, function: Callable[..., Any], args: Sequence, kwargs: Mapping, watch: Watcher
    ) -> None:
        self._function, self._args, self._kwargs, self._watch = function, args, kwargs, watch
        self._form: Callable[[Any], Any] = lambda structure: structure
        with self._built() as structure:
            self._structure, self.plain = structure, plain_values.of_old(structure)
            self._describe()

    def follow(self, new: Layout) -> None:
        """Leaves the plain values out of the elements, if the new function does."""
        if self.plain and new.keys() != self.layout.keys():
            for form in plain_values.STRIPPED:
                if dict(components(form(self._structure))).keys() == new.keys():
                    self._form = form
                    self._describe()
                    break

    def _describe(self) -> None:
        tensors = dict(components(self._form(self._structure)))
        rows, graph = self._rows(self._structure)
        self.layout, self.info = layout.of_tensors(tensors), graph.info()
        in_order = plain_values.leaves(self._structure)
        names = {id(tensor): name for name, tensor in tensors.items() if name not in rows}
        self.plain_names = [names[id(tensor)] for tensor in in_order if id(tensor) in names]

    def sample(self, limit: int, shuffle: bool = True) -> Sample:
        """Runs the pipeline from its start.

        Args:
            limit: The run stops after more than this many rows.
            shuffle: True keeps the shuffle queues full, as they are behind a slow model. False
                shrinks them to one row, so that they keep the order.
        """
        with self._session(limit if shuffle else None) as (session, tensors, graph):
            elements = self._watch(fetching.fetch(session, tensors), "old", limit)
            return fetching.sample_queues(session, graph, tensors, elements, limit, self.info)

    @contextlib.contextmanager
    def streams(self) -> Iterator[list[Iterator[Element]]]:
        """Starts the pipeline without its shuffles, and yields its one stream of elements."""
        with self._session(None) as (session, tensors, _), fetching.running(session):
            yield [fetching.fetch(session, tensors)]

    @contextlib.contextmanager
    def _session(self, rows_to_mix: int | None) -> Iterator[tuple[Any, Any, PipelineGraph]]:
        with fetching.stock_engine(), self._built() as structure, v1.Session() as session:
            tensors, graph = self._rows(structure)
            fetching.set_mixing(graph, rows_to_mix)
            session.run([v1.global_variables_initializer(), v1.local_variables_initializer()])
            session.run(v1.tables_initializer())
            yield session, tensors, graph

    @contextlib.contextmanager
    def _built(self) -> Iterator[Any]:
        with tf1_call(self._function, self._args, self._kwargs) as (_, result):
            if any(isinstance(value, tf.data.Dataset) for _, value in components(result)):
                raise CannotCheck("the old function returns a dataset: name the TF1 function first")
            yield as_structure(result)

    def _rows(self, structure: Any) -> tuple[dict[str, Any], PipelineGraph]:
        """The components that change from element to element, and the ops behind them."""
        tensors = {n: t for n, t in components(self._form(structure)) if not is_constant(t)}
        if not tensors:
            raise CannotCheck("the old function returned no tensors")
        parts = {n: tf.nest.flatten(t, expand_composites=True) for n, t in tensors.items()}
        script = next(iter(tensors.values())).graph
        graph = PipelineGraph(script, parts)
        for queue in graph.unfed_queues():
            cause = f"the old function adds no runner to fill queue '{queue.name}'"
            remedy = python_fed.remedy(script)
            raise CannotCheck(f"{cause}, because Python feeds it. {remedy}" if remedy else cause)
        return tensors, graph


class NewPipeline:
    """A function that returns a dataset, whose elements are split into rows as the old ones are.

    Attributes:
        plain: The plain values beside the dataset, or else those in the latest element.
    """

    def __init__(self, build: Callable[[], Any], old: OldPipeline, watch: Watcher) -> None:
        self._build, self._old, self._watch = build, old, watch
        with _eagerly():
            dataset, self._beside = plain_values.split_new(build())
            self.layout: Layout = dict(components(dataset.element_spec))
            self.is_endless = _is_endless(dataset)
        self.plain: list[np.ndarray] = self._beside

    def sample(self, limit: int) -> Sample:
        """Runs the pipeline from its start, until more than `limit` rows have come."""
        with _eagerly():
            try:
                elements = map(self._rows, plain_values.split_new(self._build())[0])
                return take_sample(self._watch(elements, "new", limit), limit, self._old.info)
            except tf.errors.OpError as error:
                raise NewPipelineFailed(fetching.first_line(error)) from error

    def _rows(self, element: Any) -> Element:
        values = dict(fetching.values_of(dict(components(element))))
        inside = [values.pop(name) for name in self._old.plain_names]
        self.plain = inside or self._beside
        return values


@contextlib.contextmanager
def _eagerly() -> Iterator[None]:
    """Eager mode, which the layer has switched off if it is installed."""
    with eager_mode(), warnings.catch_warnings():
        # That concerns a second pass over a dataset, and each run builds its own.
        warnings.filterwarnings("ignore", "In TF 1, the `rerandomize_each_iteration")
        yield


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
