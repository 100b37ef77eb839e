"""contrib.learn's monitors, which came before `tf.train.SessionRunHook`."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from ._base_monitors import (
    BaseMonitor,
    EveryN,
    RunHookAdapterForMonitors,
    replace_monitors_with_hooks,
)

__all__ = [
    "BaseMonitor",
    "CaptureVariable",
    "CheckpointSaver",
    "EveryN",
    "GraphDump",
    "LoggingTrainable",
    "NanLoss",
    "NanLossDuringTrainingError",
    "PrintTensor",
    "RunHookAdapterForMonitors",
    "StepCounter",
    "StopAtStep",
    "SummarySaver",
    "ValidationMonitor",
    "get_default_monitors",
    "replace_monitors_with_hooks",
]

NanLossDuringTrainingError = tf.train.NanLossDuringTrainingError


class ValidationMonitor(EveryN):
    """Evaluates each new checkpoint during training, and can stop the training early.

    It looks for a checkpoint every `every_n_steps`, and at most every `check_interval_secs`.
    Training stops once `early_stopping_metric` has not improved for `early_stopping_rounds` steps.
    The other arguments go to the estimator's `evaluate`.
    """

    def __init__(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Callable[[], Any] | None = None,
        batch_size: int | None = None,
        eval_steps: int | None = None,
        every_n_steps: int = 100,
        metrics: Any = None,
        hooks: Any = None,
        early_stopping_rounds: int | None = None,
        early_stopping_metric: str = "loss",
        early_stopping_metric_minimize: bool = True,
        name: str | None = None,
        check_interval_secs: float | None = 5,
    ) -> None:
        super().__init__(every_n_steps, first_n_steps=-1)
        if x is None and input_fn is None:
            raise ValueError("There is no input to validate on: pass x or input_fn")
        self.x, self.y, self.input_fn, self.batch_size = x, y, input_fn, batch_size
        self.eval_steps, self.metrics, self.hooks, self.name = eval_steps, metrics, hooks, name
        self.early_stopping_rounds = early_stopping_rounds
        self.early_stopping_metric = early_stopping_metric
        self.early_stopping_metric_minimize = early_stopping_metric_minimize
        self._check_interval_secs = check_interval_secs or 0
        self._next_check = 0.0
        self._latest_path: str | None = None
        self._early_stopped = False
        self._best_value: Any = None
        self._best_value_step: Any = None
        self._best_metrics: dict[str, Any] | None = None

    early_stopped = property(lambda self: self._early_stopped)
    best_step = property(lambda self: self._best_value_step)
    best_value = property(lambda self: self._best_value)
    best_metrics = property(lambda self: self._best_metrics)

    def every_n_step_end(self, step: int, outputs: dict[Any, Any]) -> bool:
        if self._estimator is None:
            raise ValueError("The monitor has no estimator: call set_estimator() first")
        if time.time() < self._next_check:
            return False
        self._next_check = time.time() + self._check_interval_secs
        path = tf.train.latest_checkpoint(self._estimator.model_dir)
        if path in (None, self._latest_path):
            return False
        self._latest_path = path
        results = self._evaluate_estimator()
        listed = ", ".join(f"{name} = {value}" for name, value in results.items())
        tf.logging.info("Validation (step %d): %s", step, listed)
        return self.early_stopping_rounds is not None and self._should_stop(step, results)

    def _evaluate_estimator(self) -> dict[str, Any]:
        older = {"x": self.x, "y": self.y, "batch_size": self.batch_size, "metrics": self.metrics}
        if isinstance(self._estimator, tf.estimator.Estimator):
            if given := [name for name, value in older.items() if value is not None]:
                raise ValueError(f"Only contrib.learn's estimators take {given}")
            older = {}
        return self._estimator.evaluate(
            input_fn=self.input_fn, steps=self.eval_steps, hooks=self.hooks, name=self.name, **older
        )

    def _should_stop(self, step: int, results: dict[str, Any]) -> bool:
        metric = self.early_stopping_metric
        if metric not in results:
            raise ValueError(
                f"early_stopping_metric is {metric!r}, but the metrics are {list(results)}"
            )
        value, best = results[metric], self._best_value
        if best is None or (value < best if self.early_stopping_metric_minimize else value > best):
            self._best_value, self._best_value_step, self._best_metrics = value, step, dict(results)
        self._early_stopped = step - self._best_value_step >= self.early_stopping_rounds
        if self._early_stopped:
            message = "Training stops early. It was best at step %s, where %s = %s."
            tf.logging.info(message, self._best_value_step, metric, self._best_value)
        return self._early_stopped


class StopAtStep(BaseMonitor):
    """Stops after `num_steps` more steps, or at `last_step`."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        super().__init__()
        if (num_steps is None) == (last_step is None):
            raise ValueError("StopAtStep takes either num_steps or last_step")
        self._num_steps: Any = num_steps
        self._last_step = last_step

    run_on_all_workers = property(lambda self: True)

    def step_end(self, step: int, output: dict[Any, Any]) -> bool:
        super().step_end(step, output)
        if self._last_step is None:
            self._last_step = step + self._num_steps - 1
        return step >= self._last_step


class PrintTensor(EveryN):
    """Logs tensors, given as a list of names or as a dictionary from tags to names."""

    def __init__(self, tensor_names: Any, every_n: int = 100, first_n: int = 1) -> None:
        super().__init__(every_n, first_n)
        is_tagged = isinstance(tensor_names, dict)
        self._tensor_names = tensor_names if is_tagged else {name: name for name in tensor_names}

    def every_n_step_begin(self, step: int) -> list[Any]:
        return list(self._tensor_names.values())

    def every_n_step_end(self, step: int, outputs: dict[Any, Any]) -> bool:
        values = (f"{tag} = {outputs[name]}" for tag, name in self._tensor_names.items())
        tf.logging.info("Step %d: %s", step, ", ".join(values))
        return False


class LoggingTrainable(PrintTensor):
    """Logs the trainable variables under `scope`."""

    def __init__(self, scope: str | None = None, every_n: int = 100, first_n: int = 1) -> None:
        super().__init__([], every_n, first_n)
        self._scope = scope

    def every_n_step_begin(self, step: int) -> list[Any]:
        self._tensor_names = {variable.name: variable.name for variable in self._variables}
        return super().every_n_step_begin(step)

    def begin(self, max_steps: int | None = None) -> None:
        super().begin(max_steps)
        self._variables = tf.trainable_variables(self._scope)


class CaptureVariable(EveryN):
    """Keeps a tensor's values in the dictionary `values`, by step."""

    def __init__(self, var_name: str, every_n: int = 100, first_n: int = 1) -> None:
        super().__init__(every_n, first_n)
        self._var_name = var_name
        self.values: dict[int, Any] = {}

    def every_n_step_begin(self, step: int) -> list[Any]:
        return [self._var_name]

    def every_n_step_end(self, step: int, outputs: dict[Any, Any]) -> bool:
        self.values[step] = _value(outputs, self._var_name)
        return False


class NanLoss(EveryN):
    """Raises an error if the loss is NaN, or else only stops the training."""

    def __init__(
        self, loss_tensor: tf.Tensor, every_n_steps: int = 100, fail_on_nan_loss: bool = True
    ) -> None:
        super().__init__(every_n_steps)
        self._loss, self._fails = loss_tensor, fail_on_nan_loss

    def every_n_step_begin(self, step: int) -> list[Any]:
        return [self._loss]

    def every_n_step_end(self, step: int, outputs: dict[Any, Any]) -> bool:
        if not np.isnan(_value(outputs, self._loss)):
            return False
        if self._fails:
            raise NanLossDuringTrainingError
        tf.logging.warning("The loss is NaN, so training stops.")
        return True


class _SummaryMonitor(EveryN):
    """Writes to `summary_writer`, or to `output_dir`, or else to the estimator's folder."""

    def __init__(self, every_n_steps: int, output_dir: str | None, summary_writer: Any) -> None:
        super().__init__(every_n_steps)
        self._writer = summary_writer or (output_dir and tf.summary.FileWriterCache.get(output_dir))

    def set_estimator(self, estimator: Any) -> None:
        super().set_estimator(estimator)
        self._writer = self._writer or tf.summary.FileWriterCache.get(estimator.model_dir)

    def end(self, session: Any = None) -> None:
        super().end(session)
        if self._writer:
            self._writer.flush()


class SummarySaver(_SummaryMonitor):
    """Writes `summary_op`, or that of the scaffold."""

    def __init__(
        self,
        summary_op: tf.Tensor | None,
        save_steps: int = 100,
        output_dir: str | None = None,
        summary_writer: Any = None,
        scaffold: Any = None,
    ) -> None:
        super().__init__(save_steps, output_dir, summary_writer)
        self._summary_op, self._scaffold = summary_op, scaffold

    def every_n_step_begin(self, step: int) -> list[Any]:
        if self._summary_op is None and self._scaffold is not None:
            self._summary_op = self._scaffold.summary_op
        return [] if self._summary_op is None else [self._summary_op]

    def every_n_step_end(self, step: int, outputs: dict[Any, Any]) -> bool:
        if self._summary_op is not None and self._writer:
            self._writer.add_summary(_value(outputs, self._summary_op), step)
        return False


class StepCounter(_SummaryMonitor):
    """Writes the summary "global_step/sec"."""

    def __init__(
        self, every_n_steps: int = 100, output_dir: str | None = None, summary_writer: Any = None
    ) -> None:
        super().__init__(every_n_steps, output_dir, summary_writer)
        self._timer = tf.train.SecondOrStepTimer(every_steps=every_n_steps)

    def every_n_step_end(self, current_step: int, outputs: dict[Any, Any]) -> bool:
        seconds, steps = self._timer.update_last_triggered_step(current_step)
        if seconds and self._writer:
            rate = tf.Summary.Value(tag="global_step/sec", simple_value=steps / seconds)
            self._writer.add_summary(tf.Summary(value=[rate]), current_step)
        return False


class CheckpointSaver(BaseMonitor):
    """Saves after the first step, then every `save_secs` or `save_steps`, and at the end."""

    def __init__(
        self,
        checkpoint_dir: str,
        save_secs: int | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Any = None,
    ) -> None:
        super().__init__()
        self._timer = tf.train.SecondOrStepTimer(save_secs, save_steps)
        self._path = os.path.join(checkpoint_dir, checkpoint_basename)
        self._saver, self._scaffold = saver, scaffold
        self._step: int | None = None

    def post_step(self, step: int, session: Any) -> None:
        self._step = step
        if self._timer.should_trigger_for_step(step):
            self._save(session)

    def end(self, session: Any = None) -> None:
        super().end(session)
        if self._step != self._timer.last_triggered_step():
            self._save(session)

    def _save(self, session: Any) -> None:
        self._timer.update_last_triggered_step(self._step)
        (self._saver or self._scaffold.saver).save(session, self._path, global_step=self._step)


class GraphDump(BaseMonitor):
    """Keeps the outputs of all ops, but for the types `ignore_ops`, in `data`, by step."""

    IGNORE_OPS: ClassVar = [
        "Const",
        "Assign",
        "Identity",
        "Placeholder",
        "RandomUniform",
        "Cast",
        "RestoreSlice",
    ]

    def __init__(self, ignore_ops: Sequence[str] | None = None) -> None:
        super().__init__()
        self._ignore_ops = ignore_ops or self.IGNORE_OPS
        self.data: dict[int, dict[Any, Any]] = {}

    def begin(self, max_steps: int | None = None) -> None:
        super().begin(max_steps)
        ops = [op for op in tf.get_default_graph().get_operations() if op.outputs]
        self._tensors = [op.outputs[0] for op in ops if op.type not in self._ignore_ops]

    def step_begin(self, step: int) -> list[Any]:
        super().step_begin(step)
        return self._tensors

    def step_end(self, step: int, output: dict[Any, Any]) -> bool:
        self.data[step] = output
        return super().step_end(step, output)

    def compare(self, other_dump: GraphDump, step: int, atol: float = 1e-06) -> tuple[Any, Any]:
        """The tensors that agree at `step`, and a dictionary of both values for the others."""
        ours, theirs = self.data.get(step, {}), other_dump.data.get(step, {})
        pairs = {key: (ours[key], theirs[key]) for key in ours if key in theirs}
        matched = [key for key, pair in pairs.items() if _are_close(*pair, atol)]
        return matched, {key: pair for key, pair in pairs.items() if key not in matched}


def get_default_monitors(
    loss_op: tf.Tensor | None = None,
    summary_op: tf.Tensor | None = None,
    save_summary_steps: int = 100,
    output_dir: str | None = None,
    summary_writer: Any = None,
) -> list[BaseMonitor]:
    """Monitors that log the loss and write the summaries."""
    monitors: list[BaseMonitor] = []
    if loss_op is not None:
        monitors.append(PrintTensor({"loss": loss_op.name}))
    if summary_op is not None:
        monitors.append(SummarySaver(summary_op, save_summary_steps, output_dir, summary_writer))
    return monitors


def _value(outputs: dict[Any, Any], tensor: Any) -> Any:
    """A fetched value, which a training loop may list under the tensor or under its name."""
    return outputs[tensor] if tensor in outputs else outputs[tensor.name]


def _are_close(first: Any, second: Any, atol: float) -> bool:
    if np.issubdtype(np.asarray(first).dtype, np.number):
        return np.shape(first) == np.shape(second) and np.allclose(first, second, atol=atol)
    return np.array_equal(first, second)


SHIMS = [Alias("tensorflow.contrib.learn.python.learn.monitors", __name__, "tf.keras.callbacks")]
