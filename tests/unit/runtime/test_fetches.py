import pytest
import tensorflow as tf

from tf1compat._runtime.fetches import find_uses


@pytest.fixture
def queue():
    return tf.FIFOQueue(4, tf.int32, shapes=[[]])


def test_a_plain_dequeue_is_served_and_its_consumer_is_a_target(queue):
    shape = tf.shape(queue.dequeue_up_to(3))
    uses = find_uses([shape], [], [])
    assert [(take.count, take.allow_fewer) for take in uses.takes] == [(3, True)]
    assert (uses.extra_targets, uses.real) == ((shape.op,), ())


def test_a_fed_batch_needs_no_queue(queue):
    batch = queue.dequeue_many(2)
    assert not find_uses([batch * 2], [], [batch]).queues


def test_a_size_needs_the_real_queue_unless_only_a_summary_reads_it(queue):
    size = queue.size()
    assert find_uses([tf.summary.scalar("size", size)], [], []).measurements == (size.op,)
    assert find_uses([size], [], []).real == ((size.op, queue.queue_ref.op),)


def test_a_dequeue_inside_a_cond_needs_the_real_queue(queue):
    row = tf.cond(tf.placeholder(tf.bool, []), queue.dequeue, lambda: 0)
    uses = find_uses([row], [], [])
    assert not uses.takes
    assert [real for _, real in uses.real] == [queue.queue_ref.op]
