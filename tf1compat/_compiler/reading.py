"""The dataset of a Read stage: (key, record) pairs, or bare records if it has no keys."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _tensorflow, data
from tf1compat._compiler import plan
from tf1compat._compiler.open_files import OpenFiles
from tf1compat.data._arguments import as_written
from tf1compat.data._producers import FOREVER
from tf1compat.data._readers import BlockReader

Dataset: TypeAlias = tf.data.Dataset

# No file's name holds a null byte.
_NO_NAME = b"\0no name"
# A py_func cannot raise these, but an op that reads the same file does.
_RAISED_BY_AN_OP = (
    tf.errors.NotFoundError,
    tf.errors.PermissionDeniedError,
    tf.errors.FailedPreconditionError,
    tf.errors.DataLossError,
)


def read_with_ops(stage: plan.Read, names: Dataset) -> Dataset:
    """A dataset without Python in it, which can be checkpointed and sent to workers."""

    def read(names: Dataset) -> Dataset:
        if stage.up_to is None:
            return stage.reader.read(names, keys=stage.keys)
        if stage.up_to:
            return stage.reader.read_up_to(names, stage.up_to, keys=stage.keys)
        assert isinstance(stage.reader, BlockReader)
        return stage.reader._blocks(names, stage.keys)

    if stage.readers == 1:
        return read(names)
    one_file = as_written(lambda name: read(Dataset.from_tensors(name)))
    return names.interleave(one_file, cycle_length=stage.readers)


def read_in_session(stage: plan.Read, names: Dataset) -> Dataset:
    """A dataset that gives the records before a fault, raises its error once, and then ends.

    An error from `names` passes through, and ends nothing. Python holds the open files, and is
    called twice for a block of records.
    """
    by_ticket: dict[int, OpenFiles] = {}

    def begin(_: tf.Tensor) -> tf.Tensor:
        """Gives the iterator files of its own, which close when it is destroyed."""
        return tf.numpy_function(
            lambda: _tensorflow.ticket_for(OpenFiles(stage), by_ticket), [], tf.int64
        )

    def blocks_of(ticket: tf.Tensor) -> Dataset:
        def call(function: Callable[..., Any], dtypes: Any, *inputs: tf.Tensor) -> Any:
            def run(ticket: np.ndarray, *values: Any) -> Any:
                return function(by_ticket[ticket.item()], *values)

            return tf.numpy_function(run, [ticket, *inputs], dtypes)

        return _blocks(stage, names, call)

    own_ticket = _tensorflow.map_dataset(Dataset.range(1), begin)
    return _regroup(stage, own_ticket.flat_map(as_written(blocks_of)))


def _blocks(stage: plan.Read, names: Dataset, call: Callable[..., Any]) -> Dataset:
    """Vectors of records. `call` runs a Python function on the iterator's `OpenFiles`."""

    def next_step(_: tf.Tensor) -> tf.Tensor:
        step = call(lambda files: np.int64(files.next_step()), tf.int64)
        step.set_shape([])
        return step

    def take(name: tf.Tensor) -> Any:
        dtypes = [spec.dtype for spec in stage.specs]
        vectors = call(lambda files, name: files.take(_name_in(name)), dtypes, name)
        for vector in vectors:
            vector.set_shape([None])
        return tuple(vectors) if stage.keys else vectors[0]

    no_name = Dataset.from_tensors(_NO_NAME)
    failure = _failure(stage, call)
    # In the order of `Step`.
    inputs = [names.concatenate(no_name.repeat()), no_name.repeat(), failure, no_name.take(0)]
    steps = _tensorflow.map_dataset(Dataset.range(FOREVER), next_step)
    return _tensorflow.map_dataset(Dataset.choose_from_datasets(inputs, steps), take)


def _name_in(value: bytes) -> bytes | None:
    return None if value == _NO_NAME else value


def _failure(stage: plan.Read, call: Callable[..., Any]) -> Dataset:
    """A dataset that raises the reader's error when it is asked for an element."""

    def place(files: OpenFiles) -> tuple[bytes, np.int64]:
        assert files.fault
        error, name, records = files.fault
        if not isinstance(error, _RAISED_BY_AN_OP):
            fail(files)
        return name, np.int64(records)

    def fail(files: OpenFiles) -> None:
        assert files.fault
        error = files.fault[0]
        is_invalid = isinstance(error, tf.errors.InvalidArgumentError)
        raise (ValueError if is_invalid else OSError)(error.message)

    def read_again(_: tf.Tensor) -> Dataset:
        name, records = (tf.reshape(part, []) for part in call(place, [tf.string, tf.int64]))
        reader = stage.reader
        if not isinstance(reader, data.TFRecordReader):
            reader = data.TFRecordReader()  # Any source fails alike when it opens a file.
        attempt = (
            reader._records(name)
            .skip(records)
            .take(stage.up_to or 1)
            .filter(as_written(lambda _: False))
        )
        return attempt.concatenate(Dataset.from_tensors(""))

    # If the file has been mended meanwhile, its error is still due.
    attempt = Dataset.range(1).flat_map(as_written(read_again))
    return _tensorflow.map_dataset(attempt, lambda _: tf.reshape(call(fail, tf.string), []))


def _regroup(stage: plan.Read, blocks: Dataset) -> Dataset:
    def chunks(*block: tf.Tensor) -> Dataset:
        return Dataset.from_tensor_slices(block if stage.keys else block[0]).batch(stage.up_to)

    if stage.up_to is None:
        return blocks.unbatch()
    return blocks.flat_map(as_written(chunks)) if stage.up_to else blocks
