"""Proves in a test that a migrated input pipeline still gives the data that TF1 gave."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

__all__ = ["assert_same_pipeline"]


def assert_same_pipeline(
    old: Callable[..., Any],
    new: Callable[..., Any] | None = None,
    *,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    max_rows: int | None = None,
    tolerance: float = 1e-5,
) -> Literal["exact", "multiset", "distribution"]:
    """Runs a TF1 input function on real queues beside a dataset, and compares the two.

    Structure, dtypes, static shapes, rows, shuffling and the end of input are compared. Each
    function is called several times, and must build its pipeline afresh each time.

    Args:
        old: Builds a queue pipeline, and returns its tensors or its last queue.
        new: Returns a `tf.data.Dataset`. By default, `old` is compiled by `tf1compat.to_dataset`.
        args: Positional arguments for both functions.
        kwargs: Keyword arguments for both functions.
        max_rows: How many rows to read in one run. By default 100,000 with an epoch limit and 4,000
            without, or four times the shuffle queues' capacity if that is more.
        tolerance: The relative error allowed in floating-point values.

    Returns:
        The method: "exact" where TF1 is deterministic, "multiset" where only the order is random,
        and "distribution" where values are random, or `max_rows` does not cover shuffled data.

    Raises:
        AssertionError: The pipelines differ. The message has the method and the first difference.
        RuntimeError: The old pipeline does not run, or without `new`, cannot be compiled.
    """
    __tracebackhide__ = True
    if not callable(old) or not (new is None or callable(new)):
        raise TypeError("old and new must be functions: pass them uncalled, with args= or kwargs=")
    if isinstance(args, str | bytes):
        raise TypeError(f"args must be a tuple of arguments, such as ({args!r},)")
    if max_rows is not None and max_rows < 1:
        raise ValueError(f"max_rows must be at least 1, not {max_rows}")
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance must be at least 0 and below 1, not {tolerance}")

    from tf1compat._migrate.check.compare import compare

    verdict = compare(old, new, args, kwargs or {}, max_rows, tolerance)
    if not verdict.is_same:
        raise AssertionError(str(verdict))
    return verdict.method
