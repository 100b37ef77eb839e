"""Decides, when a runner starts, which engine its network runs on."""

from __future__ import annotations

import enum
import threading
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler.backends.session import Compilation, Target, stock_entry
from tf1compat._compiler.frontend.network import Network, RunnerInfo
from tf1compat._diagnostics import report
from tf1compat._diagnostics.reasons import Reason, Unsupported, location_of
from tf1compat._graph import ops
from tf1compat._runtime.fetches import QueueUses
from tf1compat._runtime.service import check_dispatcher
from tf1compat._tf import session_config, sessions
from tf1compat._tf.hidden_ops import hidden_ops


class Use(enum.Enum):
    """How a queue is in use."""

    BY_THE_SCRIPT = enum.auto()
    BY_A_RUNNER = enum.auto()
    IN_A_DATASET = enum.auto()


class GraphState:
    """What the layer keeps about a graph. It lives on the graph, and so no longer than it.

    Attributes:
        runners: Every runner that was made for it, in a collection or not.
        needs: By the fetches, targets and feeds of a call.
    """

    def __init__(self) -> None:
        self.queue_runners: list[Any] = []
        self.uses: dict[Any, QueueUses] = {}
        self._lock = threading.Lock()
        self._runners: dict[Any, RunnerInfo] = {}
        self._compilations: dict[Any, Compilation] = {}

    @classmethod
    def of(cls, graph: tf.Graph) -> GraphState:
        """The graph's notes, which start empty."""
        if not hasattr(graph, "_tf1compat"):
            graph._tf1compat = cls()
            hidden_ops(graph)
        return graph._tf1compat

    @property
    def runners(self) -> list[RunnerInfo]:
        """The links of all the runners."""
        return [self.info_for(queue_runner) for queue_runner in self.queue_runners]

    def info_for(self, queue_runner: Any) -> RunnerInfo:
        """The link of a runner, which may be older than the layer's installation."""
        with self._lock:
            if queue_runner not in self._runners:
                self._runners[queue_runner] = RunnerInfo.of(queue_runner)
                if queue_runner not in self.queue_runners:
                    self.queue_runners.append(queue_runner)
            return self._runners[queue_runner]

    def compile(self, network: Network, target: Target) -> Compilation:
        """Compiles the network, unless nothing has changed since an earlier Session did."""
        settings = _config.current()
        users = [op for queue in network.feeders for op in ops.users(queue)]
        readers = [ops.origin(op.inputs[0]) for op in users if ops.kind(op) in ops.READS]
        users += [op for reader in readers for op in ops.users(reader)]
        used_keys = sum(len(op.outputs[0].consumers()) for op in users if ops.kind(op) in ops.READS)
        key = network.runners, frozenset(users), used_keys, settings, target
        if key not in self._compilations:
            self._compilations[key] = Compilation(network, self.runners, settings, target)
        return self._compilations[key]


def session_obstacle(session: Any) -> tuple[str, str] | None:
    """The identifier and cause of what keeps all of a Session's queues real, if anything does."""
    if session.sess_str:
        return "remote-session", "the Session runs on a server"
    if sessions.session_config(session).operation_timeout_in_ms > 0:
        return "session-timeout", "operation_timeout_in_ms applies to the runners too"
    return None


def choose_engine(
    network: Network, session: Any, use_of: Callable[[tf.Operation], Use | None]
) -> Compilation | None:
    """The compiled network, or None after reporting why it stays on stock runners.

    Args:
        network: Runners of which none has started in this Session.
        session: The Session.
        use_of: Tells how it has used a queue already, if at all.
    """
    reason, first = None, network.runners[0].fills[0]
    settings = _config.current()
    if settings.service and not settings.explain:
        check_dispatcher(settings.service)
    if settings.engine == "data":
        try:
            if obstacle := session_obstacle(session):
                raise Unsupported(*obstacle, first)
            _check_unused(network, use_of)
            session_config.prepare_tracing(sessions.session_config(session))
            has_accelerator = any(d.device_type != "CPU" for d in session.list_devices())
            threads = sessions.session_config(session).inter_op_parallelism_threads
            target = Target(has_accelerator, threads if threads > 0 else None)
            return GraphState.of(session.graph).compile(network, target)
        except Unsupported as error:
            reason = error.reason
        except Exception as error:
            summary = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
            reason = Reason("compiler-error", f"compiling raised {summary}", location_of(first))
    for queue in network.outputs or [first]:
        entry = stock_entry(queue)
        entry.reason = reason
        report.record(entry)
    return None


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
