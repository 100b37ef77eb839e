"""Tells installed libraries from the user's own code."""

from __future__ import annotations

import csv
import functools
import glob
import os
import sys
from pathlib import Path


def is_installed(path: str | Path) -> bool:
    """Whether a file belongs to the standard library, or was put there by an installer.

    An editable installation is a checkout, and counts as the user's own.
    """
    file = Path(os.path.abspath(path))
    folders = [Path(os.path.abspath(entry)) for entry in sys.path]
    libraries = [folder for folder in folders if folder.name in ("site-packages", "dist-packages")]
    if any(map(file.is_relative_to, [Path(os.__file__).parent, *libraries])):
        return True
    return any(
        folder.suffix == ".egg" or str(file) in _installed_files(folder) for folder in file.parents
    )


@functools.cache
def _installed_files(folder: Path) -> set[str]:
    """The files that installers have recorded in a folder, as `pip install --target` does."""
    files = set()
    for record in glob.glob("*.dist-info/RECORD", root_dir=folder):
        files |= {
            os.path.join(folder, row[0]) for row in csv.reader(_lines(folder / record)) if row
        }
    for record in glob.glob("*.egg-info/installed-files.txt", root_dir=folder):
        files |= {os.path.join((folder / record).parent, line) for line in _lines(folder / record)}
    return set(map(os.path.normpath, files))


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8", errors="replace").splitlines()
