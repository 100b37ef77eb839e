"""Finds, reads and executes users' code for the commands. Importing it imports no TensorFlow.

The entry points are `Script`, a whole program, and `Function`, one function of a script.
`project.ProjectLoader` executes modules as TF1 code in a TF2 process. It does import TensorFlow.
"""

from tf1compat._migrate.loader.function import Function
from tf1compat._migrate.loader.script import STDIN, Script, parse, users_frames

__all__ = ["STDIN", "Function", "Script", "parse", "users_frames"]
