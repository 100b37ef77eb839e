"""Random queue networks, on stock runners and on tf.data.

For a long search: TF1COMPAT_EXAMPLES=2000 TF1COMPAT_SEED=1 pytest tests/parity/test_generated.py
"""

import functools
import os

import tensorflow as tf
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.files import example, write_bytes, write_lines, write_records
from tests.parity.harness import new_path, old_path
from tests.parity.outcomes import in_any_order

small = st.integers(1, 5)
capacities = st.sampled_from([1, 2, 5, 32, 200])

# Each takes and gives an int32 scalar.
STEPS = {
    "affine": lambda x: 3 * x + 1,
    "floats": lambda x: tf.to_int32(tf.to_float(x) / 3 * 7 + 0.5),
    "text": lambda x: tf.string_to_number(tf.as_string(x), tf.int32),
    "cond": lambda x: tf.cond(x % 2 > 0, lambda: x + 1, lambda: x * 2),
    "guarded": lambda x: tf.cond(x % 3 > 0, lambda: x // (x % 3), lambda: x),
    "loop": lambda x: tf.while_loop(lambda y: y % 4 > 0, lambda y: y + 1, [x]),
    "python": lambda x: tf.reshape(tf.py_func(lambda v: v, [x], tf.int32), []),
    "gather": lambda x: x + tf.gather(tf.range(5000), x % 7),
    "window": lambda x: tf.reduce_max(tf.slice(x + tf.range(6), [x % 3], [2])),
    "stack": lambda x: tf.reduce_sum(tf.reverse(tf.stack([x, x, 1]), [0])[1:]),
    "variable": lambda x: x + tf.Variable(2),
}

sources = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["range", "slices", "text", "records", "fixed", "whole"]),
        "lengths": st.lists(st.sampled_from([0, 1, 2, 3, 7, 40]), min_size=1, max_size=4),
        "epochs": st.integers(1, 3),
        "seed": st.none() | st.integers(0, 9),
        "shuffle": st.booleans(),
        "capacity": capacities,
    }
)
links = st.fixed_dictionaries(
    {
        "queue": st.sampled_from(["batch", "shuffle_batch", "padded", "maybe", "plain"]),
        "steps": st.lists(st.sampled_from(sorted(STEPS)), max_size=3),
        "threads": st.sampled_from([1, 1, 3]),
        "branches": st.sampled_from([1, 1, 2]),
        "twins": st.booleans(),
        "size": small,
        "capacity": capacities,
        "minimum": st.sampled_from([0, 3, 40]),
    }
)


def make_source(kind, lengths, epochs, seed, shuffle, capacity):
    """A function that builds one more consumer of the source, which gives an int32 scalar."""
    options = {"num_epochs": epochs, "shuffle": shuffle, "seed": seed, "capacity": capacity}
    count = sum(lengths) + 1
    if kind == "range":
        return tf.train.range_input_producer(count, **options).dequeue
    if kind == "slices":
        (value,) = tf.train.slice_input_producer([list(range(7, count + 7))], **options)
        return lambda: value
    contents = [range(50 * i, 50 * i + length) for i, length in enumerate(lengths)]
    write, reader, decode = {
        "text": (write_lines, tf.TextLineReader, lambda r: tf.decode_csv(r, [[0]])[0]),
        "records": (
            lambda name, rows: write_records(name, [example(y=[row]) for row in rows]),
            tf.TFRecordReader,
            lambda r: tf.parse_single_example(r, {"y": tf.FixedLenFeature([], tf.int64)})["y"],
        ),
        "fixed": (
            lambda name, rows: write_bytes(name, b"".join(bytes([row, 0]) for row in rows) + b"x"),
            lambda: tf.FixedLengthRecordReader(2),
            lambda r: tf.decode_raw(r, tf.uint8)[0],
        ),
        "whole": (write_lines, tf.WholeFileReader, tf.strings.length),
    }[kind]
    names = [write(f"{i}.data", rows) for i, rows in enumerate(contents)]
    queue = tf.train.string_input_producer(names, **options)
    return lambda: tf.to_int32(decode(reader().read(queue)[1]))


def make_queue(take, queue, steps, threads, branches, twins, size, capacity, minimum):
    """A queue of (value, something that belongs to it), and the batches that it gives."""
    rows = []
    for branch in range(branches):
        value = take() if twins or not branch else tf.abs(take())
        for step in steps:
            value = STEPS[step](value)
        rows.append([value, tf.range(value % 4) + 1 if queue == "padded" else [value % 5, 1]])
    options = {"allow_smaller_final_batch": True, "capacity": capacity}
    if queue == "plain":
        plain = tf.FIFOQueue(capacity, [tf.int32] * 2, [[], [2]])
        enqueues = [plain.enqueue(row) for row in rows] * threads
        tf.train.add_queue_runner(tf.train.QueueRunner(plain, enqueues))
        return plain.dequeue_up_to(size)
    if queue == "shuffle_batch":
        options |= {"capacity": minimum + capacity, "min_after_dequeue": minimum}
    if queue == "padded":
        options["dynamic_pad"] = True
    name = "shuffle_batch" if queue == "shuffle_batch" else "batch"
    if branches > 1:
        return getattr(tf.train, name + "_join")(rows, size, **options)
    if queue == "maybe":
        return tf.train.maybe_batch(rows[0], rows[0][0] % 3 > 0, size, threads, **options)
    return getattr(tf.train, name)(rows[0], size, num_threads=threads, **options)


def take_as_a_batch(queue):
    return queue.dequeue_many(1)[0]


def make_network(source, chain, drop_last):
    take = make_source(**source)
    for link in chain:
        batch = make_queue(take, **link)
        rows = tf.FIFOQueue(link["capacity"], [tf.int32], [[]])
        take = rows.dequeue if link["twins"] else functools.partial(take_as_a_batch, rows)
        if link is not chain[-1]:
            tf.train.add_queue_runner(tf.train.QueueRunner(rows, [rows.enqueue_many(batch[:1])]))
    if drop_last:
        return tf.train.batch(batch, 3, enqueue_many=True, dynamic_pad=True)
    return batch


def is_deterministic(source, chain):
    has_fixed_order = not source["shuffle"] or source["seed"] is not None
    return has_fixed_order and all(
        link["threads"] == link["branches"] == 1 and link["queue"] != "shuffle_batch"
        for link in chain
    )


@seed(int(os.environ.get("TF1COMPAT_SEED", "0")))
@settings(
    max_examples=int(os.environ.get("TF1COMPAT_EXAMPLES", "40")),
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(sources, st.lists(links, min_size=1, max_size=3), st.booleans())
def test_any_network_gives_the_same_rows_on_tf_data(source, chain, drop_last):
    is_exact = is_deterministic(source, chain)

    def build():
        return make_network(source, chain, drop_last and is_exact)

    comparable = (lambda outcome: outcome) if is_exact else in_any_order
    old = comparable(old_path(build))
    assert (old["loop"], old["join"]) == ("OutOfRangeError", None)
    assert comparable(new_path(build, optimize=True)) == old
    assert comparable(new_path(build, optimize=False)) == old
