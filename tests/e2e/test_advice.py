"""An input error comes with the remedy that its evidence supports, wherever the op runs."""

import numpy as np
import pytest
import tensorflow as tf

from tests.files import example, picture, write_bytes, write_records
from tests.parity.harness import failure, notes_at_end, started
from tests.parity.outcomes import drain, until_end
from tests.parity.pipelines import files, indices
from tf1compat import _config
from tf1compat._runtime.errors import features, shapes

INVALID = tf.errors.InvalidArgumentError


def line_of(contents, skip=0):
    return tf.TextLineReader(skip).read(files([write_bytes("data.csv", contents)]))[1]


def parse(lines):
    return tf.decode_csv(lines, [[0], [0.0]])


@pytest.mark.parametrize(
    ("contents", "place", "hint"),
    [
        (b"1,2\n" * 100_000 + b"\n2,3\n", 100_001, "blank"),
        (b"id,price\n1,2\n", 1, "skip_header_lines=1"),
        ("1,2\n".encode("utf-16"), 1, "UTF-16"),
    ],
    ids=["blank", "header", "utf-16"],
)
def test_a_line_before_the_batch(contents, place, hint):
    message = failure(tf.train.batch(parse(line_of(contents)), 500, capacity=2000), INVALID)
    assert f"line {place} of 'data.csv'" in message
    assert hint in message


BAD_THIRD_LINE = b"id,price\n1,2\n2,n/a\n3,4\n4,5\n"


@pytest.mark.parametrize("engine", ["data", "queues"])
@pytest.mark.parametrize("is_batched", [True, False])
def test_a_line_that_the_scripts_own_call_parses(engine, is_batched):
    line = line_of(BAD_THIRD_LINE, skip=1)
    with _config.override(engine=engine):
        note = notes_at_end(parse(tf.train.batch([line], 2) if is_batched else line), INVALID)
    assert "line 3 of 'data.csv'" in note
    assert "na_value='n/a'" in note


def test_a_line_that_a_runner_parses_after_a_batch():
    rows = parse(tf.train.batch([line_of(BAD_THIRD_LINE, skip=1)], 2))
    assert "line 3 of 'data.csv'" in failure(tf.train.batch(rows, 1), INVALID)


def test_a_line_that_a_stock_runner_parses():
    batch = tf.train.batch(parse(line_of(BAD_THIRD_LINE, skip=1)), 2)
    with _config.override(engine="queues"), pytest.raises(INVALID) as raised, started() as (s, _):
        until_end(s, batch)
    assert "line 3 of 'data.csv'" in raised.value.__notes__[0]


@pytest.mark.parametrize("engine", ["data", "queues"])
def test_a_file_with_old_mac_line_ends_that_is_skipped_as_a_header(engine, capsys):
    with _config.override(engine=engine):
        assert drain(tf.train.batch(parse(line_of(b"id,n\r1,2\r", skip=1)), 1))["steps"] == []
    assert "'data.csv' ends its lines with a bare carriage return" in capsys.readouterr().err


def record_of(*records):
    return tf.TFRecordReader().read(files([write_records("a.rec", records)]))[1]


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        ({"ids": tf.FixedLenFeature([2, 4], tf.int64)}, "length 5, and the parser asks for 8"),
        ({"id": tf.FixedLenFeature([], tf.int64)}, "no 'id'; its keys are 'ids', 'name'"),
        ({"name": tf.FixedLenFeature([], tf.float32)}, "'name' holds string values"),
        ({"name": tf.FixedLenFeature([2], tf.float32)}, "one string, of 1 bytes"),
        ({"name": tf.FixedLenFeature([2], tf.string)}, "length 1, and the parser asks for 2"),
    ],
)
def test_a_feature_that_the_record_does_not_have_in_that_form(feature, expected):
    record = record_of(example(ids=[1, 2, 3, 4, 5], name=[b"a"]))
    assert expected in failure(tf.train.batch(tf.parse_single_example(record, feature), 1), INVALID)


def test_the_keys_that_are_most_like_a_missing_one_are_listed():
    record = example(tag=[1], **{f"k{n}": [1] for n in range(40)})
    parser = tf.parse_example([record], {"tags": tf.FixedLenFeature([], tf.int64)})["tags"].op
    assert "'tag', ..." in features.advice(parser, "Feature: tags (data type: int64)", record)


@pytest.mark.parametrize(
    ("parse", "expected"),
    [
        (tf.parse_single_example, "read 'ids' with parse_single_sequence_example"),
        (lambda *args: tf.parse_single_sequence_example(*args)[0], "its feature lists 'ids'"),
    ],
)
def test_a_feature_list_that_is_read_as_a_feature(parse, expected):
    record = tf.train.SequenceExample()
    record.feature_lists.feature_list["ids"].feature.add().int64_list.value.append(1)
    row = parse(record_of(record.SerializeToString()), {"ids": tf.FixedLenFeature([], tf.int64)})
    assert expected in failure(tf.train.batch(row, 1), INVALID)


def test_a_feature_that_is_parsed_after_the_batch():
    records = tf.train.batch([record_of(example(ids=[1, 2]), example(ids=[1]))], 2)
    ids = tf.parse_example(records, {"ids": tf.FixedLenFeature([2], tf.int64)})
    assert "length 1, and the parser asks for 2" in notes_at_end(ids, INVALID)


def claim_shape(image):
    image.set_shape([4, 4, 3])
    return image


def pictures(channels=0, **options):
    odd = picture(**{"height": 4, "width": 4, "format": "PNG", **options})
    names = [write_bytes("0.png", picture(4, 4, format="PNG")), write_bytes("1.png", odd)]
    return tf.image.decode_png(tf.WholeFileReader().read(files(names))[1], channels)


@pytest.mark.parametrize(
    ("mode", "use"),
    [
        ("L", claim_shape),
        ("RGBA", lambda image: tf.reshape(image, [4, 4, 3])),
        ("L", lambda image: tf.random_crop(image, [2, 2, 3])),
    ],
)
def test_a_picture_with_other_channels(mode, use):
    message = failure(tf.train.batch([use(pictures(mode=mode))], 2), INVALID)
    assert "'1.png'" in message and "channels=3" in message
    assert "Resize" not in message


def test_a_picture_of_another_size():
    message = failure(tf.train.batch([claim_shape(pictures(width=5))], 2), INVALID)
    assert "Resize" in message and "channels=" not in message


@pytest.mark.parametrize(
    ("part", "has", "wanted", "expected"),
    [
        (lambda image: tf.reshape(image, [-1]), 16, 48, "If the picture is grey"),
        (lambda image: tf.reshape(image, [-1]), 60, 48, "Resize"),
        (lambda image: tf.range(tf.shape(image)[0]), 1, 3, "Resize"),
        (lambda _: tf.decode_raw("", tf.uint8), 24, 6, "float32 or int32"),
        (lambda _: tf.decode_raw("", tf.uint8)[1:], 24, 6, "Resize"),
    ],
)
def test_only_the_decoder_of_the_part_at_fault_is_suspected(part, has, wanted, expected):
    image = tf.image.decode_png("")
    row = [image, part(image)]
    enqueue = tf.FIFOQueue(1, [tensor.dtype for tensor in row]).enqueue(row)
    message = f"Shape mismatch in tuple component 1. Expected [{wanted}], got [{has}]"
    assert expected in shapes.advice(enqueue, message)


@pytest.mark.parametrize(
    ("written", "read", "expected"),
    [
        (np.zeros(6), tf.float32, "float64 or int64"),
        (np.zeros(6, np.float32), tf.uint8, "float32 or int32"),
        (np.zeros(6, np.uint8), tf.int16, "written as uint8"),
        (np.zeros(7, np.uint8), tf.uint8, None),
    ],
)
def test_raw_bytes_of_another_type(written, read, expected):
    row = tf.reshape(tf.decode_raw(record_of(written.tobytes()), read), [2, 3])
    message = failure(tf.train.batch([row], 1), INVALID)
    assert expected in message if expected else "written as" not in message


@pytest.mark.parametrize("engine", ["data", "queues"])
def test_a_loop_that_outlasts_its_epochs(engine, capsys):
    with _config.override(engine=engine):
        note = notes_at_end(tf.train.batch([indices(4)], 2), tf.errors.OutOfRangeError)
    assert "num_epochs=1" in note
    assert "tf1compat" not in capsys.readouterr().err


def test_a_loop_that_outlasts_an_iterator_with_a_py_func_after_it():
    row = tf.data.Dataset.range(4).make_one_shot_iterator().get_next()
    batch = tf.train.batch([tf.py_func(abs, [row], tf.int64)], 2, shapes=[[]])
    note = notes_at_end(batch, tf.errors.OutOfRangeError)
    assert "with its iterator" in note and "StopIteration" in note


def test_an_input_that_ends_at_once_because_its_file_is_empty():
    note = notes_at_end(tf.train.batch([record_of()], 2), tf.errors.OutOfRangeError)
    assert "'a.rec' is empty" in note and "num_epochs" not in note


@pytest.mark.parametrize("engine", ["data", "queues"])
@pytest.mark.parametrize("has_finished", [True, False])
def test_starting_runners_again(engine, has_finished, capsys):
    batch = tf.train.batch([indices(4)], 2)
    with _config.override(engine=engine), started() as (session, coordinator):
        if has_finished:
            until_end(session, batch)
        for thread in tf.train.start_queue_runners(session, coordinator):
            thread.join(0.1)
        tf.train.start_queue_runners(session, coordinator)
        until_end(session, batch)
    assert ("new Session" in capsys.readouterr().err) == has_finished


@pytest.mark.parametrize(
    ("calls", "rounds", "is_wrong"),
    [
        (["images", "labels"], 3, True),
        (["logits", "labels"], 3, True),
        (["train", "images", "labels"], 3, True),
        (["images", "other", "labels"], 3, True),
        (["images", "labels"], 2, False),
        (["images", "train", "labels", "train"], 4, False),
        (["both", "labels"], 4, False),
        (["train", "labels"], 4, False),
        (["summary", "labels"], 4, False),
    ],
)
def test_fetching_the_parts_of_a_batch_in_separate_calls(calls, rounds, is_wrong, capsys):
    index, weight = indices(64), tf.Variable(1)
    images, labels = tf.train.batch([index, -index], 2)
    fetches = {
        "images": images,
        "other": indices(9),
        "labels": tf.one_hot(labels, 3),
        "logits": images * weight,
        "both": [images, labels],
        "train": weight.assign_add(images[0]),
        "summary": tf.summary.histogram("images", images),
    }
    with started() as (session, _):
        for name in calls * rounds:
            session.run(fetches[name])
    assert ("in one Session.run" in capsys.readouterr().err) == is_wrong


def test_an_lmdb_reader_is_said_to_be_gone(capsys):
    outcome = drain(tf.train.batch(tf.LMDBReader().read(files(["data.mdb"])), 2))
    assert outcome["steps"] == []
    assert "TensorFlow has removed. Reading will fail." in capsys.readouterr().err
