"""Uses of TensorFlow that depend on how it was built, or on the machine."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf1compat._doctor import sources
from tf1compat._doctor.checks.observation import Effect, Observation
from tf1compat._doctor.outline import Outline, Site
from tf1compat._doctor.project import Project

_LOADS_A_LIBRARY = re.compile(r"tensorflow\..*\bload_(op_|file_system_)?library$")
_VERSION = re.compile(r"tensorflow\.(version\.)?(__version__|VERSION)\b")
_GPU_NAME = re.compile(r"tensorflow\..*\b(CuDNN|Cudnn|nccl\b|memory_stats\b)|keras\..*\bCuDNN")
_GPU_DEVICE = re.compile(r"(/\w+:[^/]+)*/?(device:)?gpu:.{0,6}", re.IGNORECASE)
_STARTS_A_SESSION = re.compile(r"Session\(|_session\(")
_CHANNELS_FIRST = ("NCHW", "NCDHW", "NCW", "channels_first")


def custom_ops(project: Project, outline: Outline) -> Iterator[Observation]:
    """Libraries of ops, which load only into the TensorFlow that they were compiled for."""
    for site, name in project.library_names(outline):
        if _LOADS_A_LIBRARY.match(name):
            libraries = (sources.text(path) for path in project.files if path.suffix == ".so")
            is_rebuilt = any("libtensorflow_framework.so.2" in library for library in libraries)
            message = "Loads a custom op, which must be compiled for the installed TensorFlow."
            if is_rebuilt:
                yield Observation("custom-op", site, message, Effect.MAY_RAISE)
            else:
                message += " The project holds no library that was built for TensorFlow 2."
                yield Observation("custom-op", site, message, Effect.RAISES)


def version_checks(project: Project, outline: Outline) -> Iterator[Observation]:
    """Reads of TensorFlow's version, except those that only print it."""
    for site, name in project.library_names(outline):
        if _VERSION.match(name) and not _is_printed(site):
            message = (
                "Reads TensorFlow's version, which is 2.x. Check that it takes the TF1 branch."
            )
            yield Observation("version-check", site, message, Effect.MAY_RAISE)


def gpu_features(project: Project, outline: Outline) -> Iterator[Observation]:
    """What may fail on a machine without a GPU."""
    for site, name in project.library_names(outline):
        if _GPU_NAME.match(name):
            yield Observation("gpu-only", site, f"{name} was written for a GPU.")
    for site in outline.sites:
        match site.node:
            case ast.Constant(value=str(text)) if _GPU_DEVICE.fullmatch(text):
                message = "Names a GPU. Without one, the Session needs allow_soft_placement=True."
                effect = Effect.NONE if _places_softly(project, outline) else Effect.MAY_RAISE
                yield Observation("gpu-only", site, message, effect)
            case ast.Constant(value=str(text)) if text in _CHANNELS_FIRST and _is_chosen(site):
                message = "Puts channels first (NCHW), which many ops support only on a GPU."
                yield Observation("gpu-only", site, message, Effect.MAY_RAISE)


def _places_softly(project: Project, outline: Outline) -> bool:
    """Whether the file allows another device. If it starts no Session, any other file may."""
    text = sources.text(outline.path)
    files = [outline] if _STARTS_A_SESSION.search(text) else project.code()
    return any("allow_soft_placement" in sources.text(file.path) for file in files)


def _is_chosen(site: Site) -> bool:
    """Whether a string is given as a value, and not merely compared or listed."""
    return not isinstance(site.outer, ast.Compare | ast.List | ast.Set | ast.Tuple)


def _is_printed(site: Site | None) -> bool:
    while site and not isinstance(site.node, ast.stmt | ast.Compare):
        site = site.parent
    return site is not None and isinstance(site.node, ast.Expr)
