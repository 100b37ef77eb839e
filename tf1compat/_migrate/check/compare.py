"""Makes the strongest comparison that the old pipeline would pass against itself."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import tensorflow.compat.v2 as tf

from tf1compat._migrate.check import layout, plain_values, rows
from tf1compat._migrate.check.budget import Budget, Limits
from tf1compat._migrate.check.determinism import PipelineInfo
from tf1compat._migrate.check.distribution import compare_distributions
from tf1compat._migrate.check.fetching import Watcher
from tf1compat._migrate.check.findings import (
    Finding,
    Method,
    NewPipelineFailed,
    NoBatch,
    Verdict,
)
from tf1compat._migrate.check.pipelines import NewPipeline, OldPipeline
from tf1compat._migrate.check.samples import Sample
from tf1compat._migrate.check.shuffling import compare_shuffling
from tf1compat._migrate.to_dataset import dataset_of

_RESTARTS = 8


class Side(Protocol):
    """A pipeline that can be run from its start any number of times."""

    @property
    def layout(self) -> layout.Layout: ...
    def sample(self, limit: int) -> Sample: ...


class OldSide(Side, Protocol):
    """One on stock queues."""

    info: PipelineInfo

    def sample(self, limit: int, shuffle: bool = True) -> Sample: ...


def compare(
    old: Callable[..., Any],
    new: Callable[..., Any] | None,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    max_rows: int | None,
    tolerance: float,
    watch: Watcher = lambda elements, side, limit: elements,
    is_quick: bool = False,
) -> Verdict:
    """Runs both pipelines and compares them.

    Args:
        old: Builds a queue pipeline.
        new: Returns a dataset. None stands for `old`, compiled by `to_dataset`.
        args: Positional arguments for both functions.
        kwargs: Keyword arguments for both functions.
        max_rows: How many rows to read in one run. None chooses a number to suit `old`.
        tolerance: The relative error allowed in floats.
        watch: Sees the elements of each run, to show progress.
        is_quick: Whether to keep within a `Budget`. `new` must then be None, or shuffle only
            through `tf1compat.data`, as the result of `convert` does.

    Returns:
        A finding for each aspect. If `old` does not run, `CannotCheck` is raised instead.
    """
    queues = OldPipeline(old, args, kwargs, watch)
    budget = Budget(queues, max_rows) if is_quick else None
    if budget:
        old = _shrinking(old, budget)
        queues = OldPipeline(old, args, kwargs, watch)

    def build() -> Any:
        if new is None:
            return dataset_of(old, args, kwargs)
        with budget.shrinking_pools() if budget else contextlib.nullcontext():
            return new(*args, **kwargs)

    dataset = NewPipeline(build, queues, watch)
    queues.follow(dataset.layout)
    limits = budget.limits(queues.info) if budget else Limits.usual(queues.info, max_rows)
    verdict = compare_sides(queues, dataset, limits, tolerance, dataset.is_endless)
    notes = list(budget.notes(queues.info)) if budget else []
    if queues.plain and (dataset.plain or not queues.plain_names):
        notes.append(plain_values.compare_values(queues.plain, dataset.plain, tolerance))
    return verdict.adding(*notes)


def _shrinking(function: Callable[..., Any], budget: Budget) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        budget.shrink(tf.compat.v1.get_default_graph().get_operations())
        return result

    return call


def compare_sides(
    old: OldSide, new: Side, limits: Limits, tolerance: float, is_endless: bool | None = None
) -> Verdict:
    """Compares two pipelines, given what is known of whether the new one repeats for ever."""
    return _Comparison(old, new, limits, tolerance, is_endless).verdict()


class _Comparison:
    """Makes one long run of each side, and several short ones if anything is random."""

    def __init__(
        self, old: OldSide, new: Side, limits: Limits, tolerance: float, is_endless: bool | None
    ) -> None:
        self._old, self._new, self._tolerance, self._is_endless = old, new, tolerance, is_endless
        self._info, self._long, self._short = old.info, limits.long, limits.short
        self._saw_too_little = False

    def verdict(self) -> Verdict:
        findings = []
        try:
            findings.append(layout.compare_structure(self._old.layout, self._new.layout))
            if findings[0].status == "same":
                findings.append(layout.compare_shapes(self._old.layout, self._new.layout))
                findings += self._compare_data()
        except NewPipelineFailed as error:
            findings.append(Finding("rows", "different", f"new raised {error}"))
        return Verdict(*self._method(), tuple(findings))

    def _method(self) -> tuple[Method, str]:
        info = self._info
        if info.random:
            return "distribution", f"TF1 draws {', '.join(sorted(info.random))} at random"
        if info.ordered:
            return "exact", "TF1 fixes the rows and their order"
        cause = "TF1 shuffles the rows" if info.shuffles else "TF1's threads decide the order"
        if self._saw_too_little:
            return "distribution", f"{cause}, and {self._long} rows are too few to see them all"
        return "multiset", cause

    def _compare_data(self) -> Iterator[Finding]:
        old = self._old.sample(self._long)
        if len(old) == 0:
            raise NoBatch("the old pipeline ended before its first batch")
        new = self._new.sample(self._long)
        if len(new) > 0:
            yield from self._compare_rows(old, new)
        yield self._compare_ends(old, new)

    def _compare_rows(self, old: Sample, new: Sample) -> Iterator[Finding]:
        fixed = self._compare_fixed(old, new)
        if fixed and fixed.status == "different" and self._find_hidden_randomness(old):
            fixed = self._compare_fixed(old, new)
        if fixed:
            yield fixed
        info = self._info
        is_settled = fixed and fixed.status == "different"
        is_sampled = info.random or not (info.ordered or (old.ended and new.ended))
        if is_sampled and not is_settled:
            yield compare_distributions(old, self._restarts, info, self._tolerance)
        if info.shuffles:
            restart = functools.partial(self._restart, self._new)
            unshuffled = functools.partial(self._old.sample, self._long, shuffle=False)
            yield compare_shuffling(self._restarts, info, self._tolerance, restart, unshuffled)

    def _compare_fixed(self, old: Sample, new: Sample) -> Finding | None:
        """Compares the components that are not random, if enough of them has been seen."""
        names = self._info.fixed(old.columns)
        if not names:
            return None
        if self._info.ordered:
            finding = rows.compare_in_order(old, new, names, self._tolerance)
        elif old.ended:
            finding = rows.compare_as_multisets(old, new, names, self._tolerance)
        elif not new.ended and rows.has_seen_all(old, self._old_restarts, names):
            finding = rows.compare_as_sets(old, new, names, self._tolerance)
        else:
            self._saw_too_little = True
            return None
        if self._info.random and finding.status == "same":
            return dataclasses.replace(finding, detail=f"{', '.join(names)}: {finding.detail}")
        return finding

    def _find_hidden_randomness(self, old: Sample) -> bool:
        """Looks in a second old run for randomness that the graph does not show.

        It may come from a py_func, from Python code that shuffles a list, or from an op that mixes
        the rows of a shuffled batch.
        """
        again, info, tolerance = self._old.sample(self._long), self._info, self._tolerance
        names = info.fixed(old.columns)

        def failing(test: Callable[..., Finding]) -> set[str]:
            return {n for n in names if test(old, again, [n], tolerance).status == "different"}

        in_any_order = failing(rows.compare_as_multisets if old.ended else rows.compare_as_sets)
        in_order = failing(rows.compare_in_order) if info.ordered else set()
        self._info = dataclasses.replace(
            info,
            random=info.random | in_any_order,
            shuffles=info.shuffles or (in_order > in_any_order and in_order == set(names)),
        )
        if self._info.ordered:
            self._info = dataclasses.replace(info, random=info.random | in_order)
        return self._info != info

    def _compare_ends(self, old: Sample, new: Sample) -> Finding:
        aspect = "end of input"
        common = min(len(old.sizes), len(new.sizes)) - 1
        for index, (before, after) in enumerate(zip(old.sizes[:common], new.sizes, strict=False)):
            if before != after and (self._info.ordered or len(set(old.sizes[:-1])) == 1):
                detail = f"batch {index} has {before} rows in old, {after} in new"
                return Finding("batches", "different", detail)
        if old.ended or new.ended:
            if (old.ended, len(old), len(old.sizes)) == (new.ended, len(new), len(new.sizes)):
                return Finding(aspect, "same", f"each {_extent(old)}")
            return Finding(aspect, "different", f"old {_extent(old)}; new {_extent(new)}")

        if self._is_endless and self._info.has_epochs:
            return Finding(aspect, "different", "old has an epoch limit; new repeats for ever")
        if self._info.endless and self._is_endless is False:
            return Finding(aspect, "different", "old repeats for ever; new does not repeat")
        if self._info.endless and self._is_endless:
            return Finding(aspect, "same", "both repeat for ever")
        return Finding(aspect, "unknown", f"neither ended within {self._long} rows")

    @functools.cached_property
    def _old_restarts(self) -> list[Sample]:
        return [self._restart(self._old) for _ in range(_RESTARTS)]

    @functools.cached_property
    def _restarts(self) -> list[Sample]:
        """The short runs of both sides, old ones first."""
        return self._old_restarts + [self._restart(self._new) for _ in range(_RESTARTS)]

    def _restart(self, side: Side) -> Sample:
        sample = side.sample(self._short)
        if len(sample) == 0:
            cause = "no rows when it was called again; it must start afresh with each call"
            if side is self._old:
                raise NoBatch(f"the old function gave {cause}")
            raise NewPipelineFailed(f"no error, but gave {cause}")
        return sample


def _extent(sample: Sample) -> str:
    if not sample.ended:
        return f"goes on after {len(sample)} rows"
    text = f"ends after {len(sample)} rows in {len(sample.sizes)} batches"
    is_short = sample.sizes and sample.sizes[-1] < sample.sizes[0]
    return f"{text}, the last of {sample.sizes[-1]}" if is_short else text
