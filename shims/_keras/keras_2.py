"""tf-keras, laid out by the module paths of Keras 2.2 and of TF 1.15's `tensorflow.python.keras`.

A module is made of its *sources*: modules of tf-keras, of which the first that has a name gives it.
Public sources come first, so a class is the one that `tf.keras` has.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import importlib.util
import pkgutil
from types import ModuleType
from typing import Any

# What follows `keras` in a module's name.
Path = tuple[str, ...]

_API, _SRC = "tf_keras.api._v1.keras", "tf_keras.src"
_LAYERS = f"{_API}.layers"
_BACKEND = [f"{_API}.backend", f"{_SRC}.backend"]
_REMOVED = f"{__package__}.removed"
_MISSING: Any = object()

# The sources of each module that has moved. Any other has the submodules of its parent's sources.
_SOURCES = {
    "": [_API, _SRC],
    "_impl": [_SRC],
    "applications.mobilenetv2": [f"{_API}.applications.mobilenet_v2"],
    "backend.common": _BACKEND,
    "backend.tensorflow_backend": _BACKEND,
    "engine": [_LAYERS, _API, f"{_API}.utils"],
    "engine.base_layer": [_LAYERS, f"{_SRC}.engine.node"],
    "engine.network": [_API, f"{_SRC}.engine.functional"],
    "engine.saving": [f"{_API}.models", f"{_SRC}.saving.legacy.hdf5_format"],
    "engine.topology": [_LAYERS, f"{_API}.utils", f"{_SRC}.saving.legacy.hdf5_format"],
    "layers.advanced_activations": [_LAYERS],
    "layers.convolutional": [_LAYERS, f"{_SRC}.layers.convolutional.base_conv"],
    "layers.convolutional_recurrent": [_LAYERS],
    "layers.core": [_LAYERS],
    "layers.cudnn_recurrent": [_LAYERS],
    "layers.embeddings": [_LAYERS],
    "layers.local": [_LAYERS],
    "layers.merge": [_LAYERS, f"{_SRC}.layers.merging.base_merge"],
    "layers.noise": [_LAYERS],
    "layers.normalization": [_LAYERS],
    "layers.normalization_v2": ["tf_keras.layers"],
    "layers.pooling": [_LAYERS],
    "layers.recurrent": [_LAYERS, f"{_SRC}.layers.rnn.dropout_rnn_cell_mixin"],
    "layers.recurrent_v2": ["tf_keras.layers"],
    "layers.wrappers": [_LAYERS],
    "objectives": [f"{_API}.losses"],
    "optimizer_v2": [f"{_SRC}.optimizers.legacy"],
    "optimizer_v2.learning_rate_schedule": [f"{_SRC}.optimizers.schedules.learning_rate_schedule"],
    "saving.hdf5_format": [f"{_SRC}.saving.legacy.hdf5_format"],
    "utils.generic_utils": [f"{_API}.utils"],
    "utils.multi_gpu_utils": [_REMOVED],
    "utils.training_utils": [_REMOVED],
}


@dataclasses.dataclass(frozen=True)
class Module:
    """What `attribute` gives for a submodule."""

    path: Path


_USED_BY_LAYERS = ("activations", "constraints", "initializers", "regularizers")
_OPTIMIZERS = ("Adadelta", "Adagrad", "Adam", "Adamax", "Nadam", "RMSprop", "SGD")
_BACKEND_NAMES: dict[str, str | Module] = {
    "image_dim_ordering": f"{_REMOVED}:image_dim_ordering",
    "normalize_data_format": f"{_SRC}.utils.conv_utils:normalize_data_format",
    "set_image_dim_ordering": f"{_REMOVED}:set_image_dim_ordering",
    "slice": "tensorflow.compat.v1:slice",
    "tf": "tensorflow.compat.v1",
}
_DECONVOLUTIONS: dict[str, str | Module] = {
    f"{name}{rank}D": f"{_LAYERS}:Conv{rank}DTranspose"
    for name in ("Deconv", "Deconvolution")
    for rank in (2, 3)
}
_NETWORK: dict[str, str | Module] = {"Network": f"{_SRC}.engine.functional:Functional"}
# Single names, as a reference to each value. They come before the sources.
_NAMES: dict[str, dict[str, str | Module]] = {
    "": {"__version__": "tf_keras:__version__"},
    "_impl": {"keras": Module(())},
    "backend": _BACKEND_NAMES,
    "backend.common": _BACKEND_NAMES,
    "backend.tensorflow_backend": _BACKEND_NAMES,
    "engine": _NETWORK,
    "engine.network": _NETWORK,
    "engine.topology": _NETWORK,
    "layers.convolutional": _DECONVOLUTIONS,
    "utils": {
        "multi_gpu_model": f"{_REMOVED}:multi_gpu_model",
        "print_summary": f"{_SRC}.utils.layer_utils:print_summary",
    },
    # `import *` also gave the modules that these had imported, and scripts came to rely on that.
    "layers": {
        "K": Module(("backend",)),
        **{name: Module((name,)) for name in _USED_BY_LAYERS},
        **_DECONVOLUTIONS,
    },
    "models": {"K": Module(("backend",)), "Input": f"{_API}:Input"},
    "optimizers": {
        "K": Module(("backend",)),
        "TFOptimizer": f"{_SRC}.optimizers.optimizer_v1:TFOptimizer",
        **{name.lower(): f"{_API}.optimizers:{name}" for name in _OPTIMIZERS},
    },
}


def is_module(path: Path) -> bool:
    """Whether Keras 2 has a module at `path`."""
    return bool(_sources(path))


def attribute(path: Path, name: str, default: Any) -> Any:
    """The attribute `name` of the module at `path`, or `default`. A submodule is a `Module`."""
    if entry := _NAMES.get(_key(path), {}).get(name):
        return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry
    values = (getattr(importlib.import_module(s), name, _MISSING) for s in _sources(path))
    value = next((value for value in values if value is not _MISSING), _MISSING)
    if (value is _MISSING or isinstance(value, ModuleType)) and is_module((*path, name)):
        return Module((*path, name))
    return default if value is _MISSING else value


def public_names(path: Path) -> list[str]:
    """What `import *` takes from the module at `path`."""
    names = [*dir(importlib.import_module(_sources(path)[0])), *_NAMES.get(_key(path), ())]
    return sorted({name for name in names if not name.startswith("_")})


def _key(path: Path) -> str:
    # From TF 1.4 to 1.8, all of Keras was under `_impl.keras`.
    return ".".join(path[2:] if path[:2] == ("_impl", "keras") else path)


@functools.cache
def _sources(path: Path) -> list[str]:
    found = list(_SOURCES.get(_key(path), ()))
    for parent in _sources(path[:-1]) if _key(path) else ():
        is_package = hasattr(importlib.import_module(parent), "__path__")
        if is_package and importlib.util.find_spec(f"{parent}.{path[-1]}"):
            found.append(f"{parent}.{path[-1]}")
    return found
