"""The part of `tf.contrib.graph_editor` that selects and walks ops, and `graph_replace`."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Package

__all__ = [
    "ControlOutputs",
    "filter_ops",
    "filter_ops_from_regex",
    "filter_ts",
    "filter_ts_from_regex",
    "get_backward_walk_ops",
    "get_consuming_ops",
    "get_forward_walk_ops",
    "get_generating_ops",
    "get_name_scope_ops",
    "get_tensors",
    "get_walks_intersection_ops",
    "get_walks_union_ops",
    "graph_replace",
]

Ops = list[tf.Operation]
Test = Callable[[Any], bool]


class ControlOutputs:
    """For each op of a graph, the ops that have it as a control input."""

    def __init__(self, graph: tf.Graph) -> None:
        if not isinstance(graph, tf.Graph):
            raise TypeError(f"graph must be a tf.Graph, not {type(graph)}")
        self.graph = graph
        self.update()

    def update(self) -> ControlOutputs:
        """Takes in the ops that have been added since."""
        self._followers = collections.defaultdict(list)
        for op in self.graph.get_operations():
            for control in op.control_inputs:
                self._followers[control].append(op)
        return self

    def get(self, op: tf.Operation) -> Iterable[tf.Operation]:
        """The ops that wait for `op`."""
        return self._followers.get(op, ())

    def get_all(self) -> dict[tf.Operation, Ops]:
        """The same, for every op that has any."""
        return dict(self._followers)


def get_tensors(graph: tf.Graph) -> list[tf.Tensor]:
    """Every tensor of a graph."""
    return [tensor for op in graph.get_operations() for tensor in op.outputs]


def get_generating_ops(ts: Any) -> Ops:
    """The op of each tensor."""
    return [tensor.op for tensor in _listed(ts)]


def get_consuming_ops(ts: Any) -> Ops:
    """The ops that take any of the tensors, each once."""
    return list(dict.fromkeys(op for tensor in _listed(ts) for op in tensor.consumers()))


def filter_ops(ops: Any, positive_filter: Test | bool) -> Ops:
    """The ops that pass a test. True passes all."""
    return [op for op in _ops(ops) if positive_filter is True or positive_filter(op)]  # type: ignore[operator]


def filter_ops_from_regex(ops: Any, regex: Any) -> Ops:
    """The ops whose names contain a match."""
    return filter_ops(ops, lambda op: bool(re.search(regex, op.name)))


def get_name_scope_ops(ops: Any, scope: str) -> Ops:
    """The ops at or under a name scope."""
    return filter_ops_from_regex(ops, f"^{scope.removesuffix('/')}(/.*)?$")


def filter_ts(ops: Any, positive_filter: Test | bool) -> list[tf.Tensor]:
    """The inputs and outputs of `ops` that pass a test. True passes all."""
    tensors = dict.fromkeys(tensor for op in _ops(ops) for tensor in (*op.inputs, *op.outputs))
    return [t for t in tensors if positive_filter is True or positive_filter(t)]  # type: ignore[operator]


def filter_ts_from_regex(ops: Any, regex: Any) -> list[tf.Tensor]:
    """The inputs and outputs of `ops` whose names contain a match."""
    return filter_ts(ops, lambda tensor: bool(re.search(regex, tensor.name)))


def get_backward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Test | None = None,
    stop_at_ts: Any = (),
    control_inputs: bool = False,
) -> Ops:
    """The ops that `seed_ops` depend on. A tensor among the seeds stands for its op."""
    stops = set(_listed(stop_at_ts))

    def producers(op: tf.Operation) -> Ops:
        controls = op.control_inputs if control_inputs else []
        return [*(tensor.op for tensor in op.inputs if tensor not in stops), *controls]

    seeds = [seed.op if tf.is_tensor(seed) else seed for seed in _listed(seed_ops)]
    return _walk(seeds, producers, inclusive, within_ops, within_ops_fn)


def get_forward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Test | None = None,
    stop_at_ts: Any = (),
    control_outputs: ControlOutputs | None = None,
) -> Ops:
    """The ops that depend on `seed_ops`. A tensor among the seeds stands for its consumers."""
    stops = set(_listed(stop_at_ts))
    controls = control_outputs and control_outputs.update()

    def consumers(op: tf.Operation) -> Ops:
        outputs = [tensor for tensor in op.outputs if tensor not in stops]
        return [*get_consuming_ops(outputs), *(controls.get(op) if controls else ())]

    groups = (seed.consumers() if tf.is_tensor(seed) else [seed] for seed in _listed(seed_ops))
    seeds = [op for group in groups for op in group]
    return _walk(seeds, consumers, inclusive, within_ops, within_ops_fn)


def _both_walks(combine: Callable[[Ops, Ops], Ops], doc: str) -> Callable[..., Ops]:
    def walks(
        forward_seed_ops: Any,
        backward_seed_ops: Any,
        forward_inclusive: bool = True,
        backward_inclusive: bool = True,
        within_ops: Any = None,
        within_ops_fn: Test | None = None,
        control_inputs: bool = False,
        control_outputs: ControlOutputs | None = None,
        control_ios: ControlOutputs | None = None,
    ) -> Ops:
        if control_ios and control_outputs:
            raise ValueError("give control_ios or control_outputs, not both")
        limits = within_ops, within_ops_fn, ()
        after, before = control_ios or control_outputs, control_inputs or bool(control_ios)
        return combine(
            get_forward_walk_ops(forward_seed_ops, forward_inclusive, *limits, after),
            get_backward_walk_ops(backward_seed_ops, backward_inclusive, *limits, before),
        )

    walks.__doc__ = doc
    return walks


get_walks_intersection_ops = _both_walks(
    lambda ahead, behind: list(filter(set(behind).__contains__, ahead)),
    "The ops that both a forward and a backward walk reach.",
)
get_walks_union_ops = _both_walks(
    lambda ahead, behind: list(dict.fromkeys([*ahead, *behind])),
    "The ops that a forward or a backward walk reaches.",
)


def graph_replace(
    target_ts: Any,
    replacement_ts: Mapping[tf.Tensor, tf.Tensor],
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> Any:
    """Builds `target_ts` again, with each key of `replacement_ts` exchanged for its value.

    The copies are named like the originals, with `dst_scope` in the place of `src_scope`.

    Raises:
        ValueError: The targets do not depend on the replaced tensors.
        NotImplementedError: A `tf.cond` or `tf.while_loop` lies between the two.
    """
    targets = tf.nest.flatten(target_ts)
    graph = targets[0].graph
    controls = ControlOutputs(graph)
    between = set(get_walks_intersection_ops(list(replacement_ts), targets, control_ios=controls))
    if not between:
        raise ValueError("the targets do not depend on any of the replaced tensors")
    if dst_scope and not reuse_dst_scope:
        dst_scope = graph.unique_name(dst_scope.rstrip("/"))
    copies: dict[Any, Any] = dict(replacement_ts)
    for op in filter(between.__contains__, graph.get_operations()):
        if op.type.removeprefix("Ref") in ("Enter", "Merge", "Switch"):
            raise NotImplementedError(f"graph_replace cannot copy the control flow at {op.name}")
        name = f"{dst_scope.rstrip('/')}/{op.name.removeprefix(src_scope).lstrip('/')}".lstrip("/")
        waits = [copies.get(control, control) for control in op.control_inputs]
        with graph.name_scope(None), graph.device(op.device), graph.control_dependencies(waits):
            inputs = [copies.get(tensor, tensor) for tensor in op.inputs]
            attrs = {key: value for key, value in op.node_def.attr.items() if key != "_class"}
            dtypes = [tensor.dtype for tensor in op.outputs]
            copies[op] = graph.create_op(op.type, inputs, dtypes, name=name, attrs=attrs)
        for old, new in zip(op.outputs, copies[op].outputs, strict=True):
            if new.shape.is_compatible_with(old.shape):  # Keeps what `set_shape` had added.
                new.set_shape(old.shape)
            copies.setdefault(old, new)
    return tf.nest.map_structure(lambda tensor: copies.get(tensor, tensor), target_ts)


def _walk(
    seeds: Ops,
    neighbours: Callable[[tf.Operation], Ops],
    inclusive: bool,
    within_ops: Any,
    within_ops_fn: Test | None,
) -> Ops:
    within = set(_ops(within_ops)) if within_ops else None
    seeds = [op for op in dict.fromkeys(_ops(seeds)) if within is None or op in within]
    found, seen = list(seeds), set(seeds)
    for op in found:  # It grows meanwhile.
        for other in neighbours(op):
            is_new = other not in seen and (within is None or other in within)
            if is_new and (within_ops_fn is None or within_ops_fn(other)):
                seen.add(other)
                found.append(other)
    return found if inclusive else found[len(seeds) :]


def _listed(items: Any) -> list[Any]:
    return [items] if tf.is_tensor(items) or isinstance(items, tf.Operation) else list(items)


def _ops(items: Any) -> Ops:
    ops = items.get_operations() if isinstance(items, tf.Graph) else _listed(items)
    if wrong := [op for op in ops if not isinstance(op, tf.Operation)]:
        raise TypeError(f"expected operations, and got {wrong[0]!r}")
    return ops


SHIMS = [Package("tensorflow.contrib.graph_editor", [__name__], "tf.Graph.get_operations")]
