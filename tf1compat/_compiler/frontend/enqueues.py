"""Reads one queue runner: what each of its enqueue ops computes, from what, and for which queue."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable, Sequence

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops
from tf1compat._graph.function import Function
from tf1compat._tf.protocols import Runner

# What `cond` and `group` put between an enqueue and the op that a runner runs.
_WRAPPING_OPS = {"NoOp", "Identity", "Const", "Equal"} | ops.SWITCHES | ops.MERGES | ops.ENQUEUES
_SHARE_MEMORY = {"ExpandDims", "Identity", "Reshape", "Squeeze", "StopGradient"} | ops.SWITCHES


@dataclasses.dataclass(frozen=True, eq=False)
class Enqueue:
    """One enqueue op of a runner, which some of its threads run in a loop.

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
        """Every tensor that the enqueue computes: the values, the bucket, then the predicates."""
        bucket = () if self.bucket is None else (self.bucket,)
        return (*self.values, *bucket, *(predicate for predicate, _ in self.conditions))


def _closed_queues(close: tf.Operation) -> set[tf.Operation] | None:
    """The queues that a close op or a group of them closes; None if it does anything else."""
    steps = ops.ancestors([ops.as_op(close)])
    if any(ops.kind(op) not in {"NoOp", "QueueClose"} | ops.ALL_QUEUES for op in steps):
        return None
    return {op for op in steps if ops.kind(op) in ops.ALL_QUEUES}


def read_runner(runner: Runner) -> tuple[Enqueue, ...]:
    """One `Enqueue` for each distinct enqueue op of the runner."""
    threads = collections.Counter(map(ops.as_op, runner.enqueue_ops))
    first = next(iter(threads))
    if type(runner) is not tf.compat.v1.train.QueueRunner:
        raise Unsupported("custom-runner", f"its runner is a {type(runner).__name__}", first)
    endings = set(runner.queue_closed_exception_types) - {tf.errors.CancelledError}
    if endings != {tf.errors.OutOfRangeError}:
        raise Unsupported("custom-runner", "its runner ends on other errors than usual", first)
    enqueues = tuple(_read_enqueue(root, count) for root, count in threads.items())
    filled = enqueues[0].queues
    if any(enqueue.queues != filled for enqueue in enqueues):
        raise Unsupported("custom-runner", "its runner fills several queues", first)
    if not _closed_queues(runner.close_op) == _closed_queues(runner.cancel_op) == {*filled}:
        raise Unsupported("custom-runner", "its runner has close or cancel ops of its own", first)
    return enqueues


def with_sources(enqueue: Enqueue) -> tuple[Enqueue, set[tf.Operation]]:
    """The enqueue with its sources filled in, and the ops that compute its results."""
    roots = [*(tensor.op for tensor in enqueue.results), *enqueue.effects]
    body = ops.ancestors(roots, _until_source)
    sources = tuple(op for op in body if ops.kind(op) in ops.SOURCES)
    for source in sources:
        if not ops.is_plain(source):
            cause = f"'{source.name}' runs under control flow"
            raise Unsupported("queue-in-control-flow", cause, source)
    if any(op.type in ops.CONTROL_FLOW for op in body):
        depths = ops.nesting(body)
        if any(depths[tensor.op] for tensor in enqueue.results):
            cause = "its rows are computed inside the cond that enqueues them"
            raise Unsupported("queue-in-control-flow", cause, enqueue.op)
    return dataclasses.replace(enqueue, sources=sources), set(body)


def _until_source(op: tf.Operation) -> Iterable[tf.Operation]:
    return () if ops.kind(op) in ops.SOURCES else ops.predecessors(op)


def _read_enqueue(root: tf.Operation, threads: int) -> Enqueue:
    steps = ops.ancestors([root], lambda op: ops.predecessors(op) if _leads_to_enqueue(op) else ())
    enqueue_ops = [op for op in steps if ops.kind(op) in ops.ENQUEUES]
    if not enqueue_ops:
        raise Unsupported("custom-runner", f"its runner runs '{root.name}', not an enqueue", root)
    first = enqueue_ops[0]
    conditions = _conditions(first)
    enqueue = Enqueue(
        op=first,
        values=tuple(map(_outside_cond, first.inputs[1:])),
        queues=(ops.queue_of(first),),
        threads=threads,
        many=ops.kind(first) == "QueueEnqueueMany",
        conditions=conditions,
        effects=() if conditions else tuple(first.control_inputs),
    )
    if len(enqueue_ops) > 1:
        enqueue = _as_buckets(enqueue, enqueue_ops)
    enqueue, body = with_sources(enqueue)
    for op in ops.ancestors([root], lambda op: () if op in body else ops.predecessors(op)):
        if op not in body and op not in enqueue.queues and ops.kind(op) not in _WRAPPING_OPS:
            raise Unsupported("custom-runner", f"its runner also runs '{op.name}'", op)
    return enqueue


def _leads_to_enqueue(op: tf.Operation) -> bool:
    return op.type in {"NoOp", "Identity"} | ops.MERGES


def _conditions(op: tf.Operation) -> tuple[tuple[tf.Tensor, bool], ...]:
    """The conds that an enqueue sits in, innermost first, read off the path of its handle."""
    found, handle = [], op.inputs[0]
    while handle.op.type in ops.SWITCHES:
        found.append((_outside_cond(handle.op.inputs[1].op.inputs[0]), handle.value_index == 1))
        handle = handle.op.inputs[0]
    if ops.kind(handle.op) not in ops.ALL_QUEUES:
        raise Unsupported("queue-in-control-flow", "it is chosen at run time", op)
    return tuple(found)


def _outside_cond(tensor: tf.Tensor) -> tf.Tensor:
    while tensor.op.type in ops.SWITCHES:
        tensor = tensor.op.inputs[0]
    return tensor


def _as_buckets(enqueue: Enqueue, enqueue_ops: Sequence[tf.Operation]) -> Enqueue:
    """Recognises `cond(which == i, enqueue into queue i)` for each i, as bucketing builds it."""
    queues, selectors, outer_conditions = {}, set(), enqueue.conditions[1:]
    for op in enqueue_ops:
        if not (conditions := _conditions(op)):
            break
        (test, wanted), *outer = conditions
        values = map(_outside_cond, op.inputs[1:])
        if (
            not wanted
            or test.op.type != "Equal"
            or ops.kind(op) != "QueueEnqueue"
            or [t.name for t in values] != [t.name for t in enqueue.values]
            or [(t.name, v) for t, v in outer] != [(t.name, v) for t, v in outer_conditions]
            or (index := tf.get_static_value(test.op.inputs[1])) is None
        ):
            break
        which = _outside_cond(test.op.inputs[0])
        selectors.add(which.name)
        queues[int(index)] = ops.queue_of(op)
    distinct = len(set(queues.values())) == len(enqueue_ops)
    if not distinct or sorted(queues) != list(range(len(enqueue_ops))) or len(selectors) != 1:
        raise Unsupported("custom-runner", "its runner runs several enqueues at once", enqueue.op)
    ordered = tuple(queues[index] for index in sorted(queues))
    return dataclasses.replace(enqueue, queues=ordered, bucket=which, conditions=outer_conditions)


def check_not_a_variable(values: Sequence[tf.Tensor]) -> None:
    """Refuses a row that shares memory with a ref variable, and so changes while in its queue."""
    for value in values:
        op = value.op
        while op.type in _SHARE_MEMORY:
            op = op.inputs[0].op
        if ops.kind(op) == "Variable":
            cause = f"its rows hold variable '{op.name}' itself, and change with it while they wait"
            raise Unsupported("unsupported-op", cause, value.op)


def as_enqueued(function: Function, enqueue: Enqueue) -> Function:
    """Adds the enqueue op's check of the shapes to the function that computes `enqueue.results`.

    A conditional enqueue gets a last output that tells whether the row is kept, and a bucketing
    enqueue has its bucket before that.
    """
    count = len(enqueue.values)
    values, rest = list(function.outputs[:count]), list(function.outputs[count:])
    declared = enqueue.queues[0].get_attr("shapes") if enqueue.queues else ()
    row_axis = tf.TensorShape([None] if enqueue.many else [])
    with function.outputs[0].graph.as_default():
        tests = []
        if enqueue.bucket is not None:
            bucket = tf.reshape(rest.pop(0), [])
            tests += [bucket >= 0, bucket < len(enqueue.queues)]
        for predicate, (_, wanted) in zip(rest, enqueue.conditions, strict=True):
            tests.append(tf.equal(tf.reshape(predicate, []), wanted))
        keep = [tf.reduce_all(tests)] if tests else []
        for index, proto in enumerate(declared):
            if values[index].dtype != enqueue.values[index].dtype.base_dtype:
                continue  # A SparseTensor, packed into strings.
            shape = row_axis.concatenate(tf.TensorShape(proto))
            name = f"{enqueue.op.name}/component_{index}"
            values[index] = _checked(values[index], shape, keep, name)
        if enqueue.many and not all(any(v is t for t in function.inputs) for v in values):
            values = _with_equal_lengths(values, keep, enqueue.op.name)
    outputs = values + ([] if enqueue.bucket is None else [bucket]) + keep
    return Function(function.inputs, tuple(outputs), function.effects)


def _with_equal_lengths(
    values: list[tf.Tensor], keep: list[tf.Tensor], name: str
) -> list[tf.Tensor]:
    """The values of an `enqueue_many`, which fail unless all of them hold as many rows."""
    known = {value.shape.as_list()[0] if value.shape.rank else None for value in values}
    if len(values) == 1 or (len(known) == 1 and None not in known):
        return values
    lengths = tf.stack([tf.shape(value)[0] for value in values])
    is_fine = tf.reduce_any([tf.reduce_all(tf.equal(lengths, lengths[0])), *(~k for k in keep)])
    message = "All components must have the same number of rows, but they have"
    check = tf.raw_ops.Assert(condition=is_fine, data=[message, lengths], name=name + "/lengths")
    with tf.control_dependencies([check]):
        return [tf.identity(values[0]), *values[1:]]


def _checked(
    value: tf.Tensor, shape: tf.TensorShape, keep: list[tf.Tensor], name: str
) -> tf.Tensor:
    if value.shape.is_subtype_of(shape):
        return value
    if keep:
        # A row that is not kept never meets the queue, so it may have any shape.
        filler = [0 if size is None else size for size in shape.as_list()]
        kept = value
        value = tf.cond(keep[0], lambda: kept, lambda: tf.zeros(filler, kept.dtype))
    if not value.shape.is_compatible_with(shape):
        # Hidden from shape inference, the mismatch is raised when the row arrives, as in TF1.
        value = tf.compat.v1.placeholder_with_default(value, None)
    return tf.ensure_shape(value, shape, name)
