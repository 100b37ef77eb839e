"""`TensorSignature`: the dtype and the shape of a tensor, which outlive its graph."""

from __future__ import annotations

import collections
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias


class TensorSignature(collections.namedtuple("TensorSignature", "dtype shape is_sparse")):
    """Describes a dense or a sparse tensor."""

    def __new__(cls, tensor: Any) -> TensorSignature:
        is_sparse = isinstance(tensor, tf.SparseTensor)
        return super().__new__(cls, tensor.dtype, None if is_sparse else tensor.shape, is_sparse)

    def is_compatible_with(self, other: TensorSignature) -> bool:
        """Whether the two agree in all but the size of the batch."""
        if self.is_sparse != other.is_sparse or not self.dtype.is_compatible_with(other.dtype):
            return False
        return self.is_sparse or self._batch_shape().is_compatible_with(other._batch_shape())

    def get_placeholder(self) -> Any:
        """A placeholder for such tensors, in batches of any size."""
        if self.is_sparse:
            return tf.sparse_placeholder(self.dtype)
        return tf.placeholder(self.dtype, self._batch_shape())

    def _batch_shape(self) -> tf.TensorShape:
        return tf.TensorShape([None, *self.shape[1:]]) if self.shape.rank else self.shape


def create_signatures(tensors: Any) -> Any:
    """The signature of a tensor, or of each in a dictionary. None stays None."""
    if isinstance(tensors, dict):
        return {key: create_signatures(value) for key, value in tensors.items()}
    return TensorSignature(tensors) if tf.is_tensor(tensors) else None


def create_placeholders_from_signatures(signatures: Any) -> Any:
    """A placeholder for a signature, or for each in a dictionary. None stays None."""
    if isinstance(signatures, dict):
        return {key: create_placeholders_from_signatures(v) for key, v in signatures.items()}
    return signatures and signatures.get_placeholder()


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.estimators.tensor_signature",
        __name__,
        "tf.TensorSpec",
    )
]
