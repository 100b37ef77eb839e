"""Reads the values of variables from a TF1 checkpoint."""

from __future__ import annotations

import dataclasses
import difflib
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

Path = str | os.PathLike[str]

AVERAGE = "/ExponentialMovingAverage"
_FILE_SUFFIX = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")
# Keras' recurrent layers had no scope for their cells in TF1.
_CELL_SCOPE = re.compile(r"/(lstm|gru|simple_rnn)_cell(_\d+)?(?=/(\w*kernel|bias)$)")


@dataclasses.dataclass(frozen=True)
class Entry:
    """Where a checkpoint should hold a variable.

    Attributes:
        shape: That of the whole stored tensor.
        part: The variable's slice of it, if the variable is one of several partitions.
    """

    key: str
    shape: tf.TensorShape
    dtype: tf.DType
    part: tuple[slice, ...] = ()

    def within(self, whole: Any) -> Entry:
        """The entry of a partition, given its `SaveSliceInfoDef`. That of any other is empty."""
        if not whole.full_name:
            return self
        sides = zip(whole.var_offset, whole.var_shape, strict=True)
        part = tuple(slice(start, start + size) for start, size in sides)
        return Entry(whole.full_name, tf.TensorShape(whole.full_shape), self.dtype, part)


class Checkpoint:
    """A checkpoint, given by its prefix, one of its files, or the folder where it is the latest."""

    def __init__(self, path: Path) -> None:
        self.path = _FILE_SUFFIX.sub("", os.fspath(path))
        if tf.io.gfile.isdir(self.path):
            self.path = tf.train.latest_checkpoint(self.path) or _only_prefix(self.path)
        if not (tf.io.gfile.exists(f"{self.path}.index") or tf.io.gfile.exists(self.path)):
            raise FileNotFoundError(f"There is no checkpoint at {os.fspath(path)!r}.")
        self._reader = tf.train.load_checkpoint(self.path)
        shapes = self._reader.get_variable_to_shape_map()
        self.shapes: dict[str, list[int]] = dict(sorted(shapes.items()))
        self.dtypes: dict[str, tf.DType] = self._reader.get_variable_to_dtype_map()

    def read(self, key: str) -> np.ndarray:
        """The tensor under a key."""
        return np.asarray(self._reader.get_tensor(key))

    def values(self, entries: Mapping[str, Entry]) -> dict[str, np.ndarray]:
        """The value of each entry. A ValueError lists all that the checkpoint cannot supply."""
        faults = dict.fromkeys(filter(None, map(self._fault, entries.values())))
        if faults:
            raise ValueError(listing(f"Checkpoint {self.path!r} does not fit the model:", faults))
        return {name: self.read(entry.key)[entry.part] for name, entry in entries.items()}

    def values_of(
        self, variables: Iterable[tf.Variable], moving_averages: bool
    ) -> dict[str, np.ndarray]:
        """The values for a graph's variables, by their names."""
        return self.values({v.op.name: self._entry_of(v, moving_averages) for v in variables})

    def key_of(self, name: str, is_trainable: bool, moving_averages: bool) -> str:
        """The key to load. Batch norm's statistics were averaged by some scripts only."""
        is_averaged = moving_averages and (is_trainable or name + AVERAGE in self.shapes)
        return name + AVERAGE if is_averaged else name

    def _entry_of(self, variable: tf.Variable, moving_averages: bool) -> Entry:
        with variable.graph.as_default():
            whole = variable.to_proto().save_slice_info_def
        entry = Entry(variable.op.name, variable.shape, variable.dtype.base_dtype).within(whole)
        names = entry.key, _CELL_SCOPE.sub("", entry.key)
        keys = [self.key_of(name, variable.trainable, moving_averages) for name in names]
        key = next((key for key in keys if key in self.shapes), keys[0])
        return dataclasses.replace(entry, key=key)

    def _fault(self, entry: Entry) -> str:
        if entry.key not in self.shapes:
            fitting = [
                k for k, shape in self.shapes.items() if entry.shape.is_compatible_with(shape)
            ]
            near = difflib.get_close_matches(entry.key, fitting, n=1)
            return f"{entry.key} {entry.shape} is missing" + "".join(f"; it has {k}" for k in near)
        shape, dtype = tf.TensorShape(self.shapes[entry.key]), self.dtypes[entry.key]
        if entry.shape.is_compatible_with(shape) and entry.dtype == dtype:
            return ""
        return f"{entry.key} is {dtype.name} {shape} there, not {entry.dtype.name} {entry.shape}"


def listing(title: str, lines: Iterable[str]) -> str:
    """A message with one indented line for each item."""
    return "\n  ".join([title, *lines])


def _only_prefix(folder: str) -> str:
    """For a folder whose `checkpoint` file is missing, or names a path on another machine."""
    files = sorted(name for name in tf.io.gfile.listdir(folder) if name.endswith(".index"))
    prefixes = [os.path.join(folder, name.removesuffix(".index")) for name in files]
    if not prefixes:
        raise FileNotFoundError(f"There is no checkpoint in the folder {folder!r}.")
    if len(prefixes) > 1:
        title = f"Nothing says which checkpoint in {folder!r} is the latest. Pass one of:"
        raise ValueError(listing(title, prefixes))
    return prefixes[0]
