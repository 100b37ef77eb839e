"""The module that `os` happened to hold before Python 3.7."""

from tf1compat.shims._core import Alias

SHIMS = [Alias("os.errno", "errno")]
