"""Runs the checks, and weighs what they see by the scripts that reach it."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from tf1compat._diagnostics import versions
from tf1compat._diagnostics.errors import UsageError
from tf1compat._diagnostics.installed import is_installed
from tf1compat._diagnostics.log import logger
from tf1compat._doctor import commands, scripts
from tf1compat._doctor.checks import CHECKS, Effect, Observation
from tf1compat._doctor.outline import Condition
from tf1compat._doctor.project import Project
from tf1compat._doctor.report import Finding, Report, ScriptVerdict, Verdict
from tf1compat._doctor.scripts import Script

_MOST_COMMANDS = 5


def examine(path: Path) -> Report:
    """Reads a project. This imports TensorFlow and other libraries, but none of the project.

    Args:
        path: A folder, or one script or notebook, which stands for itself and what it imports.

    Returns:
        The findings in the order of the files, and the scripts with the most promising first.

    Raises:
        UsageError: There is no Python code at `path`.
    """
    if not os.access(path, os.R_OK):
        cause = "permission denied" if os.path.exists(path) else "no such folder or file"
        raise UsageError(f"cannot read '{path}': {cause}")
    if not path.is_dir() and path.suffix not in (".py", ".ipynb"):
        raise UsageError(f"'{path}' is not a folder, a .py file or a notebook")
    folder = path if path.is_dir() else path.parent
    with _out_of_reach(folder.resolve()), _quietly():
        project = Project(folder.resolve())
        if path.is_dir():
            code = project.code()
            followed = [scripts.follow(project, s) for s in scripts.find_scripts(project, code)]
        else:
            followed = [scripts.follow(project, project.outline(project.root / path.name))]
            code = sorted(followed[0].files | {followed[0].outline}, key=lambda file: file.path)
        if not code:
            raise UsageError(f"'{path}' holds no Python file and no notebook")
        seen = [found for outline in code for check in CHECKS for found in check(project, outline)]
        # A project with no script is a library, and its users may call any of it.
        entries = followed or [scripts.follow(project, file, as_library=True) for file in code]
        findings = [*_installation(), *_findings(project, seen, entries)]
        followed.sort(key=lambda script: _promise(project, script))
        verdicts = [_judge(project, script, seen) for script in followed]
        to_try = _commands(project, folder, followed, seen)
    return Report(str(folder), len(code), findings, verdicts, to_try)


@contextlib.contextmanager
def _out_of_reach(root: Path) -> Iterator[None]:
    """Keeps the project off `sys.path`, or a library might import one of its files."""

    def is_safe(entry: str) -> bool:
        folder = Path(entry).resolve()
        is_related = folder.is_relative_to(root) or folder == root.parent
        holds_libraries = folder != root and any(folder.glob("*.dist-info"))
        return not is_related or holds_libraries or is_installed(Path(entry, "any.py"))

    before, sys.path = sys.path, list(filter(is_safe, sys.path))
    try:
        yield
    finally:
        sys.path = before


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Hides the warnings that parsing old code and looking up old names give."""
    logger.disabled = True
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.disabled = False


def _installation() -> list[Finding]:
    try:
        doubts = versions.doubts(versions.require())
    except UsageError as error:
        return [Finding("installation", "blocker", f"No name was checked. {error}")]
    return [Finding("installation", "note", doubt.rpartition(" [")[0]) for doubt in doubts]


def _findings(
    project: Project, seen: Sequence[Observation], entries: Sequence[Script]
) -> list[Finding]:
    findings, listed = set(), set()
    for found in sorted(seen, key=lambda f: (f.site.cell or 0, f.line or f.site.line or 0)):
        site = found.site
        if found.is_about_file:
            if (found.id, site.scope.outline) in listed:
                continue
            listed.add((found.id, site.scope.outline))
        blocked = [s for s in entries if found.effect == Effect.RAISES and site in s.certain]
        finding = Finding(
            found.id,
            "blocker" if blocked else "note",
            found.message,
            project.name(site.scope.outline.path),
            site.cell,
            found.line or site.line,
            tuple(project.name(script.outline.path) for script in blocked),
        )
        findings.add(finding)
    return sorted(findings, key=lambda f: (f.file, f.cell or 0, f.line or 0, f.message, f.blocks))


def _verdict(script: Script, seen: Sequence[Observation]) -> Verdict:
    risks = [f for f in seen if f.effect != Effect.NONE and f.site in script.possible]
    if any(found.effect == Effect.RAISES and found.site in script.certain for found in risks):
        return "blocked"
    return "doubtful" if any(f.site.condition != Condition.PROBED for f in risks) else "clear"


def _is_python2(script: Script, seen: Sequence[Observation]) -> bool:
    """Whether the script needs `--python2`. A port to Python 3 may have left a branch behind."""
    is_ported = any(file.is_python3 for file in script.files)
    reached = script.certain if is_ported else script.possible
    return any(found.id == "python2" and found.site in reached for found in seen)


def _judge(project: Project, script: Script, seen: Sequence[Observation]) -> ScriptVerdict:
    command = commands.for_script(project, script, _is_python2(script, seen))
    return ScriptVerdict(project.name(script.outline.path), _verdict(script, seen), command)


def _promise(project: Project, script: Script) -> tuple:
    """Sorts the scripts that users most likely came for to the front."""
    path = script.outline.path
    is_main = re.search("train|main", path.stem) is not None
    is_aside = not _uses_tensorflow(project, script)
    return is_aside, not is_main, script.outline.is_notebook, len(path.parts), path


def _uses_tensorflow(project: Project, script: Script) -> bool:
    names = (name for file in script.files for _, name in project.library_names(file))
    return any(name.startswith(("tensorflow", "keras")) for name in names)


def _commands(
    project: Project, folder: Path, followed: Sequence[Script], seen: Sequence[Observation]
) -> list[str]:
    """What to install, and then how to start the first few scripts that this leaves unblocked."""
    candidates = [script for script in followed if _uses_tensorflow(project, script)] or followed
    left = [found for found in seen if not found.command]
    runnable = [script for script in candidates if _verdict(script, left) != "blocked"]
    chosen = (runnable or candidates)[:_MOST_COMMANDS]
    needed = {f.command for f in seen if f.command and any(f.site in s.certain for s in chosen)}
    is_python2 = {s.outline.path: _is_python2(s, seen) for s in chosen if not s.outline.is_notebook}

    lines = sorted(needed, key=lambda line: (line.startswith("#"), line))
    if project.root != Path.cwd():
        lines.append(shlex.join(["cd", commands.as_argument(str(folder))]))
    lines += [_judge(project, s, seen).command for s in chosen if not s.outline.is_notebook]
    lines += list(commands.for_shell_scripts(project, is_python2))[:_MOST_COMMANDS]
    if any(script.outline.is_notebook for script in followed):
        lines.append("# In a notebook, before the first import: %load_ext tf1compat")
    if not followed:
        lines.append("# The project has no script. Start yours with: tf1compat run SCRIPT")
    return lines
