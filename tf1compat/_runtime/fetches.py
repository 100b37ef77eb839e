"""What one `Session.run` asks of the graph's queues and readers."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._tf import graphs

READER_COUNTERS = {"ReaderNumRecordsProduced", "ReaderNumWorkUnitsCompleted"}

_GIVE_PARTS = {"DecodeCSV", "ParseExample", "ParseSingleExample", *ops.CONSUMERS}
_UPDATES = ("Apply", "Assign", "ResourceApply", "ResourceSparseApply", "SparseApply")

Walk = Callable[[tf.Operation], Iterable[tf.Operation]]


@dataclasses.dataclass(frozen=True)
class Take:
    """A dequeue or read op whose outputs can be supplied from outside.

    Attributes:
        size: The tensor that says how many rows it takes, if it takes several.
        count: The value of `size`, if that is constant.
        outputs: (index, feed key) for each output that the call uses, and does not feed itself.
        can_take_none: Whether it can be told to take 0 rows, should a control edge make it run.
    """

    op: tf.Operation
    queue: tf.Operation
    is_read: bool
    allow_fewer: bool
    size: tf.Tensor | None
    count: int | None
    outputs: tuple[tuple[int, object], ...]
    can_take_none: bool


@dataclasses.dataclass(frozen=True)
class QueueUses:
    """The queue-related ops of a call, by what can be done about them.

    Attributes:
        takes: Ops that take rows.
        measurements: Size ops that only summaries read, and readers' counters.
        closes: The close ops, if the call does nothing else.
        real: Ops that need the real queue, each with that queue.
        counters: The call's variables that a CountUpTo op counts in, each with whether it is set.
        extra_targets: The ops right after each tensor that is fed in place of being computed.
            Grappler may replace an op by a control edge to its inputs, as it does for a known
            shape, and a dequeue behind such an edge would run. It leaves a call's targets in place.
        parts: For a call that only evaluates tensors, the indices of the outputs that it uses of
            each op that gives a row in several parts, if it leaves some of those out.
        has_model: Whether such a call reads a variable.
        choices: Each op that takes inside a cond or a loop, or through `QueueBase.from_list`, with
            each queue that it may take from.
        barrier_ops: The ops on Barriers, in which contrib's state saver keeps its sequences.
    """

    takes: tuple[Take, ...] = ()
    measurements: tuple[tf.Operation, ...] = ()
    closes: tuple[tf.Operation, ...] = ()
    real: tuple[tuple[tf.Operation, tf.Operation], ...] = ()
    counters: tuple[tuple[tf.Operation, bool], ...] = ()
    extra_targets: tuple[tf.Operation, ...] = ()
    parts: Mapping[tf.Operation, frozenset[int]] = dataclasses.field(default_factory=dict)
    has_model: bool = False
    choices: tuple[tuple[tf.Operation, tf.Operation], ...] = ()
    barrier_ops: tuple[tf.Operation, ...] = ()

    @functools.cached_property
    def consumers(self) -> list[tuple[tf.Operation, tf.Operation]]:
        """Each dequeue and read op, with its queue."""
        others = [(op, queue) for op, queue in self.real if ops.kind(op) in ops.CONSUMERS]
        return [*((take.op, take.queue) for take in self.takes), *others]

    @functools.cached_property
    def enqueues(self) -> list[tuple[tf.Operation, tf.Operation]]:
        """Each enqueue op, with its queue."""
        return [(op, queue) for op, queue in self.real if ops.kind(op) in ops.ENQUEUES]

    @functools.cached_property
    def queues(self) -> frozenset[tf.Operation]:
        """Every queue that the call touches."""
        measured = [queue for op in self.measurements for queue in queues_behind(op.inputs[0].op)]
        closed = map(ops.queue_of, self.closes)
        return frozenset(
            [*(t.queue for t in self.takes), *measured, *closed, *dict(self.real).values()]
        )


def find_uses(
    fetches: Sequence[tf.Tensor], targets: Sequence[tf.Operation], feeds: Collection[tf.Tensor]
) -> QueueUses:
    """Walks back from the fetches and targets, as far as the feeds."""
    fed = {tensor.name for tensor in feeds}

    def before(op: tf.Operation) -> list[tf.Operation]:
        inputs = [t.op for t in op.inputs if not fed or t.name not in fed]
        return inputs + op.control_inputs

    roots = [*(tensor.op for tensor in fetches), *targets]
    needed = ops.ancestors(roots, before)
    counters = _counters(needed)
    resources = {op for op in needed if not op.inputs and _is_queue_or_reader(op)}
    others = [op for op in needed if op not in resources and op.type != "NoOp"]
    if others and not fetches and all(ops.kind(op) == "QueueClose" for op in others):
        return QueueUses(closes=tuple(others))

    users = {user for resource in resources for user in resource.outputs[0].consumers()}
    controls = {control for op in needed for control in op.control_inputs} if users else set()
    takes, measurements, real = [], [], []
    fetched, is_needed = {tensor.name for tensor in fetches}, set(needed).__contains__
    for op in filter(users.__contains__, needed):
        used = [t for t in op.outputs if t.name in fetched or any(map(is_needed, t.consumers()))]
        if take := _as_take(op, used, fed, fetched, op in controls):
            takes.append(take)
        elif op not in controls and _is_measurement(op, roots, before):
            measurements.append(op)
        else:
            handles = [tensor.op for tensor in op.inputs if tensor.op in resources]
            real += [(op, queue) for resource in handles for queue in queues_behind(resource)]
    # A handle that leaves the Session may be used for anything.
    real += [(t.op, queue) for t in fetches if t.op in resources for queue in queues_behind(t.op)]

    cuts = [tensor for take in takes for tensor in take.op.outputs]
    cuts += [tensor for tensor in feeds if tensor.op.type != "Placeholder"]
    after_cuts = {op for tensor in cuts for op in tensor.consumers()} - users
    extra_targets = tuple(filter(after_cuts.__contains__, needed))
    parts = _parts(fetches, needed) if takes and not targets else {}
    has_model = bool(parts) and any(ops.kind(op) in ops.VARIABLES for op in needed)
    return QueueUses(
        takes=tuple(takes),
        measurements=tuple(measurements),
        real=tuple(real),
        counters=counters,
        extra_targets=extra_targets,
        parts=parts,
        has_model=has_model,
        choices=_choices(op for op in needed if op not in users) if real else (),
        barrier_ops=tuple(op for op in needed if op.type.startswith("Barrier")) if real else (),
    )


def _choices(indirect: Iterable[tf.Operation]) -> tuple[tuple[tf.Operation, tf.Operation], ...]:
    def holders(op: tf.Operation) -> list[tf.Operation]:
        return [tensor.op for tensor in op.inputs if tensor.dtype == tf.resource]

    return tuple(
        (op, queue)
        for op in indirect
        if ops.kind(op) in ops.CONSUMERS
        for queue in ops.ancestors([ops.queue_of(op)], holders)
        if ops.kind(queue) in ops.ALL_QUEUES
    )


def _parts(
    fetches: Sequence[tf.Tensor], needed: Sequence[tf.Operation]
) -> dict[tf.Operation, frozenset[int]]:
    makers = [op for op in needed if ops.kind(op) in _GIVE_PARTS and len(op.outputs) > 1]
    if not makers or any(op.type.startswith(_UPDATES) or ops.is_summary(op) for op in needed):
        return {}
    used = {tensor.name for tensor in (*fetches, *(t for op in needed for t in op.inputs))}
    parts = {op: frozenset(t.value_index for t in op.outputs if t.name in used) for op in makers}
    return {op: indices for op, indices in parts.items() if 0 < len(indices) < len(op.outputs)}


def _is_measurement(op: tf.Operation, roots: Sequence[tf.Operation], before: Walk) -> bool:
    if ops.kind(op) != "QueueSize":
        return ops.kind(op) in READER_COUNTERS
    return op not in ops.ancestors(roots, lambda step: () if ops.is_summary(step) else before(step))


def _is_queue_or_reader(op: tf.Operation) -> bool:
    return ops.kind(op) in ops.ALL_QUEUES or _is_reader(op)


def queues_behind(resource: tf.Operation) -> set[tf.Operation]:
    """The queue itself, or those that a reader takes its file names from."""
    if not _is_reader(resource):
        return {resource}
    return {ops.queue_of(op) for op in ops.users(resource) if ops.kind(op) in ops.READS}


def _is_reader(op: tf.Operation) -> bool:
    return ops.kind(op).endswith("Reader") and not op.inputs


def _counters(needed: Sequence[tf.Operation]) -> tuple[tuple[tf.Operation, bool], ...]:
    variables = [op for op in needed if ops.kind(op) in ops.VARIABLES]
    counters = [v for v in variables if any(op.type in ops.COUNTERS for op in ops.users(v))]
    assigned = {op.inputs[0].op for op in needed if counters and op.type.startswith("Assign")}
    return tuple((variable, variable in assigned) for variable in counters)


def _as_take(
    op: tf.Operation,
    used: Sequence[tf.Tensor],
    fed: Collection[str],
    fetched: Collection[str],
    is_control: bool,
) -> Take | None:
    kind = ops.kind(op)
    if kind not in ops.DEQUEUES | ops.READS or not ops.is_plain(op):
        return None
    queue, size, count = ops.queue_of(op), ops.size_of(op), None
    if ops.kind(queue) not in ops.ALL_QUEUES:
        return None
    if size is not None:
        if kind in ops.DEQUEUES and not queue.get_attr("shapes"):
            return None
        if size.op.type == "Const" and size.name not in fed:
            count = int(tf.get_static_value(size))
        elif not all(map(_is_repeatable, ops.ancestors([size.op]))):
            return None
    is_private = size is not None and len(size.consumers()) == 1 and size.name not in fetched
    can_take_none = is_private and kind in ops.DEQUEUES
    if is_control and not can_take_none:
        return None
    outputs = tuple((t.value_index, t.ref()) for t in used if t.name not in fed)
    return Take(
        op, queue, kind in ops.READS, kind.endswith("UpTo"), size, count, outputs, can_take_none
    )


def _is_repeatable(op: tf.Operation) -> bool:
    """Whether running the op beforehand, on its own, gives the value that the call would see."""
    reads_variable = ops.kind(op) in ops.VARIABLES | ops.VARIABLE_READS
    return reads_variable or not (graphs.is_stateful(op) or op.type.startswith("Assign"))
