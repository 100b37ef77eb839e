"""Checkpoints that find variables by name, for eager code and for networks."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow.compat.v1 as tf

from tf1compat._tf import eager

__all__ = [
    "Saver",
    "get_optimizer_variables",
    "restore_network_checkpoint",
    "restore_variables_on_create",
    "save_network_checkpoint",
]

# From a variable's name to its key in a checkpoint.
MapFunc = Callable[[str], str]


class Saver:
    """A `tf.train.Saver` that needs no Session, for a list or dictionary of variables."""

    def __init__(self, var_list: Any) -> None:
        if not tf.executing_eagerly():
            raise RuntimeError("tfe.Saver needs eager execution; in a graph, use tf.train.Saver")
        self._saver = tf.train.Saver(var_list)

    def save(self, file_prefix: str, global_step: Any = None) -> str:
        """Writes a checkpoint, and returns the prefix that `restore` takes."""
        return self._saver.save(None, file_prefix, global_step, write_meta_graph=False)

    def restore(self, file_prefix: str) -> None:
        """Gives the variables their values from a checkpoint."""
        self._saver.restore(None, file_prefix)


def get_optimizer_variables(optimizer: tf.train.Optimizer) -> list[tf.Variable]:
    """The variables that an optimizer has made."""
    return optimizer.variables()


@contextlib.contextmanager
def restore_variables_on_create(
    save_path: str | None, map_func: MapFunc | None = None
) -> Iterator[None]:
    """Gives each variable that the `with` block makes its value from a checkpoint.

    Args:
        save_path: The checkpoint's prefix. With None, variables keep their initial values.
        map_func: Gives a variable's key in the checkpoint. The default is its name.
    """
    if not tf.executing_eagerly():
        raise ValueError("restore_variables_on_create needs eager execution")
    if not (map_func is None or callable(map_func)):
        raise ValueError(f"map_func must be callable, not {map_func!r}")
    if not save_path:
        yield
        return
    values = _read(save_path)

    def restore(variable: tf.Variable) -> None:
        key = (map_func or str)(_name(variable))
        if key not in values:
            raise tf.errors.NotFoundError(None, None, f"{key} is not in checkpoint {save_path}")
        variable.assign(values[key])

    with eager.after_each_new_variable(restore):
        yield


def save_network_checkpoint(
    network: Any, save_path: str, global_step: Any = None, map_func: MapFunc | None = None
) -> str:
    """Writes the variables of a network. In a graph, it uses the default Session.

    Args:
        network: A `Network` that has been called.
        save_path: A prefix, or a directory, where the checkpoint is named after the network.
        global_step: The number to append. The default is the global step, if there is one.
        map_func: Gives a variable's key. The default is its name within the network.

    Returns:
        The checkpoint's prefix.
    """
    if not network.built:
        raise ValueError("a Network has no variables to save until it has been called")
    variables = _by_key(network, map_func or _name_within(network))
    return tf.train.Saver(variables).save(
        tf.get_default_session(),
        _prefix(network, save_path),
        tf.train.get_global_step() if global_step is None else global_step,
        write_meta_graph=False,
    )


def restore_network_checkpoint(
    network: Any, save_path: str, map_func: MapFunc | None = None
) -> None:
    """Restores the variables that a network has, and later those that it has yet to make.

    Args:
        network: A `Network`.
        save_path: As for `save_network_checkpoint`, or the prefix that it returned.
        map_func: As for `save_network_checkpoint`.
    """
    network._fix_scope()
    key_of, prefix = map_func or _name_within(network), _prefix(network, save_path)
    values = _read(prefix)
    if variables := {key: v for key, v in _by_key(network, key_of).items() if key in values}:
        tf.train.Saver(variables).restore(tf.get_default_session(), prefix)
    waiting = {key: value for key, value in values.items() if key not in variables}
    network._restore_on_create(lambda name: waiting.get(key_of(name)))


def _name(variable: tf.Variable) -> str:
    return variable.name.removesuffix(":0")


def _name_within(network: Any) -> MapFunc:
    return lambda name: name.removeprefix(f"{network.scope_name}/")


def _by_key(network: Any, key_of: MapFunc) -> dict[str, tf.Variable]:
    variables: dict[str, tf.Variable] = {}
    for variable in network.variables:
        key = key_of(_name(variable))
        if (other := variables.setdefault(key, variable)) is not variable:
            raise ValueError(
                f"{other.name} and {variable.name} would both be stored as {key!r}; "
                "pass a map_func that tells them apart"
            )
    return variables


def _prefix(network: Any, path: str) -> str:
    is_directory = tf.gfile.IsDirectory(path)
    return os.path.join(path, network.name.replace("/", "_")) if is_directory else path


def _read(prefix: str) -> dict[str, Any]:
    reader = tf.train.load_checkpoint(prefix)
    return {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map()}
