"""Finds the part of a plan that tf.data service workers can run."""

from __future__ import annotations

from tf1compat._compiler import plan, shapes
from tf1compat._compiler.plan import Plan
from tf1compat._graph import ops

_ROWS_PER_MESSAGE = 32
_MESSAGE_BYTES = 2**20
_LOCAL_STATE = {
    "calls a py_func": ops.PYTHON,
    "takes from one of the Session's iterators": ops.ITERATOR_READS,
    "reads a live variable": ops.VARIABLES | ops.VARIABLE_READS,
    "uses one of the Session's tables": ops.TABLE_READS,
    "holds SparseTensors": ops.SPARSE_MAPS,
}


def send_to_workers(rows: Plan, service: str) -> tuple[Plan, str | None]:
    """The plan with its reading and preprocessing on the workers, or unchanged with the reason.

    Shuffle queues and batches after the last preprocessing stay here, so that there is one pool
    and one last batch, however many workers there are.
    """
    if isinstance(rows, plan.Shuffle | plan.Prefetch | plan.Bucket) or (
        isinstance(rows, plan.Unary) and _has_batch(rows)
    ):
        remote, reason = send_to_workers(rows.input, service)
        return rows.with_children((remote,)), reason
    if reason := _tie(rows):
        return rows, reason
    size = min(_ROWS_PER_MESSAGE, _MESSAGE_BYTES // shapes.guess_bytes(rows.specs))
    if size < 2 or not shapes.are_static(rows.specs):
        return plan.Remote(rows.origin, rows, service), None
    messages = plan.Batch(rows.origin, rows, size, partial=True)
    return plan.Unbatch(rows.origin, plan.Remote(rows.origin, messages, service)), None


def _has_batch(rows: Plan) -> bool:
    return any(isinstance(stage, plan.Batch | plan.Bucket) for stage in plan.walk(rows))


def _tie(rows: Plan) -> str | None:
    """What keeps the stream in this process, as a clause that can follow "it"."""
    for function in plan.functions(rows):
        for clause, kinds in _LOCAL_STATE.items():
            if function.kinds & kinds:
                return clause
    stages = list(plan.walk(rows))
    if any(isinstance(stage, plan.Nary | plan.Shared) for stage in stages):
        return "has several sources or consumers, which must stay in step"
    if not isinstance(stages[-2], plan.Epochs):
        return "does not start at an input producer with a fixed list"
    return None
