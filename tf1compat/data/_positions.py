"""Lets an iterator restore a checkpoint that was written in position format 1.

A checkpoint holds the state of each stage of a dataset, under the names of the stages above it. It
therefore fits only a dataset that is built as the one that wrote it. The datasets here keep a way
to build themselves in format 1, and their iterators switch to that when a checkpoint needs it.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _config

_OwnedIterator: Any = tf.data.IteratorSpec(None).value_type


def resumable(build: Callable[..., tf.data.Dataset], *inputs: tf.data.Dataset) -> tf.data.Dataset:
    """`build(*inputs)`, which is called again in format 1 if a checkpoint turns out to need it."""
    dataset = build(*(d.plain if isinstance(d, _Dataset) else d for d in inputs))
    if not tf.executing_eagerly():
        return dataset
    settings = dataclasses.replace(_config.current(), position_format=1)

    @functools.cache
    def in_format1() -> tf.data.Dataset:
        with _config.override(**vars(settings)):
            return build(*(d.in_format1() if isinstance(d, _Dataset) else d for d in inputs))

    position_format = _config.current().position_format
    return _Dataset(dataset, position_format, None if position_format == 1 else in_format1)


def marked(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Adds a stage that does nothing, so that no checkpoint of format 1 fits the stages below it.

    Without it, a shuffle would accept the buffer of a smaller one, and then return garbage. Unlike
    other idle stages, this one is not optimised away, and keeps cardinality and sharding by file.
    """
    if _config.current().position_format == 1:
        return dataset
    variant = tf.raw_ops.AssertNextDataset(
        input_dataset=tf.data.experimental.to_variant(dataset),
        transformations=tf.constant([], tf.string),
        **dataset._flat_structure,
    )
    return _Stage(dataset, variant)


class _Stage(tf.data.Dataset):
    """A dataset with the elements and options of `plain`, which it keeps alive."""

    def __init__(self, plain: tf.data.Dataset, variant: tf.Tensor) -> None:
        self.plain = plain
        super().__init__(variant)

    def _inputs(self) -> list[tf.data.Dataset]:
        return [self.plain]

    @property
    def element_spec(self) -> Any:
        return self.plain.element_spec


class _Dataset(_Stage):
    """A dataset whose iterators know of position formats, as do those of its transformations."""

    def __init__(
        self,
        plain: tf.data.Dataset,
        position_format: int,
        rebuild: Callable[[], tf.data.Dataset] | None,
    ) -> None:
        super().__init__(plain, tf.data.experimental.to_variant(plain))
        self.position_format, self._rebuild = position_format, rebuild

    def in_format1(self) -> tf.data.Dataset:
        """The dataset in format 1, or as it is if it cannot be built again."""
        return self._rebuild() if self._rebuild else self.plain

    def __iter__(self) -> Any:
        return _Iterator(self) if tf.executing_eagerly() else iter(self.plain)


def _passing_format_on(method: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a transformation's result explain a failed restore too.

    The result cannot be rebuilt: the user's function may no longer do what it did when traced.
    """

    @functools.wraps(method)
    def transform(self: _Dataset, /, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        if not isinstance(result, tf.data.Dataset) or isinstance(result, _Dataset):
            return result
        return _Dataset(result, self.position_format, None) if tf.executing_eagerly() else result

    return transform


for _name, _method in vars(tf.data.Dataset).items():
    if inspect.isfunction(_method) and not _name.startswith("_"):
        setattr(_Dataset, _name, _passing_format_on(_method))


class _Iterator(_OwnedIterator):
    _dataset: tf.data.Dataset

    def __init__(self, source: _Dataset) -> None:
        super().__init__(source.plain)
        self._source = lambda: source  # A dataset in an attribute would be checkpointed.

    def _restore_from_tensors(self, restored_tensors: Any) -> Any:
        try:
            return super()._restore_from_tensors(restored_tensors)
        except tf.errors.OpError as error:
            with contextlib.suppress(tf.errors.OpError):
                return self._restore_in_other_format(restored_tensors)
            advice = _advice(self._source().position_format)
            raise type(error)(error.node_def, error.op, f"{error.message}\n{advice}") from None

    def _restore_in_other_format(self, restored_tensors: Any) -> Any:
        source = self._source()
        other = source.in_format1() if self._dataset is source.plain else source.plain
        # A trial first, so that a checkpoint that fits neither does not switch this iterator.
        _OwnedIterator(other)._restore_from_tensors(restored_tensors)
        # The resource stays the same, since a tf.function may have captured it.
        variant = tf.data.experimental.to_variant(other)
        tf.raw_ops.MakeIterator(dataset=variant, iterator=self._iterator_resource)
        self._dataset = other
        return super()._restore_from_tensors(restored_tensors)


def _advice(position_format: int) -> str:
    variable = _config.POSITION_FORMAT_VARIABLE
    if position_format == 1:
        return (
            f"{variable}=1 is set, so this dataset reads only input positions of format 1. "
            "Unset it if the checkpoint was written without it by a later tf1compat."
        )
    return (
        "If this input position was saved in format 1, by the first release of tf1compat, "
        f"set the environment variable {variable}=1 and run again."
    )
