"""Waits, in a process under `tf1compat exec`, for the first sign that it needs the layer.

Until then it imports nothing that Python has not loaded already, not even tf1compat. The variables
that it reads are set by `tf1compat._cli.execute`.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# Modules whose import needs the layer, and dotted names that the standard library has lost.
_MODULES = os.environ.get("TF1COMPAT_EXEC_MODULES", "").split()
_ATTRIBUTES = os.environ.get("TF1COMPAT_EXEC_ATTRIBUTES", "").split()
_OWNERS = {name.rpartition(".")[0] for name in _ATTRIBUTES}
# As Python set them, before the program can change either.
_ARGV = list(sys.argv)
_stock_excepthook = sys.excepthook


def watch() -> None:
    """Arranges for the layer to start when it is needed."""
    program = sys.orig_argv[-len(sys.argv)]
    if not _MODULES or os.path.basename(program) == "tf1compat":  # That has its own options.
        return
    sys.meta_path.insert(0, _Finder)
    if os.environ.get("TF1COMPAT_EXEC_PYTHON2") and _start():
        _process().translate(launcher_file=__file__)
        return
    sys.excepthook = _excepthook
    for name in _OWNERS & sys.modules.keys():
        _watch_attributes(sys.modules[name])


class _Finder:
    """While this is in `sys.meta_path`, the layer has not started."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in _OWNERS and (spec := _search(name, path)):
            spec.loader = _WatchingLoader(spec.loader)  # type: ignore[assignment]
            return spec
        if name in _MODULES:
            if _start():
                return _search(name, path)  # The layer has added finders.
            if name == "tensorflow":
                problem = f"{sys.executable} has no tf1compat, so it gets plain TensorFlow"
                print(f"tf1compat: {problem}. [other-python]", file=sys.stderr)
        return None


class _WatchingLoader:
    """Stands in for a module's loader until the module is created."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        spec.loader = self._loader
        module = self._loader.create_module(spec) or type(sys)(spec.name)
        _watch_attributes(module)
        return module


def _watch_attributes(module: ModuleType) -> None:
    def fallback(name: str) -> Any:
        if f"{module.__name__}.{name}" in _ATTRIBUTES and _start():
            return getattr(module, name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module).setdefault("__getattr__", fallback)


def _start() -> bool:
    """Starts the layer, and says whether this call did."""
    if _Finder not in sys.meta_path or not _has_tf1compat():
        return False
    sys.meta_path.remove(_Finder)
    _process().start(_ARGV)
    return True


def _excepthook(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
    _stock_excepthook(kind, error, traceback)
    if isinstance(error, Exception) and _has_tf1compat():
        _process().launcher.suggest_python2(error)


def _search(name: str, path: Any) -> ModuleSpec | None:
    finders = [finder for finder in sys.meta_path if finder is not _Finder]
    return next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)


def _has_tf1compat() -> bool:
    return "tf1compat" in sys.modules or _search("tf1compat", None) is not None


def _process() -> Any:
    from tf1compat._cli import exec_process

    return exec_process


if __name__ == "__main__":
    sys.exit(_process().launch_translated())
