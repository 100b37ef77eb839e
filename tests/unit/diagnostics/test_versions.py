import importlib.metadata
import importlib.util
import sys
import types

import pytest

from tf1compat._diagnostics import versions
from tf1compat._diagnostics.errors import UsageError


@pytest.fixture
def installed(monkeypatch):
    """Pretends that just the given distributions are installed, and none imported yet."""

    def pretend(distributions):
        def version(name):
            if name not in distributions:
                raise importlib.metadata.PackageNotFoundError(name)
            return distributions[name]

        monkeypatch.setattr(importlib.metadata, "version", version)
        monkeypatch.setattr(importlib.util, "find_spec", lambda name: distributions or None)
        monkeypatch.delitem(sys.modules, "tensorflow")

    return pretend


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("tensorflow", "2.16.0rc0"),
        ("tensorflow-cpu", "2.22.1"),
        ("tensorflow-macos", "2.16.2"),
        ("tf-nightly", "2.20.0.dev20250301"),
    ],
)
def test_a_supported_release_passes_quietly_without_being_imported(
    installed, capsys, name, version
):
    installed({name: version, "tf-keras": version})
    versions.check()
    assert capsys.readouterr() == ("", "")
    assert "tensorflow" not in sys.modules


@pytest.mark.parametrize("version", ["1.15.5", "2.9.3", "2.15.1"])
def test_an_old_release_is_refused(installed, version):
    installed({"tensorflow-cpu": version})
    with pytest.raises(UsageError, match=rf"TensorFlow {version[:-2]} is too old.*pip install"):
        versions.check()


def test_a_missing_tensorflow_is_refused(installed):
    installed({})
    with pytest.raises(UsageError, match="not installed"):
        versions.check()


def test_a_newer_release_gets_one_warning(installed, capsys):
    installed({"tensorflow": "2.100.0", "tf-keras": "2.100.1"})
    versions.check()
    (line,) = capsys.readouterr().err.splitlines()
    assert "TensorFlow 2.100 is newer" in line


@pytest.mark.parametrize(
    ("keras", "found"),
    [({"tf-keras": "2.22.0"}, "2.22 does not match TensorFlow 2.18"), ({}, "is missing")],
)
def test_the_wrong_tf_keras_gets_a_warning_with_the_remedy(installed, capsys, keras, found):
    installed({"tensorflow": "2.18.0", **keras})
    versions.check()
    (line,) = capsys.readouterr().err.splitlines()
    assert f"tf-keras {found}" in line
    assert "'tf-keras==2.18.*'" in line


@pytest.mark.parametrize(
    "distributions",
    [{"tensorflow": "2.22.0", "tensorflow-cpu": "2.12.0"}, {"a-vendors-build": "1.0"}],
)
def test_the_package_decides_when_the_distributions_do_not(installed, monkeypatch, distributions):
    installed(distributions)
    package = types.SimpleNamespace(__version__="2.12.0")
    monkeypatch.setattr(importlib, "import_module", lambda name: package)
    with pytest.raises(UsageError, match=r"2\.12 is too old"):
        versions.check()


def test_numpy_1_is_refused_in_one_line_only_with_a_tensorflow_that_it_breaks(installed):
    distributions = {"tensorflow": "2.19.1", "tf-keras": "2.19.0", "numpy": "1.26.4"}
    installed(distributions)
    versions.check()
    distributions["tensorflow"] = "2.22.0"
    with pytest.raises(UsageError, match=r"^TensorFlow 2.22 cannot .*numpy>=2.*\[numpy1\]'$"):
        versions.check()
