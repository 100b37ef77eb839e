"""Run TensorFlow 1 queue-runner code on today's TensorFlow, with its input on tf.data.

Importing this package changes nothing, and does not import TensorFlow.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tf1compat._diagnostics.errors import UnsupportedPipelineError
from tf1compat._install import install, load_ipython_extension

if TYPE_CHECKING:
    import tensorflow as tf

# In a clone, `tf1compat.shims` is the folder beside this package. An installation has it inside.
if not os.path.isdir(os.path.join(__path__[0], "shims")):
    __path__.append(os.path.dirname(__path__[0]))

__all__ = ["UnsupportedPipelineError", "install", "load_ipython_extension", "to_dataset"]


def to_dataset(input_fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> tf.data.Dataset:
    """Turns an unchanged TF1 input function into an ordinary eager dataset.

    Each element is what one `Session.run` of `input_fn(*args, **kwargs)` gave, with the same
    structure and static shapes, except that lists become tuples. The dataset ends where TF1 raised
    OutOfRangeError. Tables are initialised, and variables keep their initial values.

    While `input_fn` runs, `tf` means TF1 in its module and in the user's other modules. Nothing
    stays changed afterwards.

    Raises:
        UnsupportedPipelineError: The pipeline needs a real queue. The message has the line.
    """
    from tf1compat._migrate.to_dataset import dataset_of

    return dataset_of(input_fn, args, kwargs)
