"""The path by which graph networks import `eigsh`."""

import sys

from tf1compat.shims._core import Package, Patch

_TODAY = "scipy.sparse.linalg"
_NAME = f"{_TODAY}.eigen"


def make_package() -> None:
    """SciPy 1 keeps `eigen` as a plain module, under which Python imports nothing."""
    vars(sys.modules[_NAME]).setdefault("__path__", [])


SHIMS = [
    Package(_NAME, [_TODAY], _TODAY),
    Package(f"{_NAME}.arpack", [_TODAY], _TODAY),
    Patch(f"{_NAME}.__path__", make_package, _TODAY),
]
