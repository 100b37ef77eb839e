"""`assert_same_pipeline` passes faithful rewrites, and names the usual mistakes."""

import collections
import functools
import itertools
import random
import re
import types

import numpy as np
import pytest
import tensorflow as tf

from tf1compat import data, to_dataset
from tf1compat._migrate.check import compare
from tf1compat._migrate.check.pipelines import OldPipeline
from tf1compat.testing import assert_same_pipeline

pytestmark = pytest.mark.tf2

v1 = tf.compat.v1
ROWS, BATCH = 50, 8
# The labels say nothing about the order of the pictures, nor the order about their brightness.
LABELS = np.random.default_rng(0).permutation(ROWS) % 5
SHADES = 30 + 40 * np.array([3, 0, 4, 1, 2])[LABELS]
PICTURES = SHADES[:, None, None] + np.random.default_rng(1).integers(0, 30, (ROWS, 6, 6))


@pytest.fixture(scope="module", autouse=True)
def _share_old_runs():
    """Makes the nth run of an old pipeline only once, however many rewrites it is compared with."""
    runs, sample = {}, OldPipeline.sample

    def shared(old, limit, shuffle=True):
        number = next(vars(old).setdefault("count", itertools.count()))
        key = old._function, tuple(old._args), limit, shuffle, number
        if key not in runs:
            runs[key] = sample(old, limit, shuffle)
        return runs[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OldPipeline, "sample", shared)
        yield


def prepare(picture, augment, scale=255):
    picture = tf.cast(picture, tf.float32) / scale
    if augment:
        picture = tf.image.random_crop(picture, [4, 4]) + tf.random.normal([4, 4], stddev=0.02)
    return picture


def on_queues(epochs, shuffle, augment):
    picture, label = v1.train.slice_input_producer([PICTURES, LABELS], epochs, shuffle=False)
    row = [prepare(picture, augment), label]
    if shuffle:
        return v1.train.shuffle_batch(row, BATCH, capacity=60, min_after_dequeue=30, num_threads=2)
    return v1.train.batch(row, BATCH)


def rewritten(mistake=None):
    @functools.cache  # Each pass over the dataset draws afresh, so one will do for all runs.
    def build(epochs, shuffle, augment):
        labels = np.roll(LABELS, 1) if mistake == "unpaired labels" else LABELS
        scale = 200 if mistake == "changed scale" else 255
        if mistake == "missing epoch":
            epochs = epochs - 1 if epochs else 1
        rows = tf.data.Dataset.from_tensor_slices((PICTURES, labels)).repeat(epochs)
        rows = rows.map(lambda picture, label: (prepare(picture, augment, scale), label))
        if shuffle and mistake != "lost shuffle":
            rows = rows.shuffle(40)
        return rows.batch(BATCH, drop_remainder=mistake != "kept last batch")

    return build


KINDS = {
    "fixed": ((2, False, False), "exact"),
    "shuffled": ((2, True, False), "multiset"),
    "augmented": ((2, True, True), "distribution"),
    "endless": ((None, False, False), "exact"),
    "endless shuffled": ((None, True, False), "multiset"),
    "endless augmented": ((None, True, True), "distribution"),
}
MISTAKES = {
    "kept last batch": r"shapes +different .*drop_remainder",
    "lost shuffle": r"order +different",
    "unpaired labels": r"rows +different .*(element\[1\] is|never pairs)|not paired as in old",
    "missing epoch": r"end of input +different .*new ends after 48 rows",
    "changed scale": r"(rows|distribution) +different .*element\[0\]",
}


def applies(kind, mistake):
    epochs, shuffle, _ = KINDS[kind][0]
    return {"lost shuffle": shuffle, "kept last batch": epochs}.get(mistake, True)


def difference(old, new, **options):
    with pytest.raises(AssertionError) as raised:
        assert_same_pipeline(old, new, **options)
    return str(raised.value)


@pytest.mark.parametrize("kind", KINDS)
def test_a_faithful_rewrite_passes_by_the_strongest_method(kind):
    args, method = KINDS[kind]
    assert assert_same_pipeline(on_queues, rewritten(), args=args, max_rows=480) == method


@pytest.mark.parametrize(
    ("kind", "mistake"),
    [(kind, mistake) for kind in KINDS for mistake in MISTAKES if applies(kind, mistake)],
)
def test_a_usual_mistake_is_caught_and_named(kind, mistake):
    with pytest.raises(AssertionError, match=MISTAKES[mistake]):
        assert_same_pipeline(on_queues, rewritten(mistake), args=KINDS[kind][0], max_rows=480)


@pytest.fixture
def compile_once(monkeypatch):
    """Lets all runs of a check read one compiled dataset."""
    compiled = functools.cache(lambda old, args: to_dataset(old, *args))
    monkeypatch.setattr(compare, "dataset_of", lambda old, args, _: compiled(old, tuple(args)))


@pytest.mark.usefixtures("compile_once")
def test_without_a_rewrite_the_compiled_form_is_checked():
    assert assert_same_pipeline(on_queues, args=(2, True, False), max_rows=480) == "multiset"


def numbers(count=12, **options):
    return v1.train.range_input_producer(count, **options).dequeue()


@pytest.mark.parametrize("shuffle", [False, True])
def test_rounding_errors_pass_unless_the_tolerance_is_zero(shuffle):
    def old():
        return tf.cast(numbers(60, num_epochs=1, shuffle=shuffle), tf.float32) / 255 - 0.5

    def new():
        values = np.float32(np.arange(60) / 255 - 0.5)
        rows = tf.data.Dataset.from_tensor_slices(values)
        return rows.shuffle(60) if shuffle else rows

    assert assert_same_pipeline(old, new) == ("multiset" if shuffle else "exact")
    assert "rows          different" in difference(old, new, tolerance=0)


def test_a_seeded_shuffle_must_give_the_very_same_order():
    def old():
        return numbers(num_epochs=2, seed=3)

    def new():
        return tf.data.Dataset.range(12, output_type=tf.int32).shuffle(12, seed=3).repeat(2)

    assert assert_same_pipeline(old) == "exact"
    assert "the rows are the same, in another order" in difference(old, new)


def test_one_shuffle_for_all_epochs_is_caught():
    def new():
        return tf.data.Dataset.from_tensor_slices(tf.random.shuffle(tf.range(30))).repeat(3)

    assert "each epoch repeats" in difference(lambda: numbers(30, num_epochs=3), new)


def test_shuffled_files_do_not_hide_a_lost_shuffle_of_their_rows():
    files = np.random.default_rng(0).permutation(120).reshape(4, 30)

    def old():
        rows = v1.train.input_producer(files, num_epochs=1).dequeue()
        return v1.train.shuffle_batch([rows], 10, 80, 40, enqueue_many=True)

    def new():
        rows = tf.data.Dataset.from_tensor_slices(files).shuffle(4).unbatch()
        return rows.batch(10, drop_remainder=True)

    assert "keep their neighbours" in difference(old, new)


def test_runs_that_each_see_one_sorted_file_raise_no_alarm():
    files = np.arange(3000.0).reshape(3, 1000)

    def old():
        rows = v1.train.input_producer(files).dequeue()
        return v1.train.shuffle_batch([rows], 20, 100, 20, enqueue_many=True)

    def new():
        rows = tf.data.Dataset.from_tensor_slices(files).shuffle(3).repeat().unbatch()
        return rows.shuffle(40).batch(20, drop_remainder=True)

    assert assert_same_pipeline(old, new, max_rows=500) == "distribution"


@pytest.mark.usefixtures("compile_once")
def test_padded_and_sparse_rows_match_whatever_their_batch_mates():
    def old():
        ids = tf.range(1, numbers(num_epochs=1) + 2)
        row = {"ids": ids, "words": tf.strings.as_string(ids), "bag": tf.sparse.from_dense(ids)}
        return v1.train.batch(row, 5, dynamic_pad=True, allow_smaller_final_batch=True)

    assert assert_same_pipeline(old) == "multiset"


def test_randomness_inside_python_is_discovered():
    def old():
        number = numbers(40, num_epochs=1, shuffle=False)
        noise = v1.py_func(lambda: np.float32(random.random()), [], tf.float32)
        return v1.train.batch([number, tf.reshape(noise, [])], 10)

    assert assert_same_pipeline(old) == "distribution"


def test_a_list_that_python_shuffles_is_discovered():
    def old():
        names = random.sample("abcdefghijkl", 12)
        return v1.train.string_input_producer(names, 1, shuffle=False)

    def new():
        return tf.data.Dataset.from_tensor_slices(list("abcdefghijkl")).shuffle(12)

    assert assert_same_pipeline(old, new) == "multiset"


def test_noise_that_belongs_to_another_picture_is_caught():
    def pair(picture, is_paired):
        noise, other = tf.random.normal([6, 6]), tf.random.normal([6, 6])
        return tf.cast(picture, tf.float32) / 255 + noise, noise if is_paired else other

    def old():
        return v1.train.batch(pair(v1.train.input_producer(PICTURES).dequeue(), True), 20)

    def new():
        rows = tf.data.Dataset.from_tensor_slices(PICTURES).shuffle(ROWS).repeat()
        return rows.map(lambda picture: pair(picture, False)).batch(20, drop_remainder=True)

    assert "not paired as in old" in difference(old, new, max_rows=200)


ORDERS = {
    "sorted classes": np.repeat(np.arange(10), 60),
    "unsorted numbers": np.random.default_rng(0).permutation(1500),
}


def large_queue(order, epochs, seed):
    rows = v1.train.limit_epochs(tf.constant(ORDERS[order]), epochs)
    return v1.train.shuffle_batch([rows], 50, 600, 10, seed=seed, enqueue_many=True)


def with_shuffle(shuffle):
    def build(order, epochs, seed):
        rows = tf.data.Dataset.from_tensor_slices(ORDERS[order]).repeat(epochs)
        return shuffle(rows, seed).batch(50, drop_remainder=True)

    return build


@pytest.mark.parametrize(
    "args",
    [
        ("sorted classes", 1, None),
        ("sorted classes", None, 1),
        ("unsorted numbers", 1, None),
        ("unsorted numbers", 2, 1),
    ],
    ids=str,
)
def test_a_buffer_near_the_minimum_differs_from_a_full_queue_and_one_at_capacity_does_not(args):
    small = with_shuffle(lambda rows, seed: rows.shuffle(60, seed))
    assert re.search("order +different", difference(large_queue, small, args=args))
    full = with_shuffle(lambda rows, seed: rows.shuffle(600, seed))
    assert_same_pipeline(large_queue, full, args=args)
    growing = with_shuffle(lambda rows, seed: data.shuffle_queue(rows, 600, 10, seed))
    assert_same_pipeline(large_queue, functools.cache(growing), args=args)


def test_shuffled_files_do_not_hide_a_weak_shuffle_of_their_rows():
    files = np.random.default_rng(0).permutation(2000).reshape(4, 500)

    def old():
        rows = v1.train.input_producer(files, num_epochs=1).dequeue()
        return v1.train.shuffle_batch([rows], 50, 400, 10, enqueue_many=True)

    def new():
        rows = tf.data.Dataset.from_tensor_slices(files).shuffle(4).unbatch()
        return rows.shuffle(30).batch(50, drop_remainder=True)

    assert "new shuffles much less: consecutive rows end up" in difference(old, new)


@pytest.mark.usefixtures("compile_once")
def test_to_dataset_mixes_as_a_full_queue_does():
    def old():
        row = v1.train.input_producer(
            ORDERS["unsorted numbers"][:600], num_epochs=1, shuffle=False
        ).dequeue()
        return v1.train.shuffle_batch([row], 20, capacity=300, min_after_dequeue=10)

    assert assert_same_pipeline(old) == "multiset"


def with_counts():
    rows = v1.train.batch([v1.train.range_input_producer(6, 1, shuffle=False).dequeue()], 2)
    return collections.namedtuple("Examples", "rows count steps")(rows, 6, 3)


def pairs():
    return tf.data.Dataset.range(6, output_type=tf.int32).batch(2, drop_remainder=True)


@pytest.mark.parametrize(
    ("new", "status"),
    [
        (None, "same"),
        (lambda: (pairs(), 6, 3), "same"),
        (lambda: (pairs().map(lambda rows: {"rows": rows}), 6, 2), "different"),
        (lambda: pairs().map(lambda rows: (rows, 3, 6)), "different"),
        (lambda: types.SimpleNamespace(dataset=pairs()), "unknown"),
    ],
)
def test_plain_values_are_compared_apart_from_the_rows(new, status):
    old = functools.partial(with_counts)  # The names in its runs follow the new side's.
    *others, plain = compare.compare(old, new, (), {}, None, 1e-5).findings
    assert (plain.aspect, plain.status) == ("plain values", status)
    assert [finding.status for finding in others] == ["same"] * 4
    assert others[2].detail == "6 rows are equal, in order"


@pytest.mark.parametrize("is_wrong", [False, True])
def test_a_wrong_row_does_not_pass_for_one_that_missed_the_last_batch(is_wrong):
    def old():
        number = v1.train.range_input_producer(31, 1, shuffle=False).dequeue()
        return 2 * v1.train.batch([number], 16, num_threads=2)

    def new():
        numbers = np.arange(8, 31, dtype=np.int32)
        numbers[0] += 100 * is_wrong
        return tf.data.Dataset.from_tensor_slices(2 * numbers).batch(16, drop_remainder=True)

    if is_wrong:
        with pytest.raises(AssertionError, match=r"1 of 16 new rows.* never gives element = 216"):
            assert_same_pipeline(old, new)
    else:
        assert assert_same_pipeline(old, new) == "multiset"
