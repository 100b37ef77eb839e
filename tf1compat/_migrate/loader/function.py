"""Loads a function from a file that may be a whole script."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import functools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.loader.command_line import CommandLine
from tf1compat._migrate.loader.expression import function_of, last_name
from tf1compat._migrate.loader.main_program import without_main_program
from tf1compat._migrate.loader.script import Script, parse


@dataclasses.dataclass(frozen=True)
class Function:
    """What builds a pipeline in a file: a function, a class, a method, or a call of one.

    Attributes:
        name: An expression in the file's namespace, such as `Loader.batches` or `inputs(Parser())`.
        home: The script whose place the file takes, if the file is a temporary one.
        argv: The file's own command line.
        python2: Whether the TF1 file and its siblings are translated from Python 2.
    """

    path: Path
    name: str
    home: Path | None = None
    argv: tuple[str, ...] = ()
    python2: bool = False

    @classmethod
    def parse(cls, text: str, argv: Sequence[str] = (), python2: bool = False) -> Function:
        """Reads "FILE.py:FUNCTION", or raises `UsageError`."""
        path, name = _split(text)
        function = cls(Path(path), name.strip(), argv=tuple(argv), python2=python2)
        try:
            is_valid = bool(path and last_name(function.expression))
        except (SyntaxError, ValueError):
            is_valid = False
        if not is_valid:
            raise UsageError(f"expected FILE.py:FUNCTION, not {text!r}")
        if not function.path.is_file():
            raise UsageError(f"no such file: {path}")
        return function

    @staticmethod
    def is_named(text: str) -> bool:
        """Whether the text has the form "FILE.py:FUNCTION", and is not the path of a script."""
        return bool(_split(text)[0]) and not os.path.exists(text)

    @property
    def expression(self) -> ast.expr:
        """The name, parsed."""
        return ast.parse(self.name, mode="eval").body

    @property
    def is_call(self) -> bool:
        """Whether the name has its arguments already."""
        return isinstance(self.expression, ast.Call)

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"

    @contextlib.contextmanager
    def loaded(self, is_tf1: bool) -> Iterator[Callable[..., Any]]:
        """Executes the file without its main program.

        Args:
            is_tf1: Whether `import tensorflow` gives TF1 while the file executes.

        Yields:
            A function that makes its objects anew at each call. Until the block ends,
            `sys.path` and `sys.argv` are the script's.
        """
        from tf1compat._migrate.loader.project import ProjectLoader, locate

        home = self.home or self.path
        if not self.python2:
            parse(self.path)  # For its error message.
        folder, name = locate(home)
        script = Script(str(home.resolve()))
        module = script.create_module(self.path.stem if self.home else name)
        module.__package__ = name.rpartition(".")[0]
        if is_tf1:  # The TF2 function is loaded second, and must leave the first its modules.
            script.unshadow_siblings()
        edit = functools.partial(
            without_main_program, name=last_name(self.expression), has_args=bool(self.argv)
        )
        command_line = CommandLine(str(home), self.argv)
        before, sys.path = sys.path, [*dict.fromkeys([script.folder, folder]), *sys.path, ""]
        is_registered = sys.modules.setdefault(module.__name__, module) is module
        try:
            with command_line.applied():
                if is_tf1:
                    project = ProjectLoader(None, self.python2, is_lasting=False)
                    project.edit(module.__name__, edit)
                    project.execute(module, str(self.path))
                    if command_line.defines_flags:
                        command_line.check_used()
                else:
                    tree = edit(parse(self.path))
                    exec(compile(tree, str(self.path), "exec", dont_inherit=True), vars(module))
                yield function_of(self.expression, module, str(self.path))
            if is_tf1:  # The function itself may have parsed it.
                command_line.check_used()
        finally:
            sys.path = before
            if is_registered:
                sys.modules.pop(module.__name__, None)


def _split(text: str) -> tuple[str, str]:
    """The file and the name. Both may hold colons."""
    stem, found, name = text.partition(".py:")
    return (f"{stem}.py", name) if found else text.rpartition(":")[::2]
