"""Switches the layer on: at once, or when TensorFlow is first imported."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tf1compat import _config
from tf1compat._diagnostics import log, numpy1

_installed = False


def install(
    *,
    engine: str | None = None,
    strict: bool | None = None,
    optimize: bool | None = None,
    service: str | None = None,
    verbose: bool | None = None,
    cache: int | str | None = None,
) -> None:
    """Makes `import tensorflow` give TF1, with queue pipelines served by tf.data.

    The change lasts for the life of the process. A later call changes only the settings that it
    names, for runners started afterwards.

    Args:
        engine: "data" (the initial value) compiles pipelines; "queues" keeps stock queue runners.
        strict: Raise `UnsupportedPipelineError` where a pipeline would keep a real queue.
        optimize: False turns the optimiser passes off.
        service: The address of a tf.data service dispatcher, as "grpc://HOST:PORT".
        verbose: Log each decision of the compiler and the runtime.
        cache: The memory in which to keep decoded and resized input for later epochs, such as
            "2G" or a number of bytes. It assumes that files do not change. 0 turns it off.
    """
    global _installed
    # This comes first, because under `tf1compat exec` it applies the options of the command.
    _check_versions()
    chosen: dict[str, Any] = {"cache": None if cache is None else _config.cache_bytes(cache)}
    chosen |= {"engine": engine, "strict": strict, "optimize": optimize, "service": service}
    _config.update(**{name: value for name, value in chosen.items() if value is not None})
    if verbose is not None:
        log.set_verbose(verbose)
    # After `install_on_import`, this import does all the rest.
    importlib.import_module("tensorflow")
    if _installed:
        return

    from tf1compat import shims

    shims.install()

    from tf1compat._runtime import hooks
    from tf1compat._tf import old_meta_graphs, seeds

    old_meta_graphs.install()
    seeds.install()
    hooks.install()
    numpy1.install()
    _installed = True


def install_on_import(around: Callable[[], AbstractContextManager]) -> None:
    """Turns on the shims of other libraries now, and the rest when TensorFlow is first imported.

    TensorFlow and NumPy read the environment as they load, so a script must get to set it first.

    Args:
        around: Makes the context in which TensorFlow is imported.
    """
    if "tensorflow" in sys.modules:
        install()
    elif not is_on():
        from tf1compat.shims._core import importer

        importer.start_libraries()
        numpy1.install()
        sys.meta_path.insert(0, _InstallingImporter(around))


def is_on() -> bool:
    """Whether `import tensorflow` gives TF1 in this process."""
    return _installed or any(isinstance(finder, _InstallingImporter) for finder in sys.meta_path)


def load_ipython_extension(shell: Any) -> None:
    """The entry point of `%load_ext tf1compat`."""
    install()
    shell.events.register("post_run_cell", _explain_cell)


def _explain_cell(result: Any) -> None:
    """IPython does not call `sys.excepthook`."""
    numpy1.explain_error(result and result.error_in_exec)


@functools.cache
def _check_versions() -> None:
    from tf1compat._diagnostics import versions

    versions.check()


class _InstallingImporter:
    """Calls `install` at the first import of TensorFlow, or of Keras, which the layer replaces."""

    def __init__(self, around: Callable[[], AbstractContextManager]) -> None:
        self._around = around
        self._is_busy = False

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in ("tensorflow", "keras") or self._is_busy or _installed:
            return None
        with self._standing_aside():
            spec = importlib.util.find_spec(name)
        if spec:
            spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # An import returns what it finds in this slot afterwards.
        del sys.modules[module.__name__]
        with self._standing_aside(), self._around():
            install()
        importlib.import_module(module.__name__)

    @contextlib.contextmanager
    def _standing_aside(self) -> Iterator[None]:
        self._is_busy = True
        try:
            yield
        finally:
            self._is_busy = False
