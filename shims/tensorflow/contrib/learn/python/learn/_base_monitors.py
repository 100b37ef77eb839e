"""The protocol of contrib.learn's monitors, and its translation to a `SessionRunHook`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from ._arguments import call_with_accepted


class BaseMonitor:
    """Is told of each training step. The methods check that they are called in order."""

    def __init__(self) -> None:
        self._begun = False
        self._current_epoch: int | None = None
        self._current_step: int | None = None
        self._max_steps: int | None = None
        self._estimator: Any = None

    @property
    def run_on_all_workers(self) -> bool:
        """Whether workers other than the chief run the monitor too."""
        return False

    def set_estimator(self, estimator: Any) -> None:
        """Called with the estimator that is about to train."""
        if estimator is None:
            raise ValueError("A monitor's estimator cannot be None")
        self._estimator = estimator

    def begin(self, max_steps: int | None = None) -> None:
        """Called before training, while the graph can still change."""
        if self._begun:
            raise ValueError("The monitor has begun already: call end() first")
        self._begun, self._max_steps = True, max_steps

    def end(self, session: Any = None) -> None:
        """Called after training."""
        if not self._begun:
            raise ValueError("The monitor has not begun: call begin() first")
        self._begun, self._max_steps = False, None

    def epoch_begin(self, epoch: int) -> None:
        """Called before an epoch, by a loop that counts epochs."""
        if self._current_epoch is not None:
            raise ValueError(f"Epoch {self._current_epoch} has not ended yet")
        self._current_epoch = epoch

    def epoch_end(self, epoch: int) -> None:
        """Called after an epoch, by a loop that counts epochs."""
        if self._current_epoch != epoch:
            raise ValueError(f"Epoch {epoch} cannot end during epoch {self._current_epoch}")
        self._current_epoch = None

    def step_begin(self, step: int) -> list[Any]:
        """Returns the tensors, or their names, to fetch in this step."""
        if step is None or step < 0:
            raise ValueError(f"Steps count from 0, so there is no step {step}")
        self._current_step = step
        return []

    def step_end(self, step: int, output: dict[Any, Any]) -> bool:
        """Gets the fetched values, and returns whether to stop."""
        if self._current_step != step:
            raise ValueError(f"Step {step} cannot end during step {self._current_step}")
        self._current_step = None
        return False

    def post_step(self, step: int, session: Any) -> None:
        """Called after `step_end`, with a Session that the monitor may use."""


class EveryN(BaseMonitor):
    """Calls its `every_n_` methods in the first steps, then every n steps, and in the last step."""

    def __init__(self, every_n_steps: int = 100, first_n_steps: int = 1) -> None:
        super().__init__()
        self._every_n_steps, self._first_n_steps = every_n_steps, first_n_steps
        self._is_active = False
        self._last_active_step = 0
        self._last_successful_step = 0

    def every_n_step_begin(self, step: int) -> list[Any]:
        """Like `step_begin`."""
        return []

    def every_n_step_end(self, step: int, outputs: dict[Any, Any]) -> bool:
        """Like `step_end`."""
        return False

    def every_n_post_step(self, step: int, session: Any) -> None:
        """Like `post_step`."""

    def step_begin(self, step: int) -> list[Any]:
        super().step_begin(step)
        self._is_active = (
            step <= self._first_n_steps
            or step >= self._last_active_step + self._every_n_steps
            or step == self._max_steps
        )
        return self.every_n_step_begin(step) if self._is_active else []

    def step_end(self, step: int, output: dict[Any, Any]) -> bool:
        super().step_end(step, output)
        return self.every_n_step_end(step, output) if self._is_active else False

    def post_step(self, step: int, session: Any) -> None:
        if self._is_active:
            self.every_n_post_step(step, session)
            self._last_active_step = step
        self._last_successful_step, self._is_active = step, False

    def end(self, session: Any = None) -> None:
        super().end(session)
        if self._last_successful_step != self._last_active_step:
            self.every_n_post_step(self._last_successful_step, session)


class RunHookAdapterForMonitors(tf.train.SessionRunHook):
    """Runs monitors as one hook. A step's number is the global step before it, plus one."""

    def __init__(self, monitors: Sequence[BaseMonitor]) -> None:
        self._monitors = monitors

    def begin(self) -> None:
        self._global_step = tf.train.get_global_step()
        self._step: int | None = None
        for monitor in self._monitors:
            monitor.begin(max_steps=None)

    def before_run(self, run_context: Any) -> tf.train.SessionRunArgs:
        if self._step is None:
            self._step = run_context.session.run(self._global_step) + 1
        graph = run_context.session.graph
        requests = []
        for monitor in self._monitors:
            wanted = monitor.step_begin(self._step) or []
            if not isinstance(wanted, list):
                raise ValueError(f"{monitor} asked for {wanted!r}, which is not a list of tensors")
            requests.append({item: _fetchable(graph, item) for item in wanted})
        return tf.train.SessionRunArgs((self._global_step, requests))

    def after_run(self, run_context: Any, run_values: Any) -> None:
        global_step, outputs = run_values.results
        step: Any = self._step
        for monitor, output in zip(self._monitors, outputs, strict=True):
            if monitor.step_end(step, output):
                run_context.request_stop()
        for monitor in self._monitors:
            monitor.post_step(step, run_context.session)
        self._step = global_step + 1

    def end(self, session: Any) -> None:
        for monitor in self._monitors:
            call_with_accepted(monitor.end, session=session)


def replace_monitors_with_hooks(monitors_or_hooks: Sequence[Any] | None, estimator: Any) -> Any:
    """A new list of the hooks, and of one more hook that runs the monitors for `estimator`."""
    given = monitors_or_hooks or []
    hooks = [item for item in given if isinstance(item, tf.train.SessionRunHook)]
    monitors = [
        item
        for item in given
        if item not in hooks and (estimator.config.is_chief or item.run_on_all_workers)
    ]
    for monitor in monitors:
        monitor.set_estimator(estimator)
    return [*hooks, RunHookAdapterForMonitors(monitors)] if monitors else hooks


def _fetchable(graph: tf.Graph, item: Any) -> Any:
    """The tensor that a monitor means: an op's name stands for its first output."""
    if isinstance(item, str) and ":" not in item:
        item += ":0"
    return graph.as_graph_element(item)
