"""Questions about a plan, whose answers decide what passes and back ends may do with it."""

from __future__ import annotations

from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan
from tf1compat._graph import ops
from tf1compat._graph.function import called_types


def has_opaque_ops(root: Plan) -> bool:
    """Whether the plan has a py_func or an iterator, which may block and can be observed."""
    return any(function.is_opaque for function in plan.functions(root))


def may_block(root: Plan) -> bool:
    """Whether a part of the plan may wait for ever: an opaque op, or a filter of all rows."""
    return has_opaque_ops(root) or any(isinstance(stage, plan.Filter) for stage in plan.walk(root))


def may_fail(root: Plan) -> bool:
    """Whether reading or preprocessing anywhere in the plan may raise an error."""
    return any(
        isinstance(stage, plan.Read | plan.Remote)
        or (isinstance(stage, plan.Map) and stage.function.may_fail)
        for stage in plan.walk(root)
    )


def survives_errors(root: Plan) -> bool:
    """Whether an error may end just one of a runner's threads, while the others go on."""
    maps = (stage for stage in plan.walk(root) if isinstance(stage, plan.Map))
    return any(m.is_survivable and m.function.may_fail for m in maps)


def has_rows_after_error(root: Plan) -> bool:
    """Whether rows may follow an error: later ones, or those that it overtook in some buffer."""
    return survives_errors(root) or any(
        may_fail(stage.input)
        for stage in plan.walk(root)
        if isinstance(stage, plan.Shuffle | plan.ShuffleChunks | plan.Bucket)
        or (isinstance(stage, plan.Read) and stage.names_early)
        or (isinstance(stage, plan.Chunks) and stage.least is not None)
    )


def has_shared(root: Plan) -> bool:
    """Whether the plan competes with another consumer for some of its input."""
    return any(isinstance(stage, plan.Shared) for stage in plan.walk(root))


def is_read_ahead_visible(root: Plan) -> bool:
    """Whether the script can observe how far ahead the stream is read.

    The calls of a py_func show that, as do the delay before a variable's change takes effect and
    the rows that are left for another consumer. File names are taken too rarely to count.
    """
    if isinstance(root, plan.Read):
        return has_opaque_ops(root)
    kinds = root.function.kinds if isinstance(root, plan.Map) else frozenset()
    if isinstance(root, plan.Shared) or kinds & (ops.OBSERVABLE - ops.PRINTS):
        return True
    return any(map(is_read_ahead_visible, root.children))


def has_python_source(root: Plan) -> bool:
    """Whether rows come from Python code with no input, which may wait for the script itself."""
    maps = (stage for stage in plan.walk(root) if isinstance(stage, plan.Map))
    return any(isinstance(m.input, plan.Count) and _runs_python(m) for m in maps)


def _runs_python(stage: plan.Map) -> bool:
    """Whether the stage has a py_func of its own, or in a dataset that it iterates over."""
    captured = [stage.origin.graph.get_tensor_by_name(name).op for name in stage.function.captures]
    iterators = [op for op in captured if ops.kind(op) in ops.ITERATORS]
    initializers = [op for iterator in iterators for op in ops.users(iterator, {"MakeIterator"})]
    datasets = ops.ancestors([*iterators, *initializers])
    return bool(ops.PYTHON & (stage.function.kinds | called_types(datasets)))


def stores_sparse(root: Plan) -> bool:
    """Whether the elements hold handles to SparseTensors that the Session keeps."""
    return any(function.kinds & ops.SPARSE_MAPS for function in plan.functions(root))


def replayable_maps(last: plan.Map) -> tuple[list[plan.Map], plan.Read | plan.Epochs] | None:
    """The maps up to this one and their reader or producer, if running them again has no effect."""
    maps: list[plan.Map] = []
    stage: Plan = last
    while isinstance(stage, plan.Map | plan.Shuffle | plan.Prefetch | plan.Shared | plan.Unbatch):
        if isinstance(stage, plan.Map):
            maps.insert(0, stage)
        if isinstance(stage, plan.Unbatch) and not isinstance(stage.input, plan.Read | plan.Epochs):
            return None
        stage = stage.input
    has_effects = any(m.function.kinds & (ops.OBSERVABLE | ops.TABLE_READS) for m in maps)
    return (maps, stage) if isinstance(stage, plan.Read | plan.Epochs) and not has_effects else None
