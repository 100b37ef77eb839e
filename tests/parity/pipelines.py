"""The pipelines that every engine must agree on. Each writes its data and returns its fetches.

This file also runs on TensorFlow 1.15 and Python 3.7, to record what the real thing gives.
"""

import numpy as np
import tensorflow as tf

from tests.files import example, picture, write_bytes, write_lines, write_records
from tests.parity.outcomes import in_any_order

PIPELINES = {}


def exact(build):
    """TF1 is deterministic here."""
    PIPELINES[build.__name__] = build, lambda outcome: outcome
    return build


def any_order(build):
    """TF1's order depends on timing or chance, so the rows are compared as a multiset."""
    PIPELINES[build.__name__] = build, in_any_order
    return build


def indices(count, epochs=1):
    return tf.train.range_input_producer(count, epochs, shuffle=False).dequeue()


def files(names, epochs=1, shuffle=False):
    return tf.train.string_input_producer(names, epochs, shuffle)


def text_files():
    return [write_lines(f"{i}.txt", range(10 * i + 1, 11 * i + 1)) for i in range(5)]


def numbers(queue):
    return tf.string_to_number(tf.TextLineReader().read(queue)[1], tf.int32)


def examples(compression=""):
    rows = [example(ids=list(range(1, i % 4 + 1)), x=[i / 3, -i / 7], y=[i]) for i in range(22)]
    return [write_records(f"{i}.rec", rows[i::2], compression) for i in range(2)]


def parse(record, parser=tf.parse_single_example):
    spec = {
        "ids": tf.VarLenFeature(tf.int64),
        "x": tf.FixedLenFeature([2], tf.float32),
        "y": tf.FixedLenFeature([], tf.int64),
    }
    return parser(record, spec)


def parsed():
    return parse(tf.TFRecordReader().read(files(examples()))[1])


def with_runner(queue, *enqueue_ops):
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, list(enqueue_ops)))
    return queue


# Producers


@exact
def seeded_producers():
    tf.set_random_seed(5)
    names = tf.train.string_input_producer(list("abcdefg"), 3, seed=7)
    return [names.dequeue(), tf.train.range_input_producer(9, 3, seed=-2).dequeue()]


@exact
def seeded_slices_of_a_large_array():
    table = np.arange(3 * 5000).reshape(5000, 3)
    row, number = tf.train.slice_input_producer([table, table[:, 0]], 2, seed=1)
    return [tf.reduce_sum(part) for part in tf.train.batch([row, number], 1000)]


@exact
def producer_of_rows():
    return tf.train.input_producer([[1, 2], [3, 4]], num_epochs=2, shuffle=False).dequeue_up_to(3)


@exact
def producer_of_a_glob():
    write_lines("only.txt", [1, 2, 3])
    return tf.train.batch([numbers(files(tf.train.match_filenames_once("*.txt"), 2))], 2)


@exact
def limited_epochs_without_a_producer():
    counter = tf.Variable(3, dtype=tf.int64).count_up_to(10)
    return tf.train.batch([counter, tf.train.limit_epochs(tf.constant("x"), 6)], 2)


@any_order
def producers_that_stay_aligned():
    left, right = (tf.train.range_input_producer(12, 3, seed=4).dequeue() for _ in range(2))
    return tf.train.shuffle_batch([left, right], 4, 20, 8)


# Readers


@exact
def text_lines_with_keys():
    contents = [b"\xef\xbb\xbfh\r\none\r\n\r\nt\rwo\r\r\n\xff\r", b"", b"h\n", b"h\nno newline"]
    names = [write_bytes(f"{i}.txt", data) for i, data in enumerate(contents)]
    pair = tf.TextLineReader(skip_header_lines=1).read(files(names, 2))
    return tf.train.batch(pair, 3, allow_smaller_final_batch=True)


@exact
def text_lines_fetched_directly():
    return tf.TextLineReader().read(files(text_files()))


@exact
def chunks_of_lines_fetched_directly():
    queue = files(text_files(), 2)
    return tf.TextLineReader().read_up_to(queue, 3)


@exact
def chunks_of_lines_regrouped():
    keys, lines = tf.TextLineReader().read_up_to(files(text_files()), 3)
    return tf.train.batch([keys, tf.fill(tf.shape(lines), tf.size(lines))], 4, enqueue_many=True)


@exact
def compressed_records_with_keys():
    reader = tf.TFRecordReader(options=tf.python_io.TFRecordOptions("GZIP"))
    key, record = reader.read(files(examples("GZIP")))
    return tf.train.batch([key, parse(record)["y"]], 5)


@exact
def fixed_length_records_with_hops():
    names = [write_bytes(f"{n}.bin", bytes(range(n))) for n in (20, 2, 9, 1, 20)]
    reader = tf.FixedLengthRecordReader(3, header_bytes=2, footer_bytes=1, hop_bytes=2)
    key, record = reader.read(files(names))
    return tf.train.batch([key, tf.decode_raw(record, tf.uint8)], 2, shapes=[[], [3]])


@exact
def whole_files_and_names():
    queue = files(text_files(), 2)
    identity = tf.IdentityReader().read(files(["a", "b"], 5))
    return tf.train.batch([*tf.WholeFileReader().read(queue), *identity], 2)


# Preprocessing


@exact
def csv_arithmetic():
    name = write_lines("t.csv", [f"{i / 7},{i},w{i}" for i in range(40)])
    x, y, word = tf.decode_csv(tf.TextLineReader().read(files([name]))[1], [[0.0], [0], [""]])
    features = tf.stack([x * 3 - 1, tf.square(x)])
    return tf.train.batch([features, tf.one_hot(y % 3, 3), word], 6)


@exact
def raw_images_normalised():
    records = [example(pixels=[bytes(range(i, i + 24))]) for i in range(0, 200, 10)]
    record = tf.TFRecordReader().read(files([write_records("raw.rec", records)]))[1]
    raw = tf.parse_single_example(record, {"pixels": tf.FixedLenFeature([], tf.string)})["pixels"]
    image = tf.reshape(tf.cast(tf.decode_raw(raw, tf.uint8), tf.float32) / 255 - 0.5, [2, 4, 3])
    return [tf.train.batch([tf.transpose(image, [1, 2, 0])[1:, ::-1]], 4)]


@exact
def seeded_crops_of_pictures():
    names = [write_bytes(f"{i}.png", picture(9, 12, i, format="PNG")) for i in range(3)]
    image = tf.image.decode_png(tf.WholeFileReader().read(files(names, 2))[1], 3)
    crop = tf.random_crop(image, [2, 2, 3], seed=3)
    return tf.train.batch([tf.image.random_flip_left_right(crop, seed=4)], 2)


@exact
def control_flow():
    index = indices(6)
    row = index + tf.range(3)
    flipped = tf.cond(index % 2 > 0, lambda: row, lambda: tf.reverse(row, [0]))
    signed = tf.map_fn(lambda v: tf.cond(v > 3, lambda: -v, lambda: v * v), flipped)
    divided = tf.cond(index > 0, lambda: 60 // index, lambda: -1)
    return tf.train.batch([flipped + 1, signed * 2, divided - 1], 2)


@exact
def python_source_and_preprocessing():
    source = iter(range(7))
    value = tf.py_func(lambda: np.int64(next(source)), [], tf.int64)
    name = tf.py_func(lambda v: b"n%d" % v, [value], tf.string)
    return tf.train.batch([value, name], 3, shapes=[[], []])


@any_order
def python_source_on_threads():
    source = iter(range(50))
    value = tf.py_func(lambda: np.int64(next(source)), [], tf.int64)
    return tf.train.batch([value, value * 2], 5, num_threads=3, shapes=[[], []])


@exact
def tables_and_variables():
    words = tf.lookup.KeyValueTensorInitializer(["0", "2"], [10, 20])
    offset, weights = tf.Variable(5), tf.Variable([1, 2, 3, 4], use_resource=True)
    index = indices(4, 2)
    found = tf.lookup.StaticHashTable(words, -1).lookup(tf.as_string(index))
    return tf.train.batch([found + offset, tf.gather(weights, index)], 4)


# Batchers


@exact
def dicts_with_a_smaller_last_batch():
    index = indices(5, 2)
    return tf.train.batch({"z": index, "a": tf.fill([2], index)}, 4, allow_smaller_final_batch=True)


@exact
def padding_of_every_type():
    size = indices(5)
    parts = [tf.as_string(tf.range(size)), tf.fill([size, 4 - size], 7), tf.fill([size], True)]
    return tf.train.batch(parts, 2, dynamic_pad=True, allow_smaller_final_batch=True)


@exact
def padded_features():
    row = parsed()
    ids = tf.to_int32(tf.sparse_tensor_to_dense(row["ids"]))
    return tf.train.batch([ids, tf.size(ids), row["ids"].values + 1], 3, dynamic_pad=True)


@exact
def sparse_features():
    row = parsed()
    return tf.train.batch([tf.to_int32(row["ids"]), row["x"]], 3, allow_smaller_final_batch=True)


@exact
def sparse_features_in_chunks():
    rows = parse(tf.TFRecordReader().read_up_to(files(examples()), 3)[1], tf.parse_example)
    return tf.train.batch(rows, 2, enqueue_many=True)


@exact
def rows_kept_by_a_test():
    index = indices(20)
    return tf.train.maybe_batch([index, tf.range(index % 3)], index % 3 > 1, 2, shapes=[[], [2]])


@exact
def rows_kept_by_a_mask():
    chunk = indices(5) * 3 + tf.range(3)
    return tf.train.maybe_batch([chunk], chunk % 4 > 0, 2, enqueue_many=True)


@exact
def sparse_rows_kept_by_a_test():
    row = parsed()
    return tf.train.maybe_batch(row, row["y"] % 3 > 0, 3)


@exact
def seeded_shuffle_of_a_short_input():
    index = indices(11)
    return tf.train.shuffle_batch([index, tf.as_string(index)], 2, 30, 20, seed=8)


@any_order
def shuffled_on_threads():
    row = parse(tf.TFRecordReader().read(files(examples(), 8, shuffle=True))[1])
    return tf.train.shuffle_batch([row["x"] * 2, row["y"]], 8, 100, 20, num_threads=3)


# Networks


@any_order
def joined_readers():
    queue = files(text_files(), 2, shuffle=True)
    branches = [[number, -number] for number in (numbers(queue) for _ in range(3))]
    return tf.train.shuffle_batch_join(branches, 5, 16, 6)


@any_order
def joined_readers_that_differ():
    queue = files(text_files(), 2, shuffle=True)
    first, second = numbers(queue), numbers(queue)
    return tf.train.batch_join([[first, 2 * first], [second, second + second]], 4)


@any_order
def joined_sources():
    left, right = indices(7), indices(5) + 100
    return tf.train.maybe_batch_join([[left, left], [right, -right]], True, 4)


@any_order
def unlike_enqueues_in_one_runner():
    queue, index = tf.FIFOQueue(5, [tf.int32], [[]]), indices(6)
    selected = tf.cond(index % 2 > 0, lambda: queue.enqueue([index]), tf.no_op)
    several = queue.enqueue_many([tf.range(indices(4)) + 10])
    return [with_runner(queue, selected, several, queue.enqueue([indices(3) + 20])).dequeue_many(2)]


@exact
def one_whole_file_reader_on_two_queues():
    reader, names = tf.WholeFileReader(), text_files()
    return tf.train.batch([reader.read(files(order))[1] for order in (names, names[::-1])], 2)


@any_order
def one_reader_in_two_branches():
    reader, queue = tf.TextLineReader(), files(text_files())
    (key, line), (other_key, other_line) = reader.read(queue), reader.read(queue)
    return tf.train.batch_join([[key, line], [other_key, other_line + ""]], 2)


@any_order
def branches_that_take_whole_batches():
    batch = tf.train.batch([indices(40)], 4)
    return tf.train.batch_join([[batch, batch * 0 + i - i] for i in range(5)], 5, enqueue_many=True)


@exact
def named_prefetch_queue_after_a_padded_batch():
    size = indices(8) % 5
    batch = tf.train.batch({"size": size, "ids": tf.range(size) + 1}, 2, dynamic_pad=True)
    queue = tf.PaddingFIFOQueue(3, [tf.int32] * 2, [[2], [2, None]], names=["size", "ids"])
    return with_runner(queue, queue.enqueue(batch)).dequeue_many(2)


@exact
def queue_without_shapes():
    queue = tf.FIFOQueue(3, [tf.int32])
    return with_runner(
        queue, queue.enqueue([tf.zeros(tf.fill([indices(4)], 1), tf.int32)])
    ).dequeue()


@any_order
def towers_on_one_queue():
    batch = tf.train.batch([indices(12)], 2)
    queue = tf.FIFOQueue(4, [tf.int32], [[2]])
    with_runner(queue, queue.enqueue([batch]))
    return [tf.concat([queue.dequeue(), queue.dequeue()], 0)]


@any_order
def slim_provider():
    slim = tf.contrib.slim
    handlers = {name: slim.tfexample_decoder.Tensor(name) for name in "xy"}
    keys = {"x": tf.FixedLenFeature([2], tf.float32), "y": tf.FixedLenFeature([], tf.int64)}
    decoder = slim.tfexample_decoder.TFExampleDecoder(keys, handlers)
    dataset = slim.dataset.Dataset(examples(), tf.TFRecordReader, decoder, 22, {})
    provider = slim.dataset_data_provider.DatasetDataProvider(
        dataset, 2, num_epochs=2, common_queue_capacity=8, common_queue_min=4
    )
    batch = tf.train.batch(provider.get(["x", "y"]), 4, num_threads=2)
    return slim.prefetch_queue.prefetch_queue(batch).dequeue()


@any_order
def buckets_with_leftovers():
    size = indices(23) % 7 + 1
    sizes, (ids,) = tf.contrib.training.bucket_by_sequence_length(
        size, [tf.range(size) + 1], [2, 3, 4], [3, 5], dynamic_pad=True,
        allow_smaller_final_batch=True, keep_input=size < 7,
    )  # fmt: skip
    return [sizes, ids]
