"""One network of runners, compiled for Sessions."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, passes, plan
from tf1compat._compiler.backends.delivery import Delivery, batch_by_batch, row_by_row
from tf1compat._compiler.backends.distribute import send_to_workers
from tf1compat._compiler.backends.program import Program
from tf1compat._compiler.describe import describe
from tf1compat._compiler.frontend.network import Network, RunnerInfo
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._config import Settings
from tf1compat._diagnostics.reasons import Unsupported, location_of
from tf1compat._diagnostics.report import Pipeline
from tf1compat._graph import ops
from tf1compat._tf import graphs


@dataclasses.dataclass(frozen=True)
class Target:
    """What the compiler has to know about a Session.

    Attributes:
        has_accelerator: Whether it has a device other than CPUs.
        most_threads: Its `inter_op_parallelism_threads`, if that sets a limit.
    """

    has_accelerator: bool = False
    most_threads: int | None = None


class Compilation:
    """The plans and the Program of a network. Raises `Unsupported` if it needs real queues.

    Attributes:
        deliveries: For each outlet, and each queue that the script competes with runners for, its
            chunks before any pass.
        entries: What the report says about each outlet.
    """

    def __init__(
        self,
        network: Network,
        all_runners: Sequence[RunnerInfo],
        settings: Settings,
        target: Target,
    ) -> None:
        self.network = network
        self.planner = Planner(network, all_runners=all_runners)
        self.deliveries: dict[tf.Operation, Delivery] = {}
        self.entries: dict[tf.Operation, Pipeline] = {}
        self._graph = network.runners[0].fills[0].graph
        self._copies: dict[tf.Operation, tuple[Program, Delivery]] = {}
        plans = {queue: self._plan_output(queue, settings) for queue in network.outputs}
        for queue in self.planner.taken_by_script:
            self.deliveries[queue] = row_by_row(queue, self.planner.queue(queue))
            plans[queue] = self.deliveries[queue].plan
        for delivery in self.deliveries.values():
            _check_devices(self._graph, delivery.plan, target.has_accelerator)
            _check_python(delivery.plan, target.most_threads)
        pools = [queue for queue, d in self.deliveries.items() if d.shuffles_in_buffer]
        self.program = Program(self._graph, plans, pools, target.most_threads)

    def _plan_output(self, queue: tf.Operation, settings: Settings) -> plan.Plan:
        rows, stays_local = self.planner.queue(queue), None
        if settings.service:
            rows, stays_local = send_to_workers(rows, settings.service)
        self.deliveries[queue] = batch_by_batch(queue, rows, bool(self.network.inspections(queue)))
        chunks = self.deliveries[queue].plan
        chunks, applied = passes.optimize(chunks) if settings.optimize else (chunks, ())
        self.entries[queue] = dataclasses.replace(
            stock_entry(queue),
            engine="data",
            passes=applied,
            plan=describe(chunks, self.deliveries[queue].shuffles_in_buffer),
            stays_local=stays_local,
        )
        return chunks

    def copy_of(self, queue: tf.Operation) -> tuple[Program, Delivery]:
        """A Program that gives an inner queue's rows once more, and takes none from the outlets."""
        if queue not in self._copies:
            delivery = row_by_row(queue, self.planner.queue(queue))
            self._copies[queue] = Program(self._graph, {queue: delivery.plan}), delivery
        return self._copies[queue]


def stock_entry(queue: tf.Operation) -> Pipeline:
    """The report's entry for a pipeline on stock runners."""
    return Pipeline(ops.display_name(queue), location_of(queue), "queues")


def _check_python(root: plan.Plan, most_threads: int | None) -> None:
    for stage in plan.walk(root):
        if isinstance(stage, plan.Shuffle) and analysis.has_python_source(stage):
            # A dataset's pool grows only while its consumer waits, and Python may wait for that.
            cause = f"a py_func fills shuffle queue '{ops.display_name(stage.origin)}' for a runner"
            raise Unsupported("python-before-shuffle", cause, stage.origin)
        if most_threads == 1 and isinstance(stage, plan.Map) and stage.function.calls_python:
            cause = "the Session lets no other op run beside its py_func"
            raise Unsupported("one-thread", cause, stage.origin)


def _check_devices(graph: tf.Graph, root: plan.Plan, has_accelerator: bool) -> None:
    """A dataset runs on the first CPU, and cannot open what another device holds."""
    for function in plan.functions(root):
        names = [op.name for op in function.ops if ops.kind(op) in {"Variable", *ops.SPARSE_MAPS}]
        names += [name.partition(":")[0] for name in function.captures]
        for op in map(graph.get_operation_by_name, names):
            device = tf.DeviceSpec.from_string(op.device)
            if device.device_type == "CPU":
                is_away = graphs.is_stateful(op) and bool(device.device_index)
            else:
                is_numeric = ops.kind(op) in ops.VARIABLES and op.get_attr("dtype") != tf.string
                is_away = has_accelerator and is_numeric
            if is_away:
                cause = f"its preprocessing needs '{op.name}', which may be on another device"
                raise Unsupported("other-device", cause, op)
