"""Stored input positions resume in later releases, or fail with the setting that helps."""

import json

import pytest
import tensorflow as tf

import tf1compat
from tests.files import write_lines
from tests.recorded import positions
from tests.recorded.positions import PIPELINES, TRANSFORMED, remaining
from tf1compat import _config, data

pytestmark = pytest.mark.tf2

recorded = pytest.mark.skipif(
    not tf.__version__.startswith("2.22."), reason="TensorFlow 2.22 wrote the checkpoints"
)


@pytest.fixture(autouse=True)
def _files(_scratch_folder):
    positions.write_files()


def restore(iterator, name, position_format=1):
    """Restores a recorded position, and returns the rows that were left after it."""
    folder = positions.FOLDER / f"format{position_format}"
    tf.train.Checkpoint(input=iterator).read(str(folder / name)).assert_consumed()
    return json.loads((folder / "remaining.json").read_text())[name]


@recorded
@pytest.mark.parametrize("name", PIPELINES)
def test_a_position_of_format_1_resumes_without_a_setting(name):
    iterator = iter(PIPELINES[name]())
    expected = restore(iterator, name)
    assert sorted(remaining(iterator)) == sorted(expected)


@recorded
@pytest.mark.parametrize("name", ["seeded_pictures", "fixed_length", "short_and_seeded"])
def test_the_setting_resumes_a_seeded_pipeline_in_the_same_order(name):
    with _config.override(position_format=1):
        iterator = iter(PIPELINES[name]())
    expected = restore(iterator, name)
    assert remaining(iterator) == expected


@recorded
def test_a_graph_seed_goes_on_in_the_order_of_format_1():
    iterator = iter(PIPELINES["graph_seed"]())
    expected = restore(iterator, "graph_seed")
    assert remaining(iterator) == expected


@recorded
@pytest.mark.parametrize("name", TRANSFORMED)
def test_a_transformed_dataset_names_the_setting_and_resumes_with_it(name):
    with pytest.raises(tf.errors.NotFoundError, match="TF1COMPAT_POSITION_FORMAT=1 and run again"):
        restore(iter(TRANSFORMED[name]()), name)
    with _config.override(position_format=1):
        iterator = iter(TRANSFORMED[name]())
    expected = restore(iterator, name)
    assert sorted(remaining(iterator)) == sorted(expected)


@recorded
def test_a_position_of_format_2_resumes():
    """Until format 2 is released, `python tests/recorded/positions.py 2` follows a new plan."""
    iterator = iter(PIPELINES["csv"]())
    expected = restore(iterator, "csv", 2)
    assert sorted(remaining(iterator)) == sorted(expected)


@recorded
def test_a_position_saved_after_resuming_format_1_resumes_too():
    iterator, resumed = (iter(PIPELINES["csv"]()) for _ in range(2))
    step = tf.function(lambda: next(iterator))
    step()
    expected = restore(iterator, "csv")
    taken = step()[0].numpy().tolist()
    tf.train.Checkpoint(input=resumed).restore(tf.train.Checkpoint(input=iterator).save("again"))
    assert sorted(taken + remaining(resumed)) == sorted(expected)


@recorded
def test_resuming_format_1_does_not_call_the_input_function_again():
    calls = []
    dataset = tf1compat.to_dataset(lambda: calls.append(1) or positions.csv())
    restore(iter(dataset), "csv")
    assert calls == [1]


@recorded
def test_one_iterator_restores_either_format():
    iterator = iter(positions.by_hand(150))
    start = tf.train.Checkpoint(input=iterator).write("start")
    restore(iterator, "by_hand")
    tf.train.Checkpoint(input=iterator).read(start)
    assert len(remaining(iterator)) == 300
    with pytest.raises(tf.errors.NotFoundError, match="TF1COMPAT_POSITION_FORMAT"):
        restore(iterator, "padded")


def test_the_setting_is_named_when_it_is_in_the_way():
    path = tf.train.Checkpoint(input=iter(positions.by_hand(40))).write("new")
    with _config.override(position_format=1):
        iterator = iter(positions.by_hand(40))
    with pytest.raises(tf.errors.NotFoundError, match="TF1COMPAT_POSITION_FORMAT=1 is set"):
        tf.train.Checkpoint(input=iterator).read(path)


def test_the_environment_variable_is_1_or_unset(monkeypatch):
    monkeypatch.setenv("TF1COMPAT_POSITION_FORMAT", "1")
    assert _config.Settings().position_format == 1
    monkeypatch.setenv("TF1COMPAT_POSITION_FORMAT", "old")
    with pytest.raises(ValueError, match=r"TF1COMPAT_POSITION_FORMAT must be 1.*'old'"):
        _config.Settings()


def test_a_reader_that_no_batcher_follows_names_the_setting_too():
    def lines():
        names = data.string_input_producer([write_lines("a", range(9))], num_epochs=1)
        options = tf.data.Options()
        policy = tf.data.experimental.ExternalStatePolicy.IGNORE
        options.experimental_external_state_policy = policy
        return iter(data.TextLineReader().read_up_to(names, 2).with_options(options))

    with _config.override(position_format=1):
        next(old := lines())
        path = tf.train.Checkpoint(input=old).write("old")
    with pytest.raises(tf.errors.NotFoundError, match="TF1COMPAT_POSITION_FORMAT=1"):
        tf.train.Checkpoint(input=lines()).read(path)
