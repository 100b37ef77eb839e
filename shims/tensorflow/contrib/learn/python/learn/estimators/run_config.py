"""contrib.learn's `RunConfig`: a `tf.estimator.RunConfig` with older arguments and rules."""

from __future__ import annotations

import json
import os
from collections.abc import Collection
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from tf1compat._tf import learn

__all__ = ["ClusterConfig", "Environment", "RunConfig", "TaskType"]

# The settings in which two configurations may differ and still have one `uid`.
_ADJUSTABLE = [
    "tf_random_seed",
    "save_summary_steps",
    "save_checkpoints_steps",
    "save_checkpoints_secs",
    "session_config",
    "keep_checkpoint_max",
    "keep_checkpoint_every_n_hours",
    "log_step_count_steps",
]
# The settings of `tf.estimator.RunConfig` that contrib's has no argument for.
_UNSET = [
    "train_distribute",
    "eval_distribute",
    "experimental_distribute",
    "device_fn",
    "service",
    "experimental_max_worker_delay_secs",
    "global_id_in_cluster",
]


class Environment:
    """The values of "environment" in TF_CONFIG."""

    CLOUD = "cloud"
    GOOGLE = "google"
    LOCAL = "local"


class TaskType:
    """The jobs of a cluster."""

    MASTER = "master"
    PS = "ps"
    WORKER = "worker"


class ClusterConfig:
    """This process's place in the cluster that the environment variable TF_CONFIG describes."""

    def __init__(self, master: str | None = None, evaluation_master: str | None = None) -> None:
        described = _tf_config()
        cluster = tf.train.ClusterSpec(described.get("cluster", {}))
        job, index = described.get("task", {}).get("type") or None, self.get_task_id()
        sizes = {name: cluster.num_tasks(name) for name in cluster.jobs}
        self._environment = described.get("environment", Environment.LOCAL)
        chief_job = TaskType.MASTER if self._environment == Environment.CLOUD else TaskType.WORKER
        self._cluster_spec, self._task_type, self._task_id = cluster, job, index
        self._master = _address(cluster, job, index) if master is None else master
        self._evaluation_master = evaluation_master or ""
        self._is_chief = index == 0 and job in (None, chief_job)
        self._num_ps_replicas = sizes.get(TaskType.PS, 0)
        self._num_worker_replicas = sizes.get(TaskType.WORKER, 0) + sizes.get(TaskType.MASTER, 0)

    cluster_spec = property(lambda self: self._cluster_spec)
    environment = property(lambda self: self._environment)
    evaluation_master = property(lambda self: self._evaluation_master)
    is_chief = property(lambda self: self._is_chief)
    master = property(lambda self: self._master)
    num_ps_replicas = property(lambda self: self._num_ps_replicas)
    num_worker_replicas = property(lambda self: self._num_worker_replicas)
    task_id = property(lambda self: self._task_id)
    task_type = property(lambda self: self._task_type)

    @staticmethod
    def get_task_id() -> int:
        """The task's index in its job, or 0."""
        return int(_tf_config().get("task", {}).get("index") or 0)


class RunConfig(ClusterConfig, tf.estimator.RunConfig):
    """The settings of an Estimator, contrib's or core's.

    `num_cores`, `log_device_placement` and `gpu_memory_fraction` make up `tf_config`, which
    configures the task's server. Sessions take `session_config`. The default of
    `save_checkpoints_secs`, 0, means 600 unless there is a `save_checkpoints_steps`.
    """

    def __init__(
        self,
        master: str | None = None,
        num_cores: int = 0,
        log_device_placement: bool = False,
        gpu_memory_fraction: float = 1,
        tf_random_seed: int | None = None,
        save_summary_steps: int = 100,
        save_checkpoints_secs: int | None = 0,
        save_checkpoints_steps: int | None = None,
        keep_checkpoint_max: int = 5,
        keep_checkpoint_every_n_hours: int = 10000,
        log_step_count_steps: int = 100,
        protocol: str | None = None,
        evaluation_master: str = "",
        model_dir: str | None = None,
        session_config: Any = None,
        session_creation_timeout_secs: int = 7200,
    ) -> None:
        ClusterConfig.__init__(self, master, evaluation_master)
        if save_checkpoints_secs == 0:
            save_checkpoints_secs = 600 if save_checkpoints_steps is None else None
        self._tf_config = tf.ConfigProto(
            log_device_placement=log_device_placement,
            inter_op_parallelism_threads=num_cores,
            intra_op_parallelism_threads=num_cores,
            gpu_options=tf.GPUOptions(per_process_gpu_memory_fraction=gpu_memory_fraction),
        )
        # The constructor of the base class would refuse clusters that are valid here.
        learn.set_run_config(
            self,
            tf_random_seed=tf_random_seed,
            save_summary_steps=save_summary_steps,
            save_checkpoints_secs=save_checkpoints_secs,
            save_checkpoints_steps=save_checkpoints_steps,
            keep_checkpoint_max=keep_checkpoint_max,
            keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours,
            log_step_count_steps=log_step_count_steps,
            protocol=protocol,
            model_dir=_model_dir(model_dir),
            session_config=session_config,
            session_creation_timeout_secs=session_creation_timeout_secs,
            checkpoint_save_graph_def=True,
            **dict.fromkeys(_UNSET),
        )

    tf_config = property(lambda self: self._tf_config)

    def uid(self, whitelist: Collection[str] | None = None) -> str:
        """A text that two configurations share if they differ only in the listed settings."""
        settings = learn.run_config_settings(self)
        settings["cluster_spec"] = sorted(self.cluster_spec.as_dict().items())
        compared = settings.keys() - (_ADJUSTABLE if whitelist is None else whitelist)
        return ", ".join(f"{name}={settings[name]!r}" for name in sorted(compared))


def _tf_config() -> dict[str, Any]:
    return json.loads(os.environ.get("TF_CONFIG") or "{}")


def _address(cluster: tf.train.ClusterSpec, job: str | None, index: int) -> str:
    """The task's server, or "" where the task runs on its own."""
    if not job or sum(map(cluster.num_tasks, cluster.jobs)) <= 1:
        return ""
    if job not in cluster.jobs:
        raise ValueError(f"TF_CONFIG's task is in job {job!r}, but its cluster has {cluster.jobs}")
    if index not in cluster.task_indices(job):
        raise ValueError(f"Job {job!r} has no task {index} in TF_CONFIG's {cluster}")
    return f"grpc://{cluster.task_address(job, index)}"


def _model_dir(given: str | None) -> str | None:
    described = _tf_config().get("model_dir")
    if None not in (given, described) and given != described:
        raise ValueError(f"model_dir is {given!r}, but TF_CONFIG's is {described!r}")
    return described if given is None else given


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.estimators.run_config",
        __name__,
        "the arguments of tf.keras.callbacks.ModelCheckpoint and TensorBoard",
    )
]
