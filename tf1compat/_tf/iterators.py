"""Datasets and iterators that extend TensorFlow's own classes, through their private methods."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

_OwnedIterator: Any = tf.data.IteratorSpec(None).value_type


class WrappedDataset(tf.data.Dataset):
    """The dataset in `variant`, with the elements and options of `plain`, which it keeps alive."""

    def __init__(self, plain: tf.data.Dataset, variant: tf.Tensor) -> None:
        self.plain = plain
        super().__init__(variant)

    def _inputs(self) -> list[tf.data.Dataset]:
        return [self.plain]

    @property
    def element_spec(self) -> Any:
        return self.plain.element_spec


def with_idle_stage(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Adds a stage that does nothing, is not optimised away, and keeps cardinality and sharding."""
    variant = tf.raw_ops.AssertNextDataset(
        input_dataset=tf.data.experimental.to_variant(dataset),
        transformations=tf.constant([], tf.string),
        **dataset._flat_structure,
    )
    return WrappedDataset(dataset, variant)


class SwitchingIterator(_OwnedIterator):
    """An eager iterator that switches between two datasets, to the one that a checkpoint fits.

    Args:
        dataset: The dataset to start with.
        alternative: Gives the other dataset.
        advice: Is added to the error of a checkpoint that fits neither.
    """

    _dataset: tf.data.Dataset

    def __init__(
        self, dataset: tf.data.Dataset, alternative: Callable[[], tf.data.Dataset], advice: str
    ) -> None:
        super().__init__(dataset)
        # This is a function because a dataset in an attribute would be checkpointed.
        self._other_than = lambda current: alternative() if current is dataset else dataset
        self._advice = advice

    def _restore_from_tensors(self, restored_tensors: Any) -> Any:
        try:
            return super()._restore_from_tensors(restored_tensors)
        except tf.errors.OpError as error:
            with contextlib.suppress(tf.errors.OpError):
                return self._switch_and_restore(restored_tensors)
            message = f"{error.message}\n{self._advice}"
            raise type(error)(error.node_def, error.op, message) from None

    def _switch_and_restore(self, restored_tensors: Any) -> Any:
        other = self._other_than(self._dataset)
        # Another iterator goes first, so that a checkpoint that fits neither switches nothing.
        _OwnedIterator(other)._restore_from_tensors(restored_tensors)
        # The resource stays the same, since a tf.function may have captured it.
        variant = tf.data.experimental.to_variant(other)
        tf.raw_ops.MakeIterator(dataset=variant, iterator=self._iterator_resource)
        self._dataset = other
        return super()._restore_from_tensors(restored_tensors)
