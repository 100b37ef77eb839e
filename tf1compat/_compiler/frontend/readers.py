"""Maps each reader op to the reader of `tf1compat.data` that replaces it."""

from __future__ import annotations

import contextlib

import tensorflow.compat.v2 as tf

from tf1compat import data
from tf1compat._compiler.records import read_blocks
from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops
from tf1compat.data._positions import is_format1
from tf1compat.data._readers import Reader


def reader_for(op: tf.Operation) -> Reader:
    """The reader of `tf1compat.data` that behaves as this reader op does."""
    if ops.kind(op).endswith("Reader") and op.get_attr("shared_name"):
        raise Unsupported("reader-state", "its reader is shared by name", op)
    match ops.kind(op):
        case "WholeFileReader":
            return data.WholeFileReader()
        case "IdentityReader":
            return data.IdentityReader()
        case "TFRecordReader":
            return data.TFRecordReader(op.get_attr("compression_type").decode())
        case "TextLineReader" if op.get_attr("skip_header_lines") >= 0:
            return data.TextLineReader(op.get_attr("skip_header_lines"))
        case "FixedLengthRecordReader":
            names = ("record_bytes", "header_bytes", "footer_bytes", "hop_bytes")
            sizes = [op.get_attr(name) for name in names]
            # This reader would unpack a compressed file whole, beyond any queue's capacity.
            if op.get_attr("encoding"):
                raise Unsupported("unsupported-reader", "its fixed-length files are compressed", op)
            if sizes[0] > 0 and min(sizes) >= 0:
                return data.FixedLengthRecordReader(*sizes)
    raise Unsupported("unsupported-reader", f"tf.data has nothing like its {ops.kind(op)}", op)


def typical_record_bytes(reader: Reader, path: bytes | None) -> int | None:
    """The mean size of the first records in a file, or None if they cannot be read."""
    if isinstance(reader, data.FixedLengthRecordReader):
        return reader.record_bytes
    if path is None:
        return None
    try:
        with contextlib.closing(read_blocks(reader, path)) as blocks:
            sample = next((block.values for block in blocks), [])
    except (tf.errors.OpError, UnicodeError):
        return None
    if is_format1():  # Its plans depend on the very sample that the first release took.
        is_text = isinstance(reader, data.TextLineReader)
        sample = b"\n".join(sample)[: 2**16].splitlines() if is_text else sample[:8]
    return sum(map(len, sample)) // len(sample) if sample else None
