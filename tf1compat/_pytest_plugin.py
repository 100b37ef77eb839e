"""Runs a TF1 test suite under the layer: `pytest --tf1compat`, or `tf1compat = true` in its ini.

Without either, the plugin does nothing and imports no TensorFlow.
"""

from __future__ import annotations

import pytest

from tf1compat._config import ENGINES
from tf1compat._diagnostics.errors import UsageError
from tf1compat._install import install


def pytest_addoption(parser: pytest.Parser) -> None:
    """Declares the options."""
    group = parser.getgroup("tf1compat")
    switch = "make 'import tensorflow' give TF1, with queue pipelines on tf.data"
    group.addoption("--tf1compat", action="store_true", help=switch)
    group.addoption("--tf1compat-engine", choices=ENGINES, help="as 'tf1compat run --engine'")
    group.addoption("--tf1compat-strict", action="store_true", help="as 'tf1compat run --strict'")
    group.addoption("--tf1compat-verbose", action="store_true", help="as 'tf1compat run --verbose'")
    group.addoption("--tf1compat-cache", metavar="SIZE", help="as 'tf1compat run --cache'")
    parser.addini("tf1compat", switch, type="bool", default=False)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Installs the layer before any conftest.py can import TensorFlow."""
    options = early_config.known_args_namespace
    engine, strict = options.tf1compat_engine, options.tf1compat_strict
    verbose, cache = options.tf1compat_verbose or None, options.tf1compat_cache
    if any([options.tf1compat, engine, strict, verbose, cache, early_config.getini("tf1compat")]):
        try:
            install(engine=engine, strict=strict, verbose=verbose, cache=cache)
        except (UsageError, ValueError) as error:
            raise pytest.UsageError(f"tf1compat: {error}") from None
