"""What to tell the user about a name that does not work."""

from __future__ import annotations

import sys

from . import manifest, registry
from .kinds import Gone
from .proxy import Proxy


def remedy(name: str) -> str:
    """A sentence on what to use for `name`, or "" where no entry says.

    Only a `Gone` entry counts. A package's replacement may lack the very names that have no shim.
    """
    definition = manifest.lookup(name)
    others = [] if definition is None or definition.kind == "foreign" else manifest.paths(name)
    for path in [name, *sorted(others, key=len)]:
        shim = registry.get(path) if path != name else _innermost(name)
        if isinstance(shim, Gone):
            return f"Use {shim.replacement} instead."
    return ""


def message(name: str) -> str:
    """The error message for a name that does not work."""
    advice = remedy(name)
    # SciPy is the one library that has a stand-in, for the sake of `scipy.misc`.
    if name.startswith("scipy.") and isinstance(sys.modules.get("scipy"), Proxy):
        return f"{name} needs SciPy, which is not installed: pip install scipy. [no-shim]"
    if manifest.had(name):
        fact = f"{name} was part of TensorFlow 1.15, and tf1compat does not implement it."
    elif advice or not name.startswith("tensorflow.contrib."):
        fact = f"{name} is not available, and tf1compat has no shim for it."
    else:
        fact = f"{name} is not available, and TensorFlow 1.15 did not have it either."
    return " ".join(filter(None, [fact, advice, "[no-shim]"]))


def _innermost(name: str) -> object:
    return [None, *registry.enclosing(name)][-1]
