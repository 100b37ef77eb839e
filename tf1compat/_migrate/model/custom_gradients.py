"""Gradients that are Python functions, which a copy of their graph does not take along.

Such a function often keeps tensors of the graph in which it was defined, as that of `tf.nn.swish`
does. So its ops are built in that graph, and copied later beside the copies of those tensors.
"""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._graph.function import Function, placeholders, specs_of
from tf1compat._tf import model_objects

_numbers = itertools.count()


@dataclasses.dataclass(frozen=True)
class Gradient:
    """The gradient of one op.

    Attributes:
        kept: The tensors of the forward pass that it reads.
        function: From the gradients for the op's outputs, and `kept`, to those for its inputs.
        has_result: For each input, whether it gets a gradient.
    """

    kept: tuple[tf.Tensor, ...]
    function: Function
    has_result: tuple[bool, ...]

    def attach(self, node: tf.compat.v1.NodeDef, copies: Sequence[tf.Tensor]) -> None:
        """Gives this gradient to the op's copy. `copies` must stand for `kept` by its first use."""
        count = len(self.function.inputs) - len(self.kept)

        def gradient(op: tf.Operation, *given: Any) -> list[tf.Tensor | None]:
            dense = [
                tf.zeros_like(op.outputs[n]) if value is None else tf.convert_to_tensor(value)
                for n, value in enumerate(given[:count])
            ]
            results = iter(self.function.copy([tf.identity(x) for x in (*dense, *copies)]))
            return [next(results) if has_result else None for has_result in self.has_result]

        name = f"tf1compat_gradient_{next(_numbers)}"
        tf.RegisterGradient(name)(gradient)
        node.attr[model_objects.GRADIENT].s = name.encode()


def built_in(graph: tf.Graph) -> dict[tf.Operation, Gradient]:
    """Builds each custom gradient of the default graph, apart from those in conds and loops."""
    forward, found = dict.fromkeys(graph.get_operations()), {}
    for op in forward:
        # A gradient that fails here fails again if it is ever needed, and the outputs still work.
        with contextlib.suppress(Exception):
            if function := model_objects.custom_gradient(op):
                found[op] = _build(op, function)
    return found


def _build(op: tf.Operation, function: Callable[..., Any]) -> Gradient:
    known = len(op.graph.get_operations())
    given = placeholders(specs_of(op.outputs))
    results = tf.nest.flatten(function(op, *given))
    outputs = tuple(tf.identity(tf.convert_to_tensor(x)) for x in results if x is not None)
    backward = dict.fromkeys(op.graph.get_operations()[known:])
    kept = {x.name: x for user in backward for x in user.inputs if x.op not in backward}
    done = {other for user in backward for other in user.control_inputs if other not in backward}
    whole = Function((*given, *kept.values()), outputs, done=done)
    return Gradient(tuple(kept.values()), whole, tuple(x is not None for x in results))
