"""Finds the runners that belong together, and decides whether they can move to tf.data."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterable, Sequence

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.consumers import reads_names
from tf1compat._compiler.frontend.enqueues import Enqueue, read_runner
from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops
from tf1compat._tf.protocols import Runner


@dataclasses.dataclass(frozen=True, eq=False)
class RunnerInfo:
    """The queues that one runner connects.

    Attributes:
        fills: The queues that it enqueues to.
        drains: The queues that it takes from.
        seeded: The names of the seeded random ops that it runs.
    """

    queue_runner: Runner
    fills: tuple[tf.Operation, ...]
    drains: tuple[tf.Operation, ...]
    seeded: frozenset[str]

    @classmethod
    def of(cls, runner: Runner) -> RunnerInfo:
        """Follows the runner's enqueue ops, whatever they do."""
        steps = ops.ancestors(map(ops.as_op, runner.enqueue_ops))
        fills = [ops.queue_of(op) for op in steps if ops.kind(op) in ops.ENQUEUES]
        drains = [ops.queue_of(op) for op in steps if ops.kind(op) in ops.CONSUMERS]
        own = ops.as_op(getattr(runner.queue, "queue_ref", runner.queue))
        seeded = frozenset(op.name for op in steps if ops.is_seeded(op))
        filled, drained = tuple(dict.fromkeys(fills or [own])), tuple(dict.fromkeys(drains))
        return cls(runner, filled, drained, seeded)


class Network:
    """Runners that are connected by their queues. All of them move to tf.data, or none.

    Args:
        runners: The runners, in the order in which the script built them.

    Attributes:
        feeders: For each queue, the runner that fills it.
    """

    def __init__(self, runners: Sequence[RunnerInfo]) -> None:
        self.runners = tuple(runners)
        self.feeders = {queue: runner for runner in runners for queue in runner.fills}

    @classmethod
    def around(cls, queues: Iterable[tf.Operation], runners: Sequence[RunnerInfo]) -> Network:
        """Finds one network among a graph's runners.

        Args:
            queues: The queues to start from.
            runners: All the runners of the graph.

        Returns:
            The runners that are connected to the queues, upstream or downstream.
        """
        reached, members = set(queues), set()
        while found := [
            runner
            for runner in runners
            if runner not in members and reached & {*runner.fills, *runner.drains}
        ]:
            members.update(found)
            reached.update(queue for runner in found for queue in (*runner.fills, *runner.drains))
        return cls([runner for runner in runners if runner in members])

    @property
    def outputs(self) -> list[tf.Operation]:
        """The queues that no runner takes from. Each is the end of one pipeline."""
        drained = {queue for runner in self.runners for queue in runner.drains}
        return [queue for queue in self.feeders if queue not in drained]

    def upstream(self, queue: tf.Operation) -> list[RunnerInfo]:
        """The queue's runner, and every runner that its input passes through."""
        found = [self.feeders[queue]]
        for runner in found:
            for feeder in map(self.feeders.get, runner.drains):
                if feeder and feeder not in found:
                    found.append(feeder)
        return found

    def read(self) -> dict[RunnerInfo, tuple[Enqueue, ...]]:
        """The enqueues of every runner. Raises `Unsupported` if any queue has to stay real."""
        for read in (op for queue in self.feeders for op in ops.users(queue, ops.READS)):
            if (reader := ops.origin(read.inputs[0])).type == "LMDBReader":
                cause = "its reader is an LMDBReader, whose kernel TensorFlow has removed"
                raise Unsupported("removed-reader", cause, reader)
        enqueues = {runner: read_runner(runner.queue_runner) for runner in self.runners}
        for runner in self.runners:
            for queue in runner.fills:
                _check_queue(queue, runner, sum(queue in r.fills for r in self.runners))
            for queue in runner.drains:
                self.check_input(queue)
                if runner in self.upstream(queue):
                    raise Unsupported("custom-runner", "its runners form a cycle", queue)
        return enqueues

    def check_input(self, queue: tf.Operation) -> None:
        """Raises `Unsupported` unless a dataset can replace a queue that a runner takes from."""
        name = ops.display_name(queue)
        if queue not in self.feeders:
            if op := placeholder_behind(queue):
                cause = f"Python feeds its input, '{name}', through placeholder '{op.name}'"
                raise Unsupported("python-fed-queue", cause, op)
            raise Unsupported("python-fed-queue", f"no runner fills its input, '{name}'", queue)
        for op in ops.users(queue, ops.READS):
            _check_reader(ops.origin(op.inputs[0]))
        for op in self.inspections(queue):
            cause = f"the script uses its input, '{name}', in '{op.name}'"
            raise Unsupported("queue-inspected", cause, op)

    def inspections(self, queue: tf.Operation) -> list[tf.Operation]:
        """The script's ops that need more of a queue than its rows, such as its size."""
        closers = runner_closers(self.feeders[queue].queue_runner)
        return [
            op
            for op in ops.users(queue)
            if not (
                (ops.kind(op) in ops.CONSUMERS and ops.is_plain(op))
                or ops.kind(op) in ops.ENQUEUES
                or op in closers
                or (ops.kind(op) == "QueueSize" and _only_summarised(op))
            )
        ]


def placeholder_behind(queue: tf.Operation) -> tf.Operation | None:
    """A placeholder that one of the queue's enqueue ops needs."""
    steps = ops.ancestors(ops.users(queue, ops.ENQUEUES))
    return next((op for op in steps if ops.kind(op) == "Placeholder"), None)


def _check_queue(queue: tf.Operation, runner: RunnerInfo, feeders: int) -> None:
    if ops.kind(queue) not in ops.QUEUES:
        raise Unsupported("unsupported-queue", f"it is a {ops.kind(queue)}", queue)
    if {tf.resource, tf.variant} & set(queue.get_attr("component_types")):
        raise Unsupported("unsupported-queue", "it holds handles", queue)
    if not 0 <= ops.held_back(queue) < ops.capacity_of(queue):
        raise Unsupported("unsupported-queue", "its capacity leaves no room for a row", queue)
    if feeders > 1:
        raise Unsupported("several-runners", f"{feeders} runners fill it", queue)
    if name := queue.get_attr("shared_name"):
        others = [op for op in queue.graph.get_operations() if ops.kind(op) in ops.ALL_QUEUES]
        if sum(op.get_attr("shared_name") == name for op in others) > 1:
            raise Unsupported("shared-queue", f"it is shared as '{name.decode()}'", queue)
    enqueues = set(ops.users(queue, ops.ENQUEUES))
    if len(enqueues) > 1:
        for op in enqueues - set(ops.ancestors(map(ops.as_op, runner.queue_runner.enqueue_ops))):
            raise Unsupported("python-fed-queue", f"the script fills it too, by '{op.name}'", op)


def _check_reader(reader: tf.Operation) -> None:
    users = ops.users(reader)
    for op in users:
        if ops.kind(op) not in ops.READS:
            cause = f"the script uses its reader's state in '{op.name}'"
            raise Unsupported("reader-state", cause, op)
    if len({ops.queue_of(op) for op in users}) > 1 and not reads_names(reader):
        raise Unsupported("reader-state", "its reader serves several queues", reader)


def _only_summarised(size: tf.Operation) -> bool:
    def after(op: tf.Operation) -> Collection[tf.Operation]:
        return () if ops.is_summary(op) else [c for t in op.outputs for c in t.consumers()]

    return all(ops.is_summary(op) or after(op) for op in ops.ancestors([size], after))


def runner_closers(runner: Runner) -> dict[tf.Operation, bool]:
    """The close ops that the runner itself runs, each with whether it cancels."""
    steps = ops.ancestors(map(ops.as_op, (runner.close_op, runner.cancel_op)))
    closes = [op for op in steps if ops.kind(op) == "QueueClose"]
    return {op: op.get_attr("cancel_pending_enqueues") for op in closes}
