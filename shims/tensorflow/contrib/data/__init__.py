"""`tf.contrib.data`: `tf.data.experimental`, and the transformations that never reached it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias, Gone, Package

from tf1compat._tf import early_datasets

__all__ = [
    "assert_element_shape",
    "batch_and_drop_remainder",
    "padded_batch_and_drop_remainder",
    "read_batch_features",
    "reduce_dataset",
    "sliding_window_batch",
    "sloppy_interleave",
]

Transformation = Callable[[tf.data.Dataset], tf.data.Dataset]


def batch_and_drop_remainder(batch_size: Any) -> Transformation:
    """`Dataset.batch` with `drop_remainder`."""
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(
    batch_size: Any, padded_shapes: Any, padding_values: Any = None
) -> Transformation:
    """`Dataset.padded_batch` with `drop_remainder`."""
    return lambda dataset: dataset.padded_batch(
        batch_size, padded_shapes, padding_values, drop_remainder=True
    )


def sloppy_interleave(map_func: Any, cycle_length: Any, block_length: Any = 1) -> Transformation:
    """`parallel_interleave` in whatever order the rows become ready."""
    return tf.data.experimental.parallel_interleave(
        map_func, cycle_length, block_length, sloppy=True
    )


def sliding_window_batch(
    window_size: Any, stride: Any = None, window_shift: Any = None, window_stride: Any = 1
) -> Transformation:
    """Batches each full window of elements.

    Args:
        window_size: The number of elements in a window.
        stride: The old name of `window_shift`.
        window_shift: The distance between the starts of two windows. The default is 1.
        window_stride: The distance between two elements of one window.
    """
    if stride is not None and window_shift is not None:
        raise ValueError("stride is the old name of window_shift; pass only one")
    shift = next(value for value in (stride, window_shift, 1) if value is not None)

    def apply(dataset: tf.data.Dataset) -> tf.data.Dataset:
        def batch(*window: Any) -> tf.data.Dataset:
            # With a size that is not a constant, the static batch size is unknown, as it was.
            size = tf.placeholder_with_default(tf.cast(window_size, tf.int64), [])
            return tf.data.Dataset.zip(_element_of(dataset, window)).batch(size)

        return dataset.window(window_size, shift, window_stride, True).flat_map(batch)

    return apply


def _element_of(dataset: tf.data.Dataset, arguments: tuple[Any, ...]) -> Any:
    """The element behind a mapped function's arguments. tf.data unpacks only a plain tuple."""
    return arguments if type(dataset.element_spec) is tuple else arguments[0]


def assert_element_shape(expected_shapes: Any) -> Transformation:
    """Checks each element's shapes: at once where they are known, and otherwise as it passes."""

    def apply(dataset: tf.data.Dataset) -> tf.data.Dataset:
        types = tf.data.get_output_types(dataset)

        def check(*parts: Any) -> Any:
            return early_datasets.map_structure_up_to(
                types, tf.ensure_shape, _element_of(dataset, parts), expected_shapes
            )

        return dataset.map(check)

    return apply


def reduce_dataset(dataset: tf.data.Dataset, reducer: tf.data.experimental.Reducer) -> Any:
    """Folds all elements into one result, with `reducer`. As on 1.15, it is not finalized."""
    if not isinstance(dataset, tf.compat.v2.data.Dataset):
        raise TypeError(f"dataset must be a tf.data.Dataset, not {dataset!r}")
    return dataset.reduce(reducer.init_func(tf.constant(0, tf.int64)), reducer.reduce_func)


def read_batch_features(
    file_pattern: Any,
    batch_size: int,
    features: dict[str, Any],
    reader: Any = tf.data.TFRecordDataset,
    reader_args: Any = None,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    capacity: int = 10000,
) -> dict[str, Any]:
    """The next batch of `make_batched_features_dataset`, which shuffles `capacity` records."""
    dataset = tf.data.experimental.make_batched_features_dataset(
        file_pattern,
        batch_size,
        features,
        reader,
        reader_args=reader_args,
        num_epochs=num_epochs,
        shuffle=randomize_input,
        shuffle_buffer_size=capacity,
    )
    return tf.data.make_one_shot_iterator(dataset).get_next()


_NAME = "tensorflow.contrib.data"
_EARLY = "Dataset FixedLengthRecordDataset Iterator TFRecordDataset TextLineDataset"
SHIMS = [
    Package(_NAME, [__name__, "tensorflow.compat.v1:data.experimental"], "tf.data"),
    Package(f"{_NAME}.python.ops.dataset_ops", [f"{__name__}._early", __name__], "tf.data"),
    *(
        Alias(f"{_NAME}.{name}", f"{__name__}._early:{name}", f"tf.data.{name}")
        for name in _EARLY.split()
    ),
    Alias(
        f"{_NAME}.CheckpointInputPipelineHook",
        f"{__name__}._hook:CheckpointInputPipelineHook",
        "tf.train.Checkpoint, with the iterator",
    ),
    Gone(f"{_NAME}.LMDBDataset", "the lmdb package with tf.data.Dataset.from_generator"),
]
