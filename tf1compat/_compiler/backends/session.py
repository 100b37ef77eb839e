"""The back end for Sessions: a graph of iterators that give chunks of each queue's rows."""

from __future__ import annotations

import dataclasses

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler import analysis, plan
from tf1compat._compiler.backends.delivery import Delivery, batch_by_batch, row_by_row
from tf1compat._compiler.backends.distribute import send_to_workers
from tf1compat._compiler.backends.profiling import ProfiledProgram
from tf1compat._compiler.backends.program import Program
from tf1compat._compiler.driver import Output, Outputs
from tf1compat._compiler.frontend.network import Network
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._diagnostics.log import logger, warn_once
from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops
from tf1compat._tf import graphs, private


@dataclasses.dataclass(frozen=True)
class Target:
    """What the compiler has to know about a Session.

    Attributes:
        has_accelerator: Whether it has a device other than CPUs.
        most_threads: Its `inter_op_parallelism_threads`, if that sets a limit.
        has_coordinator: Whether its runners are started with a Coordinator.
    """

    has_accelerator: bool = False
    most_threads: int | None = None
    has_coordinator: bool = True


@dataclasses.dataclass(frozen=True)
class Compilation:
    """The datasets of some queues.

    Attributes:
        program: The ops that run them.
        outputs: Their plans, by queue.
        deliveries: What their chunks hold, by queue.
    """

    program: Program
    outputs: Outputs
    deliveries: dict[tf.Operation, Delivery]


class SessionBackend:
    """Builds a network's output queues, and the inner queues that the script takes rows from."""

    def __init__(self, network: Network, target: Target) -> None:
        self._network, self._target = network, target
        self._deliveries: dict[tf.Operation, Delivery] = {}

    def select(self, planner: Planner) -> Outputs:
        outputs = self._network.outputs
        for queue in outputs:
            rows, stays_local = planner.queue(queue), None
            if service := _config.current().service:
                rows, stays_local = send_to_workers(rows, service)
            delivery = batch_by_batch(queue, rows, bool(self._network.inspections(queue)))
            self._deliveries[queue] = dataclasses.replace(delivery, stays_local=stays_local)
        for queue in planner.taken_by_script:
            self._deliveries[queue] = row_by_row(queue, planner.queue(queue))
        for queue, delivery in self._deliveries.items():
            _check_devices(queue.graph, delivery.plan, self._target.has_accelerator)
            _check_python(delivery.plan, self._target.most_threads)
        return {queue: Output(d.plan, queue in outputs) for queue, d in self._deliveries.items()}

    def build(self, outputs: Outputs) -> Compilation:
        return _build(outputs, self._deliveries, self._target)


@dataclasses.dataclass
class CopyBackend:
    """Builds a second stream of an inner queue's rows, which takes none from the output queues."""

    queue: tf.Operation
    target: Target

    def select(self, planner: Planner) -> Outputs:
        self._delivery = row_by_row(self.queue, planner.queue(self.queue))
        return {self.queue: Output(self._delivery.plan, may_optimize=False)}

    def build(self, outputs: Outputs) -> Compilation:
        return _build(outputs, {self.queue: self._delivery}, self.target)


def _build(
    outputs: Outputs, deliveries: dict[tf.Operation, Delivery], target: Target
) -> Compilation:
    plans = {queue: output.plan for queue, output in outputs.items()}
    pools = [queue for queue, delivery in deliveries.items() if delivery.shuffles_in_buffer]
    program = _program_class()(plans, pools, target.most_threads)
    owner = "a graph of their own" if program.is_private else "the script's graph, for its state"
    logger.debug("the datasets are built in %s", owner)
    return Compilation(program, outputs, deliveries)


def _program_class() -> type[Program]:
    if not _config.current().profile:
        return Program
    if not private.lookup("is_deterministic")():
        return ProfiledProgram
    warn_once(
        "--profile measures only the wait for input, because TensorFlow's op determinism forbids "
        "clocks in a dataset. Turn that off to see stages and ops. [deterministic-profile]"
    )
    return Program


def _check_python(root: plan.Plan, most_threads: int | None) -> None:
    for stage in plan.walk(root):
        if isinstance(stage, plan.Shuffle) and analysis.has_python_source(stage):
            # A dataset's pool grows only while its consumer waits, and Python may wait for that.
            cause = f"a py_func fills shuffle queue '{ops.display_name(stage.origin)}' for a runner"
            raise Unsupported("python-before-shuffle", cause, stage.origin)
        if most_threads == 1 and isinstance(stage, plan.Map) and stage.function.kinds & ops.PYTHON:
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
                is_away = has_accelerator and (is_numeric or device.device_type == "GPU")
            if is_away:
                cause = f"its preprocessing needs '{op.name}', which may be on another device"
                raise Unsupported("other-device", cause, op)
