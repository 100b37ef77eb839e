"""`tf.contrib.memory_stats`: the allocator's counters, read by Python when the op runs."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np
import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Package

__all__ = ["BytesInUse", "BytesLimit", "MaxBytesInUse"]


def BytesInUse() -> tf.Tensor:
    """The bytes that are allocated now on the current device."""
    return _counter("BytesInUse", lambda device: _memory_info(device)["current"])


def MaxBytesInUse() -> tf.Tensor:
    """The most bytes that have been allocated at once on the current device."""
    return _counter("MaxBytesInUse", lambda device: _memory_info(device)["peak"])


def BytesLimit() -> tf.Tensor:
    """The bytes that the current device may allocate, or -1 for a CPU."""
    return _counter("BytesLimit", _limit)


def _counter(name: str, read: Callable[[str], int]) -> tf.Tensor:
    """An op that reads a counter of the device in scope, or else of the first GPU or the CPU."""
    wanted = tf.DeviceSpec.from_string(tf.no_op(f"{name}/device").device)

    def run() -> np.int64:
        has_gpu = bool(tf.config.list_physical_devices("GPU"))
        kind = "GPU" if has_gpu and wanted.device_type != "CPU" else "CPU"
        return np.int64(read(f"{kind}:{(wanted.device_index or 0) if kind == 'GPU' else 0}"))

    with tf.device("/device:CPU:0"):
        counter = tf.py_func(run, [], tf.int64, name=name)
    counter.set_shape([])
    return counter


def _memory_info(device: str) -> dict[str, int]:
    if device.startswith("CPU"):
        raise ValueError("only a GPU counts its bytes in use, as on TensorFlow 1.15")
    return tf.config.experimental.get_memory_info(device)


@functools.cache
def _limit(device: str) -> int:
    if device.startswith("CPU"):
        return -1
    with tf.Session(graph=tf.Graph()) as session:
        limits = (d.memory_limit_bytes for d in session.list_devices() if d.name.endswith(device))
        return next(limits)


SHIMS = [
    Package("tensorflow.contrib.memory_stats", [__name__], "tf.config.experimental.get_memory_info")
]
