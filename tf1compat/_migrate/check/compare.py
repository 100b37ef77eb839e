"""Makes the strongest comparison that the old pipeline would pass against itself."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tf1compat._migrate.check import layout, rows
from tf1compat._migrate.check.distribution import compare_distributions
from tf1compat._migrate.check.findings import CannotCheck, Finding, Method, Verdict
from tf1compat._migrate.check.pipelines import NewPipeline, NewPipelineFailed, OldPipeline, Watcher
from tf1compat._migrate.check.progress import unwatched
from tf1compat._migrate.check.samples import Sample
from tf1compat._migrate.check.shuffling import compare_shuffling
from tf1compat._migrate.to_dataset import dataset_of

_ROWS_WITH_EPOCHS = 100_000
_ROWS_IF_ENDLESS = 4_000
_RESTARTS = 8
_ROWS_PER_RESTART = 400


def compare(
    old: Callable[..., Any],
    new: Callable[..., Any] | None,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    max_rows: int | None,
    tolerance: float,
    watch: Watcher = unwatched,
) -> Verdict:
    """See `tf1compat.testing.assert_same_pipeline`."""

    def build() -> Any:
        return dataset_of(old, args, kwargs) if new is None else new(*args, **kwargs)

    sides = OldPipeline(old, args, kwargs), NewPipeline(build)
    return _Comparison(*sides, max_rows, tolerance, watch).verdict()


class _Comparison:
    """One long run of each side, for the rows and the end, then short ones where chance plays."""

    def __init__(
        self,
        old: OldPipeline,
        new: NewPipeline,
        max_rows: int | None,
        tolerance: float,
        watch: Watcher,
    ) -> None:
        self._old, self._new, self._tolerance, self._watch = old, new, tolerance, watch
        self._traits = traits = old.traits
        usual = _ROWS_WITH_EPOCHS if traits.has_epochs else _ROWS_IF_ENDLESS
        self._long = max_rows or max(usual, 4 * traits.pool)
        self._short = min(self._long, max(_ROWS_PER_RESTART, 2 * traits.pool))
        self._saw_too_little = False

    def verdict(self) -> Verdict:
        findings = [layout.compare_structure(self._old.layout, self._new.layout)]
        if findings[0].status == "same":
            findings.append(layout.compare_shapes(self._old.layout, self._new.layout))
            try:
                findings += self._compare_data()
            except NewPipelineFailed as error:
                findings.append(Finding("rows", "different", f"new raised {error}"))
        return Verdict(*self._method(), tuple(findings))

    def _method(self) -> tuple[Method, str]:
        traits = self._traits
        if traits.random:
            return "distribution", f"TF1 draws {', '.join(sorted(traits.random))} at random"
        if traits.ordered:
            return "exact", "TF1 fixes the rows and their order"
        cause = "TF1 shuffles the rows" if traits.shuffles else "TF1's threads decide the order"
        if self._saw_too_little:
            return "distribution", f"{cause}, and {self._long} rows are too few to see them all"
        return "multiset", cause

    def _compare_data(self) -> Iterator[Finding]:
        old = self._run(self._old, self._long)
        if len(old) == 0:
            raise CannotCheck("the old pipeline ended before its first batch")
        new = self._run(self._new, self._long)
        if len(new) > 0:
            yield from self._compare_rows(old, new)
        yield self._compare_ends(old, new)

    def _compare_rows(self, old: Sample, new: Sample) -> Iterator[Finding]:
        fixed = self._compare_fixed(old, new)
        if fixed and fixed.status == "different" and self._find_hidden_chance(old):
            fixed = self._compare_fixed(old, new)
        if fixed:
            yield fixed
        traits = self._traits
        is_settled = fixed and fixed.status == "different"
        is_sampled = traits.random or not (traits.ordered or (old.ended and new.ended))
        if is_sampled and not is_settled:
            yield compare_distributions(
                old, self._old_restarts, self._new_restarts, traits, self._tolerance
            )
        if traits.shuffles:
            restart = functools.partial(self._restart, self._new)
            unshuffled = functools.partial(
                self._old.sample_unshuffled, self._long, self._old.traits, self._watch
            )
            yield compare_shuffling(
                self._old_restarts, self._new_restarts, traits, self._tolerance, restart, unshuffled
            )

    def _compare_fixed(self, old: Sample, new: Sample) -> Finding | None:
        """Compares the components that are not random, if enough of them has been seen."""
        names = [name for name in old.columns if name not in self._traits.random]
        if not names:
            return None
        if self._traits.ordered:
            finding = rows.compare_in_order(old, new, names, self._tolerance)
        elif old.ended:
            finding = rows.compare_as_multisets(old, new, names, self._tolerance)
        elif not new.ended and rows.has_seen_all(old, self._old_restarts, names):
            finding = rows.compare_as_sets(old, new, names, self._tolerance)
        else:
            self._saw_too_little = True
            return None
        if self._traits.random and finding.status == "same":
            return dataclasses.replace(finding, detail=f"{', '.join(names)}: {finding.detail}")
        return finding

    def _find_hidden_chance(self, old: Sample) -> bool:
        """Looks in a second old run for randomness that the graph does not show.

        It may come from a py_func, from Python code that shuffles a list, or from an op that mixes
        the rows of a shuffled batch.
        """
        again, traits, tolerance = self._run(self._old, self._long), self._traits, self._tolerance
        names = [name for name in old.columns if name not in traits.random]

        def failing(test: Callable[..., Finding]) -> set[str]:
            return {n for n in names if test(old, again, [n], tolerance).status == "different"}

        in_any_order = failing(rows.compare_as_multisets if old.ended else rows.compare_as_sets)
        in_order = failing(rows.compare_in_order) if traits.ordered else set()
        self._traits = dataclasses.replace(
            traits,
            random=traits.random | in_any_order,
            shuffles=traits.shuffles or (in_order > in_any_order and in_order == set(names)),
        )
        if self._traits.ordered:
            self._traits = dataclasses.replace(traits, random=traits.random | in_order)
        return self._traits != traits

    def _compare_ends(self, old: Sample, new: Sample) -> Finding:
        aspect = "end of input"
        common = min(len(old.sizes), len(new.sizes)) - 1
        for index, (before, after) in enumerate(zip(old.sizes[:common], new.sizes, strict=False)):
            if before != after and (self._traits.ordered or len(set(old.sizes[:-1])) == 1):
                detail = f"batch {index} has {before} rows in old, {after} in new"
                return Finding("batches", "different", detail)
        if old.ended or new.ended:
            if (old.ended, len(old), len(old.sizes)) == (new.ended, len(new), len(new.sizes)):
                return Finding(aspect, "same", f"each {_extent(old)}")
            return Finding(aspect, "different", f"old {_extent(old)}; new {_extent(new)}")

        if self._new.is_endless and self._traits.has_epochs:
            return Finding(aspect, "different", "old has an epoch limit; new repeats for ever")
        if self._traits.endless and self._new.is_endless is False:
            return Finding(aspect, "different", "old repeats for ever; new does not repeat")
        if self._traits.endless and self._new.is_endless:
            return Finding(aspect, "same", "both repeat for ever")
        return Finding(aspect, "unknown", f"neither ended within {self._long} rows")

    @functools.cached_property
    def _old_restarts(self) -> list[Sample]:
        return [self._restart(self._old) for _ in range(_RESTARTS)]

    @functools.cached_property
    def _new_restarts(self) -> list[Sample]:
        return [self._restart(self._new) for _ in range(_RESTARTS)]

    def _restart(self, side: OldPipeline | NewPipeline) -> Sample:
        sample = self._run(side, self._short)
        if len(sample) == 0:
            cause = "no rows when it was called again; it must start afresh with each call"
            if side is self._old:
                raise CannotCheck(f"the old function gave {cause}")
            raise NewPipelineFailed(f"no error, but gave {cause}")
        return sample

    def _run(self, side: OldPipeline | NewPipeline, limit: int) -> Sample:
        return side.sample(limit, self._old.traits, self._watch)


def _extent(sample: Sample) -> str:
    if not sample.ended:
        return f"goes on after {len(sample)} rows"
    text = f"ends after {len(sample)} rows in {len(sample.sizes)} batches"
    is_short = sample.sizes and sample.sizes[-1] < sample.sizes[0]
    return f"{text}, the last of {sample.sizes[-1]}" if is_short else text
