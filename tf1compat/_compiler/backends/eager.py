"""The back end for `to_dataset`: a dataset that needs no Session."""

from __future__ import annotations

import dataclasses
import itertools
import secrets
from collections.abc import Collection
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan
from tf1compat._compiler.backends.lowering import Dataset, Lowering
from tf1compat._compiler.driver import Output, Outputs
from tf1compat._compiler.frontend.enqueues import Enqueue
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._compiler.plan import Plan
from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops, tables
from tf1compat.data._arguments import as_written
from tf1compat.data._cluster import cluster_seed
from tf1compat.data._producers import draws


@dataclasses.dataclass(frozen=True)
class EagerPipeline:
    """A plan whose dataset can be built once TF1's graph mode has been left."""

    root: Plan

    def dataset(self, seed: int) -> Dataset:
        """The dataset. Copies of it with the same seed give their rows in the same order."""
        names = {name for function in plan.functions(self.root) for name in function.captures}
        captured = _capture(self.root.origin.graph, names)
        if not analysis.has_shared(self.root):
            return _Eager(captured, seed).lower(self.root)
        # Consumers of one stream take turns at its iterator, which is new for each pass.
        in_turn = plan.bottom_up(self.root, _without_threads)
        build = as_written(lambda draw: _Eager(captured, draw % 2**31).lower(in_turn))
        return draws(seed).take(1).flat_map(build)

    def options(self) -> tf.data.Options:
        """How the dataset may be sharded and checkpointed."""
        options = tf.data.Options()
        # Sharding by file would go wrong behind a shuffle of the names.
        sharding = tf.data.experimental.AutoShardPolicy.DATA
        options.experimental_distribute.auto_shard_policy = sharding
        # A random op's state may be lost in a checkpoint, but never the position in the input.
        policy = tf.data.experimental.ExternalStatePolicy
        can_resume = not (analysis.has_shared(self.root) or analysis.has_python_source(self.root))
        options.experimental_external_state_policy = policy.IGNORE if can_resume else policy.FAIL
        return options


@dataclasses.dataclass(frozen=True)
class EagerBackend:
    """Builds the stream of what an input function returns, given as the values of `final`."""

    final: Enqueue

    def select(self, planner: Planner) -> Outputs:
        return {self.final.op: Output(planner.rows_of(self.final), is_reread=True)}

    def build(self, outputs: Outputs) -> EagerPipeline:
        return EagerPipeline(outputs[self.final.op].plan)


def _without_threads(stage: Plan) -> Plan:
    if isinstance(stage, plan.Prefetch):
        return stage.input
    return dataclasses.replace(stage, threads=1) if isinstance(stage, plan.Map) else stage


def agreed_seed() -> int:
    """A seed that the workers of a cluster share: sharding by position needs one order.

    Outside a cluster it is new for each dataset, unless `tf.random.set_seed` has been called.
    """
    first, second = tf.compat.v1.get_seed(None)
    if first is not None:
        return hash((first, second)) % 2**31
    seed = cluster_seed()
    return secrets.randbits(31) if seed is None else seed


class _Eager(Lowering):
    keeps_one_order = True

    def __init__(self, captured: dict[str, Any], seed: Any) -> None:
        self._captured, self._seed = captured, seed
        self._shuffles = itertools.count(1)
        self._iterators: dict[tf.Operation, Any] = {}

    def capture(self, name: str) -> tf.Tensor:
        return self._captured[name]

    def count_range(self, counter: tf.Operation) -> tuple[Any, Any]:
        return self._captured.get(counter.name, 0), counter.get_attr("limit")

    def entropy(self) -> Any:
        return self._seed + next(self._shuffles)

    def share(self, stage: plan.Shared) -> Any:
        if stage.origin not in self._iterators:
            self._iterators[stage.origin] = iter(self.lower(stage.input))
        return self._iterators[stage.origin]


def _capture(graph: tf.Graph, names: Collection[str]) -> dict[str, Any]:
    """Eager copies of the named constants, variables and tables, and each counter's first value."""
    v1, captured = tf.compat.v1, {}
    tensors = list(map(graph.get_tensor_by_name, names))
    fetches: dict[str, Any] = {}
    with graph.as_default():
        for tensor in tensors:
            if tensor.op.type == "Const":
                captured[tensor.name] = tf.get_static_value(tensor)
            else:
                fetches[tensor.name] = _contents(tensor)
        for op in graph.get_operations():
            if op.type in ops.COUNTERS:
                fetches[op.name] = _contents(op.inputs[0])
        variables = v1.variables_initializer(v1.global_variables() + v1.local_variables())
        tables = v1.tables_initializer()
    if fetches:
        with v1.Session(graph=graph, config=v1.ConfigProto(device_count={"GPU": 0})) as session:
            session.run(variables)
            session.run(tables)
            captured |= session.run(fetches)
    with tf.device("/cpu:0"):
        return captured | {t.name: _eager_copy(t, captured[t.name]) for t in tensors}


def _contents(tensor: tf.Tensor) -> Any:
    op = tensor.op
    if op.type == "VarHandleOp":
        return tf.raw_ops.ReadVariableOp(resource=tensor, dtype=op.get_attr("dtype"))
    if ops.kind(op) not in ops.TABLES:
        return tensor
    if not tables.is_static(op):
        raise Unsupported("unsupported-op", f"nothing could fill mutable table '{op.name}'", op)
    return tables.contents(op)


def _eager_copy(tensor: tf.Tensor, contents: Any) -> tf.Tensor:
    """The tensor's value, or the handle of a resource that lives as long as the handle does."""
    op = tensor.op
    if op.type == "VarHandleOp":
        return tf.Variable(contents, dtype=op.get_attr("dtype")).handle
    if tables.is_static(op):
        return tables.eager_copy(op, *contents).resource_handle
    return tf.constant(contents, tensor.dtype.base_dtype)
