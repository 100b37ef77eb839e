"""`to_dataset(..., cache=SIZE)`."""

import functools
import gc
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tf1compat
from tests.files import picture, write_bytes
from tf1compat._diagnostics import cache_usage

pytestmark = pytest.mark.tf2


@pytest.fixture
def names():
    return [write_bytes(f"{index}.jpg", picture(200, 200, index)) for index in range(8)]


def crops(names):
    name, label = tf.train.slice_input_producer([names, list(range(8))], 1, shuffle=False)
    image = tf.image.decode_jpeg(tf.read_file(name), 3)
    return tf.train.batch([tf.random_crop(image, [4, 4, 3]), label], 2)


def labels(batches):
    return [label for _, batch in batches for label in batch.numpy()]


def test_a_second_pass_needs_no_file_and_takes_new_crops(names):
    dataset = tf1compat.to_dataset(crops, names, cache="8M")
    first = list(dataset)
    for name in names:
        os.remove(name)
    second = list(dataset)
    assert labels(first) == labels(second) == list(range(8))
    assert not np.array_equal(first[0][0], second[0][0])


def test_a_position_holds_no_cache_and_fits_a_dataset_without_one(names):
    cached, plain = (tf1compat.to_dataset(crops, names, cache=size) for size in ("8M", None))
    assert len(labels(cached)) == 8
    for writer, reader in ((cached, plain), (plain, cached)):
        saved, restored = iter(writer), iter(reader)
        next(saved)
        tf.train.Checkpoint(input=saved).write("position")
        assert sum(path.stat().st_size for path in Path().glob("position*")) < 200 * 200 * 3
        tf.train.Checkpoint(input=restored).read("position").assert_consumed()
        assert labels(restored) == list(range(2, 8))


def test_it_outlasts_a_reset_of_the_default_graph(names):
    dataset = tf1compat.to_dataset(crops, names, cache="8M")
    tf.compat.v1.reset_default_graph()
    gc.collect()
    assert labels(dataset) == list(range(8))


@pytest.mark.parametrize("branches", [1, 2])
def test_an_iterator_outlasts_a_garbage_collection(names, branches):
    def flipped(queue):
        image = tf.image.decode_jpeg(tf.read_file(queue.dequeue()), 3)
        return [tf.image.random_flip_left_right(tf.image.resize_images(image, [8, 8]))]

    def build():
        queue = tf.train.string_input_producer(names, 2)
        return tf.train.batch_join([flipped(queue) for _ in range(branches)], 4)

    batches = iter(tf1compat.to_dataset(build, cache="8M"))
    gc.collect()
    assert len(list(batches)) == 4


def test_a_dataset_built_in_a_function_gives_its_memory_back(names):
    def held():
        gc.collect()
        tf.constant(np.zeros(1))  # TensorFlow lets go of an array at its next call.
        return cache_usage.current().held

    def count():
        return tf1compat.to_dataset(crops, names, cache="8M").reduce(0, lambda total, _: total + 1)

    before, stored, function = held(), cache_usage.current().entries, tf.function(count)
    assert function() == 4 and cache_usage.current().entries == stored + 8
    del function
    assert any(held() <= before for _ in range(20))


def test_it_calls_no_python_once_the_interpreter_exits(names, monkeypatch):
    at_exit = []
    monkeypatch.setattr("atexit.register", lambda *call: at_exit.append(functools.partial(*call)))
    dataset = tf1compat.to_dataset(crops, names, cache="8M")
    for call in at_exit:
        call()
    stored = cache_usage.current().entries
    assert labels(dataset) == list(range(8))
    assert cache_usage.current().entries == stored


def with_own_cache(function):
    @functools.wraps(function)
    def wrapper(cache):
        return tf.constant(cache)

    return wrapper


@pytest.mark.parametrize(
    ("function", "value"),
    [
        (lambda cache: tf.constant(cache), b"1G"),
        (lambda **options: tf.constant(options["cache"]), 2**30),
        (with_own_cache(lambda: None), True),
    ],
)
def test_a_function_that_accepts_cache_gets_it(function, value):
    assert next(iter(tf1compat.to_dataset(function, cache=value))).numpy() == value


@pytest.mark.parametrize("size", [True, "much", -5, "1e9", "2 GG"])
def test_a_bad_size_is_refused(size):
    with pytest.raises(ValueError, match="a size such as 512M or 2G"):
        tf1compat.to_dataset(crops, [], cache=size)
