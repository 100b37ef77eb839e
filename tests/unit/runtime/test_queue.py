import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from tf1compat._runtime.buffer import RowBuffer
from tf1compat._runtime.deadline import Deadline
from tf1compat._runtime.queue import Exhausted, Queue
from tf1compat._runtime.state import Event, State


@pytest.fixture
def queue():
    served = Queue(tf.FIFOQueue(4, tf.int64).queue_ref.op, threading.RLock())
    served.serve(RowBuffer(capacity=4))
    served.put([np.arange(3)])
    return served


def take(queue, count, allow_fewer=False, timeout_in_ms=10_000):
    rows = queue.take(count, allow_fewer, Deadline(timeout_in_ms))
    return rows and rows[0].tolist()


def test_a_dequeue_waits_for_its_rows(queue):
    with ThreadPoolExecutor() as pool:
        batch = pool.submit(take, queue, 5)
        queue.put([np.arange(3, 6)])
        assert batch.result() == [0, 1, 2, 3, 4]
    assert take(queue, None) == 5


def test_a_timeout_loses_no_row(queue):
    with pytest.raises(tf.errors.DeadlineExceededError):
        take(queue, 4, timeout_in_ms=1)
    assert take(queue, 3) == [0, 1, 2]


def test_a_closed_queue_gives_a_short_batch_only_on_request(queue):
    assert queue.close()
    queue.put([np.arange(9)])
    with pytest.raises(Exhausted):
        take(queue, 4)
    assert take(queue, 4, allow_fewer=True) == [0, 1, 2]
    with pytest.raises(Exhausted):
        take(queue, 4, allow_fewer=True)


def test_a_hand_over_sends_a_waiting_dequeue_to_the_real_queue(queue):
    with ThreadPoolExecutor() as pool:
        batch = pool.submit(take, queue, 5)
        queue.apply(Event.USE_REAL)
        assert batch.result() is None


def test_a_pumped_queue_ends_only_after_its_buffered_rows(queue):
    queue.apply(Event.USE_REAL)
    assert not queue.end(None)
    queue.buffer.take(3)
    assert queue.end(None)
    assert queue.state is State.REAL
