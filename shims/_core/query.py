"""Says whether a dotted name would work in an old script, without running one."""

from __future__ import annotations

import dataclasses
import importlib
import inspect
import re
from typing import Any, Literal

from . import advice, manifest, old_names, registry, usage
from .equivalents import MISSING
from .install import install
from .kinds import Gone


@dataclasses.dataclass(frozen=True)
class Status:
    """The answer for one name.

    Attributes:
        state: "present" if today's library has it, and "shimmed" if the layer supplies it.
            "unimplemented" if TensorFlow 1.15 had it or a `Gone` entry names it; else "unknown".
        name: The part of the name that is shimmed, unimplemented or unknown.
        advice: A sentence on what to use today, or "" where none is known.
    """

    state: Literal["present", "shimmed", "unimplemented", "unknown"]
    name: str
    advice: str = ""

    @property
    def works(self) -> bool:
        """Whether a script can use the name."""
        return self.state in ("present", "shimmed")


def status(name: str) -> Status:
    """Looks `name` up as the user's code would. The report is left as it was.

    The answer depends on the installed libraries, so this installs the shims and imports the
    modules along the name. It follows modules and classes, and stops at any other object.

    Args:
        name: A dotted name from its top-level package on, such as "tensorflow.contrib.rnn.GRUCell".
    """
    install()
    path, value = "", None
    with usage.apart() as used:
        for part in re.sub(r"^tensorflow\.compat\.v1\b", "tensorflow", name).split("."):
            if path and not (inspect.ismodule(value) or inspect.isclass(value)):
                break
            path = f"{path}.{part}" if path else part
            if (value := _member(value, path)) is MISSING:
                return _failure(path)
        if inspect.ismodule(value) and manifest.is_module(path) and not old_names.is_provided(path):
            return _failure(path)
        shims = used()
    if not shims:
        return Status("present", path)
    shim = max(shims, key=lambda shim: (f"{path}.".startswith(f"{shim.name}."), len(shim.name)))
    return Status("shimmed", shim.name, f"Today's code uses {shim.replacement}.")


def _member(parent: Any, path: str) -> Any:
    if parent is not None:
        value = getattr(parent, path.rpartition(".")[2], MISSING)
        if value is not MISSING or not inspect.ismodule(parent):
            return value
    try:
        return importlib.import_module(path)
    except ImportError:
        return MISSING


def _failure(path: str) -> Status:
    is_known = manifest.had(path) or isinstance(registry.get(path), Gone)
    return Status("unimplemented" if is_known else "unknown", path, advice.remedy(path))
