"""Lets TF1 code run for a moment in a process that stays on TF2."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._migrate import held_tensors
from tf1compat._tf import eager_constants, seeds
from tf1compat.data._positions import is_format1
from tf1compat.shims._core import deprecations
from tf1compat.shims._core.scope import tf1_scope


@contextlib.contextmanager
def tf1_graph(
    function: Callable[..., Any] | None, graph: tf.Graph | None = None
) -> Iterator[tf.Graph]:
    """A default graph, new unless given, where `function` has TF1's names and behaviour."""
    v1 = tf.compat.v1
    with contextlib.ExitStack() as stack:
        if v1.control_flow_v2_enabled():
            v1.disable_control_flow_v2()
            stack.callback(v1.enable_control_flow_v2)
        if isinstance(tf.TensorShape([1])[0], int):
            v1.disable_v2_tensorshape()
            stack.callback(v1.enable_v2_tensorshape)
        stack.enter_context(deprecations.silenced())
        stack.enter_context(tf1_scope(function))
        graph = stack.enter_context((graph or tf.Graph()).as_default())
        stack.enter_context(eager_constants.as_constants(graph))
        if is_format1():  # Its positions are in the orders that today's op seeds give.
            seeds.leave_alone(graph)
        else:
            seeds.count_in(graph)
        v1.get_variable_scope().set_use_resource(False)
        yield graph


@contextlib.contextmanager
def tf1_call(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    is_last: bool = True,
) -> Iterator[tuple[tf.Graph, Any]]:
    """Calls a function in a new TF1 graph, with copies of the tensors that it holds already.

    Args:
        function: Builds ops.
        args: Its positional arguments.
        kwargs: Its keyword arguments.
        is_last: False if later calls build on what this one leaves in attributes.

    Yields:
        The graph, which is the default one for the block, and the function's result.
    """

    def call() -> Any:
        return function(*args, **kwargs)

    with tf1_graph(function) as graph, held_tensors.copied_into(graph, call, is_last):
        yield graph, call()
