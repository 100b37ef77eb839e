"""A reader whose records the script fetches itself, with no queue after it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import data
from tf1compat._compiler import records
from tf1compat._compiler.frontend.consumers import reads_names
from tf1compat._compiler.frontend.readers import reader_for
from tf1compat._diagnostics.log import quoted
from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._runtime.buffer import Chunk, RowBuffer
from tf1compat._runtime.errors import messages
from tf1compat._runtime.fetches import queues_behind


class ServedReader:
    """Takes a file name when it has finished a file, and no sooner, as TF1's readers do.

    Its lock lets one thread read at a time. It is taken before the Session's lock.

    Attributes:
        name: The file that is open.
        position: How many of its records have been read.
        produced: The value of `num_records_produced`.
        completed: The value of `num_work_units_completed`.
    """

    def __init__(self, op: tf.Operation) -> None:
        self.op, self._reader = op, reader_for(op)
        _check_queues(op)
        self._chunks: Iterator[Chunk] | None = None
        self._buffer = RowBuffer()
        self._stuck: tf.errors.OpError | None = None
        self._lock = threading.Lock()
        self.name: bytes | None = None
        self.position = self.produced = self.completed = 0

    def read(
        self, op: tf.Operation, count: int | None, next_name: Callable[[], bytes]
    ) -> list[Any]:
        """The outputs of a `read`, or with a count, of a `read_up_to`."""
        with self._lock:
            while True:
                if self.name is None:
                    name = next_name()
                    if count is None and (contents := self._at_once(name)) is not None:
                        return [name, contents]
                    self.name, self.position = name, 0
                    self._chunks = records.read_with_keys(self._reader, self.name)
                at_end = self._fill(op, count or 1)
                ready = min(self._buffer.rows, count or 1)
                rows = ready and (self._buffer.take(ready) if count else self._buffer.take_one())
                self.position += ready
                self.produced += ready
                if at_end or isinstance(self._reader, data.WholeFileReader | data.IdentityReader):
                    self.name = None
                    self.completed += 1
                if rows:
                    return rows

    def _at_once(self, name: bytes) -> bytes | None:
        """A whole file as the next record, unless it takes the steps of `_fill` to read it."""
        is_whole = isinstance(self._reader, data.WholeFileReader)
        contents = records.local_contents(name) if is_whole else None
        if contents is not None:
            self.produced += 1
            self.completed += 1
        return contents

    def _fill(self, op: tf.Operation, needed: int) -> bool:
        """Reads until enough records are ready. Returns whether the file ended first."""
        assert self._chunks is not None and self.name is not None
        while self._buffer.rows < needed:
            if self._stuck:
                raise self._stuck
            try:
                self._buffer.put(next(self._chunks))
            except StopIteration:
                return True
            except records.ShorterThanHeader:
                name, self.name = self.name, None
                message = f"{quoted(name)} is shorter than its header."
                raise tf.errors.OutOfRangeError(None, None, message) from None
            except tf.errors.OpError as error:
                fault = messages.of_file(
                    error, op, self._reader, self.name, self._buffer.rows + self.position
                )
                # TF1 moves on from a file that it cannot open, but not from one it cannot read.
                is_opening = isinstance(
                    error, tf.errors.NotFoundError | tf.errors.PermissionDeniedError
                )
                if is_opening and not isinstance(self._reader, data.WholeFileReader):
                    self.name = None
                else:
                    self._stuck = fault
                raise fault from None
        return False


def _check_queues(reader: tf.Operation) -> None:
    queues = queues_behind(reader)
    if len(queues) > 1 and not reads_names(reader):
        raise Unsupported("reader-state", "its reader serves several queues", reader)
    for queue in queues:
        is_string = queue.get_attr("component_types") == [tf.string]
        if not is_string or any(shape.dim for shape in queue.get_attr("shapes")):
            raise Unsupported("unsupported-queue", "its file names are not plain strings", queue)
