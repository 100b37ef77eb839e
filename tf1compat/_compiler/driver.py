"""`compile`, which every use of the compiler goes through."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import logging
from collections.abc import Iterator, Mapping
from typing import Any, Protocol, TypeVar

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler import passes
from tf1compat._compiler.describe import describe
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._compiler.passes.cache import cache
from tf1compat._compiler.plan import Plan
from tf1compat._diagnostics.log import logger
from tf1compat._graph import ops

Result = TypeVar("Result", covariant=True)


@dataclasses.dataclass(frozen=True)
class Output:
    """One stream that a back end builds.

    Attributes:
        plan: Its stages.
        may_optimize: False if the consumer needs the stages as the script wrote them.
        passes: The names of the passes that have changed the plan.
        is_reread: Whether the consumer may start the stream again at its end.
    """

    plan: Plan
    may_optimize: bool = True
    passes: tuple[str, ...] = ()
    is_reread: bool = False


# Each output under the op of the script that it stands for, which is usually a queue.
Outputs = Mapping[tf.Operation, Output]


class Backend(Protocol[Result]):
    """One use of the compiler."""

    def select(self, planner: Planner) -> Outputs:
        """Asks the planner for the streams that this back end needs."""

    def build(self, outputs: Outputs) -> Result:
        """Builds those streams, after the passes."""


def compile(planner: Planner, backend: Backend[Result]) -> Result:
    """Plans, optimises and builds the streams that a back end asks for.

    Args:
        planner: The front end for one network. It plans each queue once, for all back ends.
        backend: Selects the streams, and builds them.

    Returns:
        What the back end has built.

    Raises:
        Unsupported: The network needs a real queue.
    """
    with _without_garbage_collection():
        selected = backend.select(planner)
        return backend.build({op: _optimize(op, output) for op, output in selected.items()})


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Nearly all the objects that compiling makes stay alive, so searching them is time lost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _optimize(op: tf.Operation, output: Output) -> Output:
    name = ops.display_name(op)
    if output.may_optimize and _config.current().optimize:
        for run in passes.PASSES:
            output = _after_pass(name, output, run.__name__, run(output.plan))
    if output.may_optimize and _config.current().cache:
        output = _after_pass(name, output, "cache", cache(output.plan, output.is_reread))
    if logger.isEnabledFor(logging.DEBUG):
        logger.debug("'%s' has this plan:\n%s", name, "\n".join(_lines(describe(output.plan))))
    return output


def _after_pass(name: str, output: Output, pass_name: str, plan: Plan) -> Output:
    is_changed = plan is not output.plan
    logger.debug("'%s': %s %s", name, pass_name, "applies" if is_changed else "does not apply")
    applied = tuple(dict.fromkeys([*output.passes, pass_name]))
    return dataclasses.replace(output, plan=plan, passes=applied) if is_changed else output


def _lines(stage: dict[str, Any], indent: str = "  ") -> Iterator[str]:
    yield f"{indent}{stage['stage']}  {stage['detail']}".rstrip()
    for child in stage["inputs"]:
        yield from _lines(child, indent + "  ")
