"""A name with no implementation can be imported, and never passes for working."""

import abc
import runpy
import textwrap
from pathlib import Path

import pytest
from tf1compat.shims._core import usage

MODULE = "tensorflow.contrib.tensor_forest.python.tensor_forest"
IMPORT = f"from {MODULE} import ForestHParams, RandomForestGraphs, get_epoch_variable"


@pytest.fixture(autouse=True)
def _empty_report(monkeypatch):
    monkeypatch.setattr(usage, "_unimplemented", {})
    monkeypatch.setattr(usage, "_names", {})


def run(code, first_line=IMPORT):
    """Runs a script in which `code` starts on line 2, and returns its globals."""
    Path("train.py").write_text(f"{first_line}\n{textwrap.dedent(code).strip()}\n")
    return runpy.run_path(str(Path("train.py").absolute()), {"abc": abc}, "train")


@pytest.mark.parametrize(
    "use",
    [
        "ForestHParams(num_trees=3)",
        "ForestHParams(print)",
        "ForestHParams.fill",
        "ForestHParams.trees = 3",
        "bool(ForestHParams)",
        "ForestHParams + 1",
        "2 * ForestHParams",
        "list(ForestHParams)",
        "'%s' % ForestHParams",
        "with ForestHParams: pass",
        "import tensorflow as tf; tf.map_fn(ForestHParams, tf.ones([2]))",
    ],
)
def test_a_use_raises_with_the_users_line_and_advice(use):
    message = r"train.py:2: .*ForestHParams was part of .* Use tensorflow_decision_forests"
    with pytest.raises(NotImplementedError, match=message):
        run(use)


def test_a_subclass_is_defined_and_has_no_instances():
    names = run("""
        class Mine(RandomForestGraphs, abc.ABC):
            size = 3
            def __init__(self): pass
        def build(): return Mine()
    """)
    assert names["Mine"].size == 3
    with pytest.raises(NotImplementedError, match=r"train.py:5: .*RandomForestGraphs"):
        names["build"]()


@pytest.mark.parametrize("decorator", ["get_epoch_variable", "get_epoch_variable(\n  size=1)"])
def test_a_decorated_function_raises_when_it_is_called(decorator):
    names = run(f"@{decorator}\ndef step(): pass")
    with pytest.raises(NotImplementedError, match="get_epoch_variable"):
        names["step"]()


def test_isinstance_is_false_only_where_no_instance_can_exist():
    assert run("x = isinstance(3, ForestHParams)")["x"] is False
    first_line = "from tensorflow.contrib.timeseries.python.timeseries.model import TimeSeriesModel"
    with pytest.raises(NotImplementedError, match="TimeSeriesModel"):
        run("isinstance(3, TimeSeriesModel)", first_line)


def test_an_exception_never_matches():
    first_line = "from tensorflow.contrib.labeled_tensor.python.ops._typecheck import Error"
    with pytest.raises(KeyError):
        run("try: {}[0]\nexcept Error: pass", first_line)


def test_a_value_refuses_comparison():
    with pytest.raises(NotImplementedError, match="SPLIT_TYPES"):
        run("SPLIT_TYPES == {}", f"from {MODULE} import SPLIT_TYPES")


@pytest.mark.parametrize(
    "probe",
    [
        "x = hasattr(module, 'ForestHParams')",
        "x = getattr(module, 'ForestHParams', False)",
        "try: x = module.ForestHParams\nexcept (AttributeError, KeyError): x = False",
        "x = hasattr(tf.contrib, 'tensor_forest')",
        "x = hasattr(tf.python.ops.math_ops, 'compare_and_bitpack')",
    ],
)
def test_a_probe_finds_nothing_even_after_an_import(probe):
    imports = f"{IMPORT}; import {MODULE} as module, tensorflow as tf"
    assert run(probe, f"{imports}; tf.python.ops.math_ops.compare_and_bitpack")["x"] is False


def test_the_report_lists_what_the_script_named_or_used():
    with pytest.raises(AttributeError):
        run(
            "m.RandomForestGraphs\nForestHParams()", f"from {MODULE} import *; import {MODULE} as m"
        )
    advice = "Use tensorflow_decision_forests instead."
    assert usage.unimplemented() == [
        usage.UnimplementedName(f"{MODULE}.ForestHParams", "train.py:3", advice),
        usage.UnimplementedName(f"{MODULE}.RandomForestGraphs", "train.py:2", advice),
    ]
    assert not [shim for shim in usage.used() if "Forest" in shim.name]


def test_a_library_gets_no_placeholder():
    with pytest.raises(ImportError):
        exec(IMPORT, {"__name__": "tensorflow_hub.module"})


def test_a_probe_finds_nothing_after_an_import_by_a_computed_name():
    code = "importlib.import_module('tensorflow.contrib.kafka'); x = hasattr(tf.contrib, 'kafka')"
    assert run(code, "import importlib, tensorflow as tf")["x"] is False
