"""Puts the rules around TensorFlow's functions, and the count in place of its op seeds."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
import weakref
from collections.abc import Callable
from types import CellType, ModuleType
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.log import logger, warn_once
from tf1compat._tf.seeds import arrays, gradients, images, layers, maths, nn, parsing  # noqa: F401
from tf1compat._tf.seeds.counter import Counter, counter_of
from tf1compat._tf.seeds.rules import OPS, RULES, Rule

_is_on_everywhere = False
_chosen: weakref.WeakKeyDictionary[tf.Graph, bool] = weakref.WeakKeyDictionary()
# The functions that have a rule, but that this TensorFlow lacks or calls differently.
missing: list[str] = []


def install() -> None:
    """Gives TF 1.15's op seeds to every graph of the process."""
    global _is_on_everywhere
    _patch()
    _is_on_everywhere = True


def count_in(graph: tf.Graph) -> None:
    """Gives TF 1.15's op seeds to one graph and its functions. Other graphs stay as they are."""
    _patch()
    _chosen[graph] = True


def leave_alone(graph: tf.Graph) -> None:
    """Keeps today's op seeds in one graph and its functions, even after `install`."""
    _chosen[graph] = False


def _active_counter() -> Counter | None:
    """The default graph's counter, if that graph gets TF 1.15's seeds."""
    if tf.executing_eagerly():
        return None
    graph = outer = tf.compat.v1.get_default_graph()
    while outer is not None and outer not in _chosen:
        outer = getattr(outer, "outer_graph", None)
    is_counted = _is_on_everywhere if outer is None else _chosen[outer]
    return counter_of(graph) if is_counted else None


class _OpSeeds:
    """Takes the place of the dictionary in which `get_seed` numbers each graph's random ops."""

    def __init__(self, stock: Any) -> None:
        self._stock = stock

    def setdefault(self, graph: tf.Graph, default: int) -> int:
        stock_seed = self._stock.setdefault(graph, default)
        if (counter := _active_counter()) is None:
            return stock_seed
        if missing:
            _warn_of(missing[0])
        return counter.op_seed

    def __getitem__(self, graph: tf.Graph) -> int:
        return self._stock[graph]

    def __setitem__(self, graph: tf.Graph, value: int) -> None:
        self._stock[graph] = value


def _warn_of(name: str) -> None:
    warn_once(
        f"This TensorFlow has no {name} as tf1compat knows it, so a graph seed may give other "
        "random values than on TF 1.15. They are still the same in every run. [missing-hook]"
    )


@functools.cache
def _patch() -> None:
    from wrapt import register_post_import_hook

    random_seed: Any = importlib.import_module("tensorflow.python.framework.random_seed")
    if not hasattr(random_seed, "_graph_to_seed_dict"):
        _warn_of("random_seed._graph_to_seed_dict")
        return
    random_seed._graph_to_seed_dict = _OpSeeds(random_seed._graph_to_seed_dict)
    wrappers: dict[str, Callable[[Any], Any]] = {
        name: functools.partial(_with_rule, rule) for name, rule in RULES.items()
    }
    wrappers["tensorflow.python.framework.ops:get_gradient_function"] = _with_gradient_rules
    for name, wrapper in wrappers.items():
        module, _, path = name.partition(":")
        replace = functools.partial(_replace, path, wrapper)
        if not module.startswith(OPS):
            register_post_import_hook(replace, module)
        elif module in sys.modules:
            replace(sys.modules[module])
        else:
            missing.append(module)


def _replace(path: str, wrapper: Callable[[Any], Any], module: ModuleType) -> None:
    *owners, name = path.split(".")
    try:
        owner = functools.reduce(getattr, owners, module)
        function = getattr(owner, name)
        # A public function keeps its identity, because many modules and registries refer to it.
        if cell := _implementation_of(function):
            cell.cell_contents = wrapper(cell.cell_contents)
        else:
            setattr(owner, name, wrapper(function))
    except (AttributeError, TypeError):
        missing.append(f"{module.__name__}.{path}")


def _implementation_of(function: Any) -> CellType | None:
    """Where a function with TensorFlow's dispatch decorator keeps the code that it calls."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    inner = cells.get("fn") or cells.get("func")
    return cells.get("dispatch_target") or (inner and _implementation_of(inner.cell_contents))


def _with_rule(rule: Rule, stock: Any) -> Any:
    signature, wanted = inspect.signature(stock), list(inspect.signature(rule).parameters)
    if not set(wanted) <= set(signature.parameters):
        raise TypeError("the function has other parameters than its rule")

    def apply_rule(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        return rule(*(call.arguments[name] for name in wanted))

    counted = _counted(apply_rule, stock)
    # Keras passes `training` and `mask` by what `getfullargspec` says, which ignores `__wrapped__`.
    counted.__signature__ = signature
    return counted


def _with_gradient_rules(stock: Any) -> Any:
    @functools.wraps(stock)
    def get_gradient_function(op: tf.Operation) -> Any:
        function = stock(op)
        if function is None or (counter := _active_counter()) is None or counter.is_paused:
            return function
        return _counted(gradients.rule, function)

    return get_gradient_function


def _counted(rule: Rule, stock: Any) -> Any:
    @functools.wraps(stock)
    def counted(*args: Any, **kwargs: Any) -> Any:
        counter = _active_counter()
        if counter is None or counter.is_paused:
            return stock(*args, **kwargs)
        try:
            old = rule(*args, **kwargs)
        except Exception as error:
            # Arguments are not checked yet. Bad ones must get the function's own error.
            logger.debug("no count of TF 1.15's ops for this call of %s: %r", stock, error)
            old = None
        return counter.call(old, functools.partial(stock, *args, **kwargs))

    return counted
