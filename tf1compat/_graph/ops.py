"""The op types that the compiler knows, and walks over graphs of them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf.hidden_ops import is_hidden

QUEUES = {"FIFOQueue", "PaddingFIFOQueue", "RandomShuffleQueue"}
ALL_QUEUES = QUEUES | {"PriorityQueue"}
ENQUEUES = {"QueueEnqueue", "QueueEnqueueMany"}
DEQUEUES = {"QueueDequeue", "QueueDequeueMany", "QueueDequeueUpTo"}
READS = {"ReaderRead", "ReaderReadUpTo"}
COUNTERS = {"CountUpTo", "ResourceCountUpTo"}
# Ops that take from a queue, and all the ops at which an enqueue gets its next input.
CONSUMERS = DEQUEUES | READS
SOURCES = CONSUMERS | COUNTERS

PYTHON = {"PyFunc", "PyFuncStateless", "EagerPyFunc"}
ITERATORS = {"Iterator", "OneShotIterator"}
ITERATOR_READS = {"IteratorGetNext", "IteratorGetNextSync"}
# Ops whose work the compiler cannot see. Each may block, or end the input.
OPAQUE = PYTHON | ITERATOR_READS
PRINTS = {"Print"}
RANDOM = {
    "Multinomial",
    "ParameterizedTruncatedNormal",
    "RandomCrop",
    "RandomGamma",
    "RandomPoisson",
    "RandomShuffle",
    "RandomStandardNormal",
    "RandomUniform",
    "RandomUniformInt",
    "SampleDistortedBoundingBox",
    "TruncatedNormal",
    "UniformCandidateSampler",
    "LogUniformCandidateSampler",
}
VARIABLES = {"Variable", "VarHandleOp"}
VARIABLE_READS = {"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape"}
# Ops through which the script can observe when, and in which order, rows were processed.
OBSERVABLE = OPAQUE | PRINTS | VARIABLES | VARIABLE_READS
TABLES = {"HashTable", "MutableHashTable", "MutableHashTableOfTensors", "MutableDenseHashTable"}
TABLE_READS = {"LookupTableFind", "LookupTableSize"}
SPARSE_STORES = {"AddSparseToTensorsMap", "AddManySparseToTensorsMap"}
SPARSE_MAPS = SPARSE_STORES | {"TakeManySparseFromTensorsMap"}
# How the kinds of ops begin that take far longer than starting an op does.
COSTLY = ("Decode", "Resize", "Adjust", "ReadFile", "Conv", "CropAndResize", "ImageProjective")

SWITCHES = {"Switch", "RefSwitch"}
MERGES = {"Merge", "RefMerge"}
ENTERS = {"Enter", "RefEnter"}
_EXITS = {"Exit", "RefExit"}
_BACK_EDGES = {"NextIteration", "RefNextIteration"}
CONTROL_FLOW = SWITCHES | MERGES | ENTERS | _EXITS | _BACK_EDGES | {"LoopCond"}
# A FakeQueue gives a queue's handle the type that the oldest readers take.
_PASS_HANDLES_ON = SWITCHES | ENTERS | {"FakeQueue"}

Depths = dict[tf.Operation, int]


def kind(op: tf.Operation) -> str:
    """The op's type without a "V2" suffix: graphs from before TF 1.0 hold the plain types."""
    return op.type.removesuffix("V2")


def is_costly(op_kind: str) -> bool:
    """Whether an op of this kind is worth a thread of its own."""
    return op_kind.startswith(COSTLY) and op_kind not in ("DecodeRaw", "DecodeCSV")


def as_op(element: tf.Operation | tf.Tensor) -> tf.Operation:
    """The op behind an op or a tensor; runners accept both."""
    return element if isinstance(element, tf.Operation) else element.op


def predecessors(op: tf.Operation) -> Iterator[tf.Operation]:
    """The ops that must run just before this one."""
    for tensor in op.inputs:
        yield tensor.op
    yield from op.control_inputs


def suppliers(op: tf.Operation) -> Iterator[tf.Operation]:
    """The predecessors, and for an op that takes from a queue, the enqueues that fill it."""
    yield from predecessors(op)
    if kind(op) in CONSUMERS:
        yield from users(queue_of(op), ENQUEUES)


def ancestors(
    roots: Iterable[tf.Operation],
    before: Callable[[tf.Operation], Iterable[tf.Operation]] = predecessors,
) -> list[tf.Operation]:
    """The roots and all that leads to them, inputs first apart from the back edges of loops."""
    ordered, seen = [], set()
    pending = list(roots)
    for root in pending:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(before(root)))]
        while stack:
            op, unvisited = stack[-1]
            parent = next(unvisited, None)
            if parent is None:
                ordered.append(op)
                stack.pop()
            elif parent not in seen and parent.type in _BACK_EDGES:
                pending.append(parent)
            elif parent not in seen:
                seen.add(parent)
                stack.append((parent, iter(before(parent))))
    return ordered


def nesting(ordered: Iterable[tf.Operation]) -> Depths:
    """For each op, how many v1 conds and loops its outputs are inside."""
    depths: Depths = {}
    for op in ordered:
        depth = max((depths.get(parent, 0) for parent in predecessors(op)), default=0)
        if op.type in CONTROL_FLOW:
            in_loop = any(t.op.type in _BACK_EDGES or t.op.type == "LoopCond" for t in op.inputs)
            if op.type in ENTERS or (op.type in SWITCHES and not in_loop):
                depth += 1
            elif op.type in _EXITS or (op.type in MERGES and not in_loop):
                depth -= 1
        depths[op] = depth
    return depths


def origin(handle: tf.Tensor) -> tf.Operation:
    """The op that made a handle, which may have been passed into conds and loops since."""
    while handle.op.type in _PASS_HANDLES_ON | {"Identity"}:
        handle = handle.op.inputs[0]
    return handle.op


def users(resource: tf.Operation, kinds: Container[str] | None = None) -> list[tf.Operation]:
    """The script's ops of these kinds on a queue, reader or variable, inside control flow too."""
    found, pending = [], list(resource.outputs[0].consumers())
    while pending:
        op = pending.pop()
        if op.type in _PASS_HANDLES_ON or (op.type == "Identity" and op.outputs[0].consumers()):
            pending += [user for output in op.outputs for user in output.consumers()]
        elif (kinds is None or kind(op) in kinds) and not is_hidden(op.name):
            found.append(op)
    return found


def queue_of(op: tf.Operation) -> tf.Operation:
    """The queue that a queue op acts on, or that a read op takes its file names from."""
    return origin(op.inputs[1 if kind(op) in READS else 0])


def capacity_of(queue: tf.Operation) -> int:
    """The queue's capacity, which TF1 writes as a negative number if there is no limit."""
    capacity = queue.get_attr("capacity")
    return capacity if capacity >= 0 else 2**31 - 1


def held_back(queue: tf.Operation) -> int:
    """How many rows a dequeue leaves in the queue while it is open."""
    return queue.get_attr("min_after_dequeue") if kind(queue) == "RandomShuffleQueue" else 0


def build_on(queue: tf.Operation, op_kind: str, **inputs: Any) -> Any:
    """Builds an op of this kind on the queue, in the version that fits the queue's handle."""
    handle = queue.outputs[0]
    version = "V2" if handle.dtype == tf.resource else ""
    return getattr(tf.raw_ops, op_kind + version)(handle=handle, **inputs)


def size_of(source: tf.Operation) -> tf.Tensor | None:
    """How many rows a dequeue or a read asks for; None if it gives one row, without an axis."""
    return None if kind(source) in ("QueueDequeue", "ReaderRead") else source.inputs[-1]


def is_plain(source: tf.Operation) -> bool:
    """Whether a source op runs unconditionally, straight on its queue, reader or variable."""
    handles = source.inputs[: 2 if kind(source) in READS else 1]
    return not source.control_inputs and all(origin(handle) is handle.op for handle in handles)


def is_summary(op: tf.Operation) -> bool:
    """Whether the op turns a value into a summary."""
    return kind(op).endswith("Summary")


def is_seeded(op: tf.Operation) -> bool:
    """Whether the op draws a reproducible sequence of random values."""
    return kind(op) in RANDOM and bool(op.get_attr("seed") or op.get_attr("seed2"))


def display_name(op: tf.Operation) -> str:
    """A queue's name as the script knows it: "batch" for "batch/fifo_queue"."""
    scope, _, last = op.name.rpartition("/")
    made_by_batcher = last in ("fifo_queue", "padding_fifo_queue", "random_shuffle_queue")
    return scope if scope and made_by_batcher else op.name
