"""Converted functions give the old data, and read like the old code."""

import functools
import textwrap
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from tf1compat._migrate.convert.convert import convert
from tf1compat._migrate.loader import Function
from tf1compat.testing import assert_same_pipeline

pytestmark = pytest.mark.tf2


@pytest.fixture(autouse=True)
def _files():
    rng = np.random.default_rng(0)
    for name in "abc":
        Image.fromarray(rng.integers(0, 256, (9, 9, 3), np.uint8)).save(f"{name}.png")
    Path("rows.bin").write_bytes(rng.bytes(5 * 12))
    Path("rows.csv").write_text("x,word\n" + "".join(f"{i}.5,w{i % 3}\n" for i in range(11)))


def converted(source):
    Path("old.py").write_text("import tensorflow as tf\n" + textwrap.dedent(source))
    return convert(Path("old.py"), "inputs").after.code


def same_data(source, *args, max_rows=60):
    """The new code, once it has given the same rows as the old."""
    old, new = Path("old.py"), Path("new.py")
    new.write_text(converted(source))
    with (
        Function(old, "inputs").loaded(True) as before,
        Function(new, "inputs").loaded(False) as after,
    ):
        build_once = functools.cache(lambda: after(*args))  # Each pass over it draws afresh.
        assert_same_pipeline(before, lambda *_: build_once(), args=args, max_rows=max_rows)
    return new.read_text()


def test_a_csv_reader_keeps_its_names_and_comments():
    assert same_data(
        '''
        DEFAULTS = [[0.0], [""]]  # One for each column.
        UNUSED = 3


        def inputs(size):
            """Batches of the table."""
            names = tf.train.string_input_producer(["rows.csv"], 2, name="names")
            lines = tf.TextLineReader(skip_header_lines=1)
            key, line = lines.read(names)

            # Halve the first column.
            x, word = tf.decode_csv(line, record_defaults=DEFAULTS)
            x = tf.to_double(x) / 2
            return tf.train.batch([x, word], size)  # The short batch is dropped.
        ''',
        4,
    ) == textwrap.dedent(
        '''\
        import tensorflow as tf
        from tf1compat import data

        DEFAULTS = [[0.0], [""]]  # One for each column.


        def inputs(size):
            """Batches of the table."""
            names = data.string_input_producer(["rows.csv"], 2)
            lines = data.TextLineReader(skip_header_lines=1)
            dataset = lines.read(names, keys=False)

            def preprocess(line):
                # Halve the first column.
                x, word = tf.io.decode_csv(line, record_defaults=DEFAULTS)
                x = tf.cast(x, tf.float64) / 2
                return x, word

            dataset = dataset.map(preprocess, num_parallel_calls=tf.data.AUTOTUNE)
            # The short batch is dropped.
            return data.batch(dataset, size)
        '''
    )


@pytest.mark.parametrize("train", [False, True])
def test_lists_of_paths_with_a_choice_of_batchers(train):
    code = same_data(
        """
        def inputs(paths, labels, train):
            with tf.name_scope("input"):
                row = tf.train.slice_input_producer([paths, labels], 3, shuffle=train)
                image = tf.image.decode_png(tf.read_file(row[0]), 3)
                image = tf.image.resize_images(image, [4, 4])
                if train:
                    return tf.train.shuffle_batch([image, row[1]], 3, 10, 5)
                return tf.train.batch([image, row[1]], 3)
        """,
        ["a.png", "b.png", "c.png"],
        [0, 1, 2],
        train,
    )
    assert "tf.compat.v1.image.resize_images" in code


def test_a_shuffle_queue_with_random_preprocessing():
    code = same_data(
        """
        def inputs(depth):
            shift = tf.random_uniform([])
            _, png = tf.WholeFileReader().read(tf.train.string_input_producer(["a.png", "b.png"]))
            side = 2 + depth
            patch = tf.to_float(tf.random_crop(tf.image.decode_png(png), [side, side, depth]))
            pool = tf.RandomShuffleQueue(20, 10, [tf.float32], shapes=[[side, side, depth]])
            threads = 3
            fill = pool.enqueue([patch + shift])
            tf.train.add_queue_runner(tf.train.QueueRunner(pool, [fill] * threads))
            patches = pool.dequeue_many(4)
            assert patches.get_shape()[1].value == side
            return patches
        """,
        3,
    )
    assert code.index("def preprocess") < code.index("shift = tf.random.uniform")
    assert "threads" not in code
    assert "data.shuffle_queue(dataset, capacity=20, min_after_dequeue=10)" in code


def test_a_converted_shuffle_queue_mixes_as_a_full_one_does():
    same_data(
        """
        def inputs():
            number = tf.train.range_input_producer(600, 1, shuffle=False).dequeue()
            pool = tf.RandomShuffleQueue(300, 10, [tf.int32], shapes=[[]])
            tf.train.add_queue_runner(tf.train.QueueRunner(pool, [pool.enqueue([number])]))
            return pool.dequeue_many(20)
        """,
        max_rows=600,
    )


PADDED = """
    def inputs(make_example):
        example = make_example()
        example["ids"] = tf.to_int64(example["ids"])
        batch = tf.train.batch(example, batch_size=3, dynamic_pad=True)
        kinds = [tensor.dtype for tensor in batch.values()]
        shapes = [tensor.get_shape() for tensor in batch.values()]
        ready = tf.PaddingFIFOQueue(2, kinds, shapes, names=list(batch.keys()))
        tf.train.add_queue_runner(tf.train.QueueRunner(ready, [ready.enqueue(batch)]))
        return ready
"""


def test_a_padded_batch_with_a_prefetch_queue_and_a_source_passed_in():
    def make_example():
        length = tf.compat.v1.train.range_input_producer(7, 1, shuffle=False).dequeue()
        return {"ids": tf.range(length + 1), "length": length}

    code = same_data(PADDED, make_example)
    assert "tf1compat.to_dataset(make_example)" in code
    assert "kinds" not in code


@pytest.mark.parametrize("take", ["dequeue()", "dequeue_many(2)", "dequeue_up_to(5)"])
def test_a_named_queue_gives_its_shapes_to_the_right_components(take):
    same_data(
        f"""
        def inputs():
            _, record = tf.FixedLengthRecordReader(5).read(
                tf.train.string_input_producer(["rows.bin"], 1))
            raw = tf.decode_raw(record, tf.uint8)
            queue = tf.FIFOQueue(9, [tf.uint8] * 2, [[4], [1]], ["pixels", "label"])
            op = queue.enqueue({{"label": raw[:1], "pixels": raw[1:]}})
            tf.train.add_queue_runner(tf.train.QueueRunner(queue, [op]))
            return queue.{take}
        """
    )


def test_helpers_that_build_queues_are_copied_in():
    code = same_data(
        """
        class Record:
            pass

        def read_one(queue, width):
            record = Record()
            size = width + 1
            record.key, value = tf.FixedLengthRecordReader(size).read(queue)
            record.bytes = tf.reshape(tf.decode_raw(value, tf.uint8), [size])
            return record

        def group(values, key, size):
            values, keys = tf.train.batch([values, key], size)
            tf.summary.histogram("values", values)
            return [values[:, 1:], keys]

        def inputs(size):
            files = tf.train.string_input_producer(["rows.bin"], num_epochs=1)
            one = read_one(files, 4)
            return group(one.bytes, one.key, size=size)
        """,
        3,
    )
    assert "def read_one" not in code
    assert '# tf.summary.histogram("values", values)' in code


def test_producers_with_one_seed_stay_paired_and_tables_are_made_once():
    code = same_data(
        """
        slim = tf.contrib.slim

        def inputs():
            paths = tf.train.string_input_producer(["a.png", "b.png", "c.png"], 4, seed=1)
            words = tf.train.string_input_producer(["a", "b", "c"], 4, seed=1)
            _, value = tf.WholeFileReader().read(paths)
            ids = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["b"], [7]), 0)
            size = tf.py_func(lambda png: len(png), [value], tf.int64)
            size.set_shape([])
            batch = tf.train.batch([size, ids.lookup(words.dequeue())], 2)
            return slim.prefetch_queue.prefetch_queue(batch, capacity=2).dequeue()
        """
    )
    assert code.index("StaticHashTable") < code.index("def preprocess")
    assert "num_parallel_calls" not in code
    assert "slim" not in code


def test_flags_may_be_defined_on_both_sides_and_a_list_of_one_is_unwrapped():
    code = same_data(
        """
        flags = tf.app.flags
        flags.DEFINE_integer("converted_batch_size", 2, "Rows per batch.")

        def inputs():
            row = tf.train.slice_input_producer([["a", "b", "c"]], 2, shuffle=False)
            return tf.train.batch(row, flags.FLAGS.converted_batch_size)
        """
    )
    assert "DEFINE_integer" in code


def test_the_users_text_and_names_stay_as_they_are():
    name = 'a "tf.to_float" {b}\\\n\'.csv'
    Path("rows.csv").rename(name)
    code = same_data(
        f"""
        def inputs(data=1, dataset=2):
            keys, lines = tf.TextLineReader().read_up_to(
                tf.train.string_input_producer([{name!r}], 1), 4)
            data = data + tf.strings.length(lines) * dataset  # not tf.to_float
            return tf.train.batch({{"key": keys, "data": data}}, 3, enqueue_many=True)
        """
    )
    assert repr(name) in code
    assert "# not tf.to_float" in code


def test_lists_in_the_result_are_not_stacked():
    code = same_data(
        """
        import numpy as np

        def inputs():
            number = tf.train.range_input_producer(4, 1, shuffle=False).dequeue()
            batch = tf.train.batch([tf.to_float(number)], 2)
            halves, levels = tf.split(batch, 2), []
            towers = tf.split(batch, len(np.zeros(2, np.uint8).tostring()))
            for scale in 1, 2:
                levels.append(batch * scale)
            return towers, levels, tf.unstack(batch), halves[0]
        """
    )
    assert "compat.v1" not in code
    assert "tostring" not in code
