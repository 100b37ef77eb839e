"""Tells old code from today's libraries, by the package that a call comes from."""

from __future__ import annotations

import os
import sys
from types import FrameType

from tf1compat._tf import api_modules

# These get the TF2 API from `import tensorflow`. A name that an old project might give to a folder
# of its own, such as `datasets`, must not be listed.
TF2_LIBRARIES = frozenset({
    "apache_beam", "jax", "keras", "keras_cv", "keras_hub", "keras_nlp", "keras_tuner", "mlflow",
    "tensorboard", "tensorboard_plugin_profile", "tensorflow", "tensorflow_addons",
    "tensorflow_data_validation", "tensorflow_datasets", "tensorflow_decision_forests",
    "tensorflow_estimator", "tensorflow_hub", "tensorflow_io", "tensorflow_io_gcs_filesystem",
    "tensorflow_metadata", "tensorflow_model_analysis", "tensorflow_model_optimization",
    "tensorflow_probability", "tensorflow_ranking", "tensorflow_recommenders", "tensorflow_serving",
    "tensorflow_text", "tensorflow_transform", "tf2onnx", "tf_agents", "tf_keras", "tfx", "tfx_bsl",
    "wandb",
})  # fmt: skip

# These probe for removed names to learn which NumPy or Pillow they have, so they see no shim.
SCIENCE_LIBRARIES = frozenset({
    "PIL", "cv2", "dask", "h5py", "imageio", "librosa", "matplotlib", "numba", "numpy", "pandas",
    "pyarrow", "scipy", "seaborn", "skimage", "sklearn", "torch", "xarray",
})  # fmt: skip

# These expect today's TensorFlow, or use the shims without being the user's own code.
NOT_OLD_CODE = TF2_LIBRARIES | {"tf1compat", "tf_slim"}

# These modules look names up for the code that called them.
_INTERMEDIARIES = (
    "importlib",
    "_frozen_importlib",
    "_tf1compat_exec",
    "tf1compat._install",
    api_modules.MODULE_WRAPPER,
    "tf1compat._python2",
    "wrapt.importer",
    *(f"{__package__}.{name}" for name in ("attributes", "callers", "importer", "proxy")),
    *(f"{__package__}.{name}" for name in ("old_names", "placeholder")),
)
# This module looks names up as the user's code would.
_QUERY = f"{__package__}.query"


def asker(frame: FrameType | None = None) -> FrameType | None:
    """The frame of the code that is asking for a name. The search starts at `frame`, if given."""
    frame = frame or sys._getframe(1)
    while frame is not None and _module_of(frame).startswith(_INTERMEDIARIES):
        frame = frame.f_back
    return frame


def package(frame: FrameType | None = None) -> str:
    """The top-level package of the code that is asking for a name."""
    found = asker(frame)
    module = "" if found is None else _module_of(found)
    return "__main__" if module == _QUERY else module.partition(".")[0]


def is_users_code(frame: FrameType | None = None) -> bool:
    """Whether the code that is asking for a name is the user's own, and not a known library."""
    caller = package(frame)
    return caller not in NOT_OLD_CODE and caller not in SCIENCE_LIBRARIES


def users_line() -> str:
    """The innermost line of the user's own code that is running, as "file:line"."""
    frame = asker()
    while frame is not None:
        if is_users_code(frame) and package(frame) not in sys.stdlib_module_names:
            return f"{frame.f_code.co_filename.removeprefix(os.getcwd() + os.sep)}:{frame.f_lineno}"
        frame = asker(frame.f_back) if frame.f_back else None
    return "<unknown>"


def _module_of(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""
