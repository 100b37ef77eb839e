"""`Network`: a layer made of other layers, whose variables are named by their place in it."""

from __future__ import annotations

import inspect
import itertools
import re
import weakref
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, NoReturn

import tensorflow.compat.v1 as tf

from tf1compat._tf import legacy_layers

__all__ = ["Network", "Sequential"]

# For each graph, the full names of the networks that are not part of another.
_top_level_names: weakref.WeakKeyDictionary[tf.Graph, set[str]] = weakref.WeakKeyDictionary()


class Network(tf.layers.Layer):
    """A layer whose `call` uses the layers that it has passed to `track_layer`.

    The first network to track an unused layer *owns* it: the layer's variables get their names from
    that network's scope, whichever network calls it.

    Args:
        name: It must be unique in the owner, or else in the current variable scope. The default is
            the class's name in snake case, numbered where that is taken.
    """

    def __init__(self, name: str | None = None) -> None:
        if name and not (isinstance(name, str) and re.fullmatch(r"[\w.-]+", name)):
            raise ValueError(f"a Network's name is made of letters, digits and _.-, not {name!r}")
        super().__init__(name=name or None)
        self._is_named = bool(name)
        self._outer_scope = tf.get_variable_scope()
        self._tracked: list[Any] = []
        # Each gives a variable's initial value by its name, or None. The last has priority.
        self._restores: list[Callable[[str], Any]] = []

    @property
    def name(self) -> str:
        """The name, which without an explicit one depends on where the network is first used."""
        if not self._is_named:
            raise ValueError(
                f"this {type(self).__name__} has no name until it is called or tracked by a Network"
            )
        return super().name

    @property
    def layers(self) -> list[Any]:
        """The tracked layers, in the order in which they were added."""
        return list(self._tracked)

    @property
    def weights(self) -> list[tf.Variable]:
        """The variables of all layers, each listed once."""
        return self._gather("weights")

    @property
    def trainable_weights(self) -> list[tf.Variable]:
        """The trainable variables of all layers."""
        return self._gather("trainable_weights")

    @property
    def non_trainable_weights(self) -> list[tf.Variable]:
        """The other variables of all layers."""
        return self._gather("non_trainable_weights")

    @property
    def losses(self) -> list[tf.Tensor]:
        """The losses of all layers, such as those of their regularizers."""
        return [loss for layer in _distinct(self._leaves()) for loss in layer.losses]

    def track_layer(self, layer: Any) -> Any:
        """Makes a layer of `tf.layers`, or another network, part of this one, and returns it."""
        if not hasattr(self, "_tracked"):
            raise RuntimeError("call Network.__init__ before track_layer")
        if not legacy_layers.is_layer(layer):
            raise TypeError(f"track_layer takes a tf.layers.Layer, not {layer!r}")
        if _owner(layer) is None and not legacy_layers.has_scope(layer):
            taken = {other.name for other in self._tracked if _owner(other) is self}
            legacy_layers.rename(layer, _free_name(layer, taken))
            layer._network, layer._is_named = self, True
        if not any(layer is other for other in self._tracked):
            self._tracked.append(layer)
        if legacy_layers.has_scope(self):
            self._place(layer)
        return layer

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        """The first tracked layer called `name`, or the one at `index`."""
        if (name is None) == (index is None):
            raise ValueError("get_layer takes exactly one of name and index")
        for position, layer in enumerate(self._tracked):
            if name == layer.name or index in (position, position - len(self._tracked)):
                return layer
        names = [layer.name for layer in self._tracked]
        raise ValueError(f"there is no layer {index if name is None else name!r} among {names}")

    def add_variable(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refused, since only the variables of tracked layers are listed and saved."""
        raise RuntimeError("a Network has no variables of its own; make them in a tracked layer")

    def add_loss(self, losses: Any, inputs: Any = None) -> NoReturn:
        """Refused, since only the losses of tracked layers are listed."""
        raise RuntimeError("a Network has no losses of its own; add them in a tracked layer")

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        self._fix_scope()
        return super().__call__(inputs, *args, **kwargs)

    def _fix_scope(self) -> None:
        """Decides the variable scope of this network and of its layers, unless that is done."""
        if legacy_layers.has_scope(self):
            return
        if owner := _owner(self):
            owner._fix_scope()
            return
        taken = _top_level_names.setdefault(tf.get_default_graph(), set())
        prefix = self._outer_scope.name and f"{self._outer_scope.name}/"
        name = _free_name(self, taken, prefix)
        taken.add(prefix + name)
        legacy_layers.rename(self, prefix + name)
        self._is_named = True
        self._open_scope(self._outer_scope, name)

    def _open_scope(self, outer: tf.VariableScope, name: str) -> None:
        legacy_layers.set_scope(self, outer, name, self._get_variable)
        for layer in self._tracked:
            self._place(layer)

    def _place(self, layer: Any) -> None:
        """Gives a tracked layer its scope, inside that of its owner."""
        owner = _owner(layer)
        if owner is None or legacy_layers.has_scope(layer):
            return
        if owner is not self:
            owner._fix_scope()
        elif isinstance(layer, Network):
            layer._open_scope(legacy_layers.scope(self), layer.name)
        else:
            legacy_layers.set_scope(layer, legacy_layers.scope(self), layer.name)

    def _get_variable(self, getter: Any, name: str, **kwargs: Any) -> Any:
        for restore in self._restores:
            if (value := restore(name)) is not None:
                kwargs["initializer"] = tf.constant_initializer(value, verify_shape=True)
        return getter(name, **kwargs)

    def _restore_on_create(self, restore: Callable[[str], Any]) -> None:
        """Lets `restore` give the initial values of the variables that are still to be made."""
        self._fix_scope()
        for owner in _distinct([self, *filter(None, map(_owner, self._leaves()))]):
            owner._restores.append(restore)

    def _leaves(self) -> Iterator[Any]:
        for layer in self._tracked:
            yield from layer._leaves() if isinstance(layer, Network) else [layer]

    def _gather(self, attribute: str) -> list[Any]:
        return _distinct(item for layer in self._tracked for item in getattr(layer, attribute))


class Sequential(Network):
    """A network that passes its input through layers and functions in turn.

    Args:
        layers_funcs: The first layers and functions. `add` appends more.
        name: As for `Network`.
    """

    def __init__(self, layers_funcs: Iterable[Any] | None = None, name: str | None = None) -> None:
        super().__init__(name=name)
        self._steps: list[tuple[Any, bool]] = []
        for layer_func in layers_funcs or ():
            self.add(layer_func)

    def add(self, layer_func: Any) -> None:
        """Appends a layer or a function."""
        if legacy_layers.is_layer(layer_func):
            function = self.track_layer(layer_func).call
        elif callable(layer_func):
            function = layer_func
        else:
            raise TypeError(f"a Sequential is made of layers and functions, not {layer_func!r}")
        self._steps.append((layer_func, "training" in inspect.signature(function).parameters))

    def call(self, inputs: Any, training: Any = None) -> Any:
        """Applies each step. Those with a parameter `training` get it, unless it is None."""
        for step, takes_training in self._steps:
            is_passed = takes_training and training is not None
            inputs = step(inputs, training=training) if is_passed else step(inputs)
        return inputs


def _owner(layer: Any) -> Network | None:
    return getattr(layer, "_network", None)


def _free_name(layer: Any, taken: Container[str], prefix: str = "") -> str:
    """The layer's explicit name, or else the first of "dense", "dense_1", ... that is free."""
    base = legacy_layers.base_name(layer)
    if legacy_layers.has_explicit_name(layer) and prefix + base in taken:
        raise ValueError(f"the name {prefix + base!r} belongs to another layer or Network")
    names = itertools.chain([base], (f"{base}_{number}" for number in itertools.count(1)))
    return next(name for name in names if prefix + name not in taken)


def _distinct(items: Iterable[Any]) -> list[Any]:
    return list({id(item): item for item in items}.values())
