"""`--profile` measures the script's own rows, and gives advice that fits what it has measured."""

import re
import time

import pytest
import tensorflow as tf

from tests.files import picture, write_bytes
from tests.parity.harness import new_path, old_path, started
from tests.parity.pipelines import PIPELINES
from tf1compat import _config
from tf1compat._cli import json_report, profile
from tf1compat._diagnostics import cache_usage
from tf1compat._diagnostics.reasons import location_of

SIDE, COUNT = 600, 4


def lines(capsys):
    profile.show_profile(time.monotonic() - 1)
    return capsys.readouterr().err


def crops():
    names = [write_bytes(f"{index}.jpg", picture(SIDE, SIDE, index)) for index in range(COUNT)]
    image = tf.image.decode_jpeg(tf.read_file(tf.train.string_input_producer(names).dequeue()), 3)
    return tf.train.batch([tf.random_crop(image, [500, 500, 3])], 2, capacity=2), image.op


def run(batch, steps, **settings):
    with _config.override(profile=True, **settings), started() as (session, _):
        for _ in range(steps):
            session.run(batch)


@pytest.mark.parametrize("name", ["control_flow", "seeded_crops_of_pictures"])
def test_the_rows_stay_the_same(name):
    build, _ = PIPELINES[name]
    with _config.override(profile=True):
        profiled = new_path(build)
    assert profiled == old_path(build)


def test_a_py_func_is_measured_at_its_line_and_runs_once_for_each_row(capsys):
    calls = []

    def slow(number):
        time.sleep(0.02)
        calls.append(number)
        return number

    value = tf.py_func(slow, [tf.train.range_input_producer(8, 1, False).dequeue()], tf.int32)
    pixels = tf.fill([200, 200], tf.to_float(tf.reshape(value, [])))
    brighter = tf.image.random_brightness(pixels, 1)  # The simplifier renames this op.
    run(tf.train.batch([brighter], 1), 8)
    assert calls == list(range(8))
    (measured,) = profile.profiles()
    slowest = measured["stages"][0]["ops"][0]
    assert (slowest["op"], slowest["location"]) == ("PyFunc", location_of(value.op))
    assert slowest["seconds"] >= 8 * 0.02
    measured_ops = [op for stage in measured["stages"] for op in stage["ops"]]
    assert {op["location"] for op in measured_ops if op["op"] == "Add"} == {
        location_of(brighter.op)
    }
    text = lines(capsys)
    assert "input holds the model up" in text and "--cache" not in text


def test_the_suggested_size_holds_the_whole_pictures_of_a_fused_crop(capsys, monkeypatch):
    monkeypatch.setattr(cache_usage, "_usage", cache_usage.Usage())
    batch, decode = crops()
    run(batch, 8)
    text = lines(capsys)
    assert f"DecodeAndCropJpeg  {location_of(decode)}" in text
    size = _config.cache_bytes(re.search(r"--cache (\S+) would keep them all", text)[1])
    assert 1 < size / (COUNT * SIDE * SIDE * 3) < 1.5


def test_a_full_cache_is_reported_with_the_size_that_would_do(capsys, monkeypatch):
    monkeypatch.setattr(cache_usage, "_usage", cache_usage.Usage())
    run(crops()[0], 8, cache=2**21)
    with _config.override(cache=2**21):
        text, (cache,) = lines(capsys), json_report.as_json()["caches"]
    assert "had no room for more" in text and "--cache 5M" in text
    assert (cache["size"], cache["entries"], cache["was_full"]) == (2**21, 1, True)


def test_a_slow_model_is_not_held_up(capsys):
    batch = tf.train.batch([tf.train.range_input_producer(99).dequeue()], 2)
    with _config.override(profile=True), started() as (session, _):
        session.run(batch)
        time.sleep(0.3)
        session.run(batch)
    assert "input does not hold the model up" in lines(capsys)
