"""Habits of NumPy 1 that no shim can restore."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator

from tf1compat._diagnostics import numpy1, versions
from tf1compat._doctor.checks.observation import Effect, Observation
from tf1compat._doctor.outline import Outline, Site
from tf1compat._doctor.project import Project
from tf1compat.shims._core import registry

_REMEDY = f"For NumPy 1's behaviour: {numpy1.INSTALL}"
_SMALL_INTEGER = re.compile(r"((numpy|tensorflow)\.)?u?int(8|16)")
_REMOVED_METHODS = ("itemset", "ptp")
_has_numpy1 = functools.cache(versions.has_numpy1)


def old_calls(project: Project, outline: Outline) -> Iterator[Observation]:
    """Forms of call that today's NumPy refuses, or may refuse."""
    for site in outline.sites:
        if isinstance(site.node, ast.Call) and _loads_objects(project, site):
            message = (
                "np.load reads objects only with allow_pickle=True, which runs code from the "
                "file. Add it if you trust the file."
            )
            yield Observation("numpy-pickle", site, message, Effect.MAY_RAISE)
        elif not _has_numpy1() and (habit := _habit(project, site)):
            yield Observation("numpy1", site, f"{habit}. {_REMEDY}", Effect.MAY_RAISE)


def small_integers(project: Project, outline: Outline) -> Iterator[Observation]:
    """Mentions of 8 or 16-bit integer types. Where their values go cannot be seen from here."""
    message = (
        "Uses 8 or 16-bit integers. In arithmetic with Python's integers, NumPy 2 keeps that type, "
        f"so a sum can overflow. {_REMEDY}"
    )
    constants = [(s, s.node.value) for s in outline.sites if isinstance(s.node, ast.Constant)]
    for site, name in [] if _has_numpy1() else [*project.library_names(outline), *constants]:
        if isinstance(name, str) and _SMALL_INTEGER.fullmatch(name):
            yield Observation("numpy1", site, message, is_about_file=True)


def _loads_objects(project: Project, site: Site) -> bool:
    call = site.node
    keywords = {keyword.arg for keyword in call.keywords}
    if project.library_name(call.func, site.scope) != "numpy.load" or "allow_pickle" in keywords:
        return False
    return len(call.args) < 3 and (
        "encoding" in keywords or getattr(site.outer, "attr", "") == "item"
    )


def _habit(project: Project, site: Site) -> str | None:
    match node := site.node:
        case ast.ImportFrom(module="numpy", names=[ast.alias(name="*")]):
            return "'from numpy import *' now also gives max, min and round"
        case ast.Call(func=function):
            name = project.library_name(function, site.scope)
            keywords = {keyword.arg: keyword.value for keyword in node.keywords}
            method = "" if name else getattr(function, "attr", "")
            if name == "numpy.array" and getattr(keywords.get("copy"), "value", None) is False:
                return "np.array(copy=False) now fails where it needs a copy"
            if method in _REMOVED_METHODS and not registry.get(f"numpy.ndarray.{method}"):
                return f"Arrays have lost the method {method}"
    return None
