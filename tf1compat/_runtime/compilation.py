"""One network of runners, compiled for Sessions."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Sequence

import tensorflow.compat.v2 as tf

from tf1compat import _tensorflow
from tf1compat._compiler import ops, passes, plan
from tf1compat._compiler.delivery import Delivery, batch_by_batch, row_by_row
from tf1compat._compiler.describe import describe
from tf1compat._compiler.network import Link, Network
from tf1compat._compiler.planner import Planner
from tf1compat._compiler.travel import send_to_workers
from tf1compat._reasons import Unsupported, location_of
from tf1compat._report import Pipeline
from tf1compat._runtime.program import Program
from tf1compat._settings import Settings


class Compilation:
    """The plans and the Program of a network. Raises `Unsupported` if it needs real queues.

    Attributes:
        deliveries: For each outlet, and each queue that the script competes with runners for, its
            chunks before any pass.
        entries: What the report says about each outlet.
    """

    def __init__(
        self, network: Network, all_links: Sequence[Link], settings: Settings, has_accelerator: bool
    ) -> None:
        self.network = network
        self.planner = Planner(network, all_links=all_links)
        self.deliveries: dict[tf.Operation, Delivery] = {}
        self.entries: dict[tf.Operation, Pipeline] = {}
        self._graph = network.links[0].fills[0].graph
        self._copies: dict[tf.Operation, tuple[Program, Delivery]] = {}
        plans = {queue: self._plan_outlet(queue, settings) for queue in network.outlets}
        for queue in self.planner.taken_by_script:
            self.deliveries[queue] = row_by_row(queue, self.planner.queue(queue))
            plans[queue] = self.deliveries[queue].plan
        _check_devices(self._graph, [d.plan for d in self.deliveries.values()], has_accelerator)
        self.program = Program(self._graph, plans)

    def _plan_outlet(self, queue: tf.Operation, settings: Settings) -> plan.Plan:
        rows, stays_local = self.planner.queue(queue), None
        if settings.service:
            rows, stays_local = send_to_workers(rows, settings.service)
        self.deliveries[queue] = batch_by_batch(queue, rows)
        chunks = self.deliveries[queue].plan
        chunks, applied = passes.optimize(chunks) if settings.optimize else (chunks, ())
        self.entries[queue] = dataclasses.replace(
            stock_entry(queue),
            engine="data",
            passes=applied,
            plan=describe(chunks),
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


def _check_devices(graph: tf.Graph, plans: Collection[plan.Plan], has_accelerator: bool) -> None:
    """A dataset runs on the first CPU, and cannot open what another device holds."""
    for function in (function for root in plans for function in plan.functions(root)):
        names = [op.name for op in function.ops if ops.kind(op) in {"Variable", *ops.SPARSE_MAPS}]
        names += [name.partition(":")[0] for name in function.captures]
        for op in map(graph.get_operation_by_name, names):
            device = tf.DeviceSpec.from_string(op.device)
            if device.device_type == "CPU":
                is_away = _tensorflow.is_stateful(op) and bool(device.device_index)
            else:
                is_numeric = ops.kind(op) in ops.VARIABLES and op.get_attr("dtype") != tf.string
                is_away = has_accelerator and is_numeric
            if is_away:
                cause = f"its preprocessing needs '{op.name}', which may be on another device"
                raise Unsupported("other-device", cause, op)
