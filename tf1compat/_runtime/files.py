"""Reads one file at a time through a reader's dataset, for callers in Python."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _tensorflow, data
from tf1compat._runtime.host import private_session
from tf1compat._runtime.program import Cursor
from tf1compat._runtime.rows import Chunk
from tf1compat.data._arguments import as_written
from tf1compat.data._readers import BlockReader, Reader

_TFRECORDS_AT_ONCE = 32


class FileReader:
    """The (keys, records) chunks of files. One file is open at a time."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        if isinstance(reader, BlockReader):
            self._source = _Source(lambda names: reader._blocks(names, keys=True))
        else:
            self._source = _Source(lambda names: reader.read_up_to(names, _TFRECORDS_AT_ONCE))

    def chunks(self, name: bytes) -> Iterator[Chunk]:
        """All that comes before the end of the file, or before its first damaged record."""
        given = 0
        try:
            for chunk in self._source.chunks(name):
                given += len(chunk[0])
                yield chunk
        except tf.errors.DataLossError:
            # The damaged record took its whole chunk with it.
            singly = _Source(lambda names: self._reader.read_up_to(names, 1))
            for number, chunk in enumerate(singly.chunks(name)):
                if number >= given:
                    yield chunk

    def ends_the_input(self, name: bytes) -> bool:
        """Whether TF1's reader would stop at this file for good: it is shorter than its header."""
        if not isinstance(self._reader, data.FixedLengthRecordReader):
            return False
        return tf.io.gfile.stat(name).length < (self._reader.header_bytes or 0)


class _Source:
    """One iterator for file after file, because starting one takes longer than a small file does.

    It takes each name from a variable, and marks the end of each file.
    """

    def __init__(self, read: Callable[[tf.data.Dataset], tf.data.Dataset]) -> None:
        once = tf.data.Dataset.from_tensors

        def one_file(_: tf.Tensor) -> tf.data.Dataset:
            chunks = read(once(tf.raw_ops.ReadVariableOp(resource=current, dtype=tf.string)))
            nothing = tf.constant([], tf.string)
            marked = tf.data.Dataset.zip((chunks, once(False).repeat()))
            return marked.concatenate(once(((nothing, nothing), True)))

        with tf.Graph().as_default() as graph:
            name = tf.compat.v1.placeholder(tf.string, [])
            current = tf.raw_ops.VarHandleOp(dtype=tf.string, shape=[])
            choose = tf.raw_ops.AssignVariableOp(resource=current, value=name)
            files = once(0).repeat().flat_map(as_written(one_file))
            cursor = Cursor.over(files.map(as_written(lambda chunk, end: (*chunk, end))), 1)
        session = private_session(graph)
        self._choose = _tensorflow.raw_callable(session, targets=[choose], feeds=[name])
        self._start = _tensorflow.raw_callable(session, targets=[cursor.start])
        self._pull = _tensorflow.raw_callable(session, cursor.next)
        self._is_between_files = False

    def chunks(self, name: bytes) -> Iterator[Chunk]:
        """The chunks of one file."""
        self._choose(np.array(name, dtype=object))
        if not self._is_between_files:
            self._start()
        while True:
            self._is_between_files = False
            *chunk, self._is_between_files = self._pull()
            if self._is_between_files:
                return
            yield chunk
