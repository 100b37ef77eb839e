"""Loads a function from a file that may be a whole script."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.loader.script import Script, parse

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_SESSIONS = {"Session", "InteractiveSession", "MonitoredSession", "MonitoredTrainingSession"}
_STARTERS = _SESSIONS | {"Supervisor", "start_queue_runners"}


@dataclasses.dataclass(frozen=True)
class Function:
    """A function at the top level of a file.

    Attributes:
        home: The script whose place the file takes, if the file is a temporary one.
    """

    path: Path
    name: str
    home: Path | None = None

    @classmethod
    def parse(cls, text: str) -> Function:
        """Reads "FILE.py:FUNCTION", or raises `UsageError`."""
        path, _, name = text.rpartition(":")
        if not path or not name.isidentifier():
            raise UsageError(f"expected FILE.py:FUNCTION, not {text!r}")
        if not Path(path).is_file():
            raise UsageError(f"no such file: {path}")
        return cls(Path(path), name)

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"

    @contextlib.contextmanager
    def loaded(self, is_tf1: bool) -> Iterator[Callable[..., Any]]:
        """Executes the file without its main program.

        Args:
            is_tf1: Whether `import tensorflow` gives TF1 while the file executes.

        Yields:
            The function. Until the block ends, `sys.path` and `sys.argv` are the script's.
        """
        from tf1compat._migrate.tf1_graph import tf1_imports

        home = self.home or self.path
        script = Script(str(home.resolve()))
        tree = _without_main_program(parse(self.path), self.name)
        code = compile(tree, str(self.path), "exec", dont_inherit=True)
        module = script.create_module(self.path.stem)
        if is_tf1:  # The TF2 function is loaded second, and must leave the first its modules.
            script.unshadow_siblings()
        before = sys.argv, sys.path
        sys.argv, sys.path = [str(home)], [script.folder, *sys.path, ""]
        is_registered = sys.modules.setdefault(module.__name__, module) is module
        try:
            with _sharing_flags(self.path), tf1_imports() if is_tf1 else contextlib.nullcontext():
                exec(code, vars(module))
            function = getattr(module, self.name, None)
            if not callable(function):
                raise UsageError(f"{self.path} has no function '{self.name}'")
            yield function
        finally:
            sys.argv, sys.path = before
            if is_registered:
                del sys.modules[module.__name__]


@contextlib.contextmanager
def _sharing_flags(path: Path) -> Iterator[None]:
    """Lets a module define flags that another has defined, if their defaults agree."""
    from absl import flags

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


def _without_main_program(tree: ast.Module, name: str) -> ast.Module:
    """The module, with only its definitions from where it calls the function or opens a Session."""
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
