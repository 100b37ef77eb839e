"""Readers in Sessions, on files that change, fail or are very large."""

import dataclasses
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.compat.v2.data import Dataset

from tests.files import write_bytes, write_lines, write_records
from tests.parity.harness import new_path, on_tf_data, only_pipeline, started
from tests.parity.outcomes import until_end
from tf1compat import data
from tf1compat._compiler import plan, records
from tf1compat._compiler.backends import reading
from tf1compat._compiler.backends.open_files import OpenFiles
from tf1compat._compiler.frontend.readers import typical_record_bytes

TEXT, FIXED, TFRECORD = (
    data.TextLineReader(),
    data.FixedLengthRecordReader(2),
    data.TFRecordReader(),
)


def write(reader, name, values):
    if reader is TFRECORD:
        return write_records(name, values)
    return write_bytes(name, b"".join(value + b"\n" * (reader is TEXT) for value in values))


def pulls(reader, names, keys=False, up_to=None, readers=1, at_once=1):
    """The elements of a Read's dataset, with the type of each error in its place."""
    stage = plan.Read(None, None, reader, keys, up_to, readers, None, (), at_once, 9)
    stage = dataclasses.replace(stage, names_early=at_once > 1)
    names = Dataset.from_tensor_slices(names) if isinstance(names, list) else names
    options = tf.data.Options()
    options.autotune.enabled = False  # As in the runtime, nothing reads ahead.
    dataset = reading.read_in_session(stage, names, lambda _: None)
    iterator = tf.data.make_initializable_iterator(dataset.with_options(options))
    element = iterator.get_next()
    with tf.Session() as session:
        session.run(iterator.initializer)
        for _ in range(500):
            try:
                yield np.array(session.run(element), object).tolist()
            except tf.errors.OutOfRangeError:
                return
            except tf.errors.OpError as error:
                yield type(error)


def stock_pulls(reader, names, up_to):
    queue, steps = tf.FIFOQueue(99, [tf.string], [[]]), []
    pair = reader.read_up_to(queue, up_to) if up_to else reader.read(queue)
    with tf.Session() as session, pytest.raises(tf.errors.OutOfRangeError):
        session.run(queue.enqueue_many([names]))
        session.run(queue.close())
        while True:
            steps.append(np.array(session.run(tuple(pair)), object).tolist())
    return steps


@pytest.mark.parametrize("up_to", [None, 4])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("TextLineReader", {}),
        ("TextLineReader", {"skip_header_lines": 3}),
        ("FixedLengthRecordReader", {"record_bytes": 3}),
        ("FixedLengthRecordReader", {"record_bytes": 4, "footer_bytes": 9, "hop_bytes": 3}),
        ("FixedLengthRecordReader", {"record_bytes": 2, "header_bytes": 11, "hop_bytes": 17}),
    ],
)
def test_records_match_tf1s_across_the_edges_of_blocks(kind, options, up_to, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_BYTES", 7)
    random = np.random.default_rng(0)
    texts = [bytes(random.choice(list(b"a\0\r\n\n"), size).tolist()) for size in (90, 14, 15, 70)]
    texts += [b"header\n\n\n\n\nb\r", b"header\n\n\n\n\n\r", b"", b"after the empty file"]
    names = [write_bytes(f"{number}.data", text) for number, text in enumerate(texts)]
    expected = stock_pulls(getattr(tf, kind)(**options), names, up_to)
    assert list(pulls(getattr(data, kind)(**options), names, True, up_to)) == expected


def replace(reader):
    os.replace(write(reader, "new", [b"xx"] * 9), "a")


def append(reader):
    with open("a", "ab") as file:
        file.write(Path(write(reader, "more", [b"a6"])).read_bytes())


@pytest.mark.parametrize("reader", [TEXT, FIXED])
@pytest.mark.parametrize("directly", [False, True])
@pytest.mark.parametrize(
    ("change", "count"),
    [
        (replace, 6),
        (append, 7),
        (lambda _: os.remove("a"), 6),
        (lambda reader: write(reader, "a", [b"a0", b"a1", b"a2", b"a3"]), 4),
    ],
)
def test_a_file_that_changes_is_read_from_one_handle(reader, directly, change, count, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_BYTES", 6)
    write(reader, "a", [b"a%d" % number for number in range(6)])
    chunks = records.read_with_keys(reader, b"a")
    rows = (row for _, chunk in chunks for row in chunk) if directly else pulls(reader, ["a"])
    first = next(rows)
    change(reader)
    assert [first, *rows] == [b"a%d" % number for number in range(count)]


def test_a_small_file_that_grows_behind_a_batch_gives_its_new_lines():
    write_lines("a", range(20000))
    names = tf.train.string_input_producer(["a"], num_epochs=1)
    batch = tf.train.batch([tf.TextLineReader().read(names)[1]], 1000)
    with on_tf_data(), started() as (session, _):
        session.run(batch)
        with open("a", "a") as file:
            file.write("new\n" * 1000)
        assert [session.run(batch)[-1] for _ in range(20)][-2:] == [b"19999", b"new"]


@pytest.mark.parametrize(("change", "rows"), [(append, 602), (replace, 409)])
def test_a_small_file_that_changes_in_the_second_epoch_gives_tf1s_rows(change, rows):
    names = tf.train.string_input_producer([write(TEXT, "a", [b"a0"] * 200)], num_epochs=3)
    batch = tf.train.batch([tf.TextLineReader().read(names)[1]], 1, capacity=8)
    with on_tf_data(), started() as (session, _):
        for _ in range(210):
            session.run(batch)
        change(TEXT)
        assert 210 + len(until_end(session, batch)) == rows


@pytest.mark.parametrize("reader", [TEXT, FIXED, TFRECORD])
@pytest.mark.parametrize(("keys", "up_to"), [(False, None), (True, None), (False, 2), (True, 2)])
def test_a_missing_file_fails_once_and_ends_the_input(reader, keys, up_to):
    names = [write(reader, "a", [b"a0", b"a1", b"a2"]), "missing", write(reader, "c", [b"c0"])]
    *steps, error = pulls(reader, names, keys, up_to)
    expected = [[b"a0", b"a1"], [b"a2"]] if up_to else [b"a0", b"a1", b"a2"]
    assert [step[1] if keys else step for step in steps] == expected
    assert error is tf.errors.NotFoundError


@pytest.mark.parametrize("reader", [TEXT, TFRECORD])
def test_a_directory_fails_as_in_tf1(reader):
    assert list(pulls(reader, [".", "."])) == [tf.errors.FailedPreconditionError]


def damaged_tfrecords():
    good = Path(write_records("a", [b"a%d" % number for number in range(5)])).read_bytes()
    return write_bytes("a", good.replace(b"a3", b"XX"))


@pytest.mark.parametrize("keys", [False, True])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [b"a0", b"a1", b"a2"]),
        ({"up_to": 2}, [[b"a0", b"a1"]]),
        ({"readers": 2}, [b"a0", b"b0", b"a1", b"b0", b"a2", b"b0"]),
    ],
)
def test_records_before_a_damaged_one_arrive_and_none_after(keys, options, expected):
    names = [damaged_tfrecords(), write_records("b", [b"b0"] * 9)]
    *steps, error = pulls(TFRECORD, names, keys, **options)
    assert [step[1] if keys else step for step in steps] == expected
    assert error is tf.errors.DataLossError


def test_all_text_readers_end_when_one_fails():
    names = [write_lines("a", "a"), write_lines("b", "bbbbbb"), "missing", "a"]
    steps = list(pulls(TEXT, names, readers=2))
    assert steps == [b"a", b"b", tf.errors.NotFoundError]


@pytest.mark.parametrize("reader", [TEXT, TFRECORD])
@pytest.mark.parametrize(("readers", "at_once"), [(1, 1), (2, 1), (1, 8)])
def test_an_error_among_the_names_passes_through(reader, readers, at_once):
    write(reader, "0", [b"a0", b"a1"])
    names = Dataset.from_tensor_slices(["0", "x", "0"])
    names = names.map(lambda name: tf.as_string(tf.string_to_number(name, tf.int32)))
    steps = list(pulls(reader, names, readers=readers, at_once=at_once))
    assert (steps.count(tf.errors.InvalidArgumentError), len(steps)) == (1, 5)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="It lists open files in /proc")
def test_a_closed_session_leaves_no_file_open():
    def is_open():
        return any(
            link.resolve() == Path("a").resolve() for link in Path("/proc/self/fd").iterdir()
        )

    names = tf.train.string_input_producer([write_lines("a", range(50000))])
    batch = tf.train.batch([tf.TextLineReader().read(names)[1]], 2)
    with on_tf_data(), started() as (session, _):
        session.run(batch)
        assert is_open()
    assert not is_open()


def test_a_pipe_fails_as_in_tf1_and_is_never_opened():
    os.mkfifo("pipe")  # It has no writer, so opening it would block.
    assert [typical_record_bytes(reader, b"pipe") for reader in (TEXT, TFRECORD)] == [None, None]
    assert list(pulls(TEXT, ["pipe"])) == [tf.errors.InvalidArgumentError]


def test_large_tfrecords_are_read_and_sampled_one_at_a_time():
    write_records("a", [bytes(2**20), bytes(2**21), b""])
    assert [len(keys) for keys, _ in records.read_with_keys(TFRECORD, b"a")] == [1, 1, 1]
    assert typical_record_bytes(TFRECORD, b"a") == 2**20


def test_tfrecords_that_are_appended_are_read():
    write_records("a", [b"a0", b"a1"])
    rows = pulls(TFRECORD, ["a"])
    first = next(rows)
    append(TFRECORD)
    assert [first, *rows] == [b"a0", b"a1", b"a6"]


def test_several_readers_take_turns_with_their_chunks():
    names = [write_lines("a", "aaaaa"), write_lines("b", "bbb"), write_lines("c", "c")]
    chunks = [b"".join(chunk) for chunk in pulls(TEXT, names, up_to=2, readers=2)]
    assert chunks == [b"aa", b"bb", b"b", b"c", b"aa", b"a"]


@pytest.mark.parametrize(("up_to", "readers"), [(None, 1), (2, 1), (None, 3), (2, 2)])
@pytest.mark.parametrize("last", ["0", "missing"])
def test_taking_several_names_at_once_changes_no_element(up_to, readers, last):
    names = [write_lines(f"{n}", range(n % 4)) for n in range(25)] + [last, "1"]
    one_by_one = list(pulls(TEXT, names, True, up_to, readers))
    assert list(pulls(TEXT, names, True, up_to, readers, at_once=8)) == one_by_one != []


@pytest.mark.parametrize("zipped", [False, True])
def test_the_rows_of_small_files_come_before_an_error_among_their_names(zipped):
    def build():
        listed = [write_lines(f"{n}", [n]) for n in range(21)]
        index = tf.train.range_input_producer(30, shuffle=False).dequeue()
        names = tf.train.string_input_producer([tf.gather(listed, index)], shuffle=False)
        row = [tf.TextLineReader().read(names)[1]]
        row += [tf.train.range_input_producer(99, shuffle=False).dequeue()] if zipped else []
        return tf.nest.flatten(tf.train.batch(row, 4, allow_smaller_final_batch=True))[0]

    outcome = new_path(build)
    assert np.concatenate(outcome["steps"], axis=None).size == 21
    assert outcome["join"] == "InvalidArgumentError"
    assert ("read_whole" in only_pipeline().passes) != zipped


def test_enqueueing_the_chunks_of_a_reader_one_row_at_a_time_logs_no_error(capfd):
    def build():
        names = tf.train.string_input_producer([write_lines("a", range(64))], num_epochs=1)
        return tf.train.batch([tf.TextLineReader().read_up_to(names, 8)[1]], 1, enqueue_many=True)

    assert len(new_path(build, optimize=False)["steps"]) == 64
    assert "RefCount" not in capfd.readouterr().err


@pytest.mark.parametrize("reader", [TEXT, TFRECORD])
@pytest.mark.parametrize("ahead", [1, 3])
def test_a_thread_that_reads_ahead_does_not_look_for_the_end_of_the_file(reader, ahead):
    write(reader, "a", [b"a0", b"a1"])
    files = OpenFiles(plan.Read(None, None, reader, False), np.zeros(2, int), ahead)
    assert files.take([b"a"])[2] == [[b"a0", b"a1"]]
    # The thread holds these blocks until the first is used up.
    assert [files.take([])[2] for _ in range(ahead)] == [[[]]] * ahead
    append(reader)
    assert files.take([])[2] == [[b"a6"]]


def test_the_end_of_a_file_waits_even_if_its_last_block_is_short(monkeypatch):
    monkeypatch.setattr(records, "BLOCK_BYTES", 3)
    write(TEXT, "a", [b"a0", b"a1", b"a2"])
    files = OpenFiles(plan.Read(None, None, TEXT, False, records_ahead=3), np.zeros(2, int), 1)
    blocks = [files.take(names)[2][0] for names in ([b"a"], [], [], [])]
    append(TEXT)
    assert [*blocks, *files.take([])[2]] == [[b"a0"], [b"a1"], [b"a2"], [], [b"a6"]]
