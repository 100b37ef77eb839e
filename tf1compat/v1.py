"""The TF1 API: `import tf1compat.v1 as tf` also switches the layer on for the whole process."""

import importlib
import sys
from typing import Any

import tf1compat


def __getattr__(name: str) -> Any:
    """Tells type checkers that the names come from elsewhere."""
    return getattr(sys.modules[__name__], name)


tf1compat.install()
sys.modules[__name__] = importlib.import_module("tensorflow.compat.v1")
