"""The wording of input errors: the user's line, what went wrong, on which record, and a remedy."""

from __future__ import annotations

import contextlib
import os
import re

import tensorflow.compat.v2 as tf

from tf1compat import data
from tf1compat._diagnostics.log import quoted
from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops
from tf1compat._runtime.errors import features, files, lines, shapes
from tf1compat._tf.hidden_ops import HIDDEN_SCOPE
from tf1compat.data._readers import Reader

_NODE = re.compile(r"\{\{node ([^}]+)\}\}")
_MACHINERY = re.compile(
    r"\{\{function_node [^}]*\}\} ?"
    r"|Error in user-defined function passed to \S+ transformation with iterator: \S+ "
    r"|\s*\[\[.*?\]\]\s*$"
    r"|^Graph execution error:\s*",
    re.MULTILINE,
)


def failing_op(error: tf.errors.OpError, graph: tf.Graph) -> tf.Operation | None:
    """The script's op that a dataset's error came from. Its copies and rewrites keep its name."""
    for name in _NODE.findall(error.message):
        if name.startswith(HIDDEN_SCOPE):
            continue
        parts = re.sub(r"^(\w*PartitionedCall(_\d+)?/)+", "", name).split("/")
        for length in range(len(parts), 0, -1):
            with contextlib.suppress(KeyError, ValueError):
                return graph.get_operation_by_name("/".join(parts[:length]))
    return None


def cause_of(error: tf.errors.OpError) -> str:
    """TensorFlow's own words for the error, without the names of functions and iterators."""
    return _MACHINERY.sub("", error.message).strip().rstrip(".")


def reworded(
    error: tf.errors.OpError, op: tf.Operation, place: str = "", hint: str = ""
) -> tf.errors.OpError:
    """An error of the same type: "train.py:41: 'Reshape' failed on PLACE: CAUSE. HINT"."""
    cause = cause_of(error)
    hint = hint or _general_hint(error, op)
    subject = "reading" if ops.kind(op) in ops.READS else f"'{op.name}'"
    message = f"{location_of(op)}: {subject} failed{place and ' on ' + place}: {cause}. {hint}"
    return type(error)(op.node_def, None, message.rstrip())


def of_file(
    error: tf.errors.OpError, read: tf.Operation, reader: Reader, name: bytes, records: int
) -> tf.errors.OpError:
    """The error of a reader that could not go on after so many records of a file."""
    place, hint = f"file {quoted(name)}", ""
    if isinstance(error, tf.errors.DataLossError) and isinstance(reader, data.TFRecordReader):
        place = f"record {records + 1} of {place}"
        hint = _tfrecord_hint(name, bool(reader.options), records)
    return reworded(error, read, place, hint)


def of_record(
    error: tf.errors.OpError, op: tf.Operation, reader: Reader, key: bytes, record: bytes
) -> tf.errors.OpError:
    """The error of an op that could not handle a record."""
    name, _, position = key.rpartition(b":")
    if isinstance(reader, data.TextLineReader):
        place = f"line {int(position)} of {quoted(name)}, {quoted(record)}"
        head = files.first_lines(name, lines.HEAD_LINES)
        parser = op if op.type == "DecodeCSV" and _is_first_parser(op) else None
        return reworded(error, op, place, lines.advice(record, int(position), head, parser))
    unit = "the record at byte" if isinstance(reader, data.TFRecordReader) else "record"
    is_parsed = ops.kind(op) in features.PARSERS and _is_first_parser(op)
    hint = features.advice(op, error.message, record) if is_parsed else ""
    return reworded(error, op, f"{unit} {int(position)} of {quoted(name)}", hint)


def _is_first_parser(op: tf.Operation) -> bool:
    """Whether the op parses a reader's record itself, and not something made from it."""
    return bool(files.reads_behind(op.inputs[0]))


def _general_hint(error: tf.errors.OpError, op: tf.Operation) -> str:
    if isinstance(error, tf.errors.FailedPreconditionError):
        if "Is a directory" in error.message:
            return "Leave folders out of the list of files."
        if op.type in ops.ITERATOR_READS:
            return "Run the iterator's initializer before starting the runners."
        if ops.kind(op) in ops.TABLE_READS:
            return "Run tf.tables_initializer() before starting the runners."
        return (
            "Run tf.local_variables_initializer() and tf.global_variables_initializer() before "
            "starting the runners: num_epochs and match_filenames_once use local variables."
        )
    if "requires a non-null input tensor" in error.message:
        return f"The list of files is empty{_unmatched_patterns(op)}."
    if isinstance(error, tf.errors.NotFoundError):
        return f"Relative paths start at {os.getcwd()!r}, and readers do not expand patterns."
    return shapes.advice(op, error.message)


def _unmatched_patterns(assertion: tf.Operation) -> str:
    def before(op: tf.Operation) -> list[tf.Operation]:
        writers = ops.users(op) if ops.kind(op) in ops.VARIABLES else []
        return [*ops.predecessors(op), *(w for w in writers if w.type.startswith("Assign"))]

    globs = [op for op in ops.ancestors([assertion], before) if op.type == "MatchingFiles"]
    values = [tf.get_static_value(op.inputs[0]) for op in globs]
    patterns = [
        p for v in values if v is not None for p in ([v] if isinstance(v, bytes) else v.flat)
    ]
    return f": nothing matches {', '.join(map(quoted, patterns))}" if patterns else ""


def _tfrecord_hint(name: bytes, is_compressed: bool, records: int) -> str:
    if records:
        return "The file is damaged or cut short there; write or copy it again."
    with tf.io.gfile.GFile(name, "rb") as file:
        magic = file.read(2)
    kind = {b"\x1f\x8b": "GZIP", b"\x78\x9c": "ZLIB", b"\x78\xda": "ZLIB"}.get(magic)
    if kind:
        return (
            f"It is {kind}-compressed: pass options=tf.io.TFRecordOptions('{kind}') to the reader."
        )
    if is_compressed:
        return "The reader expects compression, but the file has none."
    return "Its first record is damaged, or it is not a TFRecord file."
