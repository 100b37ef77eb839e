"""Every declared shim loads, every module of TF 1.15 imports, and the manual's table is current."""

import re

import pytest
from tf1compat.shims._core import Alias, Gone, Package, manifest, query

from tests import shim_coverage


def run_as_script(code):
    names = {"__name__": "train"}
    exec(code, names)
    return names


def entries():
    shims = shim_coverage.declared()
    return [shim for shim in shims if shim_coverage.can_import(shim.name.partition(".")[0])]


def test_every_entry_loads():
    for shim in entries():
        if isinstance(shim, Alias | Package):
            owner, _, child = shim.name.rpartition(".")
            code = f"from {owner} import {child} as x" if owner else f"import {child} as x"
            assert dir(run_as_script(code)["x"]), shim.name


def test_every_name_that_is_gone_says_what_to_use():
    for shim in entries():
        if isinstance(shim, Gone) and not (status := query.status(shim.name)).works:
            assert shim.replacement in status.advice, shim.name


def test_every_module_of_tf_1_15_imports():
    failures = []
    for module in manifest.modules():
        try:
            run_as_script(f"import {module}")
        except ImportError as error:
            failures.append(f"{module}: {error}")
    assert not failures, "\n".join(failures)


def test_the_coverage_table_is_current():
    written = shim_coverage.GENERATED.search(shim_coverage.PAGE.read_text())[0]
    if shim_coverage.tensorflow_release() not in written:
        pytest.skip("the table was counted on another release of TensorFlow")
    assert written == shim_coverage.coverage(), "run `python -m tests.shim_coverage`"


def test_the_example_builds_a_list_of_examples():
    (code,) = re.findall(r"(?s)```python\n(.*?)```", shim_coverage.PAGE.read_text())
    assert run_as_script(code)["second"]["boxes"].shape.as_list() == [None, 4]
