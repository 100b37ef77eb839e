"""Keeps the results of a function's fronts in TensorFlow's hash tables.

A hit runs no Python and copies no value. Nothing is ever evicted: every row comes once in each
epoch, so one is worth as much as another, and an eviction would only add work.
"""

from __future__ import annotations

import functools
import secrets
from collections.abc import Callable, Hashable, Sequence

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler.backends.cache_admission import Admission, ExitGate
from tf1compat._graph.fronts import Front, Split
from tf1compat._graph.function import Function
from tf1compat._tf import datasets
from tf1compat._tf.session_config import numpy_function

# Builds the ops of a function inside a dataset's function.
Call = Callable[[Sequence[tf.Tensor]], list[tf.Tensor]]

# What an entry and each of its tensors take besides their values: table nodes, headers, alignment.
_ENTRY_BYTES, _TENSOR_BYTES, _STRING_BYTES = 2560, 256, 64
# The allocator leaves gaps between large blocks, which come to one byte in this many.
_BYTES_PER_GAP = 8
_ABSENT = -1


class Cache:
    """The stores of one back end's datasets. Fronts with the same ops share a store."""

    def __init__(self) -> None:
        self._stores: dict[Hashable, _Store] = {}

    def caller(self, parts: Split, caller: Callable[[Function], Call]) -> Call:
        """What builds the whole function. `caller` does the same for each of its parts."""
        fronts = [self._front_caller(front, caller) for front in parts.fronts]
        rest = caller(parts.rest)
        return lambda row: rest([*row, *(value for front in fronts for value in front(row))])

    def _front_caller(self, front: Front, caller: Callable[[Function], Call]) -> Call:
        if front.signature not in self._stores:
            self._stores[front.signature] = _Store()
        store, key_of = self._stores[front.signature], caller(front.key)
        compute = caller(_with_whole_pictures(front))

        def call(row: Sequence[tf.Tensor]) -> list[tf.Tensor]:
            (key,) = key_of(row)
            return store.get(key, compute, front.function.specs)

        return call


def as_text(key: tf.Tensor) -> tf.Tensor:
    """The key as a string."""
    return key if key.dtype == tf.string else tf.as_string(key)


def entry_bytes(key: tf.Tensor, values: Sequence[tf.Tensor], *more_bytes: tf.Tensor) -> tf.Tensor:
    """Builds the op that gives the memory which these results would take in the cache."""
    sizes = list(more_bytes)
    for tensor in (key, *values):
        is_text = tensor.dtype == tf.string
        sizes.append(tf.size(tensor, tf.int64) * (_STRING_BYTES if is_text else tensor.dtype.size))
        if is_text:
            sizes.append(tf.reduce_sum(tf.cast(tf.strings.length(tensor), tf.int64)))
    total = tf.add_n(sizes)
    return total + total // _BYTES_PER_GAP + (_ENTRY_BYTES + _TENSOR_BYTES * len(values))


def _with_whole_pictures(front: Front) -> Function:
    """The front with a second argument, which is True if its results are going to be kept.

    Later epochs take other crops, so only a picture that is not kept may be decoded in part.
    """
    function, switches = front.function, [op.outputs[0] for op in front.partial_decodes]
    with function.inputs[0].graph.as_default():
        is_kept = tf.compat.v1.placeholder(tf.bool, [], "tf1compat_is_kept")
        changes = {switch.name: tf.logical_and(switch, ~is_kept) for switch in switches}
    wider = Function((*function.inputs, is_kept), function.outputs, function.effects, function.done)
    return wider.replacing(changes) if changes else wider


class Table:
    """A hash table that lives as long as a dataset or an iterator refers to it."""

    def __init__(self, key: tf.DType, value: tf.DType) -> None:
        with tf.init_scope(), tf.device("/cpu:0"):
            self._handle = tf.raw_ops.AnonymousMutableHashTable(key_dtype=key, value_dtype=value)

    def find(self, key: tf.Tensor, default: tf.Tensor) -> tf.Tensor:
        """Builds the op that looks one key up."""
        value = tf.raw_ops.LookupTableFindV2(
            table_handle=self._handle, keys=key, default_value=default
        )
        value.set_shape([])
        return value

    def insert(self, key: tf.Tensor, value: tf.Tensor) -> tf.Operation:
        """Builds the op that sets one key's value."""
        return tf.raw_ops.LookupTableInsertV2(table_handle=self._handle, keys=key, values=value)

    def size(self) -> tf.Tensor:
        """Builds the op that counts the keys."""
        return tf.raw_ops.LookupTableSizeV2(table_handle=self._handle)


class _Store:
    """The results of one front. Keys are compared in full.

    An entry is an Optional, which refers to tensors without copying them. Only a table with
    integer keys can hold those, so each key leads to a number first.
    """

    def __init__(self) -> None:
        self._numbers = Table(tf.string, tf.int64)
        self._entries = Table(tf.int64, tf.variant)
        # Its one value is the number of misses to let pass before asking for memory again.
        self._pause = Table(tf.int64, tf.int64)
        self._salt = _salt()
        self._admission = Admission(_config.current().cache)
        self._gate = ExitGate()

    def get(self, key: tf.Tensor, compute: Call, specs: Sequence[tf.TensorSpec]) -> list[tf.Tensor]:
        """Builds the ops that find the key's results, or compute them and perhaps keep them."""
        text = as_text(key)
        number = self._numbers.find(text, _integer(_ABSENT))

        def miss() -> tf.Tensor:
            pause = self._pause.find(_integer(0), _integer(0))
            self._pause.insert(_integer(0), pause - 1)
            values = compute([tf.identity(key), pause <= 0])
            unkept = _entry(values, tf.zeros([1], tf.int64))
            offer = functools.partial(self._offer, text, values, unkept)
            return self._gate.replace_if(pause <= 0, unkept, offer)

        found = self._entries.find(number, tf.raw_ops.OptionalNone())
        *values, _ = tf.raw_ops.OptionalGetValue(
            optional=datasets.replace_if(tf.equal(number, _ABSENT), found, miss),
            output_types=[*(spec.dtype for spec in specs), tf.int64],
            output_shapes=[*(spec.shape for spec in specs), [1]],
        )
        return values

    def _offer(self, key: tf.Tensor, values: list[tf.Tensor], unkept: tf.Tensor) -> tf.Tensor:
        fingerprint = tf.bitwise.bitwise_xor(
            tf.strings.to_hash_bucket_fast(key, tf.int64.max), self._salt
        )
        request = [fingerprint, entry_bytes(key, values)]
        number, ticket, pause = numpy_function(self._admission.decide, request, [tf.int64] * 3)
        number.set_shape([])
        ticket.set_shape([1])
        pause.set_shape([])
        self._pause.insert(_integer(0), pause)

        def keep() -> tf.Tensor:
            # A slice may share the buffer of a larger tensor, which would stay in memory uncounted.
            entry = _entry([tf.raw_ops.DeepCopy(x=value) for value in values], ticket)
            with tf.control_dependencies([self._entries.insert(number, entry)]):
                self._numbers.insert(key, number)
            return entry

        return datasets.replace_if(number > 0, unkept, keep)


def _salt() -> tf.Tensor:
    """A number that differs for each Session: all ask one `Admission`, but each has its own tables.

    Python draws it, because `enable_op_determinism` forbids a random op with no seed.
    """
    with tf.init_scope(), tf.device("/cpu:0"):
        if tf.executing_eagerly():
            return _integer(0)
        salt = numpy_function(lambda: np.int64(secrets.randbits(63)), [], tf.int64)
        return tf.reshape(salt, [])


def _entry(values: Sequence[tf.Tensor], ticket: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.OptionalFromValue(components=[*values, ticket])


def _integer(value: int) -> tf.Tensor:
    return tf.constant(value, tf.int64)
