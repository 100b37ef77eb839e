"""Every declared shim loads."""

import importlib
import re
from pathlib import Path

from tf1compat.shims._core import Alias, Gone, Package, query, registry

DOCS = Path(__file__).parents[2] / "docs"
# Importing librosa compiles code. Its own tests load its shims.
FILES = [file for files in registry.files().values() for file in files if ".librosa" not in file]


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
        if isinstance(shim, Gone) and not (status := query.status(shim.name)).works:
            assert shim.replacement in status.advice, shim.name


def test_the_example_builds_a_list_of_examples():
    (code,) = re.findall(r"(?s)```python\n(.*?)```", (DOCS / "names.md").read_text())
    names = {}
    exec(code, names)
    assert names["second"]["boxes"].shape.as_list() == [None, 4]
