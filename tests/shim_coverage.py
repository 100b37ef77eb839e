"""Counts the names of contrib that work. `python -m tests.shim_coverage` updates the manual."""

import functools
import importlib
import importlib.util
import re
import sys
from pathlib import Path

from tf1compat.shims._core import manifest, query, registry

PAGE = Path(__file__).parents[1] / "docs" / "names.md"
GENERATED = re.compile(r"(?s)(?<=<!-- coverage -->\n).*(?=<!-- /coverage -->)")
PACKAGES = [name for name in manifest.modules() if re.fullmatch(r"tensorflow\.contrib\.\w+", name)]


@functools.cache
def can_import(library):
    """Whether a library is installed. librosa is left to its own tests: it compiles on import."""
    return library != "librosa" and (
        library in sys.modules or bool(importlib.util.find_spec(library))
    )


def declared():
    """Every entry that is in force."""
    files = [importlib.import_module(file) for files in registry.files().values() for file in files]
    return [registry.get(shim.name) or shim for file in files for shim in file.SHIMS]


def public_names(package):
    """The functions, classes, values and modules that were attributes of a package."""
    return [f"{package}.{name}" for name in manifest.attributes(package) if name[0] != "_"]


def tensorflow_release():
    import tensorflow as tf

    return "TensorFlow {}.{}".format(*tf.__version__.split("."))


def coverage():
    """The generated part of the page."""
    counts = {}
    for package in PACKAGES:
        if names := public_names(package):
            working = sum(query.status(name).works for name in names)
            counts[package.rpartition(".")[2]] = working, len(names)
    working, total = map(sum, zip(*counts.values(), strict=True))
    lines = [
        f"On {tensorflow_release()}, {working:,} of the {total:,} public names of contrib's "
        "packages work.",
        "",
        "| Package | Names that work | Names on TF 1.15 |",
        "|---|--:|--:|",
        *(f"| `{name}` | {some} | {of} |" for name, (some, of) in counts.items() if some),
        "",
        "These import, and none of their names works: "
        + ", ".join(f"`{name}`" for name, (some, _) in counts.items() if not some)
        + ".",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(GENERATED.sub(coverage(), PAGE.read_text()))
