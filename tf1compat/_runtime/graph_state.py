"""What the layer keeps about a graph, for all of its Sessions."""

from __future__ import annotations

import dataclasses
import threading
from collections.abc import Hashable

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler import driver
from tf1compat._compiler.backends.session import Compilation, CopyBackend, SessionBackend, Target
from tf1compat._compiler.frontend.network import Network, RunnerInfo
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._graph import ops
from tf1compat._runtime.fetches import QueueUses
from tf1compat._tf.hidden_ops import hidden_ops
from tf1compat._tf.protocols import Runner


@dataclasses.dataclass
class CompiledNetwork:
    """A network that runs on tf.data.

    Attributes:
        main: The datasets of its output queues.
    """

    network: Network
    planner: Planner
    target: Target
    main: Compilation
    _copies: dict[tf.Operation, Compilation] = dataclasses.field(default_factory=dict)

    def outputs_after(self, queue: tf.Operation) -> list[tf.Operation]:
        """The output queues that the rows of this queue reach."""
        network = self.network
        return [op for op in network.outputs if network.feeders[queue] in network.upstream(op)]

    def copy_of(self, queue: tf.Operation) -> Compilation:
        """A dataset that gives an inner queue's rows once more, and takes none from the others."""
        if queue not in self._copies:
            self._copies[queue] = driver.compile(self.planner, CopyBackend(queue, self.target))
        return self._copies[queue]


class GraphState:
    """The runners and the compiled networks of a graph. It is an attribute of that graph.

    Its lock guards the runners, and nothing else is locked while it is held.

    Attributes:
        queue_runners: Every runner that was made for the graph, in a collection or not.
        uses: What a call asks of the queues, by its fetches, targets and feeds.
        parsed_fetches: TensorFlow's own form of a list of fetches, and references to its tensors.
    """

    def __init__(self) -> None:
        self.queue_runners: list[Runner] = []
        self.uses: dict[Hashable, QueueUses] = {}
        self.parsed_fetches: dict[Hashable, tuple[object, frozenset[Hashable]]] = {}
        self._lock = threading.Lock()
        self._runners: dict[Runner, RunnerInfo] = {}
        self._compiled: dict[Hashable, CompiledNetwork] = {}

    @classmethod
    def of(cls, graph: tf.Graph) -> GraphState:
        """The graph's state, which starts empty."""
        if not cls.exists(graph):
            graph._tf1compat = cls()
            hidden_ops(graph)
        return graph._tf1compat

    @staticmethod
    def exists(graph: tf.Graph) -> bool:
        """Whether the graph has a state yet."""
        return hasattr(graph, "_tf1compat")

    @classmethod
    def is_needed(cls, graph: tf.Graph) -> bool:
        """Whether the graph has a runner or a queue. Each of its ops is looked at once."""
        version, count = getattr(graph, "_tf1compat_searched", (0, 0))
        if cls.exists(graph) or graph.version == version:
            return cls.exists(graph)
        version, operations = graph.version, graph.get_operations()
        if any(ops.kind(op) in ops.ALL_QUEUES for op in operations[count:]):
            return True
        graph._tf1compat_searched = version, len(operations)
        return False

    @property
    def runners(self) -> list[RunnerInfo]:
        """All the graph's runners."""
        return [self.info_for(queue_runner) for queue_runner in self.queue_runners]

    def info_for(self, queue_runner: Runner) -> RunnerInfo:
        """The queues of a runner, which may have been made before the layer was installed."""
        with self._lock:
            if queue_runner not in self._runners:
                self._runners[queue_runner] = RunnerInfo.of(queue_runner)
                if queue_runner not in self.queue_runners:
                    self.queue_runners.append(queue_runner)
            return self._runners[queue_runner]

    def forget_compilations(self) -> None:
        """Has later Sessions compile again, because an attribute of an op has changed."""
        self._compiled.clear()

    def compile(self, network: Network, target: Target) -> CompiledNetwork:
        """Compiles the network, unless nothing has changed since an earlier Session did."""
        users = [op for queue in network.feeders for op in ops.users(queue)]
        readers = [ops.origin(op.inputs[0]) for op in users if ops.kind(op) in ops.READS]
        users += [op for reader in readers for op in ops.users(reader)]
        used_keys = sum(len(op.outputs[0].consumers()) for op in users if ops.kind(op) in ops.READS)
        key = network.runners, frozenset(users), used_keys, _config.current(), target
        if key not in self._compiled:
            planner = Planner(
                network, all_runners=self.runners, has_coordinator=target.has_coordinator
            )
            main = driver.compile(planner, SessionBackend(network, target))
            self._compiled[key] = CompiledNetwork(network, planner, target, main)
        return self._compiled[key]
