"""Serves the user's code the names of TensorFlow 1.15 that no file declares."""

from __future__ import annotations

import contextlib
import contextvars
import importlib
from collections.abc import Iterator, Sequence
from typing import Any

from tf1compat._tf import api_modules

from . import callers, equivalents, manifest, registry, syntax, usage
from .equivalents import MISSING
from .kinds import Alias, Package
from .placeholder import placeholder
from .syntax import Access

_is_on = contextvars.ContextVar("is_on", default=True)


@contextlib.contextmanager
def turned_off() -> Iterator[None]:
    """Makes `get` find nothing for one `with` block. The importer needs that, as `get` imports."""
    token = _is_on.set(False)
    try:
        yield
    finally:
        _is_on.reset(token)


def get(owners: Sequence[str], attribute: str) -> Any:
    """An equivalent, a module or a placeholder for a missing attribute, or else MISSING.

    Libraries get MISSING, since they probe for old names to learn which TensorFlow they have.

    Args:
        owners: The names that the module had on TensorFlow 1.15. It may stand in for several.
        attribute: The name that it was asked for.
    """
    known = [f"{owner}.{attribute}" for owner in owners if had(owner, attribute)]
    for name in known:
        definition = manifest.lookup(name)
        if definition and definition.kind == "module":
            return _module(definition.origin)
        if equivalent := equivalents.find(name):
            if definition and definition.kind != "foreign":
                _record(name, equivalent)
            return equivalent.value
    if not known or (access := syntax.access(callers.asker())) is Access.PROBED:
        return MISSING
    if access is Access.SPELLED:
        usage.record_unimplemented(known[0], callers.users_line())
    return placeholder(known[0])


def exported(owners: Sequence[str]) -> list[str]:
    """The names of TensorFlow 1.15 that a module adds to its `__all__`, for `import *` alone."""
    if not callers.is_users_code() or syntax.access(callers.asker()) is not Access.IMPLIED:
        return []
    return [name for owner in owners for name in manifest.exported(owner)]


def had(owner: str, attribute: str) -> bool:
    """Whether TensorFlow 1.15's `owner` had `attribute`, and the user's code is asking for it."""
    is_served = _is_on.get() and not attribute.startswith("__") and callers.is_users_code()
    return is_served and manifest.had(f"{owner}.{attribute}")


def is_module(name: str) -> bool:
    """Whether `name` is a module of TensorFlow 1.15, and the user's code is asking for it."""
    return name.startswith("tensorflow.") and callers.is_users_code() and manifest.is_module(name)


def is_provided(module: str) -> bool:
    """Whether a module of TensorFlow 1.15 exists today, or lies in a package that has a shim."""
    innermost = [None, *registry.enclosing(module)][-1]
    if isinstance(innermost, Alias | Package) and innermost.name != "tensorflow.contrib":
        return True
    return equivalents.is_real_module(module)


def _module(name: str) -> Any:
    if syntax.access(callers.asker()) is Access.PROBED and not is_provided(name):
        return MISSING
    return importlib.import_module(name)


def _record(name: str, equivalent: equivalents.Equivalent) -> None:
    """Notes the use of the shim that supplied `name`, or else where the object is today."""
    path = equivalent.path
    if path is None:
        usage.record(name, repr(equivalent.value))
    elif shims := [shim for shim in registry.enclosing(path) if isinstance(shim, Alias | Package)]:
        usage.record(shims[-1].name)
    elif api_modules.is_public(path):
        usage.record(name, path.replace("tensorflow", "tf.compat.v1", 1))
    else:
        usage.record(name, path)
