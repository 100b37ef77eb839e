"""Decides, when a runner starts, which engine its network runs on."""

from __future__ import annotations

import enum
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler.backends.session import Compilation, Target
from tf1compat._compiler.describe import describe
from tf1compat._compiler.frontend.network import Network, placeholder_behind
from tf1compat._diagnostics import report, short_runs
from tf1compat._diagnostics.log import logger
from tf1compat._diagnostics.reasons import Reason, Unsupported, location_of
from tf1compat._graph import ops
from tf1compat._runtime.graph_state import CompiledNetwork, GraphState
from tf1compat._tf import session_config, sessions
from tf1compat._tf.protocols import Session

_CONNECT_SECONDS = 10


class Use(enum.Enum):
    """How a queue is in use."""

    BY_THE_SCRIPT = enum.auto()
    BY_A_RUNNER = enum.auto()
    IN_A_DATASET = enum.auto()


def session_obstacle(session: Session) -> tuple[str, str] | None:
    """The identifier and cause of what keeps all of a Session's queues real, if anything does."""
    if session.sess_str:
        return "remote-session", "the Session runs on a server"
    if sessions.session_config(session).operation_timeout_in_ms > 0:
        return "session-timeout", "operation_timeout_in_ms applies to the runners too"
    return None


def choose_engine(
    network: Network,
    session: Session,
    use_of: Callable[[tf.Operation], Use | None],
    has_coordinator: bool,
) -> CompiledNetwork | None:
    """Compiles a network, or reports why it stays on stock runners.

    Args:
        network: Runners of which none has started in this Session.
        session: The Session.
        use_of: Tells how the Session has used a queue already, if at all.
        has_coordinator: Whether the first runner is being started with a Coordinator.

    Returns:
        The compiled network, or None for stock runners.
    """
    reason, first, settings = None, network.runners[0].fills[0], _config.current()
    names = ", ".join(f"'{ops.display_name(queue)}'" for queue in network.feeders)
    logger.debug("choosing one engine for the connected queues %s", names)
    if settings.service and not settings.explain:
        _check_dispatcher(settings.service)
    if settings.engine == "data":
        try:
            if obstacle := session_obstacle(session):
                raise Unsupported(*obstacle, first)
            _check_unused(network, use_of)
            _check_worth_starting(network)
            return _compile(network, session, has_coordinator)
        except Unsupported as error:
            reason = error.reason
        except Exception as error:
            logger.debug("the compiler failed", exc_info=True)
            summary = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
            reason = Reason("compiler-error", f"compiling raised {summary}", location_of(first))
    for queue in network.outputs or [first]:
        report_stock(queue, reason)
    return None


def report_stock(queue: tf.Operation, reason: Reason | None) -> None:
    """Reports that an output queue stays on stock runners."""
    report.record(report.Entry(ops.display_name(queue), location_of(queue), "queues", reason))


def report_python_fed(queue: tf.Operation) -> None:
    """Reports a queue that the script fills and takes from itself, with no runner.

    It gets no line on stderr, since the script has asked for no runner that could be replaced.
    """
    placeholder, enqueue = placeholder_behind(queue), ops.users(queue, ops.ENQUEUES)[0]
    how = f"through placeholder '{placeholder.name}'" if placeholder else f"by '{enqueue.name}'"
    reason = Reason("python-fed-queue", f"Python feeds it {how}", location_of(enqueue))
    given = reason if _config.current().engine == "data" else None
    report.record(report.Entry(ops.display_name(queue), location_of(queue), "queues", given), False)


def report_compiled(queue: tf.Operation, compilation: Compilation) -> report.Entry:
    """Reports that an output queue runs on tf.data, and returns its entry."""
    output, delivery = compilation.outputs[queue], compilation.deliveries[queue]
    entry = report.Entry(ops.display_name(queue), location_of(queue), "data", None, output.passes)
    entry.plan = describe(output.plan, delivery.shuffles_in_buffer)
    entry.stays_local = delivery.stays_local
    return report.record(entry)


def _compile(network: Network, session: Session, has_coordinator: bool) -> CompiledNetwork:
    config = sessions.session_config(session)
    session_config.prepare_tracing(config)
    has_accelerator = any(device.device_type != "CPU" for device in session.list_devices())
    most_threads = max(config.inter_op_parallelism_threads, 0) or None
    target = Target(has_accelerator, most_threads, has_coordinator)
    return GraphState.of(session.graph).compile(network, target)


def history_of(network: Network) -> short_runs.History:
    """That of the line which built the network's last queue."""
    return short_runs.history_of(location_of(network.runners[-1].fills[0]))


def _check_worth_starting(network: Network) -> None:
    is_short_lived = history_of(network).note_start()
    if is_short_lived and not (_config.current().needs_datasets or _has_seeded_race(network)):
        cause = "it is started again and again for a few rows, which threads give sooner"
        raise Unsupported("short-lived", cause, network.runners[-1].fills[0])


def _has_seeded_race(network: Network) -> bool:
    """Whether a seed fixes results on tf.data that the timing of stock runners would decide."""
    pools = [queue for queue in network.feeders if ops.kind(queue) == "RandomShuffleQueue"]
    if any(queue.get_attr("seed") or queue.get_attr("seed2") for queue in pools):
        return True
    drained = [queue for runner in network.runners for queue in runner.drains]
    has_threads = any(len(runner.queue_runner.enqueue_ops) > 1 for runner in network.runners)
    races = has_threads or len(drained) > len(set(drained))
    return races and any(runner.seeded for runner in network.runners)


def _check_dispatcher(service: str) -> None:
    """Raises UnavailableError unless something listens there; tf.data would retry in silence."""
    url = urlsplit(service)
    try:
        socket.create_connection((url.hostname or "", url.port or 0), _CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        message = f"No tf.data service dispatcher answers at {service} ({error}). Start it first."
        raise tf.errors.UnavailableError(None, None, message) from None


def _check_unused(network: Network, use_of: Callable[[tf.Operation], Use | None]) -> None:
    for queue in (queue for runner in network.runners for queue in (*runner.fills, *runner.drains)):
        name, use = ops.display_name(queue), use_of(queue)
        if use is Use.IN_A_DATASET:
            raise Unsupported("built-after-start", f"'{name}' is part of a running dataset", queue)
        if use is Use.BY_THE_SCRIPT:
            network.read()  # A cause such as a placeholder is the more telling one.
        if use:
            cause = f"'{name}' was in use before this runner started"
            raise Unsupported("used-before-start", cause, queue)
