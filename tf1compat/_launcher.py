"""Runs a script or a module as `python` would."""

from __future__ import annotations

import argparse
import dataclasses
import os
import runpy
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the arguments that name a program."""
    parser.add_argument("script")
    parser.add_argument("args", nargs=argparse.REMAINDER)


@dataclasses.dataclass(frozen=True)
class Program:
    """A script with its arguments."""

    argv: list[str]

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Program:
        """The program that the command line names."""
        return cls([arguments.script, *arguments.args])

    def run(self) -> int:
        """Runs the program as `__main__` and returns its exit code."""
        sys.argv = self.argv
        sys.path[0] = os.path.dirname(os.path.abspath(self.argv[0]))
        runpy.run_path(self.argv[0], run_name="__main__")
        return 0
