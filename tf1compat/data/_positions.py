"""Lets an iterator restore a checkpoint that was written in position format 1.

A checkpoint holds the state of each stage of a dataset, under the names of the stages above it. It
therefore fits only a dataset that is built as the one that wrote it. The datasets here keep a way
to build themselves in format 1, and their iterators switch to that when a checkpoint needs it.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._tf import iterators


def is_format1() -> bool:
    """Whether datasets must be built so that they can resume from a position in format 1."""
    return _config.current().position_format == 1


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

    Without it, a shuffle would accept the buffer of a smaller one, and then return garbage.
    """
    return dataset if is_format1() else iterators.with_idle_stage(dataset)


class _Dataset(iterators.WrappedDataset):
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
        if not tf.executing_eagerly():
            return iter(self.plain)
        advice = _advice(self.position_format)
        return iterators.SwitchingIterator(self.plain, self.in_format1, advice)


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
