"""Reads from a TF1 graph what its pipeline leaves to chance."""

from __future__ import annotations

import collections
import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops

_BATCHERS = {"QueueDequeueMany", "QueueDequeueUpTo", "ReaderReadUpTo"}


@dataclasses.dataclass(frozen=True)
class PipelineInfo:
    """The ways in which two runs of one pipeline may differ, and how its rows are delivered.

    Attributes:
        random: The components whose values differ from run to run.
        shuffles: Whether the order of the rows is random on purpose.
        races: Whether threads that share a queue decide the order.
        seeded: Whether some random op has a seed, so that two runs are not independent.
        seeded_order: Whether a shuffle has a seed, so that its order may be the same in each run.
        batched: Whether an element is several rows.
        padded: Whether a row's shape may depend on the rest of its batch.
        has_epochs: Whether an epoch counter limits the input.
        endless: Whether nothing at all can end the input.
        capacity: How many rows the shuffle queues hold at most.
    """

    random: frozenset[str]
    shuffles: bool
    races: bool
    seeded: bool
    seeded_order: bool
    batched: bool
    padded: bool
    has_epochs: bool
    endless: bool
    capacity: int

    @property
    def ordered(self) -> bool:
        """Whether every run gives the rows in the same order."""
        return not (self.shuffles or self.races)

    def fixed(self, components: Iterable[str]) -> list[str]:
        """The components whose values are the same in every run."""
        return [name for name in components if name not in self.random]


class PipelineGraph:
    """The ops that lead to a pipeline's components, followed through its queues."""

    def __init__(self, graph: tf.Graph, components: Mapping[str, Sequence[tf.Tensor]]) -> None:
        self._components = components
        self._enqueues: dict[tf.Operation, list[tf.Operation]] = collections.defaultdict(list)
        for runner in graph.get_collection(tf.compat.v1.GraphKeys.QUEUE_RUNNERS):
            for thread in runner.enqueue_ops:
                upstream = ops.ancestors([getattr(thread, "op", thread)])
                for op in _of_kind(upstream, ops.ENQUEUES):
                    self._enqueues[ops.queue_of(op)].append(op)
        self._ops = self._upstream(t.op for tensors in components.values() for t in tensors)
        self.queues = _of_kind(self._ops, ops.ALL_QUEUES)
        self.shuffle_queues = _of_kind(self.queues, {"RandomShuffleQueue"})

    def unfed_queues(self) -> list[tf.Operation]:
        """The queues that the pipeline takes from and that no runner fills."""
        return [queue for queue in self.queues if not self._enqueues[queue]]

    def info(self) -> PipelineInfo:
        """What the ops leave to chance."""
        draws = _of_kind(self._ops, ops.RANDOM)
        shuffles = bool(self.shuffle_queues) or any(
            _shuffles(op) and not ops.is_seeded(op) for op in draws
        )
        races = any(len(self._enqueues[queue]) > 1 for queue in self.queues)
        seeded_order = any(queue.get_attr("seed2") for queue in self.shuffle_queues) or any(
            _shuffles(op) and ops.is_seeded(op) for op in draws
        )

        def is_random(op: tf.Operation) -> bool:
            # If the order of rows varies, a seeded op gives its values to different rows.
            replayed = ops.is_seeded(op) and not (shuffles or races)
            return ops.kind(op) in ops.RANDOM and not (replayed or _is_producer_shuffle(op))

        return PipelineInfo(
            random=frozenset(
                name for name, parts in self._components.items() if self._depends(parts, is_random)
            ),
            shuffles=shuffles,
            races=races,
            seeded=seeded_order or any(map(ops.is_seeded, draws)),
            seeded_order=seeded_order,
            batched=bool(_of_kind(self._ops, _BATCHERS)),
            padded=any(ops.kind(queue) == "PaddingFIFOQueue" for queue in self.queues),
            has_epochs=bool(_of_kind(self._ops, ops.COUNTERS)),
            endless=not any(map(_may_end, self._ops)),
            capacity=sum(max(queue.get_attr("capacity"), 0) for queue in self.shuffle_queues),
        )

    def rows_per_item(self, queue: tf.Operation) -> int:
        """At most how many rows one item of a queue stands for."""
        batchers = _of_kind(self._upstream(self._enqueues[queue]), {"QueueDequeueMany"})
        return math.prod(int(tf.get_static_value(op.inputs[1]) or 1) for op in batchers)

    def _upstream(self, roots: Iterable[tf.Operation]) -> list[tf.Operation]:
        def before(op: tf.Operation) -> Iterator[tf.Operation]:
            yield from ops.predecessors(op)
            yield from self._enqueues.get(op, ())

        return ops.ancestors(roots, before)

    def _depends(self, tensors: Iterable[tf.Tensor], test: Callable[[tf.Operation], bool]) -> bool:
        """Whether the values depend on an op that passes the test. Queues keep components apart."""
        pending, seen = list(tensors), set()
        while pending:
            tensor = pending.pop()
            if tensor.name in seen:
                continue
            seen.add(tensor.name)
            if test(tensor.op):
                return True
            pending += tensor.op.inputs
            if ops.kind(tensor.op) in ops.DEQUEUES | ops.READS:
                slot = tensor.value_index if ops.kind(tensor.op) in ops.DEQUEUES else 0
                pending += [op.inputs[1 + slot] for op in self._enqueues[ops.queue_of(tensor.op)]]
        return False


def _of_kind(candidates: Iterable[tf.Operation], kinds: set[str]) -> list[tf.Operation]:
    return [op for op in candidates if ops.kind(op) in kinds]


def _may_end(op: tf.Operation) -> bool:
    is_generator = op.type in ops.PYTHON and not op.inputs
    return is_generator or op.type in ops.COUNTERS or op.type.startswith("IteratorGetNext")


def _is_producer_shuffle(op: tf.Operation) -> bool:
    if op.type != "RandomShuffle":
        return False
    users = op.outputs[0].consumers()
    # With an epoch limit, the rows pass through an Identity that waits for the counter.
    users = [
        u for op in users for u in (op.outputs[0].consumers() if op.type == "Identity" else [op])
    ]
    return all(ops.kind(user) == "QueueEnqueueMany" for user in users)


def _shuffles(op: tf.Operation) -> bool:
    """Whether the op is a producer's shuffle of more than one row."""
    return _is_producer_shuffle(op) and op.inputs[0].shape[:1].num_elements() != 1
