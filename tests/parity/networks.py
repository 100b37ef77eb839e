"""Descriptions of queue networks, and the graphs and files that they stand for.

A row is an id, which names its record, a value that the steps compute, and a vector.
"""

import dataclasses
import functools
from pathlib import Path

import tensorflow as tf

from tests.files import example, write_bytes, write_lines, write_records
from tests.parity.steps import FAILING_STEPS, STEPS

IDS_PER_FILE = 50
SECOND_SOURCE = 1000  # Added to the ids of the second source.
# The faults that each kind of source can have in its files.
FILE_FAULTS = {
    "range": [],
    "slices": [],
    "text": ["bad_record", "missing_file"],
    "records": ["bad_record", "corrupt", "cut", "missing_file"],
    "fixed": ["missing_file"],
    "whole": ["bad_record", "missing_file"],
}


class Description:
    """Prints as the call that builds it, without the arguments that have their defaults."""

    def __repr__(self):
        fields = [f.name for f in dataclasses.fields(self) if getattr(self, f.name) != f.default]
        return f"{type(self).__name__}({', '.join(f'{f}={getattr(self, f)!r}' for f in fields)})"


description = dataclasses.dataclass(frozen=True, repr=False)


@description
class Source(Description):
    kind: str = "range"
    lengths: tuple = (3,)
    epochs: int | None = 1
    shuffle: bool = False
    seed: int | None = None
    capacity: int = 32
    padding: int = 0  # Bytes that make each record larger.

    @property
    def ids(self):
        """The ids in each file. A source without files counts as one."""
        if self.kind in ("range", "slices"):
            return [range(sum(self.lengths))]
        lengths = [1] * len(self.lengths) if self.kind == "whole" else self.lengths
        return [range(IDS_PER_FILE * i, IDS_PER_FILE * i + n) for i, n in enumerate(lengths)]


@description
class Link(Description):
    """Preprocessing, and the queue after it."""

    queue: str = "batch"
    steps: tuple = ()
    threads: int = 1
    branches: int = 1
    alike: bool = True  # Whether its branches have the same ops.
    size: int = 1
    capacity: int = 32
    minimum: int = 0
    drops: bool = False  # Whether a last, short batch is dropped.


@description
class Fault(Description):
    kind: str
    id: int
    link: int = 0  # Where a failing step is.


@description
class Network(Description):
    """The first link zips or joins a second source. Each output is a copy of the last link."""

    source: Source = Source()
    links: tuple = (Link(),)
    zipped: Source | None = None
    joined: Source | None = None
    outputs: int = 1
    rebatch: bool = False  # Whether one more queue takes the last link's batches whole.
    fault: Fault | None = None


def is_kept(id, fault):
    """Whether a "maybe" queue keeps a row. It works on numbers and on tensors."""
    return (id % 3 > 0) | (abs(id - (fault.id if fault else 0)) < 1)


def build(network, healthy=False):
    """Writes the files and builds the graph. Returns a batch for each output queue."""
    fault = None if healthy else network.fault
    takes = [_source(network.source, "first", fault)]
    if network.zipped:
        takes = [functools.partial(_zip, takes[0], _source(network.zipped, "second"))]
    if network.joined:
        second = _source(network.joined, "second")
        takes.append(lambda: [part + SECOND_SOURCE for part in second()])
    for index, link in enumerate(network.links):
        steps = [STEPS[name] for name in link.steps]
        fails = fault and fault.link == index and FAILING_STEPS.get(fault.kind)

        def rows(link=link, takes=takes, steps=steps, fails=fails):
            for branch in range(max(link.branches, len(takes))):
                id, value = takes[branch % len(takes)]()
                value = value if link.alike or not branch else tf.minimum(value, tf.int32.max)
                value = fails(value, tf.equal(id, fault.id)) if fails else value
                value = functools.reduce(lambda x, step: step(x), steps, value)
                vector = tf.range(value % 4) + 1 if link.queue == "padded" else [value % 5, 1]
                yield [id, value, vector]

        if index < len(network.links) - 1:
            takes = [_inner_queue(link, list(rows()), network.fault)]
    batches = [_batches(link, list(rows()), network.fault) for _ in range(network.outputs)]
    if network.rebatch:
        options = {"enqueue_many": True, "dynamic_pad": True, "allow_smaller_final_batch": True}
        return [tf.train.batch(batch, 3, capacity=link.capacity, **options) for batch in batches]
    return batches


def _zip(first, second):
    id, value = first()
    return id, value + 7 * second()[1]


def _source(source, name, fault=None):
    """A function that builds one more consumer of the source, which gives an id and a value."""
    options = {key: getattr(source, key) for key in ("shuffle", "seed", "capacity")}
    options["num_epochs"] = source.epochs
    ids = source.ids
    if source.kind == "range":
        queue = tf.train.range_input_producer(len(ids[0]), **options)
        return lambda: [queue.dequeue()] * 2
    if source.kind == "slices":
        row = tf.train.slice_input_producer([list(ids[0]), [7 - i for i in ids[0]]], **options)
        return lambda: row
    names = [_write(f"{name}{i}.data", source, file, fault) for i, file in enumerate(ids)]
    queue = tf.train.string_input_producer(names, **options)
    return lambda: [tf.to_int32(_read(source, queue))] * 2


def _write(path, source, ids, fault):
    kind = fault.kind if fault and fault.id in ids else None
    bad, padding = fault.id if kind == "bad_record" else None, "x" * source.padding
    if source.kind == "records":
        records = [example(**{"no" if i == bad else "id": [i]}, x=[padding.encode()]) for i in ids]
        data = bytearray(Path(write_records(path, records)).read_bytes())
        if kind in ("corrupt", "cut"):
            # A record has 12 bytes before it and 4 after it.
            end = sum(len(record) + 16 for record in records[: ids.index(fault.id) + 1])
            data[end - 5] ^= 1
            write_bytes(path, data[: end - 5] if kind == "cut" else data)
    elif source.kind == "fixed":
        write_bytes(path, b"".join(bytes([i, 0]) + padding.encode() for i in ids) + b"x")
    else:
        write_lines(path, [f"{'bad' if i == bad else f'{i:03}'},{padding}" for i in ids])
    if kind == "missing_file":
        Path(path).unlink()
    return path


def _read(source, queue):
    if source.kind == "text":
        return tf.decode_csv(tf.TextLineReader().read(queue)[1], [[0], [""]])[0]
    if source.kind == "records":
        features = {"id": tf.FixedLenFeature([], tf.int64)}
        return tf.parse_single_example(tf.TFRecordReader().read(queue)[1], features)["id"]
    if source.kind == "fixed":
        reader = tf.FixedLengthRecordReader(2 + source.padding)
        return tf.decode_raw(reader.read(queue)[1], tf.uint8)[0]
    return tf.string_to_number(tf.substr(tf.WholeFileReader().read(queue)[1], 0, 3), tf.int32)


def _plain_queue(link, rows):
    queue = tf.FIFOQueue(link.capacity, [tf.int32] * 3, [[], [], [2]])
    enqueues = [queue.enqueue(row) for row in rows] * link.threads
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, enqueues))
    return queue


def _batches(link, rows, fault):
    if link.queue == "plain":
        queue = _plain_queue(link, rows)
        return (queue.dequeue_many if link.drops else queue.dequeue_up_to)(link.size)
    options = {"allow_smaller_final_batch": not link.drops, "capacity": link.capacity}
    name = "batch"
    if link.queue == "shuffle":
        name = "shuffle_batch"
        options |= {"capacity": link.minimum + link.capacity, "min_after_dequeue": link.minimum}
    if link.queue == "padded":
        options["dynamic_pad"] = True
    if link.queue == "maybe":
        return tf.train.maybe_batch(
            rows[0], is_kept(rows[0][0], fault), link.size, link.threads, **options
        )
    if len(rows) > 1:
        return getattr(tf.train, name + "_join")(rows, link.size, **options)
    return getattr(tf.train, name)(rows[0], link.size, num_threads=link.threads, **options)


def _inner_queue(link, rows, fault):
    """A function that builds one more consumer of the link's rows."""
    if link.queue == "plain":
        plain = _plain_queue(link, rows)
        return lambda: plain.dequeue()[:2]
    batch = _batches(link, rows, fault)
    queue = tf.FIFOQueue(link.capacity, [tf.int32] * 2, [[], []])
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue_many(batch[:2])]))
    return queue.dequeue if link.alike else lambda: [part[0] for part in queue.dequeue_many(1)]
