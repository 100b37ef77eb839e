"""Every name that a shim's replacement mentions exists today."""

import importlib
import re

import numpy as np
import pytest

from tests.shim_coverage import can_import, declared

# The advice may name these, which need not be installed. Their names are resolved where they are.
OPTIONAL = {
    "h5py", "imageio", "keras_hub", "librosa", "pandas", "skimage", "sklearn", "soundfile", "yaml",
    "tensorflow_constrained_optimization", "tensorflow_datasets", "tensorflow_decision_forests",
    "tensorflow_io", "tensorflow_model_optimization", "tensorflow_probability",
}  # fmt: skip
# The classes that advice names without their module.
SHORT = {
    "Dataset": "tf.data.Dataset",
    "Model": "keras.Model",
    "Tensor": "tf.Tensor",
    "bytes": "builtins.bytes",
    "ndarray": "numpy.ndarray",
}


def mentioned(text):
    """The dotted names in a text, and the packages that are named after TensorFlow."""
    return re.findall(r"(?<![\w.)/])(?:[A-Za-z]\w*(?:\.[A-Za-z_]\w*)+|(?:tensorflow|tf)_\w+)", text)


WALK = """
value = importlib.import_module(path[0])
for name in path[1:]:
    try:
        value = importlib.import_module(f"{value.__name__}.{name}")
    except (AttributeError, ImportError):
        value = getattr(value, name)
"""


def in_full(name, shim):
    """A name from its top package on. It may start at a class that is part of the shim's name."""
    top, dot, rest = name.partition(".")
    if top[0].isupper() and f".{top}." in f"{shim}.":
        owner = shim[: f"{shim}.".rindex(f".{top}.")]
        name = f"{owner.replace('tensorflow', 'tensorflow.compat.v1')}.{name}"
    else:
        name = f"{SHORT.get(top, top)}{dot}{rest}"
    name = re.sub(r"^tf\.(?=keras)", "", name)
    return re.sub(r"^tf\b", "tensorflow", name)


def exists(name, shim=""):
    """Whether today's libraries have the name, as seen by code that gets no shims."""
    path = in_full(name, shim).split(".")
    if path[0] in OPTIONAL and not can_import(path[0]):
        return True
    asker = "tensorboard" if re.match("keras|tensorflow|tf_", path[0]) else "pandas"
    try:
        exec(WALK, {"__name__": asker, "importlib": importlib, "path": path})
    except (AttributeError, ImportError):
        return False
    # The layer has added these to TensorFlow.
    return not re.match(r"tensorflow(\.compat\.v1)?\.(contrib|estimator)\b", ".".join(path))


@pytest.mark.skipif(np.__version__ < "2", reason="the advice is about today's libraries")
def test_every_replacement_exists():
    names = {name: shim.name for shim in declared() for name in mentioned(shim.replacement)}
    assert len(names) > 100
    wrong = [f"{name}, for {shim}" for name, shim in names.items() if not exists(name, shim)]
    assert not wrong, "\n".join(wrong)


def test_false_advice_is_noticed():
    text = (
        "tf.keras.optimizers.LBFGS, tf.Session or tf_slim.audio_ops; else tf.nn.relu(x), numpy.int"
    )
    assert [name for name in mentioned(text) if exists(name)] == ["tf.nn.relu"]
