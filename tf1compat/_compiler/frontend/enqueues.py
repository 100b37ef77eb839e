"""Reads one queue runner: what each of its enqueue ops computes, from what, and for which queue."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops

# What `cond` and `group` put between an enqueue and the op that a runner runs.
_PLUMBING = {"NoOp", "Identity", "Const", "Equal"} | ops.SWITCHES | ops.MERGES | ops.ENQUEUES


@dataclasses.dataclass(frozen=True, eq=False)
class Enqueue:
    """What some threads of a runner do over and over.

    Attributes:
        op: The enqueue op, or the first of them.
        queues: The queue that it fills, or the bucket queues in order.
        values: What it enqueues.
        many: Whether the values hold several rows.
        conditions: (predicate, value) pairs that must all hold for a row to be enqueued.
        bucket: Which of the queues a row goes to, where there are buckets.
        effects: Ops that run first although no value comes of them.
        sources: The dequeue, read and CountUpTo ops that supply its input.
    """

    op: tf.Operation
    values: tuple[tf.Tensor, ...]
    queues: tuple[tf.Operation, ...] = ()
    threads: int = 1
    many: bool = False
    conditions: tuple[tuple[tf.Tensor, bool], ...] = ()
    bucket: tf.Tensor | None = None
    effects: tuple[tf.Operation, ...] = ()
    sources: tuple[tf.Operation, ...] = ()

    @property
    def selects(self) -> bool:
        """Whether some of its runs enqueue nothing."""
        return bool(self.conditions) or self.bucket is not None

    @property
    def results(self) -> tuple[tf.Tensor, ...]:
        """Every tensor that the stage computes: the values, the bucket, then the predicates."""
        bucket = () if self.bucket is None else (self.bucket,)
        return (*self.values, *bucket, *(predicate for predicate, _ in self.conditions))


def closed_queues(close: Any) -> set[tf.Operation] | None:
    """The queues that a close op or a group of them closes; None if it does anything else."""
    steps = ops.ancestors([ops.as_op(close)])
    if any(ops.kind(op) not in {"NoOp", "QueueClose"} | ops.ALL_QUEUES for op in steps):
        return None
    return {op for op in steps if ops.kind(op) in ops.ALL_QUEUES}


def read_runner(runner: Any) -> tuple[Enqueue, ...]:
    """One stage for each distinct enqueue op of the runner."""
    threads = collections.Counter(map(ops.as_op, runner.enqueue_ops))
    first = next(iter(threads))
    if type(runner) is not tf.compat.v1.train.QueueRunner:
        raise Unsupported("custom-runner", f"its runner is a {type(runner).__name__}", first)
    endings = set(runner.queue_closed_exception_types) - {tf.errors.CancelledError}
    if endings != {tf.errors.OutOfRangeError}:
        raise Unsupported("custom-runner", "its runner ends on other errors than usual", first)
    stages = tuple(_read_stage(root, count) for root, count in threads.items())
    if any(stage.queues != stages[0].queues for stage in stages):
        raise Unsupported("custom-runner", "its runner fills several queues", first)
    if not closed_queues(runner.close_op) == closed_queues(runner.cancel_op) == {*stages[0].queues}:
        raise Unsupported("custom-runner", "its runner has close or cancel ops of its own", first)
    return stages


def with_sources(stage: Enqueue) -> tuple[Enqueue, set[tf.Operation]]:
    """The stage with its sources filled in, and the ops that compute its results."""
    body = ops.ancestors([*(tensor.op for tensor in stage.results), *stage.effects], _until_source)
    sources = tuple(op for op in body if ops.kind(op) in ops.SOURCES)
    for source in sources:
        if not ops.is_plain(source):
            cause = f"'{source.name}' runs under control flow"
            raise Unsupported("queue-in-control-flow", cause, source)
    if any(op.type in ops.CONTROL_FLOW for op in body):
        depths = ops.nesting(body)
        if any(depths[tensor.op] for tensor in stage.results):
            cause = "its rows are computed inside the cond that enqueues them"
            raise Unsupported("queue-in-control-flow", cause, stage.op)
    return dataclasses.replace(stage, sources=sources), set(body)


def _until_source(op: tf.Operation) -> Any:
    return () if ops.kind(op) in ops.SOURCES else ops.predecessors(op)


def _read_stage(root: tf.Operation, threads: int) -> Enqueue:
    steps = ops.ancestors([root], lambda op: ops.predecessors(op) if _leads_to_enqueue(op) else ())
    enqueues = [op for op in steps if ops.kind(op) in ops.ENQUEUES]
    if not enqueues:
        raise Unsupported("custom-runner", f"its runner runs '{root.name}', not an enqueue", root)
    first = enqueues[0]
    conditions = _conditions(first)
    stage = Enqueue(
        op=first,
        values=tuple(map(_outside_cond, first.inputs[1:])),
        queues=(ops.queue_of(first),),
        threads=threads,
        many=ops.kind(first) == "QueueEnqueueMany",
        conditions=conditions,
        effects=() if conditions else tuple(first.control_inputs),
    )
    if len(enqueues) > 1:
        stage = _as_buckets(stage, enqueues)
    stage, body = with_sources(stage)
    for op in ops.ancestors([root], lambda op: () if op in body else ops.predecessors(op)):
        if op not in body and op not in stage.queues and ops.kind(op) not in _PLUMBING:
            raise Unsupported("custom-runner", f"its runner also runs '{op.name}'", op)
    return stage


def _leads_to_enqueue(op: tf.Operation) -> bool:
    return op.type in {"NoOp", "Identity"} | ops.MERGES


def _conditions(enqueue: tf.Operation) -> tuple[tuple[tf.Tensor, bool], ...]:
    """The conds that an enqueue sits in, innermost first, read off the path of its handle."""
    found, handle = [], enqueue.inputs[0]
    while handle.op.type in ops.SWITCHES:
        found.append((_outside_cond(handle.op.inputs[1].op.inputs[0]), handle.value_index == 1))
        handle = handle.op.inputs[0]
    if ops.kind(handle.op) not in ops.ALL_QUEUES:
        raise Unsupported("queue-in-control-flow", "it is chosen at run time", enqueue)
    return tuple(found)


def _outside_cond(tensor: tf.Tensor) -> tf.Tensor:
    while tensor.op.type in ops.SWITCHES:
        tensor = tensor.op.inputs[0]
    return tensor


def _as_buckets(stage: Enqueue, enqueues: Sequence[tf.Operation]) -> Enqueue:
    """Recognises `cond(which == i, enqueue into queue i)` for each i, as bucketing builds it."""
    queues, selectors = {}, set()
    for enqueue in enqueues:
        if not (conditions := _conditions(enqueue)):
            break
        (test, wanted), *outer = conditions
        values = map(_outside_cond, enqueue.inputs[1:])
        if (
            not wanted
            or test.op.type != "Equal"
            or ops.kind(enqueue) != "QueueEnqueue"
            or [t.name for t in values] != [t.name for t in stage.values]
            or [(t.name, v) for t, v in outer] != [(t.name, v) for t, v in stage.conditions[1:]]
            or (index := tf.get_static_value(test.op.inputs[1])) is None
        ):
            break
        which = _outside_cond(test.op.inputs[0])
        selectors.add(which.name)
        queues[int(index)] = ops.queue_of(enqueue)
    distinct = len(set(queues.values())) == len(enqueues)
    if not distinct or sorted(queues) != list(range(len(enqueues))) or len(selectors) != 1:
        raise Unsupported("custom-runner", "its runner runs several enqueues at once", stage.op)
    ordered = tuple(queues[index] for index in sorted(queues))
    return dataclasses.replace(stage, queues=ordered, bucket=which, conditions=stage.conditions[1:])
