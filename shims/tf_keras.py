"""What tf-keras lacks of the Keras 2 that old code was written for."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from tf1compat.shims._core import Alias, Wrap, record

from ._calls import method

_FUNCTIONAL = "tf_keras.src.engine.functional.Functional"
_SINGULAR = {"input": "inputs", "output": "outputs"}


def accept_singular_keywords(functional: Any) -> Any:
    """Lets `Model` take `input=` and `output=`. Its `__new__` makes a `Functional` of it."""
    model = functional.__base__
    model.__new__ = staticmethod(_renaming(model.__new__, model))
    functional.__init__ = _renaming(functional.__init__, functional)
    return functional


def _renaming(stock: Callable[..., Any], owner: type) -> Callable[..., Any]:
    """`stock`, with today's keywords. A subclass of `owner` may have an `input` of its own."""

    @functools.wraps(stock)
    def call(first: Any, /, *args: Any, **kwargs: Any) -> Any:
        for old, new in _SINGULAR.items() if first is owner or type(first) is owner else ():
            if old in kwargs and new not in kwargs:
                record(_FUNCTIONAL)
                kwargs[new] = kwargs.pop(old)
        return stock(first, *args, **kwargs)

    return call


def predict_proba(self: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> np.ndarray:
    """The model's outputs."""
    return self.predict(x, batch_size=batch_size, verbose=verbose)


def predict_classes(self: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> np.ndarray:
    """The index of the largest output. A single output gives 1 above one half, and 0 otherwise."""
    scores = predict_proba(self, x, batch_size, verbose)
    return (scores > 0.5).astype(np.int32) if scores.shape[-1] == 1 else scores.argmax(-1)


SHIMS = [
    # The path at which TensorFlow looks for the batch normalization that tf-slim uses.
    Alias("tf_keras.legacy_tf_layers", "tf_keras.src.legacy_tf_layers", "tf.keras.layers"),
    Wrap(_FUNCTIONAL, accept_singular_keywords, "Model(inputs=, outputs=)"),
    method("tf_keras.Sequential.predict_proba", predict_proba, "tf.keras.Model.predict"),
    method(
        "tf_keras.Sequential.predict_classes",
        predict_classes,
        "the argmax of tf.keras.Model.predict",
    ),
]
