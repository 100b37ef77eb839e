"""Names that old scripts use and today's libraries have dropped.

Importing this package changes nothing. After `install()`, each shim loads on first use.

The files are laid out by upstream path: `tensorflow/contrib/opt.py` is `tensorflow.contrib.opt`.
Each ends with a list `SHIMS`, which declares the names at and under its path. `_core/kinds.py` has
the kinds of entry, and `_core/registry.py` says when a file is read.
"""

from ._core.install import install
from ._core.usage import UsedShim, used

__all__ = ["UsedShim", "install", "used"]
