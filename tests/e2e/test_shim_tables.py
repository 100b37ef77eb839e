"""Every declared shim loads, and the manual's tables list the same names."""

import fnmatch
import importlib
import pkgutil
import re
from pathlib import Path

import pytest
from tf1compat.shims._core import Alias, Gone, Package, registry

DOCS = Path(__file__).parents[2] / "docs"
FILES = [file for files in registry.files().values() for file in files]


def entries():
    """The entry in force for each declared name."""
    files = [importlib.import_module(file) for file in FILES]
    return [registry.get(shim.name) for file in files for shim in file.SHIMS]


def test_every_entry_loads():
    for shim in entries():
        if isinstance(shim, Alias | Package):
            owner, _, child = shim.name.rpartition(".")
            code = f"from {owner} import {child} as x" if owner else f"import {child} as x"
            names = {"__name__": "train"}
            exec(code, names)
            assert dir(names["x"]), shim.name


def test_every_name_that_is_gone_says_what_to_use():
    for shim in entries():
        owner, _, child = shim.name.rpartition(".")
        if isinstance(shim, Gone) and child not in vars(module := importlib.import_module(owner)):
            with pytest.raises(AttributeError) as raised:
                getattr(module, child)
            assert shim.replacement in str(raised.value)


def code_spans(text):
    return re.findall(r"`([^`]+)`", text)


def covered_names():
    """Every module and name in the table under "What is covered"."""
    section = (DOCS / "names.md").read_text().split("## What is covered")[1].split("\n## ")[0]
    names = []
    for module, cell in re.findall(r"(?m)^\| `(.+?)` \|(.*?)\|", section):
        module = re.sub(r"^tf\b", "tensorflow", module)
        names += [module, *(f"{module}.{name}" for name in code_spans(cell))]
    return names


def test_every_name_in_the_manual_exists():
    names = covered_names()
    assert len(names) > 300
    assert [name for name in names if pkgutil.resolve_name(name) is None] == []


@pytest.mark.parametrize("file", FILES)
def test_every_shim_is_in_the_manual(file):
    listed = [f"{name}." for name in covered_names()]
    # In oldest.md, a code span need only hold the last part of the name, or a pattern: `batch_*`.
    spans = code_spans((DOCS / "oldest.md").read_text().replace("```", ""))
    words = set(re.findall(r"\w[\w*]*", " ".join(spans)))

    def is_listed(name):
        if ".v0" in file or "estimator" in name:
            return any(fnmatch.fnmatchcase(name.rpartition(".")[2], word) for word in words)
        # A contrib module need not have a row, but one that has a row must be complete.
        if (
            name.startswith("tensorflow.contrib.")
            and ".".join(name.split(".")[:3]) + "." not in listed
        ):
            return True
        return any(other.startswith(f"{name}.") for other in listed)

    names = [s.name for s in importlib.import_module(file).SHIMS if not isinstance(s, Gone)]
    assert [name for name in names if not is_listed(name)] == []


def test_the_example_builds_a_list_of_examples():
    (code,) = re.findall(r"(?s)```python\n(.*?)```", (DOCS / "names.md").read_text())
    names = {}
    exec(code, names)
    assert names["second"]["boxes"].shape.as_list() == [None, 4]
