"""Recognises code that means Keras 3 by `import keras`, from its source.

One program must get one Keras, whichever line comes first. So the choice is made at the first use,
from every file that is running and all the user's files that those import. An installed package
that shows no sign of its own follows the program.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import re
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from tf1compat._diagnostics.installed import is_installed

from . import keras_2, uses
from .keras_2 import Path

_PROGRAM = ""
_LIBRARIES_OF_KERAS_3 = frozenset({"keras_cv", "keras_hub", "keras_nlp", "keras_rs"})
# Keras 2.2 did not run eagerly, and had neither of these formats.
_EAGER = frozenset({"enable_eager_execution", "enable_v2_behavior"})
_FILE_OF_KERAS_3 = re.compile(
    r"(?<!tensorflow)(?<!python)(?<!\btf)(?<![/\\~])\.keras$|\.weights\.h5$"
)
# Keras 2 takes these through `**kwargs`, so its signatures do not show them.
_KEYWORDS_OF_KERAS_2 = frozenset({
    "activity_regularizer", "autocast", "batch_shape", "batch_size", "clipnorm", "clipvalue",
    "dtype", "global_clipnorm", "input_shape", "inputs", "name", "outputs", "trainable", "weights",
})  # fmt: skip
_MISSING: Any = object()

# By installed package, or `_PROGRAM`.
_chosen: dict[str, bool] = {}


def means_keras_3(package: str, keras_3: ModuleType) -> bool:
    """Whether the code that is asking for Keras was written for Keras 3.

    Args:
        package: The top-level package of that code.
        keras_3: The installed `keras`.
    """
    if _PROGRAM not in _chosen:
        _chosen[_PROGRAM] = _program_means_keras_3(keras_3)
    if package not in _chosen:
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        is_library = bool(file) and is_installed(file) and package != "__main__"
        is_new = is_library and shows_keras_3(uses.of_package(file), keras_3)
        _chosen[package] = is_new or _chosen[_PROGRAM]
    return _chosen[package]


def shows_keras_3(found: uses.Uses, keras_3: ModuleType) -> bool:
    """Whether source code with these uses was written for Keras 3."""
    if found.packages & _LIBRARIES_OF_KERAS_3:
        return True
    pairs = {name: (_in_keras_2(name), _in_keras_3(name, keras_3)) for name in found.names}
    if any(old is _MISSING and new is not _MISSING for old, new in pairs.values()):
        return True
    if any(new is _MISSING and old is not _MISSING for old, new in pairs.values()):
        return False
    return (
        bool(found.attributes & _EAGER)
        or any(map(_FILE_OF_KERAS_3.search, found.strings))
        or any(_is_new_keyword(keyword, *pairs[name]) for name, keyword in found.keywords)
    )


def exists(name: Path) -> bool:
    """Whether either version has `name`, which is what follows `keras`. No choice is made."""
    keras_3 = importlib.import_module("keras")  # Code of the layer's own always gets Keras 3.
    return _in_keras_2(name) is not _MISSING or _in_keras_3(name, keras_3) is not _MISSING


def _program_means_keras_3(keras_3: ModuleType) -> bool:
    running = uses.running_files()
    return (
        keras_3.backend.backend() != "tensorflow"
        or any(_holds_keras_3(namespace.values()) for namespace in running.values())
        or shows_keras_3(uses.of_program(running), keras_3)
    )


def _holds_keras_3(values: Iterable[Any]) -> bool:
    """Whether a module has imported from Keras before the layer was on."""
    for value in list(values):
        if type(value) is ModuleType and value.__spec__:
            name = value.__name__
        elif issubclass(type(value), type) or type(value) is type(_holds_keras_3):
            name = value.__module__
        else:
            continue
        if str(name).partition(".")[0] == "keras":
            return True
    return False


def _in_keras_2(name: Path) -> Any:
    value: Any = keras_2.Module(())
    for part in name:
        is_module = type(value) is keras_2.Module
        value = (
            keras_2.attribute(value.path, part, _MISSING)
            if is_module
            else getattr(value, part, _MISSING)
        )
    return value


def _in_keras_3(name: Path, keras_3: ModuleType) -> Any:
    # A module under `src` is an attribute only once it has been imported.
    parts = name[:1] if name[:1] == ("src",) else name
    return functools.reduce(lambda value, part: getattr(value, part, _MISSING), parts, keras_3)


def _is_new_keyword(keyword: str, old: Any, new: Any) -> bool:
    return keyword in _parameters(new) - _parameters(old) - _KEYWORDS_OF_KERAS_2


def _parameters(function: Any) -> set[str]:
    """The names of the parameters. For a class, those of its bases count too."""
    is_class = isinstance(function, type)
    functions = [vars(cls).get("__init__") for cls in function.__mro__] if is_class else [function]
    signatures = map(inspect.signature, filter(inspect.isfunction, functions))
    return {name for signature in signatures for name in signature.parameters}
