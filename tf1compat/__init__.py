"""Run TensorFlow 1 queue-runner code on today's TensorFlow, with its input on tf.data.

Importing this package changes nothing, and does not import TensorFlow.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

from tf1compat._diagnostics.errors import UnsupportedPipelineError
from tf1compat._install import install, load_ipython_extension

if TYPE_CHECKING:
    import keras
    import tensorflow as tf

# In a clone, `tf1compat.shims` is the folder beside this package. An installation has it inside.
if not os.path.isdir(os.path.join(__path__[0], "shims")):
    __path__.append(os.path.dirname(__path__[0]))

__all__ = [
    "UnsupportedPipelineError",
    "import_module",
    "install",
    "load_ipython_extension",
    "load_weights",
    "to_dataset",
    "to_function",
    "to_layer",
]


def import_module(
    name: str | os.PathLike[str], args: Sequence[str] = (), *, python2: bool = False
) -> ModuleType:
    """Imports an unchanged TF1 module into a program that keeps TF2, eager mode and Keras 3.

    In the module, and in your other modules that it imports, `tensorflow` means TF1 for good. Its
    flags can be read and set at once. A script without a `__main__` guard does not start training.

    Args:
        name: A module's full name, or the path of a .py file, which then finds its siblings.
        args: The module's own command line, for `tf.app.flags`, absl, argparse or `sys.argv`.
        python2: Whether to translate your modules from Python 2 as they are imported.

    Returns:
        The module, whose functions and classes `to_dataset` and `to_layer` take.

    Raises:
        ImportError: The module is not found, or refuses `args`. Errors in its own code pass
            through. After any failure, the import can be tried again.
    """
    if isinstance(args, str) or not all(isinstance(word, str | os.PathLike) for word in args):
        raise TypeError(f"args must be a list of strings, such as ['--size', '8'], not {args!r}")

    from tf1compat._migrate.modules import import_as_tf1

    return import_as_tf1(name, list(map(os.fspath, args)), python2)


def to_dataset(input_fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> tf.data.Dataset:
    """Turns an unchanged TF1 input function into an ordinary eager dataset.

    Each element is what one `Session.run` of `input_fn(*args, **kwargs)` gave, with the same
    structure and static shapes, except that lists become tuples. The dataset ends where TF1 raised
    OutOfRangeError. Tables are initialised, and variables keep their initial values.

    `input_fn` may also be a method, or a class that leaves its batch in attributes, which gives a
    dict of those. While it runs, `tf` means TF1 in its module and in the user's other modules.
    Nothing stays changed afterwards.

    Returns:
        The dataset. Its attribute `tf1_result` is what `input_fn` returned, for the Python values
        in that, such as a number of examples.

    `cache="2G"` keeps that much decoded input in memory for later epochs, and assumes that files
    do not change. If `input_fn` itself accepts a keyword `cache`, it gets that argument instead.

    Raises:
        UnsupportedPipelineError: The pipeline needs a real queue. The message has the line.
    """
    from tf1compat._migrate.to_dataset import dataset_of

    return dataset_of(input_fn, args, kwargs)


def to_layer(
    model_fn: Callable[..., Any],
    checkpoint: str | os.PathLike[str] | None = None,
    moving_averages: bool = False,
) -> keras.Layer:
    """Turns an unchanged TF1 model function into a Keras 3 layer.

    The layer passes its arguments on to the function, and makes its weights at the first call.
    Update ops run in training, and regularisers are among the layer's losses.

    Args:
        model_fn: Takes tensors and returns tensors. Keras' mode goes to a parameter
            `is_training`, `training`, `is_train`, `phase_train` or `train`.
        checkpoint: A TF1 checkpoint with all of the function's variables, or its folder. Without
            one, they get their initial values.
        moving_averages: Whether to load the averages that an `ExponentialMovingAverage` kept.

    Returns:
        A layer in which each weight's `path` is the name of its TF1 variable.
    """
    from tf1compat._migrate.model.layer import layer_of

    return layer_of(model_fn, checkpoint, moving_averages)


def to_function(
    path: str | os.PathLike[str],
    inputs: Any,
    outputs: Any,
    checkpoint: str | os.PathLike[str] | None = None,
) -> tf.Module:
    """Turns a part of a saved TF1 graph into a TF2 function.

    Args:
        path: A frozen graph (.pb), a meta graph (.meta), or a graph as text (.pbtxt).
        inputs: The name of a tensor, or a list with one for each argument of the function. Any
            tensor will do, such as a batch: what comes before it is left out.
        outputs: The name of a tensor, or a list or dict of names, in the form to return.
        checkpoint: Holds the variables. For a meta graph, the default is the one beside it.

    Returns:
        A callable module, which `tf.saved_model.save` can export.
    """
    from tf1compat._migrate.model.saved_graphs import function_of

    return function_of(path, inputs, outputs, checkpoint)


def load_weights(
    model: keras.Layer,
    checkpoint: str | os.PathLike[str],
    names: Mapping[str, Any] | None = None,
    *,
    ignore: Sequence[str] = (),
    moving_averages: bool = False,
) -> dict[str, str]:
    """Fills a model that was rewritten in Keras from a TF1 checkpoint.

    Weights are matched by their names, and otherwise by a shape that only one variable has.

    Args:
        model: A built Keras model or layer.
        checkpoint: A TF1 checkpoint, or its folder.
        names: Maps a Keras layer's name to a TF1 scope, or a weight's path to a variable's name.
            A weight may also map to a function that makes its value from the checkpoint's
            tensors, by name. `None` leaves a layer or a weight as it is.
        ignore: Variables and scopes of the checkpoint that the model does not have. The
            optimizer's state and the global step need no mention.
        moving_averages: Whether to load the averages that an `ExponentialMovingAverage` kept.

    Returns:
        For the path of each weight that was set, the variable that it came from.

    Raises:
        ValueError: Something is ambiguous, missing or left over. The model is then unchanged.
    """
    from tf1compat._migrate.model.weights import load

    return load(model, checkpoint, names or {}, ignore, moving_averages)
