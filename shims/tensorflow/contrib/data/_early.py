"""The datasets of TF 1.2 to 1.4, which had methods and parameters that `tf.data` lacks."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf

from tf1compat._tf import early_datasets

__all__ = ["Dataset", "FixedLengthRecordDataset", "Iterator", "TFRecordDataset", "TextLineDataset"]


class Dataset(early_datasets.adapter_class()):  # type: ignore[misc]
    """A `tf.data.Dataset` whose methods return datasets of this class.

    Args:
        dataset: The `tf.data.Dataset` that has the elements.
    """

    def map(
        self,
        map_func: Any,
        num_threads: Any = None,
        output_buffer_size: Any = None,
        num_parallel_calls: Any = None,
    ) -> Dataset:
        """Maps on `num_threads` threads, and keeps up to `output_buffer_size` results ready."""
        if num_threads is not None and num_parallel_calls is not None:
            raise ValueError("num_threads is the old name of num_parallel_calls; pass only one")
        mapped = super().map(map_func, num_parallel_calls if num_threads is None else num_threads)
        if output_buffer_size is not None:
            mapped = mapped.prefetch(tf.cast(output_buffer_size, tf.int64))
        return Dataset(mapped)

    def dense_to_sparse_batch(self, batch_size: Any, row_shape: Any) -> Dataset:
        """Batches elements of different shapes into a sparse tensor's indices, values and shape."""
        batches = self.apply(tf.data.experimental.dense_to_sparse_batch(batch_size, row_shape))
        return batches.map(lambda batch: (batch.indices, batch.values, batch.dense_shape))

    @staticmethod
    def list_files(file_pattern: Any) -> Dataset:
        """The files that match a pattern. Unlike today's, they are not shuffled."""
        return Dataset(tf.data.Dataset.list_files(file_pattern, shuffle=False))


def _returning_early_dataset(function: Callable[..., Any]) -> Callable[..., Dataset]:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Dataset:
        return Dataset(function(*args, **kwargs))

    return wrapper


_SOURCES = "from_generator from_sparse_tensor_slices from_tensor_slices from_tensors range zip"
_TRANSFORMATIONS = """apply batch cache concatenate enumerate filter flat_map group_by_window
    ignore_errors interleave padded_batch prefetch repeat shard shuffle skip take unbatch"""

for _name in _SOURCES.split():
    setattr(Dataset, _name, staticmethod(_returning_early_dataset(getattr(tf.data.Dataset, _name))))
for _name in _TRANSFORMATIONS.split():
    setattr(Dataset, _name, _returning_early_dataset(getattr(tf.data.Dataset, _name)))


class TextLineDataset(Dataset):
    """The lines of text files."""

    def __init__(
        self, filenames: Any, compression_type: Any = None, buffer_size: Any = None
    ) -> None:
        super().__init__(tf.data.TextLineDataset(filenames, compression_type, buffer_size))


class TFRecordDataset(Dataset):
    """The records of TFRecord files."""

    def __init__(
        self, filenames: Any, compression_type: Any = None, buffer_size: Any = None
    ) -> None:
        super().__init__(tf.data.TFRecordDataset(filenames, compression_type, buffer_size))


class FixedLengthRecordDataset(Dataset):
    """The records of files in which each has `record_bytes` bytes."""

    def __init__(
        self,
        filenames: Any,
        record_bytes: Any,
        header_bytes: Any = None,
        footer_bytes: Any = None,
        buffer_size: Any = None,
    ) -> None:
        super().__init__(
            tf.data.FixedLengthRecordDataset(
                filenames, record_bytes, header_bytes, footer_bytes, buffer_size
            )
        )


class Iterator(tf.data.Iterator):
    """`tf.data.Iterator`, with the constructor that it had up to TF 1.3."""

    @staticmethod
    def from_dataset(dataset: tf.data.Dataset, shared_name: str | None = None) -> tf.data.Iterator:
        """An iterator over `dataset`, whose `initializer` must be run first."""
        return tf.data.make_initializable_iterator(dataset, shared_name)
