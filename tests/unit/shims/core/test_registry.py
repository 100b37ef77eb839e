"""A new file is all that a new shim needs."""

import importlib
import sys
from types import ModuleType

import pytest
import tensorflow as tf
from tf1compat.shims._core import Alias, Gone, Package, attributes, registry, usage

from tf1compat import shims


@pytest.fixture
def add_file(monkeypatch):
    """Adds a file with the given `SHIMS` at an upstream path, to a copy of the registry."""
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    monkeypatch.setattr(registry, "_by_file", dict(registry._by_file))
    monkeypatch.setattr(usage, "_names", {})

    def add(path, *entries):
        file = ModuleType("new_file")
        file.SHIMS, file.answer = entries, 42
        monkeypatch.setitem(sys.modules, "new_file", file)
        monkeypatch.setitem(registry.files(), path, ["new_file"])

    return add


@pytest.mark.parametrize(
    ("file", "path"),
    [
        ("tensorflow.contrib.opt", "tensorflow.contrib.opt"),
        ("tensorflow.contrib.rnn", "tensorflow.contrib.rnn"),
        ("tensorflow.v0.flags", "tensorflow"),
        ("stdlib.time", "time"),
    ],
)
def test_a_file_is_found_by_its_path(file, path):
    assert f"tf1compat.shims.{file}" in registry.files()[path]


def test_the_public_package_and_the_core_shim_nothing():
    assert not [path for path in registry.files() if path.startswith(("object_detection", "_"))]


def test_a_file_takes_the_place_of_a_name_that_was_gone(add_file):
    name = "tensorflow.contrib.forests"
    registry.get(name)
    registry._entries[name] = Gone(name, "trees")
    assert not hasattr(tf.contrib, "forests")
    add_file(name, Package(name, ["new_file"], "forests"))
    assert tf.contrib.forests.answer == 42
    assert "forests" in dir(tf.contrib)
    assert shims.used() == [shims.UsedShim(name, "forests")]


def test_a_file_for_a_library_is_read_when_the_library_is_imported(add_file, tmp_path, monkeypatch):
    (tmp_path / "some_library.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    add_file("some_library", Alias("some_library.old", "new_file:answer"))
    attributes.extend_on_import("some_library")
    assert "new_file" not in registry._by_file
    assert importlib.import_module("some_library").old == 42


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["lib.a", "lib.a"], "lib.a twice"),
        (["library.a"], "library.a, which is not at or under lib"),
    ],
)
def test_a_wrong_declaration_is_refused(add_file, names, message):
    add_file("lib", *(Alias(name, "math:pi") for name in names))
    with pytest.raises(ValueError, match=f"new_file declares {message}"):
        registry.get("lib")


def test_an_alias_for_a_value_must_name_its_replacement():
    with pytest.raises(TypeError, match="replacement"):
        Alias("lib.a", 3)
