"""`to_dataset`: calls a TF1 input function, and compiles what it built."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler import driver
from tf1compat._compiler.backends.eager import EagerBackend, EagerPipeline, agreed_seed
from tf1compat._compiler.frontend.enqueues import Enqueue, with_sources
from tf1compat._compiler.frontend.network import Network, RunnerInfo
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._diagnostics.errors import UnsupportedPipelineError
from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops
from tf1compat._migrate import constructors, python_fed
from tf1compat._migrate.cache_argument import take_cache
from tf1compat._migrate.results import as_structure
from tf1compat._migrate.tf1_graph import tf1_call, tf1_graph
from tf1compat._tf import datasets, private
from tf1compat.data._positions import is_format1, marked, resumable

_BATCHES_AHEAD = 2


@tf.autograph.experimental.do_not_convert
def dataset_of(
    input_fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tf.data.Dataset:
    """Calls the function in a graph of its own, and compiles what it returns."""
    if not callable(input_fn) and constructors.has_graph(type(input_fn)):
        holder = input_fn
        return dataset_of(lambda: holder, args, kwargs)
    if not callable(input_fn):
        raise TypeError(
            f"input_fn must be a function, not {type(input_fn).__name__}: pass it uncalled, "
            "with its arguments after it."
        )
    if gone := private.missing():
        raise UnsupportedPipelineError(f"This TensorFlow has no {gone[0]}. [missing-hook]")
    cache, kwargs = take_cache(input_fn, kwargs)

    def call() -> tuple[tf.Graph, Any, Any]:
        with tf1_call(input_fn, args, kwargs) as (graph, result):
            return graph, result, as_structure(result)

    first, was_format1 = call(), is_format1()
    seed = agreed_seed()

    def build() -> tf.data.Dataset:
        graph, _, structure = first
        if graph.seed is not None and is_format1() != was_format1:
            graph, _, structure = call()  # A graph seed gives other op seeds in format 1.
        tensors = [t for t in tf.nest.flatten(structure, expand_composites=True) if t is not None]
        with tf1_graph(input_fn, graph):
            pipeline = _compile(tensors, graph)
        batches = marked(_restructure(pipeline.dataset(seed), structure))
        dataset = batches.prefetch(_BATCHES_AHEAD).with_options(pipeline.options())
        dataset._tf1_graph = graph  # It keeps the py_funcs alive.
        return dataset

    try:
        with _config.override(engine="data", cache=cache):
            dataset = resumable(build)
    except Unsupported as error:
        reason = error.reason
        remedy = reason.id == "python-fed-queue" and python_fed.remedy(first[0])
        raise UnsupportedPipelineError(
            f"{reason.location}: this pipeline cannot become a dataset because {reason.cause}. "
            f"{remedy or reason.remedy} [{reason.id}]"
        ) from None
    dataset.tf1_result = first[1]
    return dataset


def _compile(tensors: Sequence[tf.Tensor], graph: tf.Graph) -> EagerPipeline:
    if not tensors:
        raise TypeError(
            "input_fn must return the tensors of a batch, but it returned none. If a method builds "
            "the batch, pass that method."
        )
    if any(tensor.graph is not graph for tensor in tensors):
        raise ValueError("input_fn must build its tensors in the default graph, when it is called.")
    final, _ = with_sources(Enqueue(tensors[0].op, tuple(tensors)))
    queues = [ops.queue_of(op) for op in final.sources if ops.kind(op) not in ops.COUNTERS]
    runners = [RunnerInfo.of(r) for r in graph.get_collection(tf.compat.v1.GraphKeys.QUEUE_RUNNERS)]
    everything = Network(runners)
    # Runners that feed only what the function does not return take no rows away.
    needed = {
        runner for q in queues if q in everything.feeders for runner in everything.upstream(q)
    }
    network = Network([runner for runner in runners if runner in needed])
    for queue in queues:
        network.check_input(queue)
    return driver.compile(Planner(network, final), EagerBackend(final))


def _restructure(flat: tf.data.Dataset, structure: Any) -> tf.data.Dataset:
    """Puts the components back in place, with the static shapes that the script gave them."""
    template = tf.nest.flatten(structure)

    def pack(*components: tf.Tensor) -> Any:
        remaining = iter(components)
        return tf.nest.pack_sequence_as(structure, [_like(leaf, remaining) for leaf in template])

    return datasets.map_dataset(flat, pack)


def _like(leaf: Any, components: Iterator[tf.Tensor]) -> Any:
    if leaf is None:
        return None
    if not isinstance(leaf, tf.SparseTensor):
        return tf.ensure_shape(next(components), leaf.shape)
    parts = leaf.indices, leaf.values, leaf.dense_shape
    return tf.SparseTensor(*(_like(part, components) for part in parts))
