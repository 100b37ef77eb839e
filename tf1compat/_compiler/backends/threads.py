"""Which threads run the functions of a Session's dataset.

Handing a function to a pool and waiting for it costs as much as twenty small ops. So if only one
stage needs a pool, the functions of later stages run in the thread that pulls from them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan
from tf1compat._config import cores
from tf1compat._graph import ops
from tf1compat._tf import datasets

_PRODUCTS = ("BatchMatMul", "Conv", "Einsum", "MatMul")
_REDUCTIONS = ("Euclidean", "L2Loss", "Mean", "Prod", "Sum")


@dataclasses.dataclass(frozen=True)
class Threads:
    """The threads of one iterator.

    Attributes:
        pooled: The only stage that needs a pool, if there is just one.
        is_all_pooled: Whether the whole dataset has a pool instead.
        count: The size of the pool.
        shards_ops: Whether a single op may use several threads.
    """

    pooled: Plan | None
    is_all_pooled: bool
    count: int
    shards_ops: bool

    @classmethod
    def of(cls, root: Plan, most: int | None, is_shared: bool) -> Threads:
        """Those for a plan, in a Session that runs at most so many ops at once."""
        maps = [stage for stage in plan.walk(root) if isinstance(stage, plan.Map)]
        waiting = [m.threads for m in maps if m.function.kinds & (ops.PYTHON | {"ReadFile"})]
        count = max(cores(), sum(waiting))
        count = min(count, most or count)
        # A stage that reads ahead would not pass on a pool that begins in the middle of a dataset.
        in_need = list(_stages_that_need_a_pool(root))
        is_all_pooled = bool(most) or is_shared or len(in_need) > 1
        pooled = None if is_all_pooled else next(iter(in_need), None)
        return cls(pooled, is_all_pooled, count, not _fills_the_cores(maps, count))

    def options(self) -> tf.data.ThreadingOptions:
        """Those of the whole dataset. tf.data's default is a pool, and -1 is none."""
        options = tf.data.ThreadingOptions()
        options.private_threadpool_size = self.count if self.is_all_pooled else -1
        options.max_intra_op_parallelism = -1 if self.shards_ops else 1
        return options

    def with_pool(self, elements: tf.data.Dataset) -> tf.data.Dataset:
        """The dataset of the `pooled` stage, with its pool."""
        return datasets.in_pool(elements, self.count, self.shards_ops)


def _stages_that_need_a_pool(stage: Plan) -> Iterator[Plan]:
    if isinstance(stage, plan.Remote) or (isinstance(stage, plan.Map) and _needs_a_pool(stage)):
        yield stage
    if not isinstance(stage, plan.Shared | plan.Remote):  # Those have iterators of their own.
        for child in stage.children:
            yield from _stages_that_need_a_pool(child)


def _needs_a_pool(stage: plan.Map) -> bool:
    """Whether several of its elements, or several ops for one element, have to run at once."""
    if stage.threads > 1:
        return not stage.retries_rows  # That is an interleave, which starts threads of its own.
    function = stage.function
    slow = [k for k in map(ops.kind, function.ops) if k in ops.PYTHON or ops.is_costly(k)]
    return len(slow) > 1 or not function.is_flat


def _fills_the_cores(maps: list[plan.Map], pool: int) -> bool:
    """Whether rows alone keep all cores busy, so that sharding an op would only add hand-offs."""
    if any(m.shows_order or _depends_on_shards(m) for m in maps):
        return False
    return any(min(m.threads, pool) >= cores() for m in maps)


def _depends_on_shards(stage: plan.Map) -> bool:
    """Whether it has a sum of floats, whose last bits differ unless it is sharded as in a Session.

    A vectorised map has only small rows, and a Session would not shard a reduction of one.
    """
    sums = _PRODUCTS if stage.vectorized else _PRODUCTS + _REDUCTIONS
    return any(kind.startswith(sums) for kind in stage.function.kinds)
