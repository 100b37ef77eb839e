"""Which releases of TensorFlow, tf-keras and NumPy the layer runs on."""

from __future__ import annotations

import contextlib
import importlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable

from packaging.version import Version

from tf1compat._diagnostics import numpy1
from tf1compat._diagnostics.errors import UsageError
from tf1compat._diagnostics.log import logger

OLDEST = Version("2.16")
NEWEST_TESTED = Version("2.22")
# From here on, TensorFlow's metadata allows NumPy 1.26, but `Session.run` fails with it.
_NEEDS_NUMPY_2 = Version("2.22")
_INSTALL = f"pip install 'tensorflow=={NEWEST_TESTED}.*' 'tf-keras=={NEWEST_TESTED}.*'"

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
    """Raises `UsageError` on an installation that cannot work, and warns on a doubtful one."""
    for doubt in doubts(require()):
        logger.warning(doubt)


def require() -> Version:
    """TensorFlow's series. Raises `UsageError` if it is missing, too old, or broken by NumPy."""
    tensorflow = _tensorflow_series()
    supported = f"tf1compat runs on {OLDEST} to {NEWEST_TESTED}"
    if tensorflow is None:
        raise UsageError(f"TensorFlow is not installed; {supported}. Run: {_INSTALL}")
    if tensorflow < OLDEST:
        raise UsageError(f"TensorFlow {tensorflow} is too old; {supported}. Run: {_INSTALL}")
    if tensorflow >= _NEEDS_NUMPY_2 and has_numpy1():
        raise UsageError(
            f"TensorFlow {tensorflow} cannot run a Session with NumPy 1. "
            f"Run: pip install 'numpy>=2', or to keep NumPy 1: {numpy1.INSTALL}"
        )
    return tensorflow


def doubts(tensorflow: Version) -> list[str]:
    """A line for each thing in the installation that may stop some scripts."""
    found = []
    if tensorflow > NEWEST_TESTED:
        found.append(
            f"TensorFlow {tensorflow} is newer than {NEWEST_TESTED}, the last one tested. If a "
            f"script misbehaves, run: {_INSTALL} [untested-tensorflow]"
        )
    # Only scripts with layers or RNN cells need tf-keras, so the others may carry on.
    keras = _installed_series(_KERAS_DISTRIBUTIONS)
    if tensorflow not in keras:
        state = f"{max(keras)} does not match TensorFlow {tensorflow}" if keras else "is missing"
        found.append(
            f"tf-keras {state}, so tf.layers, RNN cells and tf.estimator may fail. "
            f"Run: {keras_command(tensorflow)} [mismatched-tf-keras]"
        )
    return found


def keras_command(tensorflow: Version) -> str:
    """The command that installs the tf-keras for a TensorFlow, and leaves that as it is."""
    return f"pip install --no-deps 'tf-keras=={tensorflow}.*'"


def has_numpy1() -> bool:
    """Whether the installed NumPy is older than 2.0. It is not imported."""
    return any(series.major < 2 for series in _installed_series(["numpy"]))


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
