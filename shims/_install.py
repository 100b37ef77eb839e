"""Switches TensorFlow to TF1 and arms the shims."""

from __future__ import annotations

import functools
import importlib
import sys
from types import ModuleType

from . import _facade, _importer, _lazy, _tables, _warnings
from ._kinds import Patch


@functools.cache
def install() -> None:
    """Makes `import tensorflow` give the TF1 API with its lost names. Later calls do nothing."""
    tf2 = importlib.import_module("tensorflow")
    tf1 = importlib.import_module("tensorflow.compat.v1")
    _warnings.silence_deprecations()
    tf1.disable_v2_behavior()
    _alias_tensorflow(tf1, tf2)
    _arm_tables(tf1)


def _alias_tensorflow(tf1: ModuleType, tf2: ModuleType) -> None:
    # TensorFlow has a second copy of each API under `compat.v1.compat`, which would lack the shims.
    tf1.compat.v1 = tf1
    tf1.compat.v2 = importlib.import_module("tensorflow.compat.v2")
    for name in "python", "core", "tools":
        setattr(tf1, name, importlib.import_module(f"tensorflow.{name}"))

    for name in list(filter(_importer.is_api, sys.modules)):
        del sys.modules[name]
    facade = _facade.Facade("tensorflow", tf1, tf2)
    facade.__spec__ = tf2.__spec__
    sys.modules["tensorflow"] = facade
    sys.meta_path.insert(0, _importer.Finder())


def _arm_tables(tf1: ModuleType) -> None:
    from wrapt import register_post_import_hook

    # Sorted, so that a parent has deferred its parts of Keras before a child is looked for.
    for owner in sorted(_tables.owners()):
        if not _importer.is_api(owner):
            register_post_import_hook(functools.partial(_lazy.arm, owner), owner)
        elif module := _loaded_api_module(tf1, owner):
            _lazy.arm(owner, module)
    for shim in _tables.by_name().values():
        if isinstance(shim, Patch):
            register_post_import_hook(functools.partial(_apply, shim), shim.after)


def _loaded_api_module(tf1: ModuleType, name: str) -> ModuleType | None:
    """The v1 module called `name`, or None for a shim, which is armed when it loads."""
    module = tf1
    for child in name.split(".")[1:]:
        value = vars(module).get(child)
        if isinstance(value, _lazy.DeferredModule) or not isinstance(value, ModuleType):
            return None
        module = value
    return module


def _apply(patch: Patch, _module: ModuleType) -> None:
    _lazy.resolve(patch.target)()
