"""The layer's part in one Session: which runners have started, and on which engine."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _report, _settings, _tensorflow
from tf1compat._compiler import ops
from tf1compat._compiler.network import Link, Network
from tf1compat._errors import StopScript
from tf1compat._reasons import location_of
from tf1compat._runtime.queues import ServedNetwork
from tf1compat._runtime.starter import GraphNotes, Use, choose_engine, session_obstacle
from tf1compat._runtime.waiting import Patience


class SessionState:
    """Knows, for each queue, whether it is served, real, or still waiting for its runner.

    Attributes:
        served: The compiled network of each queue that has one.
        real: Queues that are left to TensorFlow.
        is_closed: Whether the Session has been closed.
    """

    def __init__(self, session: Any) -> None:
        self.session: Callable[[], Any] = weakref.ref(session)
        self.notes = GraphNotes.of(session.graph)
        self.served: dict[tf.Operation, ServedNetwork] = {}
        self.real: set[tf.Operation] = set()
        self.is_closed = False
        self._is_exiting = False
        self._networks: dict[Link, Network] = {}
        self._coordinators: dict[Link, Any] = {}
        self._failures: dict[Link, BaseException] = {}
        self._changed = threading.Condition()

    @property
    def networks(self) -> list[ServedNetwork]:
        """The compiled networks."""
        return list(dict.fromkeys(self.served.values()))

    def start(self, runner: Any, coordinator: Any) -> bool:
        """Chooses the engine of a runner that is about to start. Returns whether it is tf.data."""
        link = self.notes.link(runner)
        with self._changed:
            for member in self.notes.links if _settings.current().explain else [link]:
                if member not in self._networks:
                    self._decide(member)
            self._coordinators[link] = coordinator
            self._changed.notify_all()
        if _settings.current().explain:
            raise StopScript
        return self.network_of(link) is not None

    def _decide(self, link: Link) -> None:
        undecided = [other for other in self.notes.links if other not in self._networks]
        network = Network.around(link.fills, undecided)
        in_use = dict.fromkeys(self.real, Use.BY_THE_SCRIPT)
        in_use |= {queue: Use.BY_A_RUNNER for other in self._networks for queue in other.fills}
        in_use |= {
            q: Use.IN_A_DATASET for q, served in self.served.items() if q not in served.streams
        }
        compilation = choose_engine(network, self.session(), in_use)
        self._networks |= dict.fromkeys(network.links, network)
        if compilation:
            self.served |= dict.fromkeys(network.feeders, ServedNetwork(compilation, self.session))
        else:
            self.real.update(queue for queue in network.feeders if queue not in self.served)

    def network_of(self, link: Link) -> ServedNetwork | None:
        """The compiled network that does the runner's work, if there is one."""
        served = self.served.get(link.fills[0])
        return served if served and link in served.network.links else None

    def step_for(self, link: Link, served: ServedNetwork) -> Callable[[], None]:
        """What a runner's thread calls over and over in place of its enqueue op."""

        def step() -> None:
            try:
                if served.step(link):
                    return
            except tf.errors.OpError as error:
                # Scripts take the closed queue for the end of input, and often never join.
                coordinator = self._coordinators.get(link)
                is_fault = not isinstance(error, tf.errors.CancelledError)
                if is_fault and coordinator and not coordinator.should_stop():
                    _report.say(f"{error.message} [input-failed]")
                raise
            stream = served.streams.get(link.fills[0])
            if self.is_closed and not self._is_exiting and self._coordinators.get(link):
                raise tf.errors.CancelledError(None, None, "The Session was closed.")
            if stream and stream.failure and self._coordinators.get(link):
                self._coordinators[link].wait_for_stop()  # Leave the closing to the cancel op.
            raise tf.errors.OutOfRangeError(None, None, "The input has ended.")

        return step

    def runner_failed(self, link: Link, error: BaseException) -> None:
        """Notes the error of a runner without a Coordinator, and wakes those who wait for it."""
        if self.is_closed or isinstance(error, tf.errors.CancelledError):
            return
        self._failures[link] = error
        served = self.network_of(link)
        if served and link.fills[0] in served.streams:
            served.streams[link.fills[0]].close_real_queue()
        elif _settings.current().engine == "data" and link in self._networks:
            self.session().run(link.runner.cancel_op)

    def failure_behind(self, queue: tf.Operation) -> BaseException | None:
        """What to raise at a queue that an error has closed; None if its input simply ended.

        With a Coordinator that is an OutOfRangeError, as in TF1, but one that names the cause.
        """
        network = next((n for link, n in self._networks.items() if queue in link.fills), None)
        for link in network.upstream(queue) if network else ():
            if link in self._failures:
                return self._failures[link]
            error = _tensorflow.reported_error(self._coordinators.get(link))
            if error and not isinstance(error, tf.errors.CancelledError):
                cause = f"{type(error).__name__}: {getattr(error, 'message', error)}"
                message = (
                    f"Queue '{ops.display_name(queue)}' is closed because of an error. {cause}"
                )
                return tf.errors.OutOfRangeError(None, None, message)
        return None

    def use_real(self, queue: tf.Operation) -> None:
        """Notes that TensorFlow's own queue is in use, unless its network is compiled already."""
        with self._changed:
            if queue not in self.served:
                self.real.add(queue)
                self._changed.notify_all()

    def await_start(self, queue: tf.Operation, patience: Patience) -> None:
        """Waits, as a dequeue would, until the queue's runner starts or something else fills it."""
        has_runner = any(queue in link.fills for link in self.notes.links)
        if not has_runner or queue.get_attr("shared_name") or session_obstacle(self.session()):
            self.use_real(queue)
        patience.on_stall = lambda: say_not_started(queue)
        with self._changed:
            patience.wait(
                self._changed, lambda: queue in self.served or queue in self.real or self.is_closed
            )

    def close(self, is_exiting: bool = False) -> None:
        """Ends all streams and the threads that fill them."""
        with self._changed:
            self._is_exiting = is_exiting
            self.is_closed = True
            self._changed.notify_all()
        for network in self.networks:
            network.shut_down()


def say_not_started(queue: tf.Operation) -> None:
    """Tells why a call is blocked."""
    _report.say(
        f"{location_of(queue)}: Session.run is waiting for queue '{ops.display_name(queue)}', "
        "whose runner has not been started. It goes on waiting. Call "
        "tf.train.start_queue_runners(sess) after building the pipeline and before this call. "
        "[runners-not-started]"
    )
