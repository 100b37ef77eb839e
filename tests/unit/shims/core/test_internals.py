import functools

import pytest
import tensorflow.compat.v1 as tf1

from tf1compat._tf import api_modules


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("util.lazy_loader.KerasLazyLoader", functools.partial(api_modules.probe, tf1)),
        ("platform.flags._FlagValuesWrapper", functools.partial(api_modules.probe, tf1)),
        ("util.tf_export.API_ATTRS", api_modules.register_estimator_api),
    ],
)
def test_a_missing_private_name_is_named_in_one_line(monkeypatch, name, check):
    monkeypatch.setattr(api_modules, "_require", api_modules._require.__wrapped__)
    monkeypatch.delattr(f"tensorflow.python.{name}")
    line = rf"\A.* has no tensorflow.python.{name}, .*\[missing-hook\]\Z"
    with pytest.raises(api_modules.UnsupportedTensorFlowError, match=line):
        check()


def test_an_unknown_kind_of_module_wrapper_is_refused():
    class Wrapper(type(functools)):
        pass

    with pytest.raises(api_modules.UnsupportedTensorFlowError, match="_tfmw_wrapped_module"):
        api_modules.probe(Wrapper("tensorflow.compat.v1"))
