"""Imports that find nothing, in the project or outside it."""

from __future__ import annotations

import contextlib
import importlib.util
import re
import sys
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from pathlib import Path

from tf1compat._doctor.checks.names import look_up
from tf1compat._doctor.checks.observation import Effect, Observation
from tf1compat._doctor.checks.python2 import is_python2_name
from tf1compat._doctor.imports import Location, is_library
from tf1compat._doctor.outline import Condition, Import, Outline, Site
from tf1compat._doctor.project import Project, library_path

# Only these get a pip command. Any other name may belong to a stranger's package on the index.
_SAME_NAME = """Cython click colorama docopt easydict editdistance falcon flask future gensim gym
    h5py hickle imageio inflect jieba joblib librosa lmdb lxml matplotlib natsort networkx nibabel
    nltk numba pandas plyfile progress psutil pycocotools pydub pygame pyrouge pytest regex requests
    scipy seaborn sentencepiece setuptools shapely sounddevice soundfile spacy tabulate termcolor
    toml torch tqdm ujson unidecode"""
_DISTRIBUTIONS = {
    "Bio": "biopython", "IPython": "ipython", "bs4": "beautifulsoup4", "cv2": "opencv-python",
    "dateutil": "python-dateutil", "distutils": "setuptools", "mpl_toolkits": "matplotlib",
    "past": "future", "progressbar": "progressbar2", "pylab": "matplotlib",
    "moviepy": "'moviepy<2'",  # The last with `moviepy.editor`.
    "skimage": "scikit-image", "sklearn": "scikit-learn", "yaml": "PyYAML",
    **{name: name for name in _SAME_NAME.split()},
}  # fmt: skip
# SciPy's other modules import too, but hold only shims that need the real ones.
_NEEDS_NO_SCIPY = re.compile(r"scipy\.(misc\b|ndimage\.imread$)")
_BUILDS = {
    ".pyx": "has not been compiled from {} for this Python. Build it with Cython.",
    **dict.fromkeys((".c", ".cc", ".cpp"), "has not been compiled from {} for this Python."),
    ".proto": "has not been generated from {}. Run protoc.",
}


def missing_modules(project: Project, outline: Outline) -> Iterator[Observation]:
    """Packages that are not installed, and the project's own modules that are absent or unbuilt."""
    for site in outline.sites:
        for imported, location in project.locations(site):
            if location:
                yield from _in_project(project, site, imported, location)
            elif not imported.level:
                yield from _outside(project, site, imported)


def _in_project(
    project: Project, site: Site, imported: Import, location: Location
) -> Iterator[Observation]:
    package, name = location.modules[-1], location.missing or imported.name or "*"
    if project.modules.exists(package / name) or _is_compiled(project, name):
        return
    if message := _unbuilt(project, name):
        beside = [path.suffix for path in _sources(project, name) if path.parent == package]
        if location.missing or {".proto", ".pyx"}.intersection(beside):
            yield Observation("not-built", site, message, Effect.RAISES)
    elif location.missing:
        message = f"The project has no module {imported.module}."
        yield Observation("no-module", site, message, Effect.RAISES)


def _outside(project: Project, site: Site, imported: Import) -> Iterator[Observation]:
    name = library_path(imported.dotted)
    top = name.partition(".")[0]
    if top == "tensorflow" or is_python2_name(name):
        return
    if is_library(top):
        yield from _missing_submodule(site, imported)
        return
    if _is_compiled(project, top) or _is_shimmed(name):
        return
    if message := _unbuilt(project, top):
        yield Observation("not-built", site, message, Effect.RAISES)
    elif top in sys.stdlib_module_names:
        if site.condition != Condition.PROBED:
            message = f"This Python was built without the module {top}."
            yield Observation("not-installed", site, message, Effect.RAISES)
    else:
        command = f"pip install {_DISTRIBUTIONS[top]}" if top in _DISTRIBUTIONS else None
        remedy = command or f"# Find the package that provides {top}, and install it"
        yield Observation("not-installed", site, f"{top} is not installed.", Effect.RAISES, remedy)


def _missing_submodule(site: Site, imported: Import) -> Iterator[Observation]:
    """A module that a library's folder lacks. The library is not run, and may yet supply it."""
    top, *rest = imported.module.split(".")
    if not rest or top in sys.modules or look_up(top):  # Those with shims are checked by name.
        return
    folders = getattr(importlib.util.find_spec(top), "submodule_search_locations", None)
    if folders and not PathFinder.find_spec(rest[0], list(folders)):
        message = f"The installed {top} has no module {rest[0]}. An older version may have it."
        yield Observation("no-module", site, message, Effect.MAY_RAISE)


def _is_shimmed(name: str) -> bool:
    """Some shims stand in for a whole module, as for `scipy.misc` where there is no SciPy."""
    if name.startswith("scipy.") and not _NEEDS_NO_SCIPY.match(name):
        return False
    with contextlib.suppress(ImportError):
        return bool((status := look_up(name)) and status.works)
    return False


def _is_compiled(project: Project, name: str) -> bool:
    libraries = {name + suffix for suffix in EXTENSION_SUFFIXES}
    return any(path.name in libraries for path in project.files)


def _sources(project: Project, name: str) -> list[Path]:
    """The files from which a module of this name would be built."""
    # Cython modules are often named after their source, with a prefix.
    names = {f"{name}.pyx", f"{name.removeprefix('cython_')}.pyx"}
    names |= {name + suffix for suffix in (".c", ".cc", ".cpp") if name != "*"}
    if name.endswith("_pb2"):
        names.add(f"{name.removesuffix('_pb2')}.proto")
    found = [path for path in project.files if path.name in names]
    return sorted(found, key=lambda path: path.suffix != ".pyx")  # Cython writes a C file too.


def _unbuilt(project: Project, name: str) -> str | None:
    for source in _sources(project, name):
        return f"{name} {_BUILDS[source.suffix].format(project.name(source))}"
    return None
