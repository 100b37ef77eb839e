"""Runs at the start of each Python process under `tf1compat exec`, whatever its version."""

import os
import sys

if sys.version_info >= (3, 10):  # noqa: UP036
    import _tf1compat_exec

_folder = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != _folder]

# This file hides the installation's own sitecustomize, which must still run.
_this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this)
    if sys.version_info >= (3, 10):  # noqa: UP036
        _tf1compat_exec.watch()
