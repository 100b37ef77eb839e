"""The shell commands to try. Each is written for the project's folder."""

from __future__ import annotations

import ast
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from tf1compat._doctor import sources
from tf1compat._doctor.outline import Condition
from tf1compat._doctor.project import Project
from tf1compat._doctor.scripts import Script


def for_script(project: Project, script: Script, is_python2: bool) -> str:
    """The command that runs a script, or the line that turns the layer on in a notebook."""
    outline = script.outline
    if outline.is_notebook:
        return "%load_ext tf1compat"
    words = ["tf1compat", "run", *["--python2"] * is_python2]
    first, name = outline.path.parent, project.name(outline.path)
    if any(isinstance(s.node, ast.ImportFrom) and s.node.level for s in outline.top.sites):
        first = project.root
        words += ["-m", name.removesuffix(".py").replace("/", ".")]
    else:
        words.append(as_argument(name))
    bases = sorted(
        os.path.relpath(base, project.root) for base in _bases(project, script) - {first}
    )
    return (f"PYTHONPATH={shlex.quote(':'.join(bases))} " if bases else "") + shlex.join(words)


def for_shell_scripts(project: Project, is_python2: Mapping[Path, bool]) -> Iterator[str]:
    """A command for each shell script that names one of the given Python scripts."""
    for path in project.files:
        if path.suffix == ".sh":
            named = set(re.findall(r"[\w-]+\.py\b", sources.text(path)))
            flags = [flag for script, flag in is_python2.items() if script.name in named]
            if flags:
                command = ["bash", as_argument(project.name(path))]
                yield shlex.join(["tf1compat", "exec", *["--python2"] * any(flags), *command])


def as_argument(path: str) -> str:
    """The path, in a form that no command takes for an option."""
    return f"./{path}" if path.startswith("-") else path


def _bases(project: Project, script: Script) -> set[Path]:
    """The folders that the script's imports need on `sys.path`, unless it sets that itself."""
    if any(map(project.changes_search_path, script.files)):
        return set()
    return {
        location.base
        for site in script.possible
        for _, location in project.locations(site)
        if location and location.base and not location.missing
        if site.condition != Condition.PROBED
        if not project.is_implicit_relative(site.scope.outline, location)
    }
