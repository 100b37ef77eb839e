"""Truncated back-propagation: sequences are cut in pieces, and a state passes from piece to piece.

The pieces wait in a Barrier, which releases an entry once all its components are there. A sequence
goes in with everything but the states of its later pieces, and `save_state` adds those. The model
thus feeds its own input, which tf.data cannot express.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from tf1compat._tf import learn

from ._sequence_batch import LAST_KEY_PREFIX, NextQueuedSequenceBatch

__all__ = ["NextQueuedSequenceBatch", "SequenceQueueingStateSaver", "batch_sequences_with_states"]

Tensors = Mapping[str, Any]


class SequenceQueueingStateSaver:
    """Batches pieces of sequences with their states. Run `prefetch_op` to add a sequence.

    Args:
        batch_size: The pieces in a batch.
        num_unroll: The steps in a piece.
        input_length: The steps of the sequence that are not padding.
        input_key: A string that no other waiting sequence has.
        input_sequences: Tensors whose first dimension is one multiple of `num_unroll`.
        input_context: Tensors that each piece of the sequence gets.
        initial_states: The states of the first piece.
        capacity: The most sequences that may wait. At least `batch_size`.
        allow_small_batch: Whether batches may be smaller once the saver is closed.
        name: The name scope.
    """

    def __init__(
        self,
        batch_size: Any,
        num_unroll: int,
        input_length: Any,
        input_key: Any,
        input_sequences: Tensors,
        input_context: Tensors,
        initial_states: Tensors,
        capacity: int | None = None,
        allow_small_batch: bool = False,
        name: str | None = None,
    ) -> None:
        if capacity is not None and not tf.is_tensor(batch_size) and capacity < batch_size:
            raise ValueError(
                f"A capacity of {capacity} sequences cannot fill a batch of {batch_size}"
            )
        self._batch_size, self._num_unroll = batch_size, num_unroll
        self._allow_small_batch = allow_small_batch
        self._next_batch: NextQueuedSequenceBatch | None = None
        with tf.name_scope(name, "SQSS") as self._scope:
            self._sequences = _as_tensors(input_sequences, "sequences")
            self._context = _as_tensors(input_context, "context")
            states = _as_tensors(initial_states, "initial_states")
            key = tf.convert_to_tensor(input_key, tf.string, name="key")
            length = tf.convert_to_tensor(input_length, tf.int32, name="length")
            keys, self._pieces = self._cut(tf.ensure_shape(key, []), tf.ensure_shape(length, []))
            self._pieces["states"] = {name: value[tf.newaxis] for name, value in states.items()}

            components = tf.nest.flatten(self._pieces)
            self._indices = tf.nest.pack_sequence_as(self._pieces, range(len(components)))
            shapes = [tensor.shape[1:] for tensor in components]
            if not all(shape.is_fully_defined() for shape in shapes):
                raise ValueError(f"Every dimension but time must be known: {self._pieces}")
            self._barrier = learn.barrier([tensor.dtype for tensor in components], shapes)
            # Each waiting sequence holds one place in this queue.
            self._places = tf.FIFOQueue(capacity or tf.int32.max, [tf.int32], [[]])
            self._prefetch_op = self._insert(keys, components, capacity)

    name = property(lambda self: self._barrier.name)
    barrier = property(lambda self: self._barrier)
    batch_size = property(lambda self: self._batch_size)
    num_unroll = property(lambda self: self._num_unroll)
    prefetch_op = property(lambda self: self._prefetch_op)

    @property
    def next_batch(self) -> NextQueuedSequenceBatch:
        """The oldest pieces whose states have arrived."""
        # With cached_property, messages would take a line of functools for the user's.
        if self._next_batch is None:
            with tf.name_scope(self._scope):
                self._next_batch = NextQueuedSequenceBatch(self)
        return self._next_batch

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Any:
        """The op that refuses new sequences. Those that wait go on, unless they are cancelled."""
        with tf.name_scope(name, "SQSSClose"):
            if not cancel_pending_enqueues:
                with tf.control_dependencies([self._places.close()]):
                    return self._barrier.close()
            # Cancelling a Barrier that is closed and has no incomplete entry never returns.
            is_done = self._places.is_closed() & tf.equal(self._barrier.incomplete_size(), 0)
            cancel = tf.cond(is_done, tf.no_op, lambda: self._barrier.close(True))
            with tf.control_dependencies([is_done]):
                return tf.group(cancel, self._places.close(True))

    def add_runner(self, num_threads: int) -> None:
        """Adds a QueueRunner that runs `prefetch_op`."""
        runner = tf.train.QueueRunner(
            self._places,
            [self._prefetch_op] * num_threads,
            close_op=self.close(),
            cancel_op=self.close(cancel_pending_enqueues=True),
            queue_closed_exception_types=(tf.errors.OutOfRangeError, tf.errors.CancelledError),
        )
        tf.train.add_queue_runner(runner)

    def take(self) -> tuple[tf.Tensor, tf.Tensor, dict[str, Any]]:
        """The insertion indices, the keys and the components of a batch of pieces."""
        indices, keys, components = self._barrier.take_many(
            self._batch_size, self._allow_small_batch
        )
        piece = tf.nest.pack_sequence_as(self._pieces, components)
        ended = tf.count_nonzero(piece["sequence"] + 1 >= piece["sequence_count"], dtype=tf.int32)
        with tf.control_dependencies([self._places.dequeue_many(ended)]):
            indices, keys, piece = tf.nest.map_structure(tf.identity, (indices, keys, piece))
        for group, inputs in ("sequences", self._sequences), ("context", self._context):
            piece[group] = {name: _unpack(piece[group][name], inputs[name]) for name in inputs}
        return indices, keys, piece

    def insert_state(self, name: str, keys: tf.Tensor, values: tf.Tensor) -> tf.Operation:
        """The op that gives the pieces called `keys` their state called `name`."""
        return self._barrier.insert_many(self._indices["states"][name], keys, values)

    def _cut(self, key: tf.Tensor, length: tf.Tensor) -> tuple[tf.Tensor, dict[str, Any]]:
        """The keys of a sequence's pieces, and their components but for the states."""
        steps = self._num_unroll
        padded = _checked_length(self._sequences, steps)
        message = "A sequence needs a step, and at least input_length. Its steps and input_length:"
        with tf.control_dependencies(
            [tf.Assert(padded >= tf.maximum(length, 1), [message, padded, length])]
        ):
            count = padded // steps
        numbers = tf.range(count)
        as_text = functools.partial(tf.as_string, width=5, fill="0")
        keys = tf.string_join([as_text(numbers), "_of_", as_text(count), ":", key])

        def cut(sequence: Any) -> tf.Tensor:
            if isinstance(sequence, tf.SparseTensor):
                sequence = tf.serialize_many_sparse(sequence)
            return tf.reshape(sequence, [count, steps, *_known_shape(sequence, 1)])

        def repeat(value: Any) -> tf.Tensor:
            if isinstance(value, tf.SparseTensor):
                value = tf.serialize_sparse(value)
            return tf.broadcast_to(value, [count, *_known_shape(value, 0)])

        return keys, {
            "next_key": tf.concat([keys[1:], [LAST_KEY_PREFIX + key]], 0),
            "length": tf.clip_by_value(length - numbers * steps, 0, steps),
            "total_length": repeat(length),
            "sequence": numbers,
            "sequence_count": repeat(count),
            "sequences": {name: cut(value) for name, value in self._sequences.items()},
            "context": {name: repeat(value) for name, value in self._context.items()},
        }

    def _insert(self, keys: tf.Tensor, components: list[tf.Tensor], capacity: Any) -> Any:
        checks = [keys, *components]
        if capacity is not None and tf.is_tensor(self._batch_size):
            message = f"A capacity of {capacity} sequences cannot fill a batch of"
            checks.append(tf.Assert(self._batch_size <= capacity, [message, self._batch_size]))
        with tf.control_dependencies(checks):
            step = self._places.enqueue(0)
        # The first insertion makes the entries, so that they all get one insertion index.
        states = set(self._indices["states"].values())
        for index in sorted(range(len(components)), key=states.__contains__):
            with tf.control_dependencies([step]):
                # The watchdog tells the states from the other components by this name.
                name = "insert_initial_state" if index in states else None
                targets = keys[:1] if index in states else keys
                step = self._barrier.insert_many(index, targets, components[index], name)
        return tf.group(step, name="StateSaverPrefetchOp")


def batch_sequences_with_states(
    input_key: Any,
    input_sequences: Tensors,
    input_context: Tensors,
    input_length: Any,
    initial_states: Tensors,
    num_unroll: int,
    batch_size: Any,
    num_threads: int = 3,
    capacity: int = 1000,
    allow_small_batch: bool = True,
    pad: bool = True,
    make_keys_unique: bool = False,
    make_keys_unique_seed: int | None = None,
    name: str | None = None,
) -> NextQueuedSequenceBatch:
    """The batches of a `SequenceQueueingStateSaver` that a QueueRunner fills.

    `pad` extends the sequences to a multiple of `num_unroll`; `input_length` may then be None, for
    their length before that. `make_keys_unique` adds a random number to each key.
    """
    with tf.name_scope(name, "batch_sequences_with_states"):
        sequences = _as_tensors(input_sequences, "sequences")
        if pad:
            length, sequences = _padding(sequences, num_unroll)
            input_length = length if input_length is None else input_length
        elif input_length is None:
            input_length = _checked_length(sequences, num_unroll)
        if make_keys_unique:
            number = tf.random_uniform([], 0, 10**8, tf.int32, make_keys_unique_seed)
            input_key = tf.string_join([input_key, tf.as_string(number)])
        saver = SequenceQueueingStateSaver(
            batch_size,
            num_unroll,
            input_length,
            input_key,
            sequences,
            input_context,
            initial_states,
            capacity,
            allow_small_batch,
        )
        for part in "incomplete", "ready":
            size = getattr(saver.barrier, f"{part}_size")()
            tf.summary.scalar(f"queue/{saver.name}/{part}_size", tf.cast(size, tf.float32))
        saver.add_runner(num_threads)
        return saver.next_batch


def _as_tensors(values: Tensors | None, argument: str) -> dict[str, Any]:
    if values is not None and not isinstance(values, Mapping):
        raise TypeError(f"{argument} must be a dict, not {values!r}")
    for name in values or {}:
        if not isinstance(name, str):
            raise TypeError(f"The keys of {argument} must be strings, not {name!r}")
        if ":" in name:
            raise ValueError(f"{argument} has the key {name!r}: take the colon out")
    return {k: tf.convert_to_tensor_or_sparse_tensor(v) for k, v in (values or {}).items()}


def _known_shape(tensor: tf.Tensor, start: int) -> list[int]:
    if not tensor.shape[start:].is_fully_defined():
        raise ValueError(f"Every dimension but time must be known: {tensor}")
    return tensor.shape[start:].as_list()


def _shared_length(sequences: Tensors) -> tf.Tensor:
    """The first dimension of the dense sequences, or else the longest among the sparse ones."""
    if not sequences:
        raise ValueError("There must be at least one sequence")
    dense = [value for value in sequences.values() if not isinstance(value, tf.SparseTensor)]
    lengths = tf.stack([tf.shape(value)[0] for value in dense or sequences.values()])
    longest = tf.reduce_max(lengths)
    message = "The sequences of an example are cut together, so they need one length. They have"
    is_fine = tf.reduce_all(tf.equal(lengths, longest)) if dense else True
    with tf.control_dependencies([tf.Assert(is_fine, [message, lengths])]):
        return tf.identity(longest)


def _checked_length(sequences: Tensors, num_unroll: int) -> tf.Tensor:
    length = _shared_length(sequences)
    message = tf.strings.format(
        "The length of the sequences should be a multiple of: {}, but saw value: {}. "
        "Consider setting pad=True.",
        [num_unroll, length],
    )
    with tf.control_dependencies([tf.Assert(tf.equal(length % num_unroll, 0), [message])]):
        return tf.identity(length)


def _padding(sequences: Tensors, num_unroll: int) -> tuple[tf.Tensor, dict[str, Any]]:
    """The sequences' length, and the sequences with zeros up to a multiple of `num_unroll`."""
    length = _shared_length(sequences)
    missing = -length % num_unroll

    def pad(value: Any) -> Any:
        if isinstance(value, tf.SparseTensor):
            shape = tf.concat([[tf.cast(length + missing, tf.int64)], value.dense_shape[1:]], 0)
            return tf.SparseTensor(value.indices, value.values, shape)
        zeros = tf.zeros(tf.concat([[missing], tf.shape(value)[1:]], 0), value.dtype)
        return tf.concat([value, zeros], 0)

    return length, {name: pad(value) for name, value in sequences.items()}


def _unpack(batch: tf.Tensor, original: Any) -> Any:
    """A batch of the Barrier's, as a SparseTensor again if it went in as one."""
    if not isinstance(original, tf.SparseTensor):
        return batch
    indices, values, shape = tf.raw_ops.DeserializeSparse(
        serialized_sparse=batch, dtype=original.dtype
    )
    if (rank := original.shape.rank) is not None:
        indices.set_shape([None, rank + 1])
        shape.set_shape([rank + 1])
    return tf.SparseTensor(indices, values, shape)


SHIMS = [
    Alias(
        "tensorflow.contrib.training.python.training.sequence_queueing_state_saver",
        __name__,
        "tf.data.Dataset.window with a stateful tf.keras.layers.RNN",
    )
]
