"""The function that scripts used from `pipes`, a module that Python 3.13 removed."""

from tf1compat.shims._core import Alias, Package

SHIMS = [Package("pipes", [], "shlex"), Alias("pipes.quote", "shlex:quote")]
