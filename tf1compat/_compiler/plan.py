"""A pipeline as an immutable tree of stages. Every element is a flat tuple of dense tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._graph.fronts import Split
from tf1compat._graph.function import Function, Specs
from tf1compat.data._arguments import Seeds
from tf1compat.data._pool import Pool
from tf1compat.data._readers import Reader


@dataclass(frozen=True, eq=False)
class Plan:
    """A stream of elements.

    Attributes:
        origin: The op of the script's graph that this stage stands for.
    """

    origin: tf.Operation

    @property
    def children(self) -> tuple[Plan, ...]:
        """The streams that this one is made from."""
        return ()

    def with_children(self, children: tuple[Plan, ...]) -> Plan:
        """The same stage, made from other streams."""
        return self

    @property
    def specs(self) -> Specs:
        """What is known of each component of an element."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Count(Plan):
    """The values of a CountUpTo op, or without one, of an endless counter."""

    counter: tf.Operation | None = None

    @property
    def specs(self) -> Specs:
        return (tf.TensorSpec([], self.counter.outputs[0].dtype if self.counter else tf.int64),)


@dataclass(frozen=True, eq=False)
class Unary(Plan):
    """A stream that is made from one other."""

    input: Plan

    @property
    def children(self) -> tuple[Plan, ...]:
        return (self.input,)

    def with_children(self, children: tuple[Plan, ...]) -> Plan:
        return replace(self, input=children[0])

    @property
    def specs(self) -> Specs:
        return self.input.specs


@dataclass(frozen=True, eq=False)
class Epochs(Unary):
    """A producer's whole list, once for each value of a `Count`. `rows` takes no arguments."""

    rows: Function
    shuffle: bool
    seeds: Seeds | None

    @property
    def specs(self) -> Specs:
        return self.rows.specs


@dataclass(frozen=True, eq=False)
class Read(Unary):
    """The records of the named files, as (key, record) or (record,).

    Attributes:
        up_to: None for single records, 0 for vectors of any length, or a `read_up_to` size.
        readers: How many files are open at once, their records taken in turn.
        record_bytes: The size of a typical record, where it could be found out.
        expected_files: The names, if the graph holds them. They are only a hint.
        names_early: Whether it may take names before it has seen the end of a file, in a Session.
        names_at_once: The most names that it then takes in one step.
        records_ahead: Only after a block of fewer records may it go on to the next file unasked.
        reads_ahead: Whether a thread reads the next block meanwhile, in a Session.
        as_bytes: If not 0, each record is a uint8 vector of this length instead of a string.
        in_session: Whether a Session's own threads run it, so that nothing saves it or sends it.
    """

    reader: Reader
    keys: bool
    up_to: int | None = None
    readers: int = 1
    record_bytes: int | None = None
    expected_files: tuple[bytes, ...] = field(default=(), repr=False)
    names_at_once: int = 1
    records_ahead: int = 1
    reads_ahead: bool = False
    names_early: bool = False
    as_bytes: int = 0
    in_session: bool = False

    @property
    def specs(self) -> Specs:
        shape: list[int | None] = [] if self.up_to is None else [None]
        if self.as_bytes:
            return (tf.TensorSpec([*shape, self.as_bytes], tf.uint8),)
        return (tf.TensorSpec(shape, tf.string),) * (1 + self.keys)


@dataclass(frozen=True, eq=False)
class Map(Unary):
    """Preprocessing. The order of the elements is kept, however many threads there are.

    Attributes:
        capacity: The capacity of the queue that it fills, which is how far TF1 worked ahead.
        window: How many elements it may work on ahead of its consumer, if more than `threads`.
        vectorized: Whether each element is a chunk of the script's rows.
        retries_rows: Whether a chunk that fails is processed again, one row at a time.
        is_survivable: Whether its runner has other threads, which go on after an error because
            there is no Coordinator to stop them.
        spare_threads: How many of those run this same stage, which survives as many errors.
        cached: The same function in parts, if the cache keeps the results of its fronts.
    """

    function: Function
    threads: int = 1
    capacity: int = 1
    vectorized: bool = False
    retries_rows: bool = False
    is_survivable: bool = False
    spare_threads: int = 0
    window: int = 1
    cached: Split | None = None

    @property
    def specs(self) -> Specs:
        return self.function.specs

    @property
    def shows_order(self) -> bool:
        """Whether the script can observe in which order, or when, rows are processed."""
        is_reproducible = self.threads == 1 and self.function.is_seeded
        return is_reproducible or bool(self.function.kinds & ops.OBSERVABLE)


@dataclass(frozen=True, eq=False)
class Filter(Unary):
    """The elements whose last component is true, without that component."""

    @property
    def specs(self) -> Specs:
        return self.input.specs[:-1]


@dataclass(frozen=True, eq=False)
class Unbatch(Unary):
    """The rows of each element, one by one."""

    @property
    def specs(self) -> Specs:
        return tuple(tf.TensorSpec(spec.shape[1:], spec.dtype) for spec in self.input.specs)


@dataclass(frozen=True, eq=False)
class Batch(Unary):
    """Groups of `size` rows. With `partial`, the last may be short; otherwise it is dropped.

    Attributes:
        least: None for the script's own batches. Chunks, whose size the script cannot observe, may
            shrink to this many rows where the rows turn out to be large.
    """

    size: int
    partial: bool
    pad: bool = False
    least: int | None = None

    @property
    def specs(self) -> Specs:
        return _batched(self.input.specs, None if self.partial else self.size)


@dataclass(frozen=True, eq=False)
class Rebatch(Unary):
    """`Batch` of `Unbatch`, without handling single rows.

    Attributes:
        aligned: The input has this size already, so at most its last element has to go.
        least: As in `Batch`.
    """

    size: int
    partial: bool
    aligned: bool = False
    least: int | None = None

    @property
    def specs(self) -> Specs:
        return _batched(Unbatch(self.origin, self.input).specs, None if self.partial else self.size)


Chunks = Batch | Rebatch


@dataclass(frozen=True, eq=False)
class Bucket(Unary):
    """Batches of rows that share their last component, as (bucket, *other components)."""

    sizes: tuple[int, ...]
    partial: bool
    pad: bool

    @property
    def specs(self) -> Specs:
        size = None if self.partial or len(set(self.sizes)) > 1 else self.sizes[0]
        return (tf.TensorSpec([], tf.int32), *_batched(self.input.specs[:-1], size))


@dataclass(frozen=True, eq=False)
class Shuffle(Unary):
    """A RandomShuffleQueue of single rows.

    Attributes:
        pool: The most rows that it holds: `capacity`, or fewer in position format 1.
        batch: The most rows that one dequeue takes.
        length_probe: A cheap stream as long as the input. If that turns out to be short, the
            shuffle can give TF1's own seeded order.
        in_session: As in `Read`.
    """

    pool: int
    minimum: int
    capacity: int
    seeds: Seeds | None
    length_probe: Plan | None = None
    batch: int = 1
    in_session: bool = False

    @property
    def sizes(self) -> Pool:
        """The sizes, as `tf1compat.data` takes them."""
        return Pool(self.pool, self.minimum, self.batch)


@dataclass(frozen=True, eq=False)
class ShuffleChunks(Unary):
    """A RandomShuffleQueue that takes in and lets out a chunk of rows at a time.

    Attributes:
        in_place: Whether its pool is in variables, which no checkpoint would hold.
        length_probe: As in `Shuffle`, for a pool that is in place.
    """

    sizes: Pool
    seeds: Seeds | None = None
    in_place: bool = False
    length_probe: Plan | None = None

    @property
    def specs(self) -> Specs:
        return _batched(Unbatch(self.origin, self.input).specs, None)


@dataclass(frozen=True, eq=False)
class Prefetch(Unary):
    """A FIFOQueue between two runners, which lets them work at the same time."""

    size: int


@dataclass(frozen=True, eq=False)
class Shared(Unary):
    """A stream for which several consumers compete. Equal `origin`s mean one iterator."""


@dataclass(frozen=True, eq=False)
class Remote(Unary):
    """A stream that tf.data service workers produce, in no particular order."""

    service: str


@dataclass(frozen=True, eq=False)
class Nary(Plan):
    """A stream that is made from several others."""

    inputs: tuple[Plan, ...]

    @property
    def children(self) -> tuple[Plan, ...]:
        return self.inputs

    def with_children(self, children: tuple[Plan, ...]) -> Plan:
        return replace(self, inputs=children)


@dataclass(frozen=True, eq=False)
class Zip(Nary):
    """One element of every input at a time, until the first of them ends."""

    @property
    def specs(self) -> Specs:
        return tuple(spec for plan in self.inputs for spec in plan.specs)


@dataclass(frozen=True, eq=False)
class Join(Nary):
    """The elements of all inputs, mixed, until the last of them ends."""

    @property
    def specs(self) -> Specs:
        columns = zip(*(plan.specs for plan in self.inputs), strict=True)
        return tuple(first.most_specific_common_supertype(rest) for first, *rest in columns)


def _batched(specs: Specs, size: int | None) -> Specs:
    axis = tf.TensorShape([size])
    return tuple(tf.TensorSpec(axis.concatenate(spec.shape), spec.dtype) for spec in specs)


def walk(plan: Plan) -> Iterator[Plan]:
    """The stage and everything upstream of it."""
    yield plan
    for child in plan.children:
        yield from walk(child)


def functions(plan: Plan) -> Iterator[Function]:
    """All the preprocessing in the plan."""
    for stage in walk(plan):
        if isinstance(stage, Map):
            yield stage.function
        elif isinstance(stage, Epochs):
            yield stage.rows


def map_children(plan: Plan, change: Callable[[Plan], Plan]) -> Plan:
    """The stage with `change` applied to its inputs; the same object if nothing changed."""
    children = tuple(map(change, plan.children))
    return plan if children == plan.children else plan.with_children(children)


def bottom_up(plan: Plan, rule: Callable[[Plan], Plan]) -> Plan:
    """Applies the rule to every stage, after its inputs."""
    return rule(map_children(plan, lambda child: bottom_up(child, rule)))


def top_down(plan: Plan, rule: Callable[[Plan], Plan]) -> Plan:
    """Applies the rule to every stage, and then to the inputs of what it returned."""
    return map_children(rule(plan), lambda child: top_down(child, rule))
