"""Builds the dataset for a Plan out of the building blocks of `tf1compat.data`."""

from __future__ import annotations

import dataclasses
import os
import warnings
from typing import Any, TypeAlias

import tensorflow.compat.v2 as tf

from tf1compat import _settings, _tensorflow
from tf1compat._compiler import plan, reading, shapes
from tf1compat._compiler.function import Specs
from tf1compat._compiler.plan import Plan
from tf1compat.data import _batching, _grouping, _producers, _shuffling, _shuffling_format1
from tf1compat.data._arguments import as_written
from tf1compat.data._producers import FOREVER

Dataset: TypeAlias = tf.data.Dataset


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Lowering:
    """Lowers plans. A subclass says how its datasets reach the world around them."""

    keeps_one_order = False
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

    def observe(self, stage: Plan, dataset: Dataset) -> Dataset:
        """May add bookkeeping to the dataset of a stage."""
        return dataset

    def lower(self, stage: Plan) -> Dataset:
        """The dataset of a plan. Its elements are tuples."""
        build = getattr(self, "_" + type(stage).__name__.lower())
        return self.observe(stage, build(stage))

    def _count(self, stage: plan.Count) -> Dataset:
        first, limit = self.count_range(stage.counter) if stage.counter else (0, FOREVER)
        return _as_tuples(Dataset.range(first, limit, output_type=stage.specs[0].dtype))

    def _epochs(self, stage: plan.Epochs) -> Dataset:
        (rows,) = self._evaluate(stage)
        numbers = _only(self.lower(stage.input).enumerate(), 0)
        return _as_tuples(
            _producers.epochs(rows, numbers, stage.shuffle, stage.seeds, self.entropy())
        )

    def _evaluate(self, stage: plan.Epochs) -> Any:
        once = _tensorflow.map_dataset(
            Dataset.range(1), lambda _: tuple(stage.rows.call([], self.capture)), inline=False
        )
        return once.get_single_element()

    def _read(self, stage: plan.Read) -> Dataset:
        names = self.file_names(stage, _only(self.lower(stage.input), 0))
        read = reading.read_in_session if self.runs_in_session else reading.read_with_ops
        records = read(stage, names)
        return records if stage.keys else _as_tuples(records)

    def file_names(self, stage: plan.Read, names: Dataset) -> Dataset:
        """May add bookkeeping to the names that a reader is about to open."""
        return names

    def _map(self, stage: plan.Map) -> Dataset:
        def apply(*element: tf.Tensor) -> tuple[tf.Tensor, ...]:
            results = stage.function.call(element, self.capture)
            for result, spec in zip(results, stage.specs, strict=True):
                result.set_shape(spec.shape)
            return tuple(results)

        elements = self.map_input(stage, self.lower(stage.input))
        # An inline function's errors name no op, which only running it again can make up for.
        inline = stage.function.is_flat and plan.chain(stage) is not None
        mapped = _tensorflow.map_dataset(elements, apply, stage.threads, inline)
        # An iterator would carry on after the end that a py_func's StopIteration signals.
        return mapped.take(FOREVER) if stage.function.calls_python else mapped

    def map_input(self, stage: plan.Map, elements: Dataset) -> Dataset:
        """May add bookkeeping to the elements that are about to be preprocessed."""
        return elements

    def _filter(self, stage: plan.Filter) -> Dataset:
        kept = self.lower(stage.input).filter(as_written(lambda *row: row[-1]))
        return _tensorflow.map_dataset(kept, lambda *row: row[:-1])

    def _unbatch(self, stage: plan.Unbatch) -> Dataset:
        return self.lower(stage.input).unbatch()

    def _batch(self, stage: plan.Batch) -> Dataset:
        rows = self.lower(stage.input)
        if stage.size == 1:
            return _tensorflow.map_dataset(rows, lambda *row: tuple(part[None] for part in row))
        return _grouping.dequeue_many(rows, stage.size, stage.pad, stage.partial)

    def _rebatch(self, stage: plan.Rebatch) -> Dataset:
        chunks = self.lower(stage.input)
        if not stage.aligned:
            chunks = _with_specs(chunks, plan.Rebatch(stage.origin, stage.input, 1, True).specs)
            return chunks.rebatch(stage.size, drop_remainder=not stage.partial)
        is_full = as_written(lambda *chunk: tf.equal(tf.shape(chunk[0])[0], stage.size))
        return _with_specs(chunks.filter(is_full), stage.specs)

    def _bucket(self, stage: plan.Bucket) -> Dataset:
        batches = _batching.bucket(
            self.lower(stage.input), lambda *row: row[-1], stage.sizes, stage.pad, stage.partial
        )
        return _tensorflow.map_dataset(
            batches, lambda *batch: (tf.cast(batch[-1][0], tf.int32), *batch[:-1])
        )

    def _shuffle(self, stage: plan.Shuffle) -> Dataset:
        rows = self.lower(stage.input)
        entropy, is_short = None if stage.seeds else self.entropy(), None
        if stage.counted:
            head = _Unobserved(self).lower(stage.counted).take(stage.minimum + 1)
            is_short = head.reduce(0, as_written(lambda count, _: count + 1)) <= stage.minimum
        if _settings.current().position_format == 1:
            return _shuffling_format1.shuffle_rows(rows, stage.pool, stage.seeds, entropy, is_short)
        row_bytes, ahead = shapes.known_bytes(stage.input), not plan.shows_read_ahead(stage.input)
        return _shuffling.shuffle_rows(
            rows, stage.sizes, stage.seeds, entropy, is_short, row_bytes, ahead
        )

    def _shufflechunks(self, stage: plan.ShuffleChunks) -> Dataset:
        chunks = self.lower(stage.input)
        if _settings.current().position_format == 1:
            return _shuffling_format1.shuffle_chunks(chunks, stage.sizes.capacity, self.entropy())
        return _shuffling.shuffle_chunks(chunks, stage.sizes, stage.seeds, self.entropy())

    def _prefetch(self, stage: plan.Prefetch) -> Dataset:
        return _batching.prefetch_queue(self.lower(stage.input), stage.size)

    def _shared(self, stage: plan.Shared) -> Dataset:
        iterator = self.share(stage)
        taken = _tensorflow.map_dataset(Dataset.range(FOREVER), lambda _: iterator.get_next())
        return _with_specs(taken.take(FOREVER), stage.specs)

    def _zip(self, stage: plan.Zip) -> Dataset:
        zipped = Dataset.zip(tuple(map(self.lower, stage.inputs)))
        return _with_specs(zipped, stage.specs)

    def _join(self, stage: plan.Join) -> Dataset:
        branches = [_with_specs(self.lower(branch), stage.specs) for branch in stage.inputs]
        has_filter = any(isinstance(upstream, plan.Filter) for upstream in plan.walk(stage))
        if self.keeps_one_order or not (has_filter or plan.calls_python(stage)):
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

    def capture(self, name: str) -> tf.Tensor:
        return self.outer.capture(name)

    def count_range(self, counter: tf.Operation) -> tuple[Any, Any]:
        return self.outer.count_range(counter)


class _OnWorkers(_Unobserved):
    """Lowers for the tf.data service, whose dispatcher deals out the elements of the source."""

    _PIECES_PER_EPOCH = 256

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

        return _tensorflow.map_dataset(Dataset.range(epochs * pieces), piece)


def _with_specs(dataset: Dataset, specs: Any) -> Dataset:
    """The same dataset under another description of its elements, at no cost per element."""
    if dataset.element_spec == specs:
        return dataset
    return tf.data.experimental.from_variant(tf.data.experimental.to_variant(dataset), specs)


def _as_tuples(dataset: Dataset) -> Dataset:
    specs: Specs = (dataset.element_spec,)
    return _with_specs(dataset, specs)


def _only(dataset: Dataset, index: int) -> Dataset:
    """One component of each element, as a bare tensor."""
    if len(dataset.element_spec) == 1:
        return _with_specs(dataset, dataset.element_spec[0])
    return _tensorflow.map_dataset(dataset, lambda *element: element[index])
