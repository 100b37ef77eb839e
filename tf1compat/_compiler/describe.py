"""A Plan in words, for `explain` and the JSON reports."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan
from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops
from tf1compat._graph.function import Function

_NOTABLE = ("Adjust", "Decode", "Iter", "Lookup", "Parse", "PyFunc", "Random", "ReadFile", "Resize")


def describe(stage: Plan, shuffles_in_buffer: bool = False) -> dict[str, Any]:
    """The stage and its inputs as a tree of plain values, with the buffer's shuffle on top."""
    if shuffles_in_buffer:
        chunks = describe(stage)
        return chunks | {"stage": "Shuffle", "detail": "in the queue's buffer", "inputs": [chunks]}
    return {
        "stage": type(stage).__name__,
        "detail": _detail(stage),
        "location": location_of(stage.origin),
        "shapes": [_describe_spec(spec) for spec in stage.specs],
        "inputs": [describe(child) for child in stage.children],
    }


def _describe_spec(spec: tf.TensorSpec) -> str:
    """For example "float32[?, 28, 28]"."""
    sizes = ["..."] if spec.shape.rank is None else spec.shape.as_list()
    return f"{spec.dtype.name}[{', '.join('?' if size is None else str(size) for size in sizes)}]"


def _detail(stage: Plan) -> str:
    match stage:
        case plan.Count(counter=counter):
            return f"up to {counter.get_attr('limit')}" if counter else "for ever"
        case plan.Epochs():
            return _words("shuffled" if stage.shuffle else "in order", stage.seeds and "seeded")
        case plan.Read():
            return _words(
                type(stage.reader).__name__,
                stage.keys and "with keys",
                stage.as_bytes and "as bytes",
                stage.up_to and f"up to {stage.up_to} at a time",
                stage.readers > 1 and f"{stage.readers} readers",
            )
        case plan.Map():
            threads = f"{stage.threads} threads" if stage.threads > 1 else "1 thread"
            fronts = stage.cached.fronts if stage.cached else ()
            cached = [f"caches {_summary(front.function)}" for front in fronts]
            vectorized = stage.vectorized and "vectorised"
            return _words(_summary(stage.function), *cached, vectorized, threads)
        case plan.Batch() | plan.Rebatch():
            if stage.size == 1:
                return "1 row"
            padded = isinstance(stage, plan.Batch) and stage.pad
            return _words(f"{'up to ' * stage.partial}{stage.size} rows", padded and "padded")
        case plan.Bucket():
            return _words(f"{len(stage.sizes)} buckets", stage.pad and "padded")
        case plan.Shuffle():
            return _words(f"pool of {stage.pool}", stage.seeds and "seeded")
        case plan.ShuffleChunks():
            return _words(f"pool of {stage.sizes.capacity}", stage.seeds and "seeded")
        case plan.Prefetch():
            return f"{stage.size} ahead"
        case plan.Shared():
            return f"'{ops.display_name(stage.origin)}'"
        case plan.Remote():
            return stage.service
    return ""


def _summary(function: Function) -> str:
    notable = sorted(kind for kind in function.kinds if kind.startswith(_NOTABLE))
    count = sum(op.type not in ("Const", "Placeholder") for op in function.ops)
    return f"{count} op{'s' * (count != 1)}" + (f" ({', '.join(notable)})" if notable else "")


def _words(*parts: Any) -> str:
    return ", ".join(part for part in parts if part)
