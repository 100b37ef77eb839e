"""Moves rows into the real queue, for a script that needs more of it than its rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _tensorflow
from tf1compat._hidden_ops import hidden_ops
from tf1compat._runtime.rows import Chunk


class Pump:
    """Enqueue and close ops for one queue."""

    def __init__(self, session: Any, queue: tf.Operation) -> None:
        self._session, self._queue = session, queue
        handle, dtypes = queue.outputs[0], queue.get_attr("component_types")
        shapes = [tf.TensorShape(shape) for shape in queue.get_attr("shapes")]
        self.takes_chunks = bool(shapes) and all(shape.is_fully_defined() for shape in shapes)
        version = "V2" if handle.dtype == tf.resource else ""
        enqueue_type, close_type = (
            getattr(tf.raw_ops, name + version) for name in ("QueueEnqueueMany", "QueueClose")
        )
        with hidden_ops(queue.graph).building(), tf.device(queue.device):
            chunk = [tf.compat.v1.placeholder(dtype) for dtype in dtypes]
            enqueue = enqueue_type(handle=handle, components=chunk)
            close = close_type(handle=handle, cancel_pending_enqueues=True)
        self._enqueue = _tensorflow.raw_callable(session, targets=[enqueue], feeds=chunk)
        self.close = _tensorflow.raw_callable(session, targets=[close])

    def enqueue(self, chunk: Chunk) -> None:
        """Enqueues the rows, and blocks while the queue is full."""
        self._enqueue(*map(np.ascontiguousarray, chunk))

    def seek(self, reader: tf.Operation, name: bytes, position: int) -> None:
        """Takes a real reader through the first records of a file, while the queue is empty."""
        handles = {"reader_handle": reader.outputs[0], "queue_handle": self._queue.outputs[0]}
        read_type = tf.raw_ops.ReaderReadV2 if reader.type.endswith("V2") else tf.raw_ops.ReaderRead
        with hidden_ops(reader.graph).building(), tf.device(reader.device):
            read = read_type(**handles).key.op
        self.enqueue([np.array([name], object)])
        skip = _tensorflow.raw_callable(self._session, targets=[read])
        for _ in range(position):
            skip()
