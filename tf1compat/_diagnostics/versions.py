"""Which TensorFlow releases the layer runs on."""

from __future__ import annotations

import contextlib
import importlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable

from packaging.version import Version

from tf1compat._diagnostics.errors import UsageError
from tf1compat._diagnostics.log import logger

OLDEST = Version("2.16")
NEWEST_TESTED = Version("2.22")

# Each of these installs the package `tensorflow`.
_TENSORFLOW_DISTRIBUTIONS = (
    "tensorflow",
    "tensorflow-aarch64",
    "tensorflow-cpu",
    "tensorflow-gpu",
    "tensorflow-intel",
    "tensorflow-macos",
    "tensorflow-rocm",
    "tf-nightly",
    "tf-nightly-cpu",
)
_KERAS_DISTRIBUTIONS = ("tf-keras", "tf-keras-nightly")


def check() -> None:
    """Raises `UsageError` on a missing or too old TensorFlow, and warns on an untested one."""
    tensorflow = _tensorflow_series()
    supported = f"tf1compat runs on {OLDEST} to {NEWEST_TESTED}"
    install = f"pip install 'tensorflow=={NEWEST_TESTED}.*' 'tf-keras=={NEWEST_TESTED}.*'"
    if tensorflow is None:
        raise UsageError(f"TensorFlow is not installed; {supported}. Run: {install}")
    if tensorflow < OLDEST:
        raise UsageError(f"TensorFlow {tensorflow} is too old; {supported}. Run: {install}")
    if tensorflow > NEWEST_TESTED:
        logger.warning(
            f"TensorFlow {tensorflow} is newer than {NEWEST_TESTED}, the last one tested. If a "
            f"script misbehaves, run: {install} [untested-tensorflow]"
        )

    # Only scripts with layers or RNN cells need tf-keras, so the others may carry on.
    keras = _installed_series(_KERAS_DISTRIBUTIONS)
    if tensorflow not in keras:
        found = f"{max(keras)} does not match TensorFlow {tensorflow}" if keras else "is missing"
        logger.warning(
            f"tf-keras {found}, so tf.layers, RNN cells and tf.estimator may fail. "
            f"Run: pip install --no-deps 'tf-keras=={tensorflow}.*' [mismatched-tf-keras]"
        )


def _tensorflow_series() -> Version | None:
    """The series that `import tensorflow` gives, if possible without that slow import."""
    if "tensorflow" not in sys.modules:
        if importlib.util.find_spec("tensorflow") is None:
            return None
        installed = _installed_series(_TENSORFLOW_DISTRIBUTIONS)
        if len(installed) == 1:
            return installed.pop()
    # An uninstalled TensorFlow can leave a folder behind, which imports as an empty package.
    version = getattr(importlib.import_module("tensorflow"), "__version__", None)
    return _series(version) if version else None


def _installed_series(distributions: Iterable[str]) -> set[Version]:
    found = set()
    for name in distributions:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found.add(_series(importlib.metadata.version(name)))
    return found


def _series(version: str) -> Version:
    """2.16 for "2.16.2", and for its release candidates and nightly builds."""
    return Version(".".join(version.split(".")[:2]))
