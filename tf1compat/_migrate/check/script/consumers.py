"""The ops with which a script takes rows from a queue."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.network import Network
from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops
from tf1compat._tf.hidden_ops import hidden_ops

# The batch size, where the script would feed one.
_FED_SIZE = 8
_KEEP_HANDLES = {"ExpandDims", "Identity", "Reshape", "Squeeze"}


@dataclasses.dataclass(frozen=True)
class Consumer:
    """A dequeue or read op of the script, on an output queue.

    Attributes:
        components: The tensors of each component: one, or the three of a SparseTensor.
        feeds: The values that a call needs, by the names of their tensors.
    """

    op: tf.Operation
    components: Mapping[str, tuple[tf.Tensor, ...]]
    feeds: Mapping[str, int]

    @classmethod
    def of(cls, op: tf.Operation) -> Consumer:
        """The consumer that gives all the op's outputs."""
        components = {f"element[{t.value_index}]": _restored(t) for t in op.outputs}
        size = ops.size_of(op)
        if size is not None and any(o.type == "Placeholder" for o in ops.ancestors([size.op])):
            return cls(op, components, {size.name: _FED_SIZE})
        return cls(op, components, {})

    @property
    def queue(self) -> tf.Operation:
        """The queue that it takes from."""
        return ops.queue_of(self.op)

    @property
    def tensors(self) -> list[tf.Tensor]:
        """All that a call fetches."""
        return [tensor for parts in self.components.values() for tensor in parts]

    def fetches_in(self, graph: tf.Graph) -> dict[str, Any]:
        """The components, in the script's graph or in a copy of it."""
        fetches = {}
        with hidden_ops(graph).building():
            for name, parts in self.components.items():
                found = [graph.get_tensor_by_name(tensor.name) for tensor in parts]
                fetches[name] = found[0] if len(found) == 1 else tf.SparseTensor(*found)
        return fetches


def find_consumers(queue: tf.Operation, network: Network) -> list[Consumer]:
    """One consumer for each way in which the script takes rows, such as each batch size.

    Raises:
        Unsupported: The script takes the rows only in ways that need the real queue.
    """
    users = sorted(ops.users(queue, ops.CONSUMERS), key=lambda op: (len(op.name), op.name))
    distinct: dict[tuple[Any, ...], tf.Operation] = {}
    for op in filter(ops.is_plain, users):
        size = ops.size_of(op)
        count = None if size is None else tf.get_static_value(size)
        distinct.setdefault((op.type, op.inputs[0].op.type, str(count)), op)
    if not distinct:
        for op in network.inspections(queue):
            raise Unsupported("real-queue-needed", f"the script uses it in '{op.name}'", op)
    return list(map(Consumer.of, distinct.values()))


def _restored(tensor: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """A batcher's SparseTensor goes through the queue as handles, which differ in every run."""

    def onward(op: tf.Operation) -> Iterable[tf.Operation]:
        return op.outputs[0].consumers() if op.type in _KEEP_HANDLES else ()

    for op in ops.ancestors(tensor.consumers(), onward):
        if op.type == "TakeManySparseFromTensorsMap":
            return tuple(op.outputs)
    return (tensor,)
