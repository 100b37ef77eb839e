"""What the files of a script's readers hold, for explaining a fault or a lack of rows."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterable

import tensorflow.compat.v2 as tf

from tf1compat import data
from tf1compat._compiler import records
from tf1compat._compiler.frontend.producers import names_in_graph
from tf1compat._compiler.frontend.readers import reader_for
from tf1compat._diagnostics.log import quoted
from tf1compat._diagnostics.reasons import Unsupported, location_of
from tf1compat._graph import ops
from tf1compat.data._readers import Reader

_PASS_RECORDS_ON = {"EnsureShape", "ExpandDims", "Identity", "Reshape", "Squeeze", *ops.SWITCHES}


def reads_behind(records: tf.Tensor) -> list[tf.Operation]:
    """The read ops whose records reach this tensor unchanged, through any number of queues."""
    pending, seen, reads = [records], set(), []
    while pending:
        tensor = pending.pop()
        op, index = tensor.op, tensor.value_index
        if tensor.name in seen:
            continue
        seen.add(tensor.name)
        if ops.kind(op) in ops.DEQUEUES:
            pending += [put.inputs[1 + index] for put in ops.users(ops.queue_of(op), ops.ENQUEUES)]
        elif op.type in _PASS_RECORDS_ON:
            pending.append(op.inputs[0])
        elif ops.kind(op) in ops.READS and index == 1:
            reads.append(op)
    return reads


def first_lines(name: bytes, count: int) -> list[bytes]:
    """The first lines of a text file, with any header."""
    with contextlib.closing(records.read_blocks(data.TextLineReader(), name)) as blocks:
        return list(itertools.islice((line for block in blocks for line in block.values), count))


def why_no_records(operations: Iterable[tf.Operation]) -> str:
    """A sentence about a read op among these whose files hold no record at all, if there is one."""
    for read in (op for op in operations if ops.kind(op) in ops.READS):
        names = list(dict.fromkeys(names_in_graph(ops.queue_of(read))))
        with contextlib.suppress(Unsupported, tf.errors.OpError):
            reader = reader_for(ops.origin(read.inputs[0]))
            if names and all(_has_no_record(reader, name) for name in names):
                others = f" The other {len(names) - 1} files hold none either." * (len(names) > 1)
                cause = f"{quoted(names[0])} {_why_empty(reader, names[0])}.{others}"
                return f"The reader at {location_of(read)} finds no record: {cause}"
    return ""


def _has_no_record(reader: Reader, name: bytes) -> bool:
    if not os.path.isfile(name):
        return False
    blocks = records.read_blocks(reader, name)
    with contextlib.suppress(records.ShorterThanHeader), contextlib.closing(blocks):
        return not next(blocks, None)
    return True


def _why_empty(reader: Reader, name: bytes) -> str:
    size = os.path.getsize(name)
    if size and isinstance(reader, data.TextLineReader):
        return f"ends within skip_header_lines={reader.skip_header_lines}"
    if size and isinstance(reader, data.FixedLengthRecordReader):
        return f"has {size} bytes, too few for record_bytes={reader.record_bytes}"
    return "is empty"
