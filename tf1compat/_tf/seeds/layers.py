"""How TF 1.15's layers differed from those of tf-keras, on which tf.layers and slim are built."""

from __future__ import annotations

import numbers
from typing import Any

from tf1compat._tf.seeds.counter import Built, Extra
from tf1compat._tf.seeds.rules import captures, conversion, is_tensor, rule_for, static_value
from tf1compat._tf.seeds.rules import inputs as input_ops

_KERAS = "tf_keras.src"
_LAYERS = f"{_KERAS}.layers"
# tf-slim uses the copy of Keras that is inside TensorFlow.
_COPY = "tensorflow.python.keras"
_BATCH_NORM = f"{_LAYERS}.normalization.batch_normalization:BatchNormalizationBase"
# Taking one size from `tf.shape`'s result.
_INDEX = 4


def _known(training: Any) -> bool | None:
    """The value of a layer's `training`, or None if the graph decides it with a cond."""
    value = static_value(training) if is_tensor(training) else bool(training)
    return None if value is None else bool(value)


@rule_for(
    f"{_LAYERS}.convolutional.base_conv:Conv.build", f"{_COPY}.layers.convolutional:Conv.build"
)
def _conv_build(self: Any) -> Extra:
    """A plain convolution had an unused constant for its dilation rate."""
    return Extra(int(set(self.dilation_rate) == {1}))


@rule_for(
    f"{_LAYERS}.convolutional.conv2d_transpose:Conv2DTranspose.call",
    f"{_COPY}.layers.convolutional:Conv2DTranspose.call",
)
def _conv_transpose(self: Any, inputs: Any) -> Extra:
    """It computed the output's height and width in the graph, even if they were known."""
    sizes = inputs.shape.as_list()
    sizes = sizes[2:] if self.data_format == "channels_first" else sizes[1:3]
    steps = 4 if self.output_padding else 2 if self.padding == "valid" else 1
    # Each known size is a constant of the output's shape today.
    return Extra(sum(_INDEX + 2 * steps - 1 for size in sizes if size is not None))


@rule_for(f"{_LAYERS}.reshaping.flatten:Flatten.call", f"{_COPY}.layers.core:Flatten.call")
def _flatten(self: Any, inputs: Any) -> Built:
    rank = inputs.shape.rank
    transpose = 2 if self.data_format == "channels_first" and (rank or 0) > 1 else 0
    shape = 1 if rank and inputs.shape.as_list()[0] else 1 + _INDEX + 2
    return Built(input_ops(inputs) + transpose + shape + 1)


@rule_for(f"{_LAYERS}.regularization.dropout:Dropout.call")
def _dropout(self: Any, inputs: Any, training: Any) -> Built | None:
    """A rate of 0 was no special case."""
    if not isinstance(self.rate, numbers.Real) or self.rate != 0:
        return None
    if (is_training := _known(training)) is None:
        return Built(input_ops(training, inputs) + 8)
    return Built(0 if is_training else input_ops(inputs) + 1)


@rule_for(f"{_BATCH_NORM}._fused_batch_norm")
def _fused_batch_norm(self: Any, training: Any) -> Extra:
    if _known(training) is False:
        return Extra(1)  # The momentum, although nothing was updated.
    # Today `fused_batch_norm` captures these, whose rule leaves them out.
    return Extra(captures(self.moving_mean, self.moving_variance))


@rule_for(f"{_KERAS}.backend:resize_images")
def _upsample(x: Any, data_format: str) -> Extra:
    """It took the height and width from `tf.shape`, even if they were known."""
    sizes = x.shape[2:] if data_format == "channels_first" else x.shape[1:3]
    return Extra(_INDEX * sizes.is_fully_defined())


@rule_for(*(f"{_KERAS}.regularizers:{name}.__call__" for name in ("L1", "L2", "L1L2")))
def _regularizer(self: Any, x: Any) -> Built:
    terms = sum(bool(getattr(self, name, 0)) for name in ("l1", "l2"))
    return Built(terms * (6 + conversion(x)) + 1 + captures(x))


@rule_for(f"{_COPY}.optimizer_v2.learning_rate_schedule:PolynomialDecay.__call__")
def _polynomial_decay(self: Any) -> Extra:
    """The number of steps became a constant twice."""
    return Extra(0 if self.cycle else conversion(self.decay_steps))


@rule_for("tf_slim.losses.loss_ops:_num_present")
def _slim_loss() -> Extra:
    return Extra(-1)
