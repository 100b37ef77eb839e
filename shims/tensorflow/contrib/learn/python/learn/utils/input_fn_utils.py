"""Input functions for `export_savedmodel`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

__all__ = ["InputFnOps", "build_default_serving_input_fn", "build_parsing_serving_input_fn"]


class InputFnOps(NamedTuple):
    """The model's features and labels, and the placeholders that a server feeds."""

    features: Any
    labels: Any
    default_inputs: dict[str, tf.Tensor]


def build_parsing_serving_input_fn(
    feature_spec: dict[str, Any], default_batch_size: int | None = None
) -> Callable[[], InputFnOps]:
    """An input function that parses serialized `tf.Example`s, fed as "examples"."""

    def input_fn() -> InputFnOps:
        examples = tf.placeholder(tf.string, [default_batch_size], "input_example_tensor")
        return InputFnOps(tf.parse_example(examples, feature_spec), None, {"examples": examples})

    return input_fn


def build_default_serving_input_fn(
    features: dict[str, tf.Tensor], default_batch_size: int | None = None
) -> Callable[[], InputFnOps]:
    """An input function with a placeholder like each of `features`, but for the batch size."""

    def input_fn() -> InputFnOps:
        fed = {
            name: tf.placeholder(like.dtype, [default_batch_size, *like.shape[1:]], like.op.name)
            for name, like in features.items()
        }
        return InputFnOps(fed, None, dict(fed))

    return input_fn


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.utils.input_fn_utils",
        __name__,
        "the signatures of tf.saved_model.save",
    )
]
