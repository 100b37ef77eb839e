"""Builds the dataset for a Plan out of the building blocks of `tf1compat.data`."""

from __future__ import annotations

import dataclasses
import functools
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan, shapes
from tf1compat._compiler.backends import pool, reading
from tf1compat._compiler.backends.caching import Cache, Call
from tf1compat._compiler.backends.chunking import (
    ChunkSize,
    Guard,
    map_or_retry,
    rebatch_adaptively,
    with_specs,
)
from tf1compat._compiler.plan import Plan
from tf1compat._graph.function import Function, Specs
from tf1compat._tf import datasets
from tf1compat.data import _batching, _grouping, _producers, _shuffling, _shuffling_format1
from tf1compat.data._arguments import as_written
from tf1compat.data._positions import is_format1
from tf1compat.data._producers import FOREVER

Dataset: TypeAlias = tf.data.Dataset

_QUICK_FILL_BYTES = 2**24


class Lowering:
    """Lowers plans. A subclass says how its datasets reach the world around them."""

    keeps_one_order = False
    # A Session's consumer goes on after an error, to get the rows that the error overtook.
    runs_in_session = False

    def capture(self, name: str) -> tf.Tensor:
        """The value of a large constant, or the handle of a table or variable, of the script."""
        raise NotImplementedError

    def count_range(self, counter: tf.Operation) -> tuple[Any, Any]:
        """The first value of a CountUpTo op, and its limit."""
        raise NotImplementedError

    def share(self, stage: plan.Shared) -> Any:
        """The one iterator over `stage.input` that all its consumers take from."""
        raise NotImplementedError

    def entropy(self) -> int | None:
        """A seed for one shuffle that the script left unseeded."""
        return None

    def first_epoch(self, stage: plan.Count) -> Any:
        """How many epochs earlier iterators of this run have given."""
        return 0

    def guard(self, stage: plan.Map, may_fail: bool, threads: int) -> Guard:
        """What builds the map of one stage."""
        return Guard()

    def chunk_size(self, stage: plan.Chunks) -> ChunkSize | None:
        """What adapts the size of the stage's chunks to the data, if anything does."""
        return None

    def branch(self, stage: plan.Join, rows: Plan) -> Dataset:
        """One branch of a join, which may end when another has failed."""
        return self.lower(rows)

    def checks_before_taking(self, stage: plan.Shared) -> list[tf.Tensor]:
        """May build ops that end one consumer of a shared input."""
        return []

    def stoppable(self, rows: Dataset) -> Dataset:
        """May let the input of a stage that collects many elements end at a stop."""
        return rows

    def caller(self, stage: plan.Map, function: Function) -> Call:
        """What builds the stage's function, or a part of it. It may add bookkeeping."""
        return lambda arguments: function.call(arguments, self.capture, self.runs_in_session)

    @functools.cached_property
    def _cache(self) -> Cache:
        return Cache()

    def lower(self, stage: Plan) -> Dataset:
        """The dataset of a plan. Its elements are tuples."""
        return getattr(self, "_" + type(stage).__name__.lower())(stage)

    def _count(self, stage: plan.Count) -> Dataset:
        first, limit = self.count_range(stage.counter) if stage.counter else (0, FOREVER)
        return _as_tuples(Dataset.range(first, limit, output_type=stage.specs[0].dtype))

    def _epochs(self, stage: plan.Epochs) -> Dataset:
        assert isinstance(stage.input, plan.Count)
        (rows,) = self._evaluate(stage)
        numbers = _only(self.lower(stage.input).enumerate(self.first_epoch(stage.input)), 0)
        return _as_tuples(
            _producers.epochs(rows, numbers, stage.shuffle, stage.seeds, self.entropy())
        )

    def _evaluate(self, stage: plan.Epochs) -> Any:
        once = datasets.map_dataset(
            Dataset.range(1), lambda _: tuple(stage.rows.call([], self.capture)), inline=False
        )
        return once.get_single_element()

    def _read(self, stage: plan.Read) -> Dataset:
        names = self.file_names(stage, _only(self.lower(stage.input), 0))
        if self.runs_in_session:
            records = reading.read_in_session(stage, names, self.file_recorder(stage))
        else:
            records = reading.read_with_ops(stage, names)
        return records if stage.keys else _as_tuples(records)

    def file_names(self, stage: plan.Read, names: Dataset) -> Dataset:
        """May add bookkeeping to the names that a reader is about to open."""
        return names

    def file_recorder(self, stage: plan.Read) -> Callable[[reading.Progress], object]:
        """What builds the bookkeeping for the files and the records of a reader's block."""
        return lambda _: None

    def _map(self, stage: plan.Map) -> Dataset:
        caller = functools.partial(self.caller, stage)
        call = self._cache.caller(stage.cached, caller) if stage.cached else caller(stage.function)

        def apply(*element: tf.Tensor) -> tuple[tf.Tensor, ...]:
            results = call(element)
            for result, spec in zip(results, stage.specs, strict=True):
                result.set_shape(spec.shape)
            return tuple(results)

        elements = self.map_input(stage, self.lower(stage.input))
        size = self.chunk_size(stage.input) if isinstance(stage.input, plan.Chunks) else None
        # An inline function's errors name no op, which only running it again can make up for.
        inline = stage.function.is_flat and analysis.replayable_maps(stage) is not None
        if stage.retries_rows:
            guard = self.guard(stage, may_fail=True, threads=1)
            mapped = map_or_retry(elements, apply, stage.specs, stage.threads, inline, guard)
        else:
            calls = max(stage.threads, stage.window)
            mapped = self.guard(stage, stage.function.may_fail, calls).map(
                elements, apply, calls, inline
            )
        if size and stage.vectorized:
            mapped = size.results_measured(mapped)
        # An iterator would carry on after the end that a py_func's StopIteration signals.
        return mapped.take(FOREVER) if stage.function.is_opaque else mapped

    def map_input(self, stage: plan.Map, elements: Dataset) -> Dataset:
        """May add bookkeeping to the elements that are about to be preprocessed."""
        return elements

    def _filter(self, stage: plan.Filter) -> Dataset:
        kept = self.lower(stage.input).filter(as_written(lambda *row: row[-1]))
        return datasets.map_dataset(kept, lambda *row: row[:-1])

    def _unbatch(self, stage: plan.Unbatch) -> Dataset:
        chunks = self.lower(stage.input)
        match stage.input:
            case plan.Epochs() | plan.ShuffleChunks() | plan.Read(up_to=0):
                pass  # These give tensors with buffers of their own.
            case _ if self.runs_in_session:
                chunks = datasets.map_dataset(chunks, lambda *chunk: tuple(map(_copy, chunk)))
        return chunks.unbatch()

    def _batch(self, stage: plan.Batch) -> Dataset:
        rows = self.lower(stage.input)
        if stage.size == 1:
            return datasets.map_dataset(rows, lambda *row: tuple(part[None] for part in row))
        if size := self.chunk_size(stage):
            return size.measured(_grouping.batch(rows, stage.size, stage.pad, True, size.rows))
        group = _grouping.batch if self._keeps_rows(stage) else _grouping.dequeue_many
        return with_specs(group(rows, stage.size, stage.pad, stage.partial), stage.specs)

    def _keeps_rows(self, stage: plan.Chunks) -> bool:
        """Whether an unfinished batch has to outlast an error. TF1 dropped the script's own."""
        return self.runs_in_session and analysis.has_rows_after_error(stage)

    def _rebatch(self, stage: plan.Rebatch) -> Dataset:
        chunks = self.lower(stage.input)
        if not stage.aligned:
            chunks = with_specs(chunks, plan.Rebatch(stage.origin, stage.input, 1, True).specs)
            if size := self.chunk_size(stage):
                return with_specs(rebatch_adaptively(chunks, size), stage.specs)
            if self._keeps_rows(stage):
                return with_specs(_grouping.rebatch(chunks, stage.size, stage.partial), stage.specs)
            return chunks.rebatch(stage.size, drop_remainder=not stage.partial)
        is_full = as_written(lambda *chunk: tf.equal(tf.shape(chunk[0])[0], stage.size))
        return with_specs(chunks.filter(is_full), stage.specs)

    def _bucket(self, stage: plan.Bucket) -> Dataset:
        batches = _batching.bucket(
            self.lower(stage.input), lambda *row: row[-1], stage.sizes, stage.pad, stage.partial
        )
        return datasets.map_dataset(
            batches, lambda *batch: (tf.cast(batch[-1][0], tf.int32), *batch[:-1])
        )

    def _pool_input(self, stage: plan.Unary) -> Dataset:
        elements = self.lower(stage.input)
        return elements if isinstance(stage.input, plan.Map) else self.stoppable(elements)

    def _shuffle(self, stage: plan.Shuffle) -> Dataset:
        rows = self._pool_input(stage)
        entropy, is_short = None if stage.seeds else self.entropy(), self._is_short(stage)
        if is_format1():
            return _shuffling_format1.shuffle_rows(rows, stage.pool, stage.seeds, entropy, is_short)
        row_bytes = shapes.known_bytes(stage.input)
        ahead = None if analysis.is_read_ahead_visible(stage.input) else self._read_ahead
        if ahead and not stage.seeds and _fills_quickly(stage):
            return rows.shuffle(stage.capacity, entropy)
        return _shuffling.shuffle_rows(
            rows, stage.sizes, stage.seeds, entropy, is_short, row_bytes, ahead
        )

    def _is_short(self, stage: plan.Shuffle | plan.ShuffleChunks) -> tf.Tensor | None:
        if not stage.length_probe:
            return None
        minimum = stage.sizes.minimum
        # An error in these rows is raised when they are read for good.
        attempts = Dataset.range(minimum + 1), _Unobserved(self).lower(stage.length_probe)
        head = Dataset.zip(attempts).ignore_errors()
        return head.reduce(0, as_written(lambda count, _: count + 1)) <= minimum

    def _shufflechunks(self, stage: plan.ShuffleChunks) -> Dataset:
        chunks = self._pool_input(stage)
        if is_format1():
            return _shuffling_format1.shuffle_chunks(chunks, stage.sizes.capacity, self.entropy())
        if not stage.in_place:
            return _shuffling.shuffle_chunks(chunks, stage.sizes, stage.seeds, self.entropy())
        keys = _shuffling.pool_keys(stage.seeds, self.entropy())
        mixed = pool.mix_in_place(chunks, stage.sizes, keys)
        if not (stage.seeds and stage.length_probe):
            return mixed
        rows = datasets.map_dataset(chunks, lambda *chunk: tuple(map(_copy, chunk))).unbatch()
        is_short = self._is_short(stage)
        return _shuffling.unless_short(mixed, rows, stage.sizes, stage.seeds, is_short, True)

    def _prefetch(self, stage: plan.Prefetch) -> Dataset:
        return self._read_ahead(self.lower(stage.input), stage.size)

    def _read_ahead(self, elements: Dataset, size: int) -> Dataset:
        prefetch = datasets.prefetch_quietly if self.runs_in_session else Dataset.prefetch
        return prefetch(elements, size)

    def _shared(self, stage: plan.Shared) -> Dataset:
        iterator = self.share(stage)

        def take(_: tf.Tensor) -> Any:
            with tf.control_dependencies(self.checks_before_taking(stage)):
                return iterator.get_next()

        taken = datasets.map_dataset(Dataset.range(FOREVER), take)
        return with_specs(taken.take(FOREVER), stage.specs)

    def _zip(self, stage: plan.Zip) -> Dataset:
        zipped = Dataset.zip(tuple(map(self.lower, stage.inputs)))
        return with_specs(zipped, stage.specs)

    def _join(self, stage: plan.Join) -> Dataset:
        branches = [with_specs(self.branch(stage, rows), stage.specs) for rows in stage.inputs]
        if self.keeps_one_order or not analysis.may_block(stage):
            return _batching.join(branches)
        # A py_func or a filter may never give a row, which must not hold up the other branches.
        count = len(branches)
        return Dataset.from_tensor_slices(branches).interleave(
            as_written(lambda branch: branch), count, num_parallel_calls=count, deterministic=False
        )

    def _remote(self, stage: plan.Remote) -> Dataset:
        service = tf.data.experimental.service
        rows = _OnWorkers(self).lower(stage.input)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "To make it possible to preserve tf.data options")
            return rows.apply(service.distribute(service.ShardingPolicy.DYNAMIC, stage.service))


@dataclasses.dataclass
class _Unobserved(Lowering):
    """Lowers as `outer` does, without its bookkeeping."""

    outer: Lowering

    def __post_init__(self) -> None:
        self.runs_in_session = self.outer.runs_in_session

    def capture(self, name: str) -> tf.Tensor:
        return self.outer.capture(name)

    def count_range(self, counter: tf.Operation) -> tuple[Any, Any]:
        return self.outer.count_range(counter)


class _OnWorkers(_Unobserved):
    """Lowers for the tf.data service, whose dispatcher deals out the elements of the source."""

    _PIECES_PER_EPOCH = 256

    def __post_init__(self) -> None:
        self.runs_in_session = False

    def _epochs(self, stage: plan.Epochs) -> Dataset:
        """Cuts each epoch into pieces, so that even a single epoch spreads over the workers."""
        assert isinstance(stage.input, plan.Count)
        (rows,) = self._evaluate(stage)
        count = tf.shape(rows, tf.int64)[0]
        pieces = tf.minimum(count, self._PIECES_PER_EPOCH)
        epochs = FOREVER // self._PIECES_PER_EPOCH
        if stage.input.counter:
            first, limit = self.count_range(stage.input.counter)
            epochs = tf.cast(limit - first, tf.int64)
        # Drawn here, once, because all workers must agree on each epoch's order.
        seeds = stage.seeds or (tf.random.uniform([], 0, FOREVER, tf.int64), 0)

        def piece(number: tf.Tensor) -> tuple[tf.Tensor]:
            order = tf.range(count)
            if stage.shuffle:
                order = _producers.permute(order, seeds, number // pieces)
            return (tf.gather(rows, order[number % pieces :: pieces]),)

        return datasets.map_dataset(Dataset.range(epochs * pieces), piece)


def _fills_quickly(stage: plan.Shuffle) -> bool:
    """Whether the whole pool is a few unprocessed rows, which it is not worth waiting less for."""
    row_bytes = shapes.static_bytes(stage.input)
    is_raw = not any(isinstance(upstream, plan.Map) for upstream in plan.walk(stage))
    is_small = stage.capacity * max(row_bytes or 0, 2**10) <= _QUICK_FILL_BYTES
    return is_raw and bool(row_bytes) and is_small


def _copy(tensor: tf.Tensor) -> tf.Tensor:
    """The tensor in a buffer of its own: tf.data logs an error on unbatching a view."""
    has_kernel = tensor.dtype not in (tf.variant, tf.resource) and not tensor.dtype.is_quantized
    return tf.raw_ops.DeepCopy(x=tensor) if has_kernel else tensor


def _as_tuples(dataset: Dataset) -> Dataset:
    specs: Specs = (dataset.element_spec,)
    return with_specs(dataset, specs)


def _only(dataset: Dataset, index: int) -> Dataset:
    """One component of each element, as a bare tensor."""
    if len(dataset.element_spec) == 1:
        return with_specs(dataset, dataset.element_spec[0])
    return datasets.map_dataset(dataset, lambda *element: element[index])
