"""Switches the layer on."""

from __future__ import annotations

from tf1compat import _config
from tf1compat._diagnostics import log, versions

_installed = False


def install(
    *,
    engine: str | None = None,
    strict: bool | None = None,
    optimize: bool | None = None,
    service: str | None = None,
    verbose: bool | None = None,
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
    """
    global _installed
    chosen = {"engine": engine, "strict": strict, "optimize": optimize, "service": service}
    _config.update(**{name: value for name, value in chosen.items() if value is not None})
    if verbose is not None:
        log.set_verbose(verbose)
    if _installed:
        return
    versions.check()

    from tf1compat import shims

    shims.install()

    from tf1compat._runtime import hooks
    from tf1compat._tf import old_meta_graphs

    old_meta_graphs.install()
    hooks.install()
    _installed = True


def load_ipython_extension(shell: object) -> None:
    """The entry point of `%load_ext tf1compat`."""
    install()
