"""The cache changes no row and no error, keeps to its size, and gives its memory back."""

import gc
import time

import numpy as np
import pytest
import tensorflow as tf

from tests.files import example, picture, write_bytes, write_records
from tests.parity.harness import failure, new_path, old_path, only_pipeline, started
from tf1compat import _config
from tf1compat._diagnostics import cache_usage, report

COUNT, EPOCHS, PICTURE_BYTES = 6, 4, 60 * 70 * 3


@pytest.fixture(autouse=True)
def _empty_cache(monkeypatch):
    held_after_release()
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(2), raising=False)
    monkeypatch.setattr(cache_usage, "_usage", cache_usage.Usage())


def held_after_release():
    """TensorFlow lets go of an array at its next call."""
    for _ in range(200):
        if not cache_usage.current().held:
            break
        gc.collect()
        with tf.Graph().as_default(), tf.Session() as session:
            session.run(tf.constant(0))
        time.sleep(0.01)
    return cache_usage.current().held


def names(prefix="a", **options):
    contents = [picture(60, 70, seed + ord(prefix), **options) for seed in range(COUNT)]
    return [write_bytes(f"{prefix}{index}.jpg", data) for index, data in enumerate(contents)]


def listed(paths, seed=1, epochs=EPOCHS):
    return tf.train.string_input_producer(paths, epochs, seed=seed)


def decoded(queue):
    return tf.image.decode_jpeg(tf.read_file(queue.dequeue()), 3)


def crops_of_records():
    kinds = [{}, {"progressive": True}, {"format": "PNG"}] * 2
    rows = [example(x=[picture(60, 70, i, **kind)], y=[i]) for i, kind in enumerate(kinds)]
    paths = [write_records(f"{part}.rec", rows[part::2]) for part in range(2)]
    features = {"x": tf.FixedLenFeature([], tf.string), "y": tf.FixedLenFeature([], tf.int64)}
    row = tf.parse_single_example(tf.TFRecordReader().read(listed(paths))[1], features)
    crop = tf.random_crop(tf.image.decode_jpeg(row["x"], 3), [5, 5, 3], seed=3)
    return tf.train.batch([tf.to_float(crop) + tf.random_normal([], seed=4), row["y"]], 2)


def resized_behind_a_cond():
    path, label = tf.train.slice_input_producer([names(), list(range(COUNT))], EPOCHS, seed=2)
    image = tf.image.decode_jpeg(tf.read_file(path), 3)
    scale = tf.cond(label % 2 > 0, lambda: 1.0, lambda: 0.9)
    image = tf.image.resize_images(image, tf.to_int32(scale * tf.to_float(tf.shape(image)[:2])))
    image = tf.image.random_flip_left_right(image / 255 - 0.5, seed=5)
    return tf.train.batch([image[::9, ::9], label], 2, dynamic_pad=True)


def edited_in_place(image=None):
    def edit(pixels):
        pixels += 1
        return pixels[0, 0]

    image = decoded(listed(names())) if image is None else image
    return tf.train.batch([tf.reshape(tf.py_func(edit, [image], tf.uint8), [3])], 2)


def edited_behind_a_queue():
    queue = tf.FIFOQueue(2, [tf.uint8])
    enqueue = queue.enqueue(decoded(listed(names())))
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [enqueue]))
    return edited_in_place(queue.dequeue())


def two_shuffled_lists():
    """The variable puts the datasets into the script's graph."""
    pair = [decoded(listed(names("a"))), decoded(listed(tf.Variable(names("b")), seed=2))]
    return tf.train.batch([tf.random_crop(image, [2, 2, 3], seed=1) for image in pair], 2)


def unlike_branches():
    queue = listed(names())
    crops = [tf.to_float(tf.random_crop(decoded(queue), [2, 2, 3])) for _ in range(2)]
    return tf.train.batch_join([[crops[0] > 300], [crops[1] < 0]], 2)


@pytest.mark.parametrize(
    ("build", "keys"),
    [
        (crops_of_records, COUNT),
        (resized_behind_a_cond, COUNT),
        (edited_in_place, COUNT),
        (edited_behind_a_queue, COUNT),
        (two_shuffled_lists, 2 * COUNT),
        (unlike_branches, COUNT),
    ],
)
def test_later_epochs_come_from_the_cache_with_the_same_seeded_values(build, keys):
    expected = old_path(build)
    with _config.override(cache=2**24):
        assert new_path(build) == expected
    assert cache_usage.current().entries == keys
    assert held_after_release() == 0


def test_a_cache_that_is_too_small_keeps_what_fits_and_crops_the_rest_as_before():
    expected, size = old_path(crops_of_records), 4 * PICTURE_BYTES
    report.clear()
    with _config.override(cache=size):
        assert new_path(crops_of_records) == expected
    usage = cache_usage.current()
    assert usage.is_full and size / 2 < usage.most_held <= size
    assert {"fuse_jpeg_crop", "cache"} <= set(only_pipeline().passes)


@pytest.mark.parametrize("as_list", [list, tf.Variable])
def test_each_session_of_a_seeded_graph_stores_each_key_once(as_list):
    tf.set_random_seed(1)
    batch = tf.train.batch([decoded(listed(as_list(names()), epochs=None))], 2, dynamic_pad=True)
    with _config.override(cache=2**24), started() as (first, _), started() as (last, _):
        for _ in range(2 * COUNT):
            np.testing.assert_array_equal(first.run(batch), last.run(batch))
    assert cache_usage.current().entries == 2 * COUNT


def test_all_sessions_share_the_size():
    batch = tf.train.batch([decoded(listed(names(), epochs=None))], 2, dynamic_pad=True)
    with _config.override(cache=9 * PICTURE_BYTES), started() as (first, _), started() as (last, _):
        for _ in range(COUNT):
            np.testing.assert_array_equal(first.run(batch), last.run(batch))
    assert cache_usage.current().is_full
    assert cache_usage.current().most_held <= 9 * PICTURE_BYTES


def test_a_script_that_edits_its_batch_does_not_edit_the_cache():
    image = tf.image.decode_png(tf.read_file(listed(names()[:1], epochs=None).dequeue()))
    queue = tf.FIFOQueue(1, [tf.uint8])
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(image)]))
    row, sums = queue.dequeue(), set()
    with _config.override(cache=2**20), started() as (session, _):
        for _ in range(12):
            pixels = session.run(row)
            sums.add(pixels.sum())
            pixels[:] = 0
    assert len(sums) == 1 and cache_usage.current().entries


@pytest.mark.parametrize("fault", ["NotFoundError", "InvalidArgumentError"])
def test_a_bad_file_gives_the_same_message(fault):
    paths = [*names(), "bad.jpg"]
    if fault == "InvalidArgumentError":
        write_bytes("bad.jpg", picture(60, 70)[:900])
    batch = tf.train.batch([tf.random_crop(decoded(listed(paths)), [4, 4, 3])], 2)
    with _config.override(cache=2**20):
        message = failure(batch, getattr(tf.errors, fault))
    assert "bad.jpg" in message and cache_usage.current().entries
    assert message == failure(batch, getattr(tf.errors, fault))


def test_a_single_epoch_is_not_cached():
    batch = tf.train.batch([decoded(listed(names(), epochs=1))], 2, dynamic_pad=True)
    with _config.override(cache=2**20), started() as (session, _):
        session.run(batch)
    assert "cache" not in only_pipeline().passes


def test_a_file_whose_name_comes_from_python_is_read_each_time():
    def scratch_file(number):
        return write_bytes("scratch", bytes([number]))

    def build():
        name = tf.py_func(
            scratch_file, [tf.train.range_input_producer(3, 2, False).dequeue()], tf.string
        )
        return tf.train.batch([tf.read_file(tf.reshape(name, []))], 2)

    with _config.override(cache=2**20):
        assert new_path(build, optimize=False)["steps"] == [
            ["\0", "\1"],
            ["\2", "\0"],
            ["\1", "\2"],
        ]
    assert not cache_usage.current().entries
