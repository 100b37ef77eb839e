"""A shuffle pool that grows to its capacity while rows are already leaving it.

`Dataset.shuffle` fills its whole buffer first. Here each arriving row either gets a new slot, or
replaces the row in a random slot, which leaves. Both choices depend only on the row's number and
the seed. A scan therefore handles any number of rows in one step, and the order does not depend on
how the rows were grouped or stored.

A step copies the pool. Rows that are large or vary in shape are boxed: each goes into an Optional,
and only the handle is copied.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, TypeAlias

import tensorflow.compat.v2 as tf

from tf1compat._tf.datasets import map_dataset
from tf1compat.data import _grouping
from tf1compat.data._arguments import as_written
from tf1compat.data._producers import PHILOX, permute

Prefetch: TypeAlias = Callable[[tf.data.Dataset, int], tf.data.Dataset]

ARRIVALS_PER_DEPARTURE = 8
# To spread the cost of its copy, a step waits for this fraction of the pool in new rows. Boxed rows
# may be large, and two steps of them are held besides the pool.
_STEPS_PER_POOL = 8
_STEPS_PER_BOXED_POOL = 32
_MOST_ROWS_PER_CHUNK = 256
# Rows are copied with the pool if a box would be as large, or if they and the pool are small.
_BOX_BYTES = 256
_SMALL_ROW_BYTES = 2**13
_SMALL_POOL_BYTES = 2**23


@dataclasses.dataclass(frozen=True)
class Pool:
    """The sizes of a RandomShuffleQueue, and of the batches that are taken from it."""

    capacity: int
    minimum: int
    batch: int

    @property
    def first_fill(self) -> int:
        """How many rows have arrived when the first batch has left."""
        return max(self.minimum, 1) + self.batch

    def size_after(self, arrived: tf.Tensor) -> tf.Tensor:
        """How many rows the pool holds when so many have arrived."""
        later = tf.maximum(arrived - self.first_fill, 0)
        start = tf.minimum(arrived, self.first_fill - self.batch)
        return tf.minimum(start + later - later // ARRIVALS_PER_DEPARTURE, self.capacity)

    def can_copy(self, row_bytes: int | None) -> bool:
        """Whether rows of this size are cheaper to copy with the pool than to box."""
        if row_bytes is None or row_bytes > _SMALL_ROW_BYTES:
            return False
        return row_bytes <= _BOX_BYTES or row_bytes * self.capacity <= _SMALL_POOL_BYTES


def mix_rows(
    rows: tf.data.Dataset,
    pool: Pool,
    keys: tf.data.Dataset,
    row_bytes: int | None,
    ahead: Prefetch | None,
) -> tf.data.Dataset:
    """Elements of any kind, in the order in which they leave the pool.

    Args:
        rows: The elements.
        pool: The sizes.
        keys: Endless random seeds, of which each step takes one.
        row_bytes: The size of a typical row that holds strings, if it is known.
        ahead: What prepares the next step while the rows of this one are consumed, if anything.
    """
    spec = rows.element_spec
    is_copied = pool.can_copy(_dense_bytes(spec, row_bytes))

    def store(*row: Any) -> tuple[tf.Tensor, ...]:
        if is_copied:
            return tuple(tf.nest.flatten(row))
        box = tf.experimental.Optional.from_value(row if type(spec) is tuple else row[0])
        return tuple(tf.nest.flatten(box, expand_composites=True))

    def load(*parts: tf.Tensor) -> Any:
        if is_copied:
            return tf.nest.pack_sequence_as(spec, parts)
        box = tf.nest.pack_sequence_as(tf.OptionalSpec(spec), parts, expand_composites=True)
        return box.get_value()

    stored = map_dataset(rows, store)
    steps = _STEPS_PER_POOL if is_copied else _STEPS_PER_BOXED_POOL
    size = max(min(pool.capacity // steps, _MOST_ROWS_PER_CHUNK), 1)
    # Blank rows go first, so that a chunk ends with the last row that the first batch waits for.
    blanks = -pool.first_fill % size
    padding = map_dataset(
        tf.data.Dataset.range(blanks),
        lambda _: tuple(_grouping.blank(part.shape, part.dtype) for part in stored.element_spec),
    )
    chunks = _grouping.batch(padding.concatenate(stored), size, pad=False, allow_smaller=True)
    mixed = mix_chunks(chunks, pool, keys, steps, blanks)
    return map_dataset((ahead(mixed, 1) if ahead else mixed).unbatch(), load)


def mix_chunks(
    chunks: tf.data.Dataset,
    pool: Pool,
    keys: tf.data.Dataset,
    steps_per_pool: int = _STEPS_PER_POOL,
    skipped: int = 0,
) -> tf.data.Dataset:
    """`mix_rows` for tuples of tensors that hold rows of static shapes, but the first `skipped`."""

    def release(released: tf.Tensor, arrived: tf.Tensor) -> tf.Tensor:
        step_end = released + pool.size_after(released) // steps_per_pool
        first_end = pool.first_fill + skipped
        is_due = arrived >= tf.where(released < first_end, tf.cast(first_end, tf.int64), step_end)
        return tf.where(is_due, arrived, released)

    def step(state: Any, element: Any) -> Any:
        (held, arrived), ((chunk, is_last), key) = state, element
        if skipped:
            chunk = tuple(part[tf.maximum(-arrived, 0) :] for part in chunk)
            arrived = tf.maximum(arrived, 0)
        count = tf.shape(chunk[0], tf.int64)[0]
        slots, replaces = choose_slots(pool, arrived, count, key)
        held, leaving = _exchange(held, chunk, slots, replaces, is_last, key)
        return (held, arrived + count), leaving

    # With a known length at the start, `scan` would trace its function a second time.
    empty = tuple(
        tf.compat.v1.placeholder_with_default(part, [None, *part.shape[1:]])
        for part in _grouping.no_rows(chunks.element_spec)
    )
    start = empty, tf.constant(-skipped, tf.int64)
    groups = tf.data.Dataset.zip((_grouping.regroup(chunks, release), keys))
    return groups.scan(start, as_written(step))


def choose_slots(
    pool: Pool, first: tf.Tensor, count: tf.Tensor, key: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The slots of `count` rows from number `first` on, and whether each replaces another row."""
    sizes = pool.size_after(first + tf.range(count + 1))
    before = sizes[:-1]
    # Each row takes one 128-bit block of the generator, which its number selects.
    blocks = tf.raw_ops.StatelessRandomUniformFullIntV2(
        shape=[count, 2],
        key=[tf.cast(key, tf.uint64)],
        counter=tf.cast(tf.stack([first, 0]), tf.uint64),
        alg=PHILOX,
        dtype=tf.int64,
    )
    replaces = tf.equal(sizes[1:], before)
    slots = tf.where(replaces, blocks[:, 0] % tf.maximum(before, 1), before)
    return tf.cast(slots, tf.int32), replaces


def _exchange(
    held: tuple[tf.Tensor, ...],
    chunk: tuple[tf.Tensor, ...],
    slots: tf.Tensor,
    replaces: tf.Tensor,
    is_last: tf.Tensor,
    key: tf.Tensor,
) -> tuple[tuple[tf.Tensor, ...], tuple[tf.Tensor, ...]]:
    """The pool after the chunk's rows have taken their slots in turn, and the rows that left.

    After the last chunk, the whole pool leaves too.
    """
    earlier = earlier_in_same_slot(slots)
    places = tf.cumsum(tf.cast(replaces, tf.int32), exclusive=True)
    from_pool, from_chunk = (
        tf.where(replaces & is_so)[:, 0] for is_so in (earlier < 0, earlier >= 0)
    )
    size, count = tf.shape(held[0])[0], tf.size(from_pool) + tf.size(from_chunk)
    drained = tf.range((size + tf.size(slots) - count) * tf.cast(is_last, tf.int32))
    sources = (
        tf.gather(slots, from_pool),
        tf.gather(earlier, from_chunk),
        permute(drained, (key, 1), 0),
    )
    targets = [tf.gather(places, from_pool), tf.gather(places, from_chunk), count + drained]
    kept, leaving, old_slots = [], [], tf.range(size)
    for old, new in zip(held, chunk, strict=True):
        # Of the rows that share a slot, `dynamic_stitch` keeps the last.
        kept.append(tf.dynamic_stitch([old_slots, slots], [old, new]))
        parts = list(map(tf.gather, (old, new, kept[-1]), sources))
        leaving.append(tf.dynamic_stitch(targets, parts))
    return tuple(kept), tuple(leaving)


def earlier_in_same_slot(slots: tf.Tensor) -> tf.Tensor:
    """For each entry, the index of the nearest equal one before it, or -1."""
    ordered, indices = tf.math.top_k(slots, tf.size(slots))  # Equal entries keep their order.
    previous_slot, previous_index = (tf.concat([[-1], v], 0)[:-1] for v in (ordered, indices))
    earlier = tf.where(tf.equal(ordered, previous_slot), previous_index, -1)
    return tf.gather(earlier, tf.math.invert_permutation(indices))


def _dense_bytes(spec: Any, with_strings: int | None) -> int | None:
    """The size of a row that consists of plain tensors of static shapes, else None."""
    total = 0
    for part in tf.nest.flatten(spec):
        if not (isinstance(part, tf.TensorSpec) and part.shape.is_fully_defined()):
            return None
        if part.dtype == tf.string and with_strings:
            total = max(total, with_strings)
        elif part.dtype.is_floating or part.dtype.is_integer or part.dtype.is_bool:
            total += part.shape.num_elements() * part.dtype.size
        else:
            return None
    return total or None
