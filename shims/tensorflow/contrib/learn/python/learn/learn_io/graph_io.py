"""contrib.learn's readers: file patterns in, batches of records or of parsed features out.

They are made of ordinary queue ops, which the engine compiles. Only the `shared_queue` forms keep
real queues, since their position among the files lives in variables that workers share.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias
from tf1compat.shims.tensorflow.contrib.input_pipeline import seek_next

__all__ = [
    "queue_parsed_features",
    "read_batch_examples",
    "read_batch_features",
    "read_batch_record_features",
    "read_keyed_batch_examples",
    "read_keyed_batch_examples_shared_queue",
    "read_keyed_batch_features",
    "read_keyed_batch_features_shared_queue",
]

KEY_FEATURE_NAME = "__key__"

Patterns = str | list[str]
Features = dict[str, Any]
Function = Callable[..., Any]


def read_batch_examples(
    file_pattern: Patterns,
    batch_size: Any,
    reader: Function,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    num_threads: int = 1,
    read_batch_size: Any = 1,
    parse_fn: Function | None = None,
    name: str | None = None,
    seed: int | None = None,
) -> Any:
    """`read_keyed_batch_examples`, without the keys."""
    return _read_examples(_local_file_queue, **locals())[1]


def read_keyed_batch_examples(
    file_pattern: Patterns,
    batch_size: Any,
    reader: Function,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    num_threads: int = 1,
    read_batch_size: Any = 1,
    parse_fn: Function | None = None,
    name: str | None = None,
    seed: int | None = None,
) -> tuple[tf.Tensor, Any]:
    """Reads batches of records from files.

    Args:
        file_pattern: A glob pattern, or a list of them.
        batch_size: The rows in a batch. With `num_epochs`, the last batch may be smaller.
        reader: Makes a reader, such as `tf.TFRecordReader`.
        randomize_input: Whether to shuffle the files and the records.
        num_epochs: How often to read the files. None is for ever.
        queue_capacity: The rows in the queue, which must exceed `batch_size`.
        num_threads: The number of readers.
        read_batch_size: How many records a reader takes at a time.
        parse_fn: Maps what a reader took to a tensor or a dictionary of tensors.
        name: The name scope.
        seed: The seed of both shuffles.

    Returns:
        The records' keys, and the records as `parse_fn` left them.
    """
    return _read_examples(_local_file_queue, **locals())


def read_keyed_batch_examples_shared_queue(
    file_pattern: Patterns,
    batch_size: Any,
    reader: Function,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    num_threads: int = 1,
    read_batch_size: Any = 1,
    parse_fn: Function | None = None,
    name: str | None = None,
    seed: int | None = None,
) -> tuple[tf.Tensor, Any]:
    """`read_keyed_batch_examples` for a cluster: in each epoch, one worker gets each file."""
    return _read_examples(_shared_file_queue, **locals())


def read_keyed_batch_features(
    file_pattern: Patterns,
    batch_size: Any,
    features: Features,
    reader: Function,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    reader_num_threads: int = 1,
    feature_queue_capacity: int = 100,
    num_enqueue_threads: int = 2,
    parse_fn: Function | None = None,
    name: str | None = None,
    read_batch_size: Any = None,
) -> tuple[tf.Tensor, Features]:
    """Reads batches of `tf.Example` records, and returns their keys and their parsed `features`.

    `parse_fn` turns records into serialized Examples, and `read_batch_size` is `batch_size` by
    default. See `read_keyed_batch_examples` and `queue_parsed_features` for the other arguments.
    """
    return _read_features(_local_file_queue, **locals())


def read_keyed_batch_features_shared_queue(
    file_pattern: Patterns,
    batch_size: Any,
    features: Features,
    reader: Function,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    reader_num_threads: int = 1,
    feature_queue_capacity: int = 100,
    num_queue_runners: int = 2,
    parse_fn: Function | None = None,
    name: str | None = None,
) -> tuple[tf.Tensor, Features]:
    """`read_keyed_batch_features` for a cluster: in each epoch, one worker gets each file."""
    arguments = dict(locals())
    arguments["num_enqueue_threads"] = arguments.pop("num_queue_runners")
    return _read_features(_shared_file_queue, **arguments)


def read_batch_features(
    file_pattern: Patterns,
    batch_size: Any,
    features: Features,
    reader: Function,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    feature_queue_capacity: int = 100,
    reader_num_threads: int = 1,
    num_enqueue_threads: int = 2,
    parse_fn: Function | None = None,
    name: str | None = None,
    read_batch_size: Any = None,
) -> Features:
    """`read_keyed_batch_features`, without the keys."""
    return _read_features(_local_file_queue, **locals())[1]


def read_batch_record_features(
    file_pattern: Patterns,
    batch_size: Any,
    features: Features,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    reader_num_threads: int = 1,
    name: str = "dequeue_record_examples",
) -> Features:
    """`read_batch_features` for TFRecord files."""
    return read_batch_features(reader=tf.TFRecordReader, **locals())


def queue_parsed_features(
    parsed_features: Features,
    keys: tf.Tensor | None = None,
    feature_queue_capacity: int = 100,
    num_enqueue_threads: int = 2,
    name: str | None = None,
) -> tuple[tf.Tensor | None, Features]:
    """Computes dense and sparse features ahead of their use; returns the keys and the features."""
    batch = parsed_features if keys is None else (parsed_features, keys)
    components = tf.nest.flatten(batch, expand_composites=True)
    with tf.name_scope(name, "queue_parsed_features", components):
        queue = tf.FIFOQueue(feature_queue_capacity, [tensor.dtype for tensor in components])
        tf.summary.scalar(
            f"queue/parsed_features/{queue.name}/fraction_of_{feature_queue_capacity}_full",
            tf.cast(queue.size(), tf.float32) * (1 / feature_queue_capacity),
        )
        _add_runner(queue, components, num_enqueue_threads)
        dequeued = tf.nest.flatten(queue.dequeue())
        for tensor, component in zip(dequeued, components, strict=True):
            tensor.set_shape(component.shape)
        batch = tf.nest.pack_sequence_as(batch, dequeued, expand_composites=True)
    return (None, batch) if keys is None else (batch[1], batch[0])


def _read_features(
    file_queue: Function,
    features: Features,
    reader_num_threads: int,
    feature_queue_capacity: int,
    num_enqueue_threads: int,
    name: str | None,
    read_batch_size: Any = None,
    **options: Any,
) -> tuple[tf.Tensor, Features]:
    with tf.name_scope(name, "read_batch_features") as scope:
        keys, records = _read_examples(
            file_queue,
            num_threads=reader_num_threads,
            read_batch_size=options["batch_size"] if read_batch_size is None else read_batch_size,
            name=scope,
            seed=None,
            **options,
        )
        parsed = tf.parse_example(records, features)
        return queue_parsed_features(
            parsed, keys, feature_queue_capacity, num_enqueue_threads, scope
        )


def _read_examples(
    file_queue: Function,
    file_pattern: Patterns,
    batch_size: Any,
    reader: Function,
    randomize_input: bool,
    num_epochs: int | None,
    queue_capacity: int,
    num_threads: int,
    read_batch_size: Any,
    parse_fn: Function | None,
    name: str | None,
    seed: int | None,
) -> tuple[tf.Tensor, Any]:
    files = _get_file_names(file_pattern, randomize_input)
    _check_positive(queue_capacity=queue_capacity, batch_size=batch_size)
    _check_positive(read_batch_size=read_batch_size, num_threads=num_threads)
    if num_epochs is not None:
        _check_positive(num_epochs=num_epochs)
    if not tf.is_tensor(batch_size) and batch_size >= queue_capacity:
        raise ValueError(f"Invalid batch_size {batch_size}, with queue_capacity {queue_capacity}.")

    many = tf.is_tensor(read_batch_size) or read_batch_size > 1
    with tf.name_scope(name, "read_batch_examples") as scope:
        with tf.name_scope("file_name_queue") as queue_scope:
            names = file_queue(files, randomize_input, num_epochs, seed, queue_scope)
        with tf.name_scope("read"):
            rows = [
                _read_rows(reader(), names, read_batch_size if many else None, parse_fn)
                for _ in range(num_threads)
            ]
        join = tf.train.batch_join
        if randomize_input:
            least = _min_after_dequeue(queue_capacity, batch_size)
            join = functools.partial(
                tf.train.shuffle_batch_join, min_after_dequeue=least, seed=seed
            )
        batch = join(
            rows,
            batch_size,
            capacity=queue_capacity,
            enqueue_many=many,
            allow_smaller_final_batch=num_epochs is not None,
            name=scope,
        )
    return (batch.pop(KEY_FEATURE_NAME), batch) if isinstance(batch, dict) else tuple(batch)


def _get_file_names(file_pattern: Patterns, randomize_input: bool) -> list[str]:
    patterns = file_pattern if isinstance(file_pattern, list) else [file_pattern]
    files = [file for pattern in patterns for file in tf.gfile.Glob(pattern)]
    if not files:
        raise ValueError(f"No files match {file_pattern}.")
    return files if randomize_input else sorted(files)


def _check_positive(**arguments: Any) -> None:
    for name, value in arguments.items():
        if not tf.is_tensor(value) and (value is None or value <= 0):
            raise ValueError(f"Invalid {name} {value}: it must be positive.")


def _min_after_dequeue(capacity: int, batch_size: Any) -> int:
    if tf.is_tensor(batch_size):
        return int(0.4 * capacity)
    return max(capacity - 3 * batch_size, batch_size)


def _local_file_queue(files: list[str], shuffle: bool, epochs: Any, seed: Any, name: str) -> Any:
    listed = tf.constant(files, name="input")
    return tf.train.string_input_producer(listed, epochs, shuffle, seed, name=name)


def _shared_file_queue(files: list[str], shuffle: bool, epochs: Any, seed: Any, name: str) -> Any:
    # With room for one name, a worker claims no more files than it is about to read.
    with tf.name_scope(name):
        queue = tf.FIFOQueue(1, [tf.string], [[]])
        _add_runner(queue, [seek_next(files, shuffle, seed, epochs)], threads=1)
    return queue


def _read_rows(reader: Any, names: Any, count: Any, parse_fn: Function | None) -> Any:
    """One record, or up to `count` of them, with the keys, in a form that a batcher takes."""
    keys, records = reader.read(names) if count is None else reader.read_up_to(names, count)
    rows = parse_fn(records) if parse_fn else records
    return {**rows, KEY_FEATURE_NAME: keys} if isinstance(rows, dict) else (keys, rows)


def _add_runner(queue: Any, components: list[tf.Tensor], threads: int) -> None:
    endings = tf.errors.OutOfRangeError, tf.errors.CancelledError
    enqueues = [queue.enqueue(components)] * threads
    tf.train.add_queue_runner(
        tf.train.QueueRunner(queue, enqueues, queue_closed_exception_types=endings)
    )


SHIMS = [Alias("tensorflow.contrib.learn.python.learn.learn_io.graph_io", __name__, "tf.data")]
