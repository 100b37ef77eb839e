"""Decides, when a runner starts, which engine its network runs on."""

from __future__ import annotations

import enum
import threading
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _report, _session_config, _settings, _tensorflow
from tf1compat._compiler import ops
from tf1compat._compiler.network import Link, Network
from tf1compat._hidden_ops import hidden_ops
from tf1compat._reasons import Reason, Unsupported, location_of
from tf1compat._runtime.compilation import Compilation, Target, stock_entry
from tf1compat._runtime.needs import Needs
from tf1compat._runtime.service import check_dispatcher


class Use(enum.Enum):
    """How a queue is in use."""

    BY_THE_SCRIPT = enum.auto()
    BY_A_RUNNER = enum.auto()
    IN_A_DATASET = enum.auto()


class GraphNotes:
    """What the layer keeps about a graph. It lives on the graph, and so no longer than it.

    Attributes:
        runners: Every runner that was made for it, in a collection or not.
        needs: By the fetches, targets and feeds of a call.
    """

    def __init__(self) -> None:
        self.runners: list[Any] = []
        self.needs: dict[Any, Needs] = {}
        self._lock = threading.Lock()
        self._links: dict[Any, Link] = {}
        self._compilations: dict[Any, Compilation] = {}

    @classmethod
    def of(cls, graph: tf.Graph) -> GraphNotes:
        """The graph's notes, which start empty."""
        if not hasattr(graph, "_tf1compat"):
            graph._tf1compat = cls()
            hidden_ops(graph)
        return graph._tf1compat

    @property
    def links(self) -> list[Link]:
        """The links of all the runners."""
        return [self.link(runner) for runner in self.runners]

    def link(self, runner: Any) -> Link:
        """The link of a runner, which may be older than the layer's installation."""
        with self._lock:
            if runner not in self._links:
                self._links[runner] = Link.of(runner)
                if runner not in self.runners:
                    self.runners.append(runner)
            return self._links[runner]

    def compile(self, network: Network, target: Target) -> Compilation:
        """Compiles the network, unless nothing has changed since an earlier Session did."""
        settings = _settings.current()
        users = [op for queue in network.feeders for op in ops.users(queue)]
        readers = [ops.origin(op.inputs[0]) for op in users if ops.kind(op) in ops.READS]
        users += [op for reader in readers for op in ops.users(reader)]
        used_keys = sum(len(op.outputs[0].consumers()) for op in users if ops.kind(op) in ops.READS)
        key = network.links, frozenset(users), used_keys, settings, target
        if key not in self._compilations:
            self._compilations[key] = Compilation(network, self.links, settings, target)
        return self._compilations[key]


def session_obstacle(session: Any) -> tuple[str, str] | None:
    """The identifier and cause of what keeps all of a Session's queues real, if anything does."""
    if session.sess_str:
        return "remote-session", "the Session runs on a server"
    if _tensorflow.session_config(session).operation_timeout_in_ms > 0:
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
    reason, first = None, network.links[0].fills[0]
    settings = _settings.current()
    if settings.service and not settings.explain:
        check_dispatcher(settings.service)
    if settings.engine == "data":
        try:
            if obstacle := session_obstacle(session):
                raise Unsupported(*obstacle, first)
            _check_unused(network, use_of)
            _session_config.prepare_tracing(_tensorflow.session_config(session))
            has_accelerator = any(d.device_type != "CPU" for d in session.list_devices())
            threads = _tensorflow.session_config(session).inter_op_parallelism_threads
            target = Target(has_accelerator, threads if threads > 0 else None)
            return GraphNotes.of(session.graph).compile(network, target)
        except Unsupported as error:
            reason = error.reason
        except Exception as error:
            summary = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
            reason = Reason("compiler-error", f"compiling raised {summary}", location_of(first))
    for queue in network.outlets or [first]:
        entry = stock_entry(queue)
        entry.reason = reason
        _report.record(entry)
    return None


def _check_unused(network: Network, use_of: Callable[[tf.Operation], Use | None]) -> None:
    for queue in (queue for link in network.links for queue in (*link.fills, *link.drains)):
        name, use = ops.display_name(queue), use_of(queue)
        if use is Use.IN_A_DATASET:
            raise Unsupported("built-after-start", f"'{name}' is part of a running dataset", queue)
        if use is Use.BY_THE_SCRIPT:
            network.read()  # A cause such as a placeholder is the more telling one.
        if use:
            cause = f"'{name}' was in use before this runner started"
            raise Unsupported("used-before-start", cause, queue)
