"""Comparisons that need one run of each side, and those that cannot be made."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tf1compat.testing import assert_same_pipeline

pytestmark = pytest.mark.tf2

v1 = tf.compat.v1


def difference(old, new, **options):
    with pytest.raises(AssertionError) as raised:
        assert_same_pipeline(old, new, **options)
    return str(raised.value)


def numbers(count=12, **options):
    return v1.train.range_input_producer(count, **options).dequeue()


def test_the_first_difference_is_located():
    def old():
        return {"x": v1.train.batch([tf.fill([3, 4], numbers(num_epochs=1, shuffle=False))], 4)}

    def new():
        rows = np.arange(12, dtype=np.int32)[:, None, None] + np.zeros((3, 4), np.int32)
        rows[6, 2, 1] = -1
        return tf.data.Dataset.from_tensor_slices({"x": rows}).batch(4, drop_remainder=True)

    assert "batch 1, row 2: element['x'] at [2, 1] is 6 in old, -1 in new" in difference(old, new)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: (x, x), "old has element; new has element[0], element[1]"),
        (lambda x: tf.cast(x, tf.int64), "int32 in old, int64 in new"),
        (lambda x: tf.strings.to_number(tf.strings.as_string(x) + "!", tf.int32), "new raised"),
    ],
)
def test_another_structure_or_an_error_is_a_difference(change, message):
    def new():
        return tf.data.Dataset.range(12, output_type=tf.int32).map(change)

    assert message in difference(lambda: numbers(num_epochs=1, shuffle=False), new)


def test_an_end_beyond_the_sample_is_read_from_the_dataset():
    Path("lines").write_text("line\n" * 1000)

    def old(epochs):
        return v1.TextLineReader().read(v1.train.string_input_producer(["lines"], epochs))[1]

    def new(epochs):
        return (
            tf.data.TextLineDataset("lines").repeat()
            if epochs
            else tf.data.TextLineDataset("lines")
        )

    assert "new does not repeat" in difference(old, new, args=[None], max_rows=20)
    assert "new repeats for ever" in difference(old, new, args=[1], max_rows=20)


def fed_by_python():
    queue = v1.FIFOQueue(1, tf.int32)
    queue.enqueue(v1.placeholder(tf.int32, []))
    return queue.dequeue()


@pytest.mark.parametrize(
    ("old", "message"),
    [
        (lambda: v1.FIFOQueue(1, tf.int32, name="fed").dequeue(), "no runner to fill queue 'fed'"),
        (fed_by_python, "(?s)Python feeds it.*from_generator"),
        (lambda: None, "returned no tensors"),
        (lambda: v1.train.batch([numbers(num_epochs=1)], 50), "ended before its first batch"),
        (
            lambda: v1.train.batch([tf.io.read_file(tf.strings.as_string(numbers()))], 2),
            "old pipeline raised NotFoundError",
        ),
    ],
)
def test_an_old_pipeline_that_does_not_run_is_an_error_of_its_own(old, message):
    with pytest.raises(RuntimeError, match=message):
        assert_same_pipeline(old)


def test_bad_arguments_are_refused():
    with pytest.raises(TypeError, match="pass them uncalled"):
        assert_same_pipeline(numbers, tf.data.Dataset.range(3))
    with pytest.raises(TypeError, match=r"must return a tf\.data\.Dataset, not list"):
        assert_same_pipeline(numbers, list)
    with pytest.raises(ValueError, match="max_rows"):
        assert_same_pipeline(numbers, max_rows=0)
