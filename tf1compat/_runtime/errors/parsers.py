"""Traces a parser's error to its record, wherever it runs: after a batch, or on real queues."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterator

import tensorflow.compat.v2 as tf

from tf1compat._compiler import records
from tf1compat._compiler.frontend.lift import lift
from tf1compat._compiler.frontend.producers import names_in_graph
from tf1compat._compiler.frontend.readers import reader_for
from tf1compat._diagnostics.log import add_note
from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops
from tf1compat._runtime.errors import files, messages, shapes
from tf1compat._tf import session_config, sessions

SEARCH_SECONDS = 5.0

# These take any number of records at once.
_PARSERS = {"DecodeCSV", "ParseExample"}
_RUN = 1000
_POSITION_IN_BATCH = re.compile(r"(?<=record )\d+|(?<=Index: )\d+")


def annotate(error: tf.errors.OpError, op: tf.Operation, config: tf.compat.v1.ConfigProto) -> None:
    """Adds the record and any advice to the error of an op that the script's Session ran."""
    # Whatever goes wrong in the search must not hide the error itself.
    with contextlib.suppress(Exception):
        if found := find_record(error, op, config):
            add_note(error, found.message)
        elif advice := shapes.advice(op, error.message):
            add_note(error, f"{location_of(op)}: '{op.name}' failed. {advice}")


def find_record(
    error: tf.errors.OpError, op: tf.Operation, config: tf.compat.v1.ConfigProto
) -> tf.errors.OpError | None:
    """The error reworded for the first record in the listed files that gives the same one.

    Args:
        error: What the op raised.
        op: An op of the script. Only a parser that gets a reader's records is traced.
        config: That of the script's Session.
    """
    reads = files.reads_behind(op.inputs[0]) if ops.kind(op) in _PARSERS else []
    if not reads:
        return None
    parser, deadline = _Parser(op, config), time.monotonic() + SEARCH_SECONDS
    wanted = _POSITION_IN_BATCH.sub("", error.message)
    for read in reads:
        reader = reader_for(ops.origin(read.inputs[0]))
        for name in dict.fromkeys(names_in_graph(ops.queue_of(read))):
            for keys, values in records.read_with_keys(reader, name):
                for index, found in parser.failures(list(values), deadline):
                    if _POSITION_IN_BATCH.sub("", messages.cause_of(found)) in wanted:
                        return messages.of_record(found, op, reader, keys[index], values[index])
                if time.monotonic() > deadline:
                    return None
    return None


class _Parser:
    """A copy of a parsing op, in a Session of its own."""

    def __init__(self, op: tf.Operation, config: tf.compat.v1.ConfigProto) -> None:
        function = lift(op.inputs[:1], (tf.TensorSpec([None], tf.string),), op.outputs)
        with tf.Graph().as_default() as graph:
            values = tf.compat.v1.placeholder(tf.string, [None])
            results = function.call(
                [values], lambda name: tf.get_static_value(op.graph.get_tensor_by_name(name))
            )
        session = session_config.private_session(graph, config)
        self._parse = sessions.raw_callable(session, targets=[results[0].op], feeds=[values])

    def failures(
        self, values: list[bytes], deadline: float
    ) -> Iterator[tuple[int, tf.errors.OpError]]:
        """The index and the error of each record that does not parse, until the deadline."""
        for start in range(0, len(values), _RUN):
            run = values[start : start + _RUN]
            if time.monotonic() < deadline and self._error_of(run):
                errors = ((start + at, self._error_of([value])) for at, value in enumerate(run))
                yield from ((index, error) for index, error in errors if error)

    def _error_of(self, values: list[bytes]) -> tf.errors.OpError | None:
        try:
            self._parse(records.as_vector(values))
        except tf.errors.OpError as error:
            return error
        return None
