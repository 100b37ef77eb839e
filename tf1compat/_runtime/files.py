"""Reads one file at a time through a reader's dataset, for callers in Python."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _tensorflow, data
from tf1compat._runtime.host import private_session
from tf1compat._runtime.program import Cursor
from tf1compat._runtime.rows import Chunk
from tf1compat.data._readers import BlockReader, Reader

_TFRECORDS_AT_ONCE = 32


class FileReader:
    """The (keys, records) chunks of files. One file is open at a time."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        with tf.Graph().as_default() as graph:
            self._name = tf.compat.v1.placeholder(tf.string, [])
            self._session = private_session(graph)
            names = tf.data.Dataset.from_tensors(self._name)
            if isinstance(reader, BlockReader):
                self._cursors = [Cursor.over(reader._blocks(names, keys=True), 1)]
            elif isinstance(reader, data.TFRecordReader):
                sizes = _TFRECORDS_AT_ONCE, 1
                self._cursors = [Cursor.over(reader.read_up_to(names, size), 1) for size in sizes]
            else:
                record = reader._record(self._name)  # type: ignore[attr-defined]
                pair = self._name[None], record[None]
                self._cursors = []
                self._read = _tensorflow.raw_callable(self._session, pair, feeds=[self._name])

    def chunks(self, name: bytes) -> Iterator[Chunk]:
        """All that comes before the end of the file, or before its first damaged record."""
        fed = np.array(name, dtype=object)
        if not self._cursors:
            yield self._read(fed)
            return
        given = 0
        try:
            for chunk in self._pull(self._cursors[0], fed):
                given += len(chunk[0])
                yield chunk
        except tf.errors.DataLossError:
            # The damaged record took its whole chunk with it.
            for number, chunk in enumerate(self._pull(self._cursors[-1], fed)):
                if number >= given:
                    yield chunk

    def ends_the_input(self, name: bytes) -> bool:
        """Whether TF1's reader would stop at this file for good: it is shorter than its header."""
        if not isinstance(self._reader, data.FixedLengthRecordReader):
            return False
        return tf.io.gfile.stat(name).length < (self._reader.header_bytes or 0)

    def _pull(self, cursor: Cursor, name: np.ndarray) -> Iterator[Chunk]:
        _tensorflow.raw_callable(self._session, targets=[cursor.start], feeds=[self._name])(name)
        pull = _tensorflow.raw_callable(self._session, cursor.next)
        try:
            while True:
                yield pull()
        except tf.errors.OutOfRangeError:
            return
