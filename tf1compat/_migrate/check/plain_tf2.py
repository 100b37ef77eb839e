"""Tries the new function before any old code is loaded.

Loading the old code turns on the shims, and imports the shared modules as TF1. New code that
depends on either would pass the comparison, and then fail in the user's TF2 program.
"""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf
from absl.flags import FLAGS

from tf1compat._diagnostics.errors import StopScript
from tf1compat._diagnostics.installed import is_installed
from tf1compat._migrate.check import plain_values
from tf1compat._migrate.check.findings import Finding
from tf1compat._migrate.loader import Function, Script
from tf1compat._migrate.loader.stopping import stopping_jobs


def try_alone(
    old: Function, new: Function, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> list[Finding]:
    """Reads one element of `new`, and returns a finding if that fails."""
    if not tf.executing_eagerly():  # The whole process is on TF1.
        return []
    try:
        with _modules_of(old), stopping_jobs(), new.loaded(is_tf1=False) as function:
            if not tf.executing_eagerly():
                return [_failure("importing it switches eager execution off")]
            next(iter(plain_values.split_new(function(*args, **kwargs))[0]), None)
    except (OSError, tf.errors.NotFoundError):
        pass  # The old code may be what writes the files.
    except StopScript as stopped:
        return [_failure(f"it {stopped}")]
    except (Exception, SystemExit) as error:
        return [_failure(_describe(error))]
    return []


@contextlib.contextmanager
def _modules_of(old: Function) -> Iterator[None]:
    """A block that can import the old file's siblings, and leaves no module or flag of theirs."""
    script = Script(str(old.path.resolve()))
    script.unshadow_siblings()
    before, flags, path = set(sys.modules), set(FLAGS), sys.path
    sys.path = [script.folder, *path]
    try:
        yield
    finally:
        sys.path = path
        for name in sys.modules.keys() - before:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if file.endswith(".py") and _is_users(name, file):
                parent, _, child = name.rpartition(".")
                getattr(sys.modules.get(parent), "__dict__", {}).pop(child, None)
                del sys.modules[name]
        for name in set(FLAGS) - flags:
            if FLAGS.find_module_defining_flag(name) not in sys.modules:
                delattr(FLAGS, name)


def _is_users(name: str, file: str) -> bool:
    return name.partition(".")[0] != "tf1compat" and not is_installed(file)


def _describe(error: BaseException) -> str:
    """The error's own message, without the traces that AutoGraph and py_funcs put around it."""
    lines = [line.strip() for line in str(error).splitlines()]
    named = [line for line in lines if line.partition(": ")[0].endswith("Error")]
    text = named[-1] if named else f"{type(error).__name__}: {lines[0] if lines else ''}"
    places = [
        f"{os.path.basename(frame.f_code.co_filename)}:{line}: "
        for frame, line in traceback.walk_tb(error.__traceback__)
        if _is_users(frame.f_globals.get("__name__", ""), frame.f_code.co_filename)
        and not frame.f_code.co_filename.startswith("<")
    ]
    return "".join([*places[-1:], text])


def _failure(cause: str) -> Finding:
    return Finding("plain TF2", "different", f"new fails without the old code: {cause}")
