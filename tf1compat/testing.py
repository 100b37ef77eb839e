"""Proves in a test that a migrated input pipeline or model still gives what TF1 gave."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

__all__ = ["assert_same_model", "assert_same_pipeline"]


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
        old: Builds a queue pipeline: a function, method or class, as for `tf1compat.to_dataset`.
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
    _check_tolerance(tolerance)

    from tf1compat._migrate.check.compare import compare

    verdict = compare(old, new, args, kwargs or {}, max_rows, tolerance)
    if not verdict.is_same:
        raise AssertionError(str(verdict))
    return verdict.method


def assert_same_model(
    old: Callable[..., Any],
    new: Callable[..., Any],
    inputs: Any,
    *,
    checkpoint: str | os.PathLike[str] | None = None,
    moving_averages: bool = False,
    names: Mapping[str, Any] | None = None,
    gradients: bool = False,
    training_step: bool = False,
    tolerance: float = 1e-5,
) -> None:
    """Runs a TF1 model function in a Session beside a Keras model, and compares the two.

    The model is left as it was.

    Args:
        old: A TF1 model function, as for `tf1compat.to_layer`.
        new: A Keras model or layer that has its weights already.
        inputs: The one argument of both: an array, or a list or dict of arrays.
        checkpoint: The weights of `old`. It is needed if `old` has variables.
        moving_averages: Whether `old` gets the checkpoint's averaged weights.
        names: Pairs the weights for the next two, as in `tf1compat.load_weights`. A function
            may only rearrange values and add constants.
        gradients: Whether to compare gradients too, regularisers included.
        training_step: Whether to compare one step of training too: its outputs, its gradients, and
            the moving statistics after it.
        tolerance: The error allowed in a tensor, as a part of its largest value. Values that are
            a thousand times larger than the rest, as under a mask, do not count for the rest.
            Gradients may be off by ten times as much.

    Raises:
        AssertionError: The models differ. The message has the first difference, and its cause if
            that is a usual one.
        ValueError: Nothing can be proved, because the outputs are random, empty, all zero or all
            NaN, or the gradients are all zero.
    """
    __tracebackhide__ = True
    if not callable(old) or not callable(new):
        raise TypeError("old and new must be a model function and a model: pass them uncalled")
    if moving_averages and checkpoint is None:
        raise ValueError("moving_averages=True needs a checkpoint to load them from")
    if names and not (gradients or training_step):
        raise ValueError("names has an effect only with gradients=True or training_step=True")
    _check_tolerance(tolerance)

    from tf1compat._migrate.model.checkpoints import Checkpoint
    from tf1compat._migrate.model.compare import Comparison

    stored = None if checkpoint is None else Checkpoint(checkpoint)
    comparison = Comparison(old, new, inputs, stored, moving_averages, names or {}, tolerance)
    if difference := comparison.first_difference(gradients, training_step):
        raise AssertionError(difference)


def _check_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance must be at least 0 and below 1, not {tolerance}")
