"""Examines small projects that are written on the spot."""

from pathlib import Path

from tests.launching import write
from tf1compat import _doctor


def examine(files, path="."):
    """The report on a {path: indented source} dictionary, or on the source of train.py."""
    write({"train.py": files} if isinstance(files, str) else files)
    return _doctor.examine(Path(path))


def found(files, path="."):
    """Each finding as "severity id file:line"."""
    return [f"{f.severity} {f.id} {f.file}:{f.line}" for f in examine(files, path).findings]
