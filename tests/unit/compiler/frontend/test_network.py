"""Runners are grouped by the queues that connect them."""

import tensorflow as tf

from tests.parity.pipelines import indices
from tests.unit.compiler.plans import runners
from tf1compat._compiler.frontend.network import Network


def test_a_network_holds_the_runners_on_both_sides_of_a_queue_and_no_others():
    tf.train.batch([indices(9)], 2)
    tf.train.batch([indices(9)], 2)
    producer, batcher, *_ = everything = runners()
    network = Network.around(producer.fills, everything)
    assert network.runners == (producer, batcher)
    assert network.outputs == list(batcher.fills)
    assert network.upstream(*batcher.fills) == [batcher, producer]


def test_a_size_is_an_inspection_unless_only_a_summary_uses_it():
    queue = tf.train.range_input_producer(9)
    network = Network(runners())
    assert network.inspections(queue.queue_ref.op) == []
    size = queue.size()
    assert network.inspections(queue.queue_ref.op) == [size.op]
