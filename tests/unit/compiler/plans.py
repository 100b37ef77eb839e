"""Plans the pipeline of a test's graph, without running it."""

import tensorflow as tf

from tf1compat._compiler import plan
from tf1compat._compiler.frontend.network import Network, RunnerInfo
from tf1compat._compiler.frontend.planner import Planner


def runners():
    return [RunnerInfo.of(runner) for runner in tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)]


def planned(size=None, pad=False):
    """The rows of the default graph's one output queue, or with `size`, a Session's chunks."""
    network = Network(runners())
    (queue,) = network.outputs
    rows = Planner(network).queue(queue)
    return plan.Batch(queue, rows, size, partial=True, pad=pad, least=size) if size else rows


def outline(root):
    """The kinds of the stages of a chain, from its source on."""
    return " ".join(reversed([type(stage).__name__ for stage in plan.walk(root)]))


def stages(root, kind):
    """The stages of one kind, from the source on."""
    return [stage for stage in plan.walk(root) if isinstance(stage, kind)][::-1]
