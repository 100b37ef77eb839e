"""How slim's data providers read their files and decode their records."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat.data import _readers
from tf1compat.data._arguments import as_written, check_positive
from tf1compat.data._batching import prefetch_queue
from tf1compat.data._producers import string_input_producer
from tf1compat.data._shuffling import shuffle_queue


def parallel_read(
    data_sources: str | Sequence[str],
    reader_class: Any,
    num_epochs: int | None = None,
    num_readers: int = 4,
    reader_kwargs: Mapping[str, Any] | None = None,
    shuffle: bool = True,
    *,
    capacity: int = 256,
    min_after_dequeue: int = 128,
    seed: int | None = None,
) -> tf.data.Dataset:
    """Reads several files at once, and mixes their records.

    Args:
        data_sources: File names or patterns.
        reader_class: A reader class of this module, or TF1's class of the same name.
        num_epochs: How often each file is read. None repeats for ever.
        num_readers: How many files are open at once.
        reader_kwargs: Arguments for `reader_class`.
        shuffle: Whether both the files and the records are shuffled.
        capacity, min_after_dequeue, seed: As in `shuffle_queue`.

    Returns:
        A (key, record) pair for each record.
    """
    check_positive("num_readers", num_readers)
    if getattr(reader_class, "__module__", "").startswith("tensorflow."):
        reader_class = getattr(_readers, reader_class.__name__, reader_class)
    reader = reader_class(**(reader_kwargs or {}))
    files = string_input_producer(_files_of(data_sources), num_epochs, shuffle, seed)
    if num_readers == 1:
        pairs = reader.read(files)
    else:
        read_file = as_written(lambda name: reader.read(tf.data.Dataset.from_tensors(name)))
        pairs = files.interleave(read_file, num_readers, num_parallel_calls=num_readers)
    if shuffle:
        return shuffle_queue(pairs, capacity, min_after_dequeue, seed)
    return prefetch_queue(pairs, capacity)


@as_written
def decode_items(decoder: Any, record: tf.Tensor, items: Sequence[str]) -> list[Any]:
    """Decodes a record as a slim provider's `get` did, in a process without the layer.

    Args:
        decoder: A slim dataset's decoder.
        record: One serialized record.
        items: The names of what to decode.

    Returns:
        A tensor for each item.
    """
    # tf-slim's decoders take `cond` and `case` from a private module that no longer has them.
    if module := sys.modules.get("tf_slim.data.tfexample_decoder"):
        vars(module)["control_flow_ops"] = tf.compat.v1
    return decoder.decode(record, items)


def _files_of(sources: str | Sequence[str]) -> list[str]:
    if not isinstance(sources, str):
        return [name for source in sources for name in _files_of(source)]
    names = tf.io.gfile.glob(sources) if set(sources) & set("*?[") else [sources]
    if not names:
        raise ValueError(f"no file matches {sources!r}")
    return names
