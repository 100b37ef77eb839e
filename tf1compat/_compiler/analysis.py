"""Questions about a plan, whose answers decide what passes and back ends may do with it."""

from __future__ import annotations

from tf1compat._compiler.plan import (
    Bucket,
    Chunks,
    Count,
    Epochs,
    Filter,
    Map,
    Plan,
    Prefetch,
    Read,
    Remote,
    Shared,
    Shuffle,
    ShuffleChunks,
    Unbatch,
    functions,
    walk,
)
from tf1compat._graph import ops


def calls_python(plan: Plan) -> bool:
    """Whether a py_func runs anywhere in the plan. It may block, and its calls can be observed."""
    return any(function.calls_python for function in functions(plan))


def may_block(plan: Plan) -> bool:
    """Whether a part of the plan may wait for ever: a py_func, or a filter that keeps no row."""
    return calls_python(plan) or any(isinstance(stage, Filter) for stage in walk(plan))


def may_fail(plan: Plan) -> bool:
    """Whether reading or preprocessing anywhere in the plan may raise an error."""
    return any(
        isinstance(stage, Read | Remote) or (isinstance(stage, Map) and stage.function.may_fail)
        for stage in walk(plan)
    )


def has_rows_after_error(plan: Plan) -> bool:
    """Whether an error may overtake earlier rows, which wait in a chunk or a pool meanwhile."""
    return any(
        may_fail(stage.input)
        for stage in walk(plan)
        if isinstance(stage, Shuffle | ShuffleChunks | Bucket)
        or (isinstance(stage, Read) and stage.names_at_once > 1)
        or (isinstance(stage, Chunks) and stage.least is not None)
    )


def has_shared(plan: Plan) -> bool:
    """Whether the plan competes with another consumer for some of its input."""
    return any(isinstance(stage, Shared) for stage in walk(plan))


def shows_read_ahead(plan: Plan) -> bool:
    """Whether the script can tell how far ahead the stream is read.

    It can by the calls of a py_func, by how soon a variable's change shows, and by the rows that a
    rival is left with. File names are taken too rarely to count.
    """
    if isinstance(plan, Read):
        return calls_python(plan)
    observed = ops.PYTHON | ops.VARIABLES | ops.VARIABLE_READS
    if isinstance(plan, Shared) or (isinstance(plan, Map) and plan.function.kinds & observed):
        return True
    return any(map(shows_read_ahead, plan.children))


def has_python_source(plan: Plan) -> bool:
    """Whether rows come from a py_func with no input, which may wait for the script itself."""
    maps = (stage for stage in walk(plan) if isinstance(stage, Map))
    return any(isinstance(m.input, Count) and m.function.calls_python for m in maps)


def stores_sparse(plan: Plan) -> bool:
    """Whether the elements hold handles to SparseTensors that the Session keeps."""
    return any(function.kinds & ops.SPARSE_MAPS for function in functions(plan))


def chain(last: Map) -> tuple[list[Map], Read | Epochs] | None:
    """The maps from a reader or a producer up to this one, if they can harmlessly run again."""
    maps: list[Map] = []
    stage: Plan = last
    has_effects = ops.OBSERVABLE | ops.TABLE_READS
    while isinstance(stage, Map | Shuffle | Prefetch | Shared | Unbatch):
        if isinstance(stage, Map):
            maps.insert(0, stage)
        if isinstance(stage, Unbatch) and not isinstance(stage.input, Read | Epochs):
            return None
        stage = stage.input
    if not isinstance(stage, Read | Epochs) or any(m.function.kinds & has_effects for m in maps):
        return None
    return maps, stage
