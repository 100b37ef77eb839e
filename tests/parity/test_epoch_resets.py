"""A reset of the epoch counter adds the epochs that it added in TF1."""

import threading

import pytest
import tensorflow as tf

from tests.files import write_lines
from tests.parity.harness import on_queues, on_tf_data, started
from tests.parity.outcomes import plain, until_end
from tests.parity.pipelines import files, indices, numbers


def sized_files(sizes, epochs):
    return files([write_lines(f"{n}", range(size)) for n, size in enumerate(sizes)], epochs=epochs)


SOURCES = {
    "long list": lambda: indices(100, epochs=3),
    "short list": lambda: indices(12, epochs=9) + 1,
    "finished list": lambda: indices(12, epochs=4),
    "vectorised": lambda: tf.gather(tf.range(15), indices(15, epochs=8)),
    "seeded": lambda: tf.train.range_input_producer(14, 8, seed=3).dequeue(),
    "finished files": lambda: numbers(files([write_lines("a", range(100))], epochs=3)),
    "many files": lambda: numbers(files([write_lines("a", range(40))] * 9, epochs=5)),
    "small files": lambda: numbers(sized_files([2] * 20, epochs=3)),
    "one record each": lambda: numbers(sized_files([1] * 10, epochs=9)),
    "uneven files": lambda: numbers(sized_files([29, 0, 1, 2, 1, 1, 1, 5], epochs=7)),
}


def rows_with_a_reset(source, engine, **options):
    with tf.Graph().as_default(), engine():
        batch = tf.train.batch([source()], 5, capacity=20, **options)
        (counter,) = tf.local_variables()
        with started() as (session, _):
            rows = [plain(session.run(batch)) for _ in range(2)]
            threading.Event().wait(0.3)  # The model's step, during which the queues fill.
            before = session.run(counter)
            session.run(tf.local_variables_initializer())
            return before, rows + until_end(session, batch), session.run(counter)


@pytest.mark.parametrize("name", SOURCES)
def test_a_reset_in_mid_run_gives_the_rows_and_counts_of_full_queues(name):
    assert rows_with_a_reset(SOURCES[name], on_tf_data) == rows_with_a_reset(
        SOURCES[name], on_queues
    )


def test_a_reset_counts_the_small_files_behind_read_up_to():
    def rows(engine):
        def source():
            return tf.TextLineReader().read_up_to(sized_files([3] * 15, epochs=4), 2)[1]

        return rows_with_a_reset(source, engine, enqueue_many=True)

    assert rows(on_tf_data) == rows(on_queues)


def test_a_reset_after_every_epoch_keeps_the_input_going():
    batch = tf.train.batch([indices(200, epochs=3)], 100)
    reset = tf.local_variables_initializer()
    with on_tf_data(), started() as (session, _):
        for _ in range(20):
            assert [session.run(batch)[0] for _ in range(2)] == [0, 100]
            session.run(reset)
