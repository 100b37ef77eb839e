"""Keeps the manual's tables of names equal to the shims."""

import fnmatch
import importlib
import pkgutil
import re
from pathlib import Path

import pytest
from tf1compat.shims import _tables
from tf1compat.shims._kinds import Gone

DOCS = Path(__file__).parents[2] / "docs"
# Tables of shims that docs/names.md leaves to another page.
OTHER_PAGES = {"estimator": "oldest.md", "tf0": "oldest.md"}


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


def entries(table):
    shims = importlib.import_module(f"{_tables.__name__}.{table}").SHIMS
    return [shim.name for shim in shims if not isinstance(shim, Gone)]


def test_every_name_in_the_manual_exists():
    names = covered_names()
    assert len(names) > 300
    assert [name for name in names if pkgutil.resolve_name(name) is None] == []


@pytest.mark.parametrize("table", [table.name for table in pkgutil.iter_modules(_tables.__path__)])
def test_every_shim_is_in_the_manual(table):
    if table in OTHER_PAGES:
        # There, a code span need only hold the last part of the name, or a pattern like `batch_*`.
        spans = code_spans((DOCS / OTHER_PAGES[table]).read_text().replace("```", ""))
        words = set(re.findall(r"\w[\w*]*", " ".join(spans)))
        missing = [
            name
            for name in entries(table)
            if not any(fnmatch.fnmatchcase(name.rpartition(".")[2], word) for word in words)
        ]
    else:
        listed = [f"{name}." for name in covered_names()]
        missing = [n for n in entries(table) if not any(x.startswith(f"{n}.") for x in listed)]
    assert missing == []


def test_the_example_builds_a_list_of_examples():
    (code,) = re.findall(r"(?s)```python\n(.*?)```", (DOCS / "names.md").read_text())
    names = {}
    exec(code, names)
    assert names["second"]["boxes"].shape.as_list() == [None, 4]
