"""Old argument orders and keywords, recognised only in calls that TF 1.15 refused.

Each function here takes the stock callable and returns its replacement.
"""

from __future__ import annotations

import functools
import numbers
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Wrap, record


def concat(stock: Callable) -> Callable:
    """`concat(concat_dim, values)`."""

    def is_old(*args: Any, **kwargs: Any) -> bool:
        if len(args) > 1:
            return _is_integer_scalar(args[0]) and not _is_integer_scalar(args[1])
        return "concat_dim" in kwargs or bool(args and "values" in kwargs)

    def old(concat_dim: Any, values: Any, name: str = "concat") -> Any:
        return stock(values, concat_dim, name)

    return _either("concat", stock, old, is_old)


def split(stock: Callable) -> Callable:
    """`split(split_dim, num_split, value)`. In today's order it would split a scalar."""

    def is_old(*args: Any, **kwargs: Any) -> bool:
        has_old_keyword = "split_dim" in kwargs or "num_split" in kwargs
        return has_old_keyword or bool(args and _is_integer_scalar(args[0]))

    def old(split_dim: Any, num_split: int, value: Any, name: str = "split") -> Any:
        return stock(value, num_split, split_dim, name=name)

    return _either("split", stock, old, is_old)


# TF 1.15 refused positional arguments to the next three. Later releases take the labels first, so
# without these an old call would quietly compute the wrong loss.
def softmax_cross_entropy(stock: Callable) -> Callable:
    """`softmax_cross_entropy_with_logits(logits, labels)`."""

    def old(logits: Any, labels: Any, dim: int = -1, name: str | None = None) -> Any:
        return stock(labels=labels, logits=logits, dim=dim, name=name)

    return _either("nn.softmax_cross_entropy_with_logits", stock, old, _is_positional)


def sparse_softmax_cross_entropy(stock: Callable) -> Callable:
    """`sparse_softmax_cross_entropy_with_logits(logits, labels)`."""

    def old(logits: Any, labels: Any, name: str | None = None) -> Any:
        return stock(labels=labels, logits=logits, name=name)

    return _either("nn.sparse_softmax_cross_entropy_with_logits", stock, old, _is_positional)


def sigmoid_cross_entropy(stock: Callable) -> Callable:
    """`sigmoid_cross_entropy_with_logits(logits, targets)`."""

    def is_old(*args: Any, **kwargs: Any) -> bool:
        return bool(args) or "targets" in kwargs

    def old(logits: Any, targets: Any, name: str | None = None) -> Any:
        return stock(labels=targets, logits=logits, name=name)

    return _either("nn.sigmoid_cross_entropy_with_logits", stock, old, is_old)


def sampled_loss(stock: Callable) -> Callable:
    """`nce_loss` and `sampled_softmax_loss`, with the float `inputs` before the `labels`."""

    def is_old(*args: Any, **kwargs: Any) -> bool:
        return len(args) > 3 and _dtype(args[2]).is_floating and _dtype(args[3]).is_integer

    def old(weights: Any, biases: Any, inputs: Any, labels: Any, *args: Any, **kwargs: Any) -> Any:
        return stock(weights, biases, labels, inputs, *args, **kwargs)

    return _either(f"nn.{stock.__name__}", stock, old, is_old)


def resize_images(stock: Callable) -> Callable:
    """`resize_images(images, new_height, new_width)`."""

    def is_old(*args: Any, **kwargs: Any) -> bool:
        return "new_width" in kwargs or (len(args) > 2 and _is_integer_scalar(args[1]))

    def old(
        images: Any, new_height: Any, new_width: Any, method: int = 0, align_corners: bool = False
    ) -> Any:
        return stock(images, [new_height, new_width], method, align_corners)

    return _either("image.resize_images", stock, old, is_old)


def reverse(stock: Callable) -> Callable:
    """`reverse(tensor, dims)`, with one boolean for each dimension."""

    def is_old(*args: Any, **kwargs: Any) -> bool:
        if len(args) < 2 or _dtype(args[1]) != tf.bool:
            return "dims" in kwargs
        # TF 1.15 read a list of booleans as the axes 0 and 1, and refused a bad or repeated one.
        if isinstance(args[1], list | tuple) and _are_axes(args[1], args[0]):
            warnings.warn(
                f"tf.reverse reads {args[1]} as axis numbers, as TF 1.15 did. For the mask that it "
                "was before TF 1.0, pass it as dims=. [ambiguous-reverse]",
                stacklevel=3,
            )
            return False
        return True

    def old(tensor: Any, dims: Any, name: str | None = None) -> Any:
        return tf.raw_ops.Reverse(tensor=tensor, dims=dims, name=name)

    return _either("reverse", stock, old, is_old)


def _are_axes(axes: Sequence[int], tensor: Any) -> bool:
    rank = tensor.shape.rank if isinstance(tensor, tf.Tensor | tf.Variable) else np.ndim(tensor)
    return len(set(axes)) == len(axes) and (rank is None or max(axes) < rank)


def _either(name: str, stock: Callable, old: Callable, is_old: Callable[..., bool]) -> Callable:
    @functools.wraps(stock)
    def choose(*args: Any, **kwargs: Any) -> Any:
        if not is_old(*args, **kwargs):
            return stock(*args, **kwargs)
        record(f"tensorflow.{name}")
        return old(*args, **kwargs)

    return choose


def _is_positional(*args: Any, **kwargs: Any) -> bool:
    return bool(args)


def _is_integer_scalar(value: Any) -> bool:
    if isinstance(value, tf.Tensor | tf.Variable):
        return value.dtype.is_integer and value.shape.rank == 0
    return isinstance(value, numbers.Integral | tf.Dimension)


def _dtype(value: Any) -> tf.DType:
    """The dtype that `value` has or would get, found without adding an op to the graph."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    if isinstance(value, tf.Tensor | tf.Variable):
        return value.dtype.base_dtype
    return tf.as_dtype(np.asarray(value).dtype)


_BY_KEYWORD = "labels= and logits="
SHIMS = [
    Wrap("tensorflow.concat", concat, "tf.concat(values, axis)"),
    Wrap("tensorflow.split", split, "tf.split(value, num_or_size_splits, axis)"),
    Wrap("tensorflow.reverse", reverse, "tf.reverse(tensor, axis)"),
    Wrap("tensorflow.image.resize_images", resize_images, "tf.image.resize(images, size)"),
    Wrap("tensorflow.nn.softmax_cross_entropy_with_logits", softmax_cross_entropy, _BY_KEYWORD),
    Wrap("tensorflow.nn.sigmoid_cross_entropy_with_logits", sigmoid_cross_entropy, _BY_KEYWORD),
    Wrap(
        "tensorflow.nn.sparse_softmax_cross_entropy_with_logits",
        sparse_softmax_cross_entropy,
        _BY_KEYWORD,
    ),
    Wrap("tensorflow.nn.nce_loss", sampled_loss, "labels= and inputs="),
    Wrap("tensorflow.nn.sampled_softmax_loss", sampled_loss, "labels= and inputs="),
]
