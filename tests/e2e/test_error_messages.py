"""Input faults keep TF1's exception types, and name the line, the cause and the record."""

import pytest
import tensorflow as tf

from tests.files import example, picture, write_bytes, write_lines, write_records
from tests.parity.harness import failure
from tests.parity.pipelines import files, indices, numbers
from tf1compat import _config


def records(name, **options):
    return tf.TFRecordReader(**options).read(files([write_records("good.rec", [b"0"]), name]))[1]


def test_a_missing_file():
    line = tf.TextLineReader().read(files([write_lines("a", "1"), "absent.txt"]))[1]
    message = failure(tf.train.batch([line], 2), tf.errors.NotFoundError)
    number = test_a_missing_file.__code__.co_firstlineno + 1
    assert f"test_error_messages.py:{number}: reading failed on file 'absent.txt'" in message


def test_a_folder_among_the_files():
    message = failure(tf.train.batch([records(".")], 2), tf.errors.FailedPreconditionError)
    assert "Leave folders out" in message


def test_an_empty_glob():
    batch = tf.train.batch([numbers(files(tf.train.match_filenames_once("*.none")))], 2)
    assert "nothing matches '*.none'" in failure(batch, tf.errors.InvalidArgumentError)


def test_an_uninitialised_epoch_counter():
    batch = tf.train.batch([indices(4)], 2)
    message = failure(batch, tf.errors.FailedPreconditionError, initialize=False)
    assert "tf.local_variables_initializer()" in message


def test_an_uninitialised_table():
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["0"], [1]), -1)
    batch = tf.train.batch([table.lookup(tf.as_string(indices(4)))], 2)
    assert "tf.tables_initializer()" in failure(batch, tf.errors.FailedPreconditionError)


@pytest.mark.parametrize(
    ("damage", "place"),
    [(lambda data: data.replace(b"rec3", b"XXXX"), 4), (lambda data: data[:-6], 5)],
)
def test_a_corrupt_or_truncated_record(damage, place):
    with open(write_records("bad.rec", [b"rec%d" % i for i in range(5)]), "rb") as file:
        write_bytes("bad.rec", damage(file.read()))
    message = failure(tf.train.batch([records("bad.rec")], 2), tf.errors.DataLossError)
    assert f"record {place} of file 'bad.rec'" in message


def test_a_gzipped_record_file():
    batch = tf.train.batch([records(write_records("z.rec", [b"x" * 99], "GZIP"))], 2)
    assert "TFRecordOptions('GZIP')" in failure(batch, tf.errors.DataLossError)


@pytest.mark.parametrize("optimize", [True, False])
def test_a_wrong_reshape_names_the_record_behind_a_shuffle(optimize):
    rows = [example(jpeg=[picture(8, 9 if i == 17 else 8)]) for i in range(30)]
    record = tf.TFRecordReader().read(files([write_records("photos.rec", rows)]))[1]
    jpeg = tf.parse_single_example(record, {"jpeg": tf.FixedLenFeature([], tf.string)})["jpeg"]
    image = tf.reshape(tf.image.decode_jpeg(jpeg, 3), [8 * 8 * 3])
    with _config.override(optimize=optimize):
        message = failure(tf.train.shuffle_batch([image], 2, 20, 8), tf.errors.InvalidArgumentError)
    offset = sum(len(row) + 16 for row in rows[:17])
    assert f"'Reshape' failed on the record at byte {offset} of 'photos.rec'" in message
    assert "216 values" in message


def test_the_record_is_found_where_its_key_is_batched_too():
    key, line = tf.TextLineReader().read(files([write_lines("a", ["1", "2", "x"])]))
    batch = tf.train.batch([key, tf.string_to_number(line)], 2)
    assert "line 3 of 'a'" in failure(batch, tf.errors.InvalidArgumentError)


def test_a_row_that_belies_its_set_shape():
    raw = tf.decode_raw(
        tf.TextLineReader().read(files([write_lines("a", ["ab", "c"])]))[1], tf.uint8
    )
    raw.set_shape([2])
    message = failure(tf.train.batch([raw], 2), tf.errors.InvalidArgumentError)
    assert "line 2 of 'a'" in message


@pytest.mark.parametrize("whole_file_reader", [True, False])
def test_a_damaged_picture_in_a_list_of_paths(whole_file_reader):
    paths = [write_bytes(f"{i}.jpg", b"oops" if i == 150 else picture(4, 4)) for i in range(200)]
    if whole_file_reader:
        contents = tf.WholeFileReader().read(files(paths, shuffle=True))[1]
    else:
        contents = tf.read_file(tf.train.slice_input_producer([paths], 1)[0])
    image = tf.image.resize_images(tf.image.decode_jpeg(contents, 3), [2, 2])
    message = failure(tf.train.shuffle_batch([image], 4, 50, 20), tf.errors.InvalidArgumentError)
    assert "failed on file '150.jpg'" in message


def test_a_py_funcs_own_error_is_shown_and_it_is_not_called_again():
    calls = []

    def load(index):
        calls.append(index)
        raise ValueError("no such frame")

    batch = tf.train.batch([tf.py_func(load, [indices(1)], tf.int32)], 1, shapes=[[]])
    assert "no such frame" in failure(batch, tf.errors.InvalidArgumentError)
    assert calls == [0]


def test_stock_runners_name_the_cause_too():
    reader = tf.TextLineReader()
    batch = tf.train.batch([reader.read(files(["absent.txt"]))[1]], 2)
    reader.reset()
    assert "absent.txt" in failure(batch, tf.errors.NotFoundError)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("keeps_real_queues", [False, True])
def test_without_a_coordinator_the_consumer_gets_the_real_error(keeps_real_queues):
    reader = tf.TextLineReader()
    batch = tf.train.batch([reader.read(files(["absent.txt"]))[1]], 2)
    if keeps_real_queues:
        reader.reset()
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        threads = tf.train.start_queue_runners(session)
        with pytest.raises(tf.errors.NotFoundError, match=r"absent\.txt"):
            session.run(batch)
        for thread in threads:
            thread.join()
