"""TF1's input functions, with TF1's names, arguments and rules, on `tf.data.Dataset`s.

Use them to move a pipeline by hand. Queue pipelines compile to the same code.

    files = data.string_input_producer(names, num_epochs=10)
    records = data.TFRecordReader().read(files, keys=False)
    batches = data.shuffle_batch(records.map(parse), 32, capacity=2000, min_after_dequeue=1000)

The source follows those steps: read `_producers`, `_readers`, `_shuffling` and `_batching` first.
"""

from tf1compat.data._batching import (
    batch,
    batch_join,
    batch_unpadded,
    filter_rows,
    prefetch_queue,
    shuffle_batch,
    shuffle_batch_join,
)
from tf1compat.data._buckets import bucket, bucket_by_sequence_length
from tf1compat.data._parallel_read import decode_items, parallel_read
from tf1compat.data._producers import (
    input_producer,
    range_input_producer,
    slice_input_producer,
    string_input_producer,
)
from tf1compat.data._readers import (
    FixedLengthRecordReader,
    IdentityReader,
    TextLineReader,
    TFRecordReader,
    WholeFileReader,
)
from tf1compat.data._shuffling import shuffle_queue

__all__ = [
    "FixedLengthRecordReader",
    "IdentityReader",
    "TFRecordReader",
    "TextLineReader",
    "WholeFileReader",
    "batch",
    "batch_join",
    "batch_unpadded",
    "bucket",
    "bucket_by_sequence_length",
    "decode_items",
    "filter_rows",
    "input_producer",
    "parallel_read",
    "prefetch_queue",
    "range_input_producer",
    "shuffle_batch",
    "shuffle_batch_join",
    "shuffle_queue",
    "slice_input_producer",
    "string_input_producer",
]
