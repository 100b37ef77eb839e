"""`Experiment`: an estimator with its input, and the schedules that train and evaluate it."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from . import monitors
from ._arguments import call_with_accepted
from .estimators.run_config import Environment, RunConfig
from .export_strategy import ExportStrategy
from .trainable import Evaluable, Trainable

__all__ = ["Experiment"]

Results = dict[str, Any]


class Experiment:
    """Trains, evaluates and exports an estimator, contrib's or `tf.estimator`'s.

    Args:
        estimator: The model.
        train_input_fn: The input for training.
        eval_input_fn: The input for evaluation.
        eval_metrics: More metrics, for an estimator of contrib's.
        train_steps: The global step at which training ends. None is no limit.
        eval_steps: The batches in an evaluation. None is all of the input.
        train_monitors: Monitors or hooks for training.
        eval_hooks: Hooks for evaluation.
        local_eval_frequency: The `min_eval_frequency` of `local_run`.
        eval_delay_secs: The wait before `evaluate` and `continuous_eval` start.
        continuous_eval_throttle_secs: The least time between the starts of two evaluations.
        min_eval_frequency: Every how many steps `train_and_evaluate` looks for a new checkpoint
            to evaluate. The default is 1, and 0 is never.
        delay_workers_by_global_step: Whether workers start one after another by the global step,
            and not by the clock.
        export_strategies: An `ExportStrategy`, or several.
        train_steps_per_iteration: The steps between evaluations in `continuous_train_and_eval`.
        checkpoint_and_export: Whether `train_and_evaluate` evaluates and exports each checkpoint
            as it is saved.
        saving_listeners: CheckpointSaverListeners, for a `tf.estimator.Estimator`.
        check_interval_secs: The least time between two looks for a new checkpoint.
    """

    def __init__(
        self,
        estimator: Any,
        train_input_fn: Callable[..., Any],
        eval_input_fn: Callable[..., Any],
        eval_metrics: Any = None,
        train_steps: int | None = None,
        eval_steps: int | None = 100,
        train_monitors: Iterable[Any] | None = None,
        eval_hooks: Iterable[Any] | None = None,
        local_eval_frequency: int | None = None,
        eval_delay_secs: float = 120,
        continuous_eval_throttle_secs: float = 60,
        min_eval_frequency: int | None = None,
        delay_workers_by_global_step: bool = False,
        export_strategies: Any = None,
        train_steps_per_iteration: int | None = None,
        checkpoint_and_export: bool = False,
        saving_listeners: Any = None,
        check_interval_secs: float = 5,
    ) -> None:
        self._is_core = isinstance(estimator, tf.estimator.Estimator)
        if self._is_core and eval_metrics is not None:
            raise ValueError(
                "A tf.estimator.Estimator takes no eval_metrics: add them in its model_fn"
            )
        if not self._is_core and saving_listeners is not None:
            raise ValueError("Only a tf.estimator.Estimator takes saving_listeners")
        if not self._is_core and not all(isinstance(estimator, c) for c in (Trainable, Evaluable)):
            raise ValueError(f"{estimator!r} is no estimator: it has to be Trainable and Evaluable")
        if not isinstance(train_steps_per_iteration, int | None):
            raise ValueError(
                f"train_steps_per_iteration counts steps: {train_steps_per_iteration!r}"
            )
        # Subclasses in old projects use these attributes, so they have TF 1.15's names.
        self._estimator = estimator
        self._train_input_fn, self._eval_input_fn = train_input_fn, eval_input_fn
        self._eval_metrics = eval_metrics
        self._train_steps, self._eval_steps = train_steps, eval_steps
        self._train_monitors, self._eval_hooks = list(train_monitors or []), list(eval_hooks or [])
        self._local_eval_frequency = local_eval_frequency
        self._eval_delay_secs = eval_delay_secs
        self._continuous_eval_throttle_secs = continuous_eval_throttle_secs
        self._min_eval_frequency = 1 if min_eval_frequency is None else min_eval_frequency
        self._delay_workers_by_global_step = delay_workers_by_global_step
        self._export_strategies = _as_strategies(export_strategies)
        self._train_steps_per_iteration = train_steps_per_iteration
        self._checkpoint_and_export = checkpoint_and_export
        self._saving_listeners = saving_listeners
        self._check_interval_secs = check_interval_secs

    estimator = property(lambda self: self._estimator)
    eval_metrics = property(lambda self: self._eval_metrics)
    train_steps = property(lambda self: self._train_steps)
    eval_steps = property(lambda self: self._eval_steps)

    def extend_train_hooks(self, additional_hooks: Iterable[Any]) -> None:
        """Adds hooks for training."""
        self._train_monitors.extend(additional_hooks)

    def reset_export_strategies(self, new_export_strategies: Any = None) -> list[ExportStrategy]:
        """Replaces the export strategies, and returns the old ones."""
        old = self._export_strategies
        self._export_strategies = _as_strategies(new_export_strategies)
        return old

    def train(self, delay_secs: float | None = None) -> Any:
        """Trains, after starting this task's server. By default, later workers wait longer."""
        start, config = time.time(), self._estimator.config
        is_served = getattr(config, "environment", None) in (Environment.LOCAL, Environment.GOOGLE)
        if config.cluster_spec and config.master and not is_served:
            self._start_server()
        hooks = list(self._train_monitors)
        if delay_secs is None and self._delay_workers_by_global_step:
            wait_until = int(8000 * math.log(config.task_id + 1))
            hooks.append(tf.train.GlobalStepWaiterHook(wait_until))
        elif delay_secs is None:
            delay_secs = min(60, 5 * config.task_id)
        _sleep((delay_secs or 0) - (time.time() - start))
        return self._call_train(max_steps=self._train_steps, hooks=hooks)

    def evaluate(self, delay_secs: float | None = None, name: str | None = None) -> Results:
        """Evaluates the latest checkpoint, after a wait of `eval_delay_secs` by default."""
        _sleep(self._eval_delay_secs if delay_secs is None else delay_secs)
        return self._call_evaluate(name=name or "one_pass")

    def train_and_evaluate(self) -> tuple[Results, list[Any]]:
        """Trains with evaluations on the way; returns the last evaluation and the exports."""
        return self._train_and_evaluate(self._min_eval_frequency)

    def local_run(self) -> tuple[Results, list[Any]]:
        """`train_and_evaluate`, with `local_eval_frequency`."""
        return self._train_and_evaluate(self._local_eval_frequency)

    def continuous_train_and_eval(self, continuous_eval_predicate_fn: Any = None) -> Any:
        """Trains and evaluates in turns, while the predicate accepts the last evaluation."""
        goes_on = _as_predicate(continuous_eval_predicate_fn)
        steps = self._train_steps_per_iteration
        if steps is None:
            steps = 1000 if self._train_steps is None else max(self._train_steps // 10, 1)
        results = path = exports = None
        while goes_on(results, path) and not self._has_training_stopped(results):
            self._call_train(steps=steps)
            path = tf.train.latest_checkpoint(self._estimator.model_dir)
            results = self._call_evaluate(name="one_pass", checkpoint_path=path)
            exports = self._maybe_export(results)
        return results, exports

    def continuous_eval(
        self,
        delay_secs: float | None = None,
        throttle_delay_secs: float | None = None,
        evaluate_checkpoint_only_once: bool = True,
        continuous_eval_predicate_fn: Any = None,
        name: str = "continuous",
    ) -> None:
        """Evaluates and exports checkpoints as they appear, until that of `train_steps`."""
        self._continuous_eval(
            self._eval_input_fn,
            name,
            delay_secs,
            throttle_delay_secs,
            evaluate_checkpoint_only_once,
            continuous_eval_predicate_fn,
        )

    def continuous_eval_on_train_data(
        self,
        delay_secs: float | None = None,
        throttle_delay_secs: float | None = None,
        continuous_eval_predicate_fn: Any = None,
        name: str = "continuous_on_train_data",
    ) -> None:
        """`continuous_eval` on the training input, with no export."""
        self._continuous_eval(
            self._train_input_fn,
            name,
            delay_secs,
            throttle_delay_secs,
            continuous_eval_predicate_fn=continuous_eval_predicate_fn,
            export=False,
        )

    def run_std_server(self) -> None:
        """Serves this task for ever, as a parameter server does."""
        self._start_server().join()

    def test(self) -> Results:
        """Trains, evaluates and exports, with one step each."""
        self._call_train(steps=1)
        results = self._call_evaluate(steps=1, name="one_pass")
        self._maybe_export(results)
        return results

    def _train_and_evaluate(self, frequency: int | None) -> tuple[Results, list[Any]]:
        config, hooks = self._estimator.config, []
        listener = _ExportListener(self)
        if self._checkpoint_and_export:
            saver = tf.train.CheckpointSaverHook(
                self._estimator.model_dir,
                config.save_checkpoints_secs,
                config.save_checkpoints_steps,
                listeners=[listener],
            )
            hooks.append(saver)
        elif frequency:
            validation = monitors.ValidationMonitor(
                input_fn=self._eval_input_fn,
                eval_steps=self._eval_steps,
                metrics=self._eval_metrics,
                every_n_steps=frequency,
                check_interval_secs=self._check_interval_secs,
                hooks=self._eval_hooks,
            )
            hooks.append(validation)
        # Subclasses override `train`, which takes no hooks.
        own_hooks, self._train_monitors = self._train_monitors, [*self._train_monitors, *hooks]
        try:
            self.train(delay_secs=0)
        finally:
            self._train_monitors = own_hooks
        return listener.outcome or self._evaluate_and_export()

    def _evaluate_and_export(self, path: str | None = None) -> tuple[Results, list[Any]]:
        results = self._call_evaluate(checkpoint_path=path)
        return results, self._maybe_export(results, path)

    def _continuous_eval(
        self,
        input_fn: Callable[..., Any],
        name: str,
        delay_secs: float | None,
        throttle_delay_secs: float | None,
        evaluate_checkpoint_only_once: bool = True,
        continuous_eval_predicate_fn: Any = None,
        export: bool = True,
    ) -> None:
        goes_on = _as_predicate(continuous_eval_predicate_fn)
        if throttle_delay_secs is None:
            throttle_delay_secs = self._continuous_eval_throttle_secs
        _sleep(self._eval_delay_secs if delay_secs is None else delay_secs)
        results = evaluated = None
        while goes_on(results, evaluated) and not self._has_training_stopped(results):
            start = time.time()
            path = tf.train.latest_checkpoint(self._estimator.model_dir)
            if not path or (path == evaluated and evaluate_checkpoint_only_once):
                tf.logging.info("No new checkpoint in %s yet.", self._estimator.model_dir)
                results = {}
            else:
                results = self._call_evaluate(input_fn=input_fn, name=name, checkpoint_path=path)
                results, evaluated = results or {}, path
                if export:
                    self._maybe_export(results, path)
            if not self._has_training_stopped(results):
                _sleep(throttle_delay_secs - (time.time() - start))

    def _has_training_stopped(self, results: Results | None) -> bool:
        step = (results or {}).get(tf.GraphKeys.GLOBAL_STEP)
        return bool(step and self._train_steps and step >= self._train_steps)

    def _call_train(
        self, steps: int | None = None, max_steps: int | None = None, hooks: Any = None
    ) -> Any:
        hooks = self._train_monitors if hooks is None else hooks
        hooks = monitors.replace_monitors_with_hooks(hooks, self._estimator)
        options = {"input_fn": self._train_input_fn, "steps": steps, "max_steps": max_steps}
        if not self._is_core:
            return self._estimator.fit(monitors=hooks, **options)
        return self._estimator.train(
            hooks=hooks, saving_listeners=self._saving_listeners, **options
        )

    def _call_evaluate(self, **options: Any) -> Results:
        usual = {"input_fn": self._eval_input_fn, "steps": self._eval_steps}
        if not self._is_core:
            usual["metrics"] = self._eval_metrics
        return self._estimator.evaluate(**{**usual, "hooks": self._eval_hooks, **options})

    def _maybe_export(self, eval_result: Results, checkpoint_path: str | None = None) -> list[Any]:
        folder = os.path.join(os.fsencode(self._estimator.model_dir), b"export")
        return [
            strategy.export(
                self._estimator,
                os.path.join(folder, os.fsencode(strategy.name)),
                checkpoint_path,
                eval_result,
            )
            for strategy in self._export_strategies
        ]

    def _start_server(self) -> tf.train.Server:
        config = self._estimator.config
        if not (config.cluster_spec and config.task_type and config.master):
            raise ValueError("A server needs a cluster, a task type and a master: see TF_CONFIG.")
        server = tf.train.Server(
            config.cluster_spec,
            job_name=config.task_type,
            task_index=config.task_id,
            config=config.tf_config if isinstance(config, RunConfig) else config.session_config,
            start=False,
        )
        server.start()
        return server


class _ExportListener(tf.train.CheckpointSaverListener):
    """Evaluates and exports each checkpoint as it is saved."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self.outcome: tuple[Results, list[Any]] | None = None

    def after_save(self, session: Any, global_step_value: int) -> None:
        path = tf.train.latest_checkpoint(self._experiment.estimator.model_dir)
        self.outcome = self._experiment._evaluate_and_export(path)


def _as_strategies(given: Any) -> list[ExportStrategy]:
    strategies = [given] if isinstance(given, ExportStrategy) else list(given or [])
    if not all(isinstance(strategy, ExportStrategy) for strategy in strategies):
        raise ValueError(f"Not all of {given!r} are of the class ExportStrategy")
    return strategies


def _as_predicate(function: Any) -> Callable[[Results | None, str | None], bool]:
    if function is None:
        return lambda results, path: True
    if not callable(function):
        raise ValueError(f"The predicate {function!r} is no function")
    return lambda results, path: call_with_accepted(function, results, checkpoint_path=path)


def _sleep(seconds: float) -> None:
    if seconds > 0:
        tf.logging.info("Waiting %.0f s.", seconds)
        time.sleep(seconds)


SHIMS = [Alias("tensorflow.contrib.learn.python.learn.experiment", __name__, "tf.keras.Model.fit")]
