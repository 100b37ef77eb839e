import functools
import importlib
import sys

import pytest
import tensorflow.compat.v1 as tf1

from tf1compat import _cli
from tf1compat._cli import run
from tf1compat._tf import api_modules


@pytest.fixture(autouse=True)
def _no_cache(monkeypatch):
    monkeypatch.setattr(api_modules, "_require", api_modules._require.__wrapped__)


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("util.lazy_loader.KerasLazyLoader", functools.partial(api_modules.probe, tf1)),
        ("platform.flags._FlagValuesWrapper", functools.partial(api_modules.probe, tf1)),
        ("util.tf_export.API_ATTRS", api_modules.register_estimator_api),
    ],
)
def test_a_missing_private_name_is_named_in_one_line(monkeypatch, name, check):
    monkeypatch.delattr(f"tensorflow.python.{name}")
    line = rf"\A.* has no tensorflow.python.{name}, .*\[missing-hook\]\Z"
    with pytest.raises(api_modules.UnsupportedTensorFlowError, match=line):
        check()


def test_an_unknown_kind_of_module_wrapper_is_refused():
    class Wrapper(type(functools)):
        pass

    with pytest.raises(api_modules.UnsupportedTensorFlowError, match="_tfmw_wrapped_module"):
        api_modules.probe(Wrapper("tensorflow.compat.v1"))


def test_the_command_shows_a_missing_name_as_one_line(monkeypatch, capsys):
    monkeypatch.delattr("tensorflow.python.util.lazy_loader.KerasLazyLoader")
    monkeypatch.setattr(run, "main", lambda arguments: api_modules.probe(tf1))
    assert _cli.main(["run", "train.py"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("tf1compat: The installed TensorFlow has no tensorflow.python.util.")


def test_a_shim_that_loads_later_fails_with_an_import_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow.python.ops.lookup_ops", None)
    monkeypatch.delitem(sys.modules, "tf1compat.shims.tensorflow.contrib.lookup", raising=False)
    with pytest.raises(ImportError, match=r"lookup_ops.*missing-hook"):
        importlib.import_module("tf1compat.shims.tensorflow.contrib.lookup")
