"""`tf.contrib.distribute`. Most of its names were core TensorFlow's already."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias, Gone, Package


class MirroredStrategy(tf.distribute.MirroredStrategy):
    """Mirrors variables on `devices`, or on the first `num_gpus` GPUs, of this machine.

    As in contrib, each replica takes a whole batch from an Estimator's `input_fn`.
    """

    def __init__(
        self,
        devices: Sequence[str] | None = None,
        num_gpus: int | None = None,
        num_gpus_per_worker: int | None = None,
        cross_device_ops: Any = None,
        auto_shard_dataset: bool = False,
        cross_tower_ops: Any = None,
    ) -> None:
        if sum(choice is not None for choice in (devices, num_gpus, num_gpus_per_worker)) > 1:
            raise ValueError("give only one of devices, num_gpus and num_gpus_per_worker")
        if cross_device_ops and cross_tower_ops:
            raise ValueError("give cross_device_ops or its old name cross_tower_ops, not both")
        del auto_shard_dataset  # One machine has the only shard.
        count = num_gpus_per_worker if num_gpus is None else num_gpus
        if count is not None:
            devices = [f"/device:GPU:{index}" for index in range(count)] or ["/device:CPU:0"]
        super().__init__(devices, cross_device_ops or cross_tower_ops)


_NAME = "tensorflow.contrib.distribute"
SHIMS = [
    Package(_NAME, [], "tf.distribute"),
    Alias(f"{_NAME}.MirroredStrategy", MirroredStrategy, "tf.distribute.MirroredStrategy"),
    Alias(
        f"{_NAME}.get_cross_replica_context",
        "tensorflow.python.distribute.distribute_lib:get_cross_replica_context",
        "tf.distribute.in_cross_replica_context",
    ),
    Gone(f"{_NAME}.CollectiveAllReduceStrategy", "tf.distribute.MultiWorkerMirroredStrategy"),
    Gone(f"{_NAME}.ParameterServerStrategy", "tf.distribute.ParameterServerStrategy"),
]
