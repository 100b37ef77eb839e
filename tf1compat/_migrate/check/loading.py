"""Loads a function from a file that may be a whole script."""

from __future__ import annotations

import ast
import contextlib
import importlib.util
import sys
import tokenize
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import tensorflow.compat.v2 as tf
from absl import flags

from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.tf1_graph import tf1_imports

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_STARTERS = {
    "InteractiveSession",
    "MonitoredSession",
    "MonitoredTrainingSession",
    "Session",
    "Supervisor",
    "start_queue_runners",
}


@contextlib.contextmanager
def loaded(path: Path, name: str, home: Path, is_tf1: bool) -> Iterator[Callable[..., Any]]:
    """The function, while its module sees the `sys.path` and `sys.argv` of the script `home`."""
    spec = importlib.util.spec_from_loader(path.stem, None, origin=str(path))
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    module.__file__ = str(home.resolve())
    code = compile(_without_main_program(path, name), str(path), "exec", dont_inherit=True)
    with _as_script(module, home):
        with contextlib.ExitStack() as stack:
            stack.enter_context(_sharing_flags(path))
            if is_tf1:
                stack.enter_context(tf1_imports())
                stack.enter_context(tf.Graph().as_default())
            exec(code, vars(module))
        function = getattr(module, name, None)
        if not callable(function):
            raise UsageError(f"{path} has no function '{name}'")
        yield function


@contextlib.contextmanager
def _as_script(module: ModuleType, path: Path) -> Iterator[None]:
    before = sys.argv, sys.path
    sys.argv, sys.path = [str(path)], [str(path.resolve().parent), *sys.path, ""]
    is_registered = sys.modules.setdefault(module.__name__, module) is module
    try:
        yield
    finally:
        sys.argv, sys.path = before
        if is_registered:
            del sys.modules[module.__name__]


@contextlib.contextmanager
def _sharing_flags(path: Path) -> Iterator[None]:
    """Lets a module define flags that the other side has defined, if their defaults agree."""
    before = {name: flags.FLAGS[name] for name in flags.FLAGS}
    strict = [flag for flag in before.values() if not flag.allow_override]
    flags.FLAGS.mark_as_parsed()
    for flag in strict:
        flag.allow_override = True
    try:
        yield
    finally:
        for flag in strict:
            flag.allow_override = False
    for name, flag in before.items():
        if name in flags.FLAGS and flags.FLAGS[name].default != flag.default:
            raise UsageError(f"{path} changes the default of --{name} from {flag.default!r}")


def _without_main_program(path: Path, name: str) -> ast.Module:
    """The module, with only its definitions from where it calls the function or opens a Session."""
    try:
        with tokenize.open(path) as file:
            tree = ast.parse(file.read(), str(path))
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{path} is not Python 3: {error}") from None

    starters = _STARTERS | {name}
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    while more := {f.name for f in functions if _calls(f) & starters} - starters:
        starters |= more

    def starts(node: ast.stmt) -> bool:
        is_guarded = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
        return not (is_guarded or isinstance(node, _DEFINITIONS)) and bool(_calls(node) & starters)

    first = next((i for i, node in enumerate(tree.body) if starts(node)), len(tree.body))
    tree.body[first:] = [node for node in tree.body[first:] if isinstance(node, _DEFINITIONS)]
    return tree


def _calls(node: ast.AST) -> set[str]:
    """The last names of all that the node calls. `tf.app.run()` stands for a Session."""
    callees = [call.func for call in ast.walk(node) if isinstance(call, ast.Call)]
    names = {ast.unparse(callee) for callee in callees}
    return {"Session" if name.endswith("app.run") else name.rpartition(".")[2] for name in names}
