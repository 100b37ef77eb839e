"""Why a pipeline keeps a real queue, and where in the user's code."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import os
import runpy
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import tensorflow as tf

# Frames in these packages build ops on the user's behalf.
_LIBRARIES = (
    "keras",
    "tensorflow",
    "tensorflow_estimator",
    "tf1compat",
    "tf1compat.shims",
    "tf_keras",
    "tf_slim",
)

# Identifier: what to do about it. The identifiers are stable; docs/pipelines.md lists them.
REMEDIES = {
    "python-fed-queue": "To migrate, use Dataset.from_generator.",
    "several-runners": "Give one QueueRunner all the enqueue ops.",
    "custom-runner": "Use a plain QueueRunner with its default close and cancel ops.",
    "unsupported-queue": (
        "Use a FIFOQueue, PaddingFIFOQueue or RandomShuffleQueue that holds no handles, with a "
        "capacity above min_after_dequeue."
    ),
    "shared-queue": "Drop `shared_name` if no other op or job opens this queue.",
    "unsupported-reader": "Use a TFRecord, text, whole-file or uncompressed fixed-length reader.",
    "removed-reader": "Copy the records to TFRecord files, or read them with `lmdb` in a py_func.",
    "reader-state": "Count records in the training loop instead.",
    "unsupported-op": "Move the op out of the preprocessing.",
    "queue-in-control-flow": "Build queue ops outside cond, while_loop and control_dependencies.",
    "unlike-rivals": "Let all the consumers of a queue or a reader take the same number of rows.",
    "dynamic-size": "Give the dequeue a constant size.",
    "queue-inspected": "Use size() only in summaries, and stop through the Coordinator.",
    "used-before-start": "Start the runners before using the queue, and start them together.",
    "built-after-start": "Build the whole pipeline before starting its runners.",
    "python-before-shuffle": "Dequeue from the shuffle queue directly, or shuffle in Python.",
    "one-thread": "Raise inter_op_parallelism_threads, if the py_func is thread-safe.",
    "missing-file": "Take it off the list of files.",
    "short-lived": "Build the pipeline once, and keep its Session open.",
    "other-device": "Build it under tf.device('/cpu:0').",
    "session-timeout": "Use RunOptions(timeout_in_ms=...) on single calls instead.",
    "remote-session": "Use a local Session.",
    "real-queue-needed": "Fetch the outputs of plain dequeue ops with Session.run.",
    "missing-hook": "Install a TensorFlow release that this tf1compat was tested with.",
    "compiler-error": "This is a fault in tf1compat; please report it.",
}
# These remedies ask the user to change the op itself.
_ABOUT_ONE_OP = ("custom-runner", "queue-in-control-flow", "unsupported-op")


@dataclasses.dataclass(frozen=True)
class Reason:
    """One cause for keeping a real queue.

    Attributes:
        id: A key of `REMEDIES`.
        cause: A clause that can follow "because".
        location: "file:line" in the user's code.
        is_in_contrib: Whether a function of tf.contrib built the op that is the cause.
    """

    id: str
    cause: str
    location: str
    is_in_contrib: bool = False

    @property
    def remedy(self) -> str:
        """What the user can change."""
        if self.is_in_contrib and self.id in _ABOUT_ONE_OP:
            return "The contrib function that is called there works this way."
        return REMEDIES[self.id]

    @property
    def effect(self) -> str:
        """What the real queue means for the script's data."""
        if self.id == "built-after-start":
            return (
                "It reads a copy of that input from the beginning, where TF1 shared out the rest."
            )
        if self.id == "removed-reader":
            return "Reading will fail."
        return "Results are unaffected."


class Unsupported(Exception):
    """Raised inside the compiler for input that it does not handle, as opposed to its own bugs."""

    def __init__(self, id: str, cause: str, op: tf.Operation) -> None:
        self.reason = Reason(id, cause, location_of(op), _is_built_by_contrib(op))
        super().__init__(cause)


def _is_built_by_contrib(op: tf.Operation) -> bool:
    """Whether a contrib shim lies between the user's innermost line and the op."""
    files, library = [frame.filename for frame in _frames(op)], _library_paths()
    callees = itertools.takewhile(lambda file: file.startswith(library), reversed(files))
    contrib = _folders(["tf1compat.shims.tensorflow.contrib"])
    return any(file.startswith(contrib) for file in callees)


def mark_as_copy(op: tf.Operation, original: tf.Operation) -> None:
    """Makes messages about an op name the line that built the original."""
    op._tf1compat_original = original


def _frames(op: tf.Operation) -> list[Any]:
    original = getattr(op, "_tf1compat_original", None)
    return list(op.traceback or ()) if original is None else _frames(original)


def location_of(op: tf.Operation) -> str:
    """The innermost line of the user's own code that led to building the op, as "file:line"."""
    frames = reversed(_frames(op))
    return users_line((frame.filename, frame.lineno) for frame in frames) or "<unknown>"


def users_line(lines: Iterable[tuple[str, int]]) -> str | None:
    """The first of these (file, number) pairs that is in the user's own code, as "file:line"."""
    library = _library_paths()
    for filename, number in lines:
        if not filename.startswith(library):
            return f"{filename.removeprefix(os.getcwd() + os.sep)}:{number}"
    return None


def _library_paths() -> tuple[str, ...]:
    """How the file names of library code begin. A folder's name alone does not make it one."""
    return (*_folders(_LIBRARIES), contextlib.__file__, runpy.__file__, "<frozen")


def _folders(packages: Iterable[str]) -> tuple[str, ...]:
    files = [getattr(sys.modules.get(name), "__file__", None) for name in packages]
    return tuple(os.path.dirname(file) + os.sep for file in files if file)
