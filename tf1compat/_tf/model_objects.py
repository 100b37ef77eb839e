"""Templates and Keras 2 layers, which remember the graph in which they were first called."""

from __future__ import annotations

import contextlib
import copy
import functools
import importlib
import importlib.util
import threading
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import legacy_layers, private

# The attribute that names an op's gradient function, if it is not that of the op's type.
GRADIENT = "_gradient_op_type"
# tf-keras is optional, and tf-slim uses the copy of Keras that is inside TensorFlow.
_KERAS_2 = ["tensorflow.python.keras"]
if importlib.util.find_spec("tf_keras"):
    _KERAS_2.append("tf_keras.src")


@contextlib.contextmanager
def intercepted(owner: type, wrapper: Callable[..., Any]) -> Iterator[None]:
    """For one block, this thread's calls of an `owner` go to `wrapper(stock, self, ...)`."""
    stock, thread = vars(owner)["__call__"], threading.current_thread()

    @functools.wraps(stock)
    def call(*args: Any, **kwargs: Any) -> Any:
        if threading.current_thread() is thread:
            return wrapper(stock, *args, **kwargs)
        return stock(*args, **kwargs)

    owner.__call__ = call  # type: ignore[method-assign]
    try:
        yield
    finally:
        owner.__call__ = stock  # type: ignore[method-assign]


def custom_gradient(op: tf.Operation) -> Callable[..., Any] | None:
    """The Python function that an override, `tf.custom_gradient` or a `Defun` has given the op."""
    may_have_one = op.type != "Const" and not op.type.endswith("PartitionedCall")
    if may_have_one and GRADIENT in op.node_def.attr:
        return private.resolve("python.framework.ops:get_gradient_function")(op)
    return getattr(getattr(op, "__defun", None), "python_grad_func", None)


class ModelObjects:
    """The templates and layers that one call of a model function uses."""

    def __init__(self) -> None:
        self._before: dict[int, tuple[Any, type, dict[str, Any]]] = {}
        self._layers: dict[int, Any] = {}

    @contextlib.contextmanager
    def watching(self, training: bool) -> Iterator[None]:
        """Sets Keras 2's learning phase in the default graph, and notes each object that is called.

        Afterwards the objects are as they were before, so another graph can build them again.
        """
        templates = private.resolve("python.ops.template")
        with contextlib.ExitStack() as stack:
            stack.callback(self._restore)
            for owner in templates.Template, templates.EagerTemplate:
                stack.enter_context(intercepted(owner, self._call_template))
            for package in _KERAS_2:
                layer = importlib.import_module(f"{package}.engine.base_layer_v1").Layer
                stack.enter_context(intercepted(layer, self._call_layer))
                backend = importlib.import_module(f"{package}.backend")
                backend.deprecated_internal_set_learning_phase(int(training))
            yield

    def losses(self) -> list[tf.Tensor]:
        """The losses that Keras layers keep to themselves. Those of `tf.layers` are collected."""
        found = [x for layer in self._layers.values() for x in layer._losses]
        found += [make() for layer in self._layers.values() for make in layer._callable_losses]
        return [loss for loss in found if loss is not None]

    def updates(self, training: bool) -> list[Any]:
        """Likewise the update ops. A stateful RNN keeps its state in evaluation too."""
        layers = [x for x in self._layers.values() if x.stateful or (training and x.trainable)]
        return [update for layer in layers for update in layer._updates]

    def _call_template(self, stock: Any, template: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._save(template)
        if type(template) is private.resolve("python.ops.template:EagerTemplate"):
            # It was made in eager mode, and would keep its variables in a store of its own.
            template.__class__ = private.resolve("python.ops.template:Template")
            return template(*args, **kwargs)
        return stock(template, *args, **kwargs)

    def _call_layer(self, stock: Any, layer: Any, /, *args: Any, **kwargs: Any) -> Any:
        for part in layer._flatten_layers():
            self._save(part)
        result = stock(layer, *args, **kwargs)
        for part in layer._flatten_layers():
            if part.built and id(part) not in self._layers and not legacy_layers.is_layer(part):
                self._layers[id(part)] = part
                # Keras builds a regulariser anew for each use, which hides that it has been used.
                part._callable_losses[:] = map(functools.cache, part._callable_losses)
        return result

    def _save(self, instance: Any) -> None:
        if id(instance) not in self._before:
            state = {
                name: copy.copy(value) if isinstance(value, list | dict | set) else value
                for name, value in vars(instance).items()
            }
            self._before[id(instance)] = instance, type(instance), state

    def _restore(self) -> None:
        for instance, kind, state in self._before.values():
            vars(instance).clear()
            vars(instance).update(state)
            object.__setattr__(instance, "__class__", kind)
