"""Names that neither today's libraries nor the shims have."""

from __future__ import annotations

import ast
import functools
import sys
from collections.abc import Iterator

from tf1compat._diagnostics import versions
from tf1compat._diagnostics.errors import UsageError
from tf1compat._doctor.checks.observation import Effect, Observation
from tf1compat._doctor.checks.python2 import is_python2_name
from tf1compat._doctor.imports import is_library
from tf1compat._doctor.outline import Condition, Outline, Site
from tf1compat._doctor.project import Project, library_path
from tf1compat.shims._core import manifest, query, registry

# Importing these does something, or their contents depend on the running program.
_NEVER_IMPORTED = {
    "__future__", "__hello__", "__main__", "__phello__", "antigravity", "builtins", "idlelib",
    "test", "this", "tkinter", "turtle", "turtledemo",
}  # fmt: skip


def missing_names(project: Project, outline: Outline) -> Iterator[Observation]:
    """Names of TensorFlow, of the standard library and of each library that has shims."""
    for site, name in [*_imported_names(project, outline), *project.library_names(outline)]:
        top = name.partition(".")[0]
        is_expected = site.condition == Condition.PROBED and top in sys.stdlib_module_names
        if is_expected or not is_library(top) or is_python2_name(name):
            continue
        if manifest.is_module(name) and registry.children(name):  # Such as `tf.contrib` itself.
            continue
        try:
            status = look_up(name)
        except Exception as error:  # A library can raise anything as it loads.
            yield _cannot_load(site, name, error)
            continue
        if status and not status.works and status.name not in project.assigned_library_names:
            yield Observation("no-shim", site, _message(status), _effect(site, name, status))


@functools.cache
def look_up(name: str) -> query.Status | None:
    """What a script under the layer gets for a dotted name. None if that is not checked."""
    top, *rest = name.split(".")
    has_shims = any(_library(path) == _library(name) for path in registry.files())
    if top in _NEVER_IMPORTED or "__main__" in rest or not _has_tensorflow():
        return None
    return query.status(name) if has_shims or top in sys.stdlib_module_names else None


def _library(name: str) -> list[str]:
    """The first part of a name, or two under `google`, which many libraries share."""
    return name.split(".")[: 2 if name.startswith("google.") else 1]


@functools.cache
def _has_tensorflow() -> bool:
    try:
        return bool(versions.require())
    except UsageError:
        return False


def _imported_names(project: Project, outline: Outline) -> Iterator[tuple[Site, str]]:
    for site in outline.sites:
        for imported, location in project.locations(site):
            if location is None and not imported.level:
                yield site, library_path(imported.dotted)


def _message(status: query.Status) -> str:
    if manifest.had(status.name):
        fact = "was part of TensorFlow 1.15, and has no shim."
    elif status.state == "unknown" and status.name.startswith("tensorflow."):
        in_tf2 = look_up(status.name.replace("tensorflow", "tensorflow.compat.v2", 1))
        fact = "is not available, and TensorFlow 1.15 did not have it either."
        if in_tf2 and in_tf2.works:
            fact = "belongs to TensorFlow 2. Use tensorflow.compat.v2, or run without the layer."
    else:
        fact = "is not available, and has no shim."
    return f"{status.name} {fact} {status.advice}".rstrip()


def _effect(site: Site, name: str, status: query.Status) -> Effect:
    """A name of 1.15 gives a placeholder, which can be imported, named and subclassed."""
    if not manifest.had(status.name) or name != status.name:
        return Effect.RAISES
    if site.imports() or isinstance(site.outer, ast.Assign):
        return Effect.NONE
    return Effect.RAISES if getattr(site.outer, "func", None) is site.node else Effect.MAY_RAISE


def _cannot_load(site: Site, name: str, error: Exception) -> Observation:
    if isinstance(error, ModuleNotFoundError) and error.name == "tf_keras":
        command = versions.keras_command(versions.require())
        return Observation(
            "not-installed", site, "tf-keras is not installed.", Effect.RAISES, command
        )
    cause = f"{type(error).__name__}: {error}".splitlines()[0]
    message = f"{name.partition('.')[0]} fails as it loads ({cause})."
    return Observation("broken-library", site, message, Effect.RAISES)
