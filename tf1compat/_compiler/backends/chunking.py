"""Builds the datasets that group rows into the optimiser's chunks, and that process them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import tensorflow.compat.v2 as tf

from tf1compat._graph.function import Specs
from tf1compat._tf.datasets import functional_cond, interleave_without_lookahead, map_dataset
from tf1compat.data import _grouping
from tf1compat.data._arguments import as_written

Dataset: TypeAlias = tf.data.Dataset


class Guard:
    """Builds the map of one stage. A back end's own guard may end the stage after an error."""

    def map(
        self, elements: Dataset, function: Callable[..., Any], threads: int, inline: bool
    ) -> Dataset:
        """The function's results, in order."""
        return map_dataset(elements, function, threads, inline)

    def until_failure(self, elements: Dataset) -> Dataset:
        """Another dataset, which may end once this guard's map has failed."""
        return elements


class ChunkSize(Protocol):
    """Adapts the number of rows in a chunk to the data."""

    def rows(self) -> tf.Tensor:
        """Builds the op that gives the number for the next chunk."""

    def measured(self, chunks: Dataset) -> Dataset:
        """The same chunks, from which that number is worked out."""

    def results_measured(self, results: Dataset) -> Dataset:
        """The same results of preprocessing the chunks, which may lower that number."""


def rebatch_adaptively(blocks: Dataset, size: ChunkSize) -> Dataset:
    """Chunks of the rows in `blocks`, of which no more are collected than `size` allows."""

    def release(released: tf.Tensor, arrived: tf.Tensor) -> tf.Tensor:
        return tf.where(arrived - released >= size.rows(), arrived, released)

    def split(group: Any, _: tf.Tensor) -> Dataset:
        length = tf.shape(group[0], tf.int64)[0]

        def cut(start: tf.Tensor, _: tf.Tensor) -> Any:
            stop = tf.minimum(start + size.rows(), length)
            return stop, tuple(tf.gather(part, tf.range(start, stop)) for part in group)

        chunks = Dataset.range(length).scan(tf.constant(0, tf.int64), as_written(cut))
        return chunks.take_while(as_written(lambda *chunk: tf.shape(chunk[0])[0] > 0))

    # Measuring the blocks too cuts a chunk short as soon as its rows turn out larger.
    groups = _grouping.regroup(size.measured(blocks), release)
    return size.measured(groups.flat_map(as_written(split)))


def map_or_retry(
    chunks: Dataset,
    function: Callable[..., Any],
    specs: Specs,
    threads: int,
    inline: bool,
    guard: Guard,
) -> Dataset:
    """Maps a function over chunks, and over single rows where a chunk fails.

    So the good rows of that chunk come out ahead of the error, as they did one by one in TF1.

    Args:
        chunks: The input.
        function: Takes and gives a chunk.
        specs: Those of its results.
        threads: How many chunks are processed at once.
        inline: As in `map_dataset`.
        guard: For the map over single rows.
    """

    def attempt(*chunk: tf.Tensor) -> Dataset:
        once = Dataset.from_tensors(chunk)
        success = map_dataset(once, lambda *c: (True, function(*c), c), inline=inline)
        failure = Dataset.from_tensors((False, tuple(map(_no_rows, specs)), chunk))
        failure = with_specs(failure, success.element_spec)
        return success.ignore_errors().concatenate(failure).take(1)

    def results(is_done: tf.Tensor, result: Any, chunk: Any) -> Dataset:
        def row_by_row() -> tf.Tensor:
            rows = Dataset.from_tensor_slices(chunk).batch(1)
            return tf.data.experimental.to_variant(guard.map(rows, function, 1, inline))

        whole = tf.data.experimental.to_variant(Dataset.from_tensors(result))
        variant = functional_cond(is_done, lambda: whole, row_by_row)
        return tf.data.experimental.from_variant(variant, specs)

    attempts = interleave_without_lookahead(chunks, attempt, threads)
    return guard.until_failure(attempts).flat_map(as_written(results))


def with_specs(dataset: Dataset, specs: Any) -> Dataset:
    """The same dataset under another description of its elements, at no cost per element."""
    if dataset.element_spec == specs:
        return dataset
    result = tf.data.experimental.from_variant(tf.data.experimental.to_variant(dataset), specs)
    # The Python object owns the dataset's functions, and they own their py_funcs.
    result.tf1compat_source = dataset
    return result


def _no_rows(spec: tf.TensorSpec) -> tf.Tensor:
    return tf.zeros([size or 0 for size in spec.shape.as_list()], spec.dtype)
