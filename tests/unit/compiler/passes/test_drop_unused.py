"""Components that are only passed along are dropped. Computed ones stay."""

import tensorflow as tf

from tests.parity.pipelines import files
from tests.unit.compiler.plans import planned, stages
from tf1compat._compiler import plan
from tf1compat._compiler.passes.drop_unused import drop_unused


def through_a_queue(change_key):
    key, line = tf.TextLineReader().read(files(["a"]))
    queue = tf.FIFOQueue(8, [tf.string] * 2, [[], []])
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue([change_key(key), line])]))
    tf.train.batch([tf.strings.length(queue.dequeue()[1])], 2)
    return planned()


def test_keys_that_nothing_reads_are_not_built():
    before = through_a_queue(lambda key: key)
    assert [read.keys for read in stages(before, plan.Read)] == [True]
    assert [read.keys for read in stages(drop_unused(before), plan.Read)] == [False]


def test_an_unused_result_is_still_computed():
    before = through_a_queue(tf.strings.strip)
    assert drop_unused(before) is before
