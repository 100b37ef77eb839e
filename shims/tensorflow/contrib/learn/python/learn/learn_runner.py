"""`learn_runner.run`: builds an Experiment, and runs the schedule that suits this task."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tf1compat.shims._core import Alias
from tf1compat.shims.tensorflow.contrib.training.python.training.hparam import HParams

from .estimators.run_config import RunConfig, TaskType
from .experiment import Experiment

_SCHEDULES = {
    TaskType.MASTER: "train_and_evaluate",
    TaskType.PS: "run_std_server",
    TaskType.WORKER: "train",
}


def run(
    experiment_fn: Callable[..., Experiment],
    output_dir: str | None = None,
    schedule: str | None = None,
    run_config: RunConfig | None = None,
    hparams: HParams | None = None,
) -> Any:
    """Runs one method of an Experiment, and returns its result.

    Args:
        experiment_fn: Called with `output_dir`, or else with `run_config` and `hparams`.
        output_dir: The model's folder.
        schedule: The method's name. By default it follows from the task's type in TF_CONFIG.
        run_config: In place of `output_dir`. The experiment's estimator must use it.
        hparams: Only with `run_config`.
    """
    if not callable(experiment_fn):
        raise TypeError(f"experiment_fn is {experiment_fn!r}, which is no function")
    if run_config is None:
        _check_folder(output_dir, hparams)
        experiment = experiment_fn(output_dir)
    else:
        _check_config(run_config, output_dir, hparams)
        expected = run_config.uid()
        experiment = experiment_fn(run_config, hparams)
    if not isinstance(experiment, Experiment):
        raise TypeError(f"experiment_fn returned {experiment!r} in place of an Experiment")

    config = experiment.estimator.config
    if run_config is not None and not (hasattr(config, "uid") and config.uid() == expected):
        raise RuntimeError(
            "The experiment's estimator has another config. Build it with config=run_config."
        )
    schedule = schedule or _default_schedule(config)
    if not hasattr(experiment, schedule):
        raise ValueError(f"The experiment has no method {schedule!r} to run as its schedule")
    if not callable(task := getattr(experiment, schedule)):
        raise TypeError(f"The experiment's {schedule!r} is no method, so it is no schedule")
    return task()


def _check_folder(output_dir: str | None, hparams: Any) -> None:
    if output_dir is None:
        raise ValueError("The model has no folder: pass output_dir or run_config")
    if not output_dir:
        raise ValueError("output_dir is empty")
    if hparams is not None:
        raise ValueError("experiment_fn gets hparams only beside a run_config, so pass that too")


def _check_config(run_config: Any, output_dir: str | None, hparams: Any) -> None:
    if output_dir is not None:
        raise ValueError("run_config has the model's folder, so leave out output_dir")
    if not isinstance(run_config, RunConfig):
        raise ValueError(f"run_config is {run_config!r}: make it with tf.contrib.learn.RunConfig")
    if not run_config.model_dir:
        raise ValueError("run_config has no model_dir")
    if not isinstance(hparams, HParams | None):
        raise ValueError(f"hparams is {hparams!r}: make it with tf.contrib.training.HParams")


def _default_schedule(config: Any) -> str:
    cluster = config.cluster_spec if config else None
    if not cluster or sum(map(cluster.num_tasks, cluster.jobs)) <= 1:
        return "train_and_evaluate"
    if not config.task_type:
        raise ValueError("TF_CONFIG gives this task no type, so pass a schedule")
    if config.task_type not in _SCHEDULES:
        raise ValueError(f"A task of type {config.task_type!r} needs a schedule of your choice")
    return _SCHEDULES[config.task_type]


SHIMS = [
    Alias("tensorflow.contrib.learn.python.learn.learn_runner", __name__, "tf.keras.Model.fit")
]
