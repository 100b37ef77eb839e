"""The dataset of a Read stage: (key, record) pairs, or bare records if it has no keys."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _config, data
from tf1compat._compiler import plan, records
from tf1compat._compiler.backends.open_files import OpenFiles
from tf1compat._tf import datasets
from tf1compat._tf.session_config import numpy_function
from tf1compat.data import _grouping
from tf1compat.data._arguments import as_written
from tf1compat.data._files import BLOCK_BYTES
from tf1compat.data._positions import is_format1
from tf1compat.data._producers import FOREVER
from tf1compat.data._readers import BlockReader, Reader

Dataset: TypeAlias = tf.data.Dataset

_MOST_BLOCKS_AHEAD = 6
_TINY_BYTES = 4096
# A py_func cannot raise these, but an op that reads the same file does.
_RAISED_BY_AN_OP = (
    tf.errors.NotFoundError,
    tf.errors.PermissionDeniedError,
    tf.errors.FailedPreconditionError,
    tf.errors.DataLossError,
)


class Progress(NamedTuple):
    """What a reader in a Session has done for one block.

    Attributes:
        names: The files that it has opened.
        starts: For each of them, how many records of the block came before it was opened.
        records: How many records the block has.
    """

    names: tf.Tensor
    starts: tf.Tensor
    records: tf.Tensor


def read_with_ops(stage: plan.Read, names: Dataset) -> Dataset:
    """A dataset without Python in it, which can be checkpointed and sent to workers."""
    reader = _reader_for_ops(stage)

    def read(names: Dataset) -> Dataset:
        if stage.up_to is None:
            return reader.read(names, keys=stage.keys)
        if stage.up_to:
            return reader.read_up_to(names, stage.up_to, keys=stage.keys)
        assert isinstance(reader, BlockReader)
        return reader._blocks(names, stage.keys)

    if stage.readers == 1:
        return read(names)
    one_file = as_written(lambda name: read(Dataset.from_tensors(name)))
    return names.interleave(one_file, cycle_length=stage.readers)


def _reader_for_ops(stage: plan.Read) -> Reader:
    """The stage's reader, told to read each file in one piece if all of them are tiny.

    No op tells a file's size. Finding out at run time whether one has to be read in blocks, and
    whether it has grown since, costs more than reading a tiny file.
    """
    limit = BLOCK_BYTES if is_format1() else _TINY_BYTES
    match stage.reader:
        # Overlapping records take more room than their file.
        case data.TextLineReader() | data.FixedLengthRecordReader(hop_bytes=0) as reader:
            files = stage.expected_files if _config.current().optimize else ()
            if files and all(records.is_small(name, limit) for name in files):
                return dataclasses.replace(reader, _small_files=True)
    return stage.reader


def read_in_session(
    stage: plan.Read, names: Dataset, note: Callable[[Progress], object]
) -> Dataset:
    """A dataset that gives the records before a fault, raises its error once, and then ends.

    An error from `names` passes through, and ends nothing. Python holds the open files, and is
    called once for a block of records. `note` builds the ops that keep track of each block.
    """
    by_ticket: dict[int, OpenFiles] = {}
    ahead = _blocks_ahead(stage) if stage.reads_ahead else 0

    def new_ticket() -> np.ndarray:
        """Gives an iterator files of its own, which close when it is destroyed."""
        ticket = datasets.ticket_for(None, by_ticket, numbers=2)
        by_ticket[ticket[0]] = OpenFiles(stage, ticket[1:], ahead)
        return ticket

    def blocks_of(ticket: tf.Tensor) -> Dataset:
        def call(function: Callable[..., Any], dtypes: Any, *inputs: tf.Tensor) -> Any:
            def run(ticket: np.ndarray, *values: Any) -> Any:
                return function(by_ticket[ticket.item(0)], *values)

            return numpy_function(run, [ticket, *inputs], dtypes)

        return _blocks(stage, names, lambda index: tf.gather(ticket, 1 + index), call, note)

    def begin(_: tf.Tensor) -> tf.Tensor:
        return tf.ensure_shape(numpy_function(new_ticket, [], tf.int64), [3])

    own_ticket = datasets.map_dataset(Dataset.range(1), begin)
    blocks = own_ticket.flat_map(as_written(blocks_of))
    return _regroup(stage, datasets.prefetch_quietly(blocks, ahead) if ahead else blocks)


def _blocks_ahead(stage: plan.Read) -> int:
    """Large records make a batch of several blocks, and reading goes on while that is copied.

    The blocks hold at most half as many records as TF1 read ahead.
    """
    in_a_block = BLOCK_BYTES // (stage.record_bytes or 1) + 1
    return max(min(stage.records_ahead // (2 * in_a_block), _MOST_BLOCKS_AHEAD), 1)


def _blocks(
    stage: plan.Read,
    names: Dataset,
    request: Callable[[int], tf.Tensor],
    call: Callable[..., Any],
    note: Callable[[Progress], object],
) -> Dataset:
    """Elements of (chunk lengths, block).

    `request` reads one of the `requests` of the iterator's `OpenFiles`, and `call` runs a function
    on that object.
    """

    def read(files: OpenFiles, names: np.ndarray) -> list[np.ndarray]:
        opened, lengths, block = files.take(names)
        # `rebatch` needs a length even for an empty block.
        numbers = lengths or [1], [start for _, start in opened]
        columns = [records.as_vector([name for name, _ in opened])]
        for column in block:
            size = stage.as_bytes
            columns.append(records.as_matrix(column, size) if size else records.as_vector(column))
        return [*(np.array(part, np.int64) for part in numbers), *columns]

    def take(names: tf.Tensor) -> Any:
        specs = [tf.TensorSpec([None], dtype) for dtype in (tf.int64, tf.int64, tf.string)]
        specs += dataclasses.replace(stage, up_to=0).specs
        vectors = call(read, [spec.dtype for spec in specs], names)
        for vector, spec in zip(vectors, specs, strict=True):
            vector.set_shape(spec.shape)
        lengths, starts, opened, *block = vectors
        note(Progress(opened, starts, tf.shape(block[0], tf.int64)[0]))
        return lengths, tuple(block) if stage.keys else block[0]

    if stage.names_at_once > 1:
        groups = _grouping.batch(names, stage.names_at_once, False, True, lambda: request(1))
    else:
        groups = names.batch(1)
    none = Dataset.from_tensors(tf.constant([], tf.string)).repeat()
    # In the order of `Step`.
    inputs = [groups.concatenate(none), none, _failure(stage, call), none.take(0)]
    steps = datasets.map_dataset(Dataset.range(FOREVER), lambda _: request(0))
    return datasets.map_dataset(Dataset.choose_from_datasets(inputs, steps), take)


def _failure(stage: plan.Read, call: Callable[..., Any]) -> Dataset:
    """A dataset that raises the reader's error when it is asked for an element."""

    def place(files: OpenFiles) -> tuple[bytes, np.int64]:
        assert files.fault
        error, name, count = files.fault
        files.end()
        if not isinstance(error, _RAISED_BY_AN_OP):
            fail(files)
        return name, np.int64(count)

    def fail(files: OpenFiles) -> None:
        assert files.fault
        error = files.fault[0]
        is_invalid = isinstance(error, tf.errors.InvalidArgumentError)
        raise (ValueError if is_invalid else OSError)(error.message)

    def read_again(_: tf.Tensor) -> Dataset:
        name, count = (tf.reshape(part, []) for part in call(place, [tf.string, tf.int64]))
        reader = stage.reader
        if not isinstance(reader, data.TFRecordReader):
            reader = data.TFRecordReader()  # Any source fails alike when it opens a file.
        attempt = (
            reader._records(name)
            .skip(count)
            .take(stage.up_to or 1)
            .filter(as_written(lambda _: False))
        )
        return attempt.concatenate(Dataset.from_tensors(""))

    # If the file has been mended meanwhile, its error is still due.
    attempt = Dataset.range(1).flat_map(as_written(read_again))
    return datasets.map_dataset(attempt, lambda _: tf.reshape(call(fail, tf.string), [0]))


def _regroup(stage: plan.Read, blocks: Dataset) -> Dataset:
    def chunks(lengths: tf.Tensor, block: Any) -> Dataset:
        return Dataset.from_tensors(block).rebatch(lengths)

    if stage.up_to:
        return blocks.flat_map(as_written(chunks))
    blocks = datasets.map_dataset(blocks, lambda _, block: block)
    if stage.as_bytes > BLOCK_BYTES // 2 and stage.readers == 1:
        # A block has one record at most, which `unbatch` would copy.
        records = blocks.filter(as_written(lambda block: tf.size(block) > 0))
        return datasets.map_dataset(records, lambda block: tf.reshape(block, [stage.as_bytes]))
    return blocks.unbatch() if stage.up_to is None else blocks
