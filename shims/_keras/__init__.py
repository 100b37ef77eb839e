"""Gives old code Keras 2 under two names that now mean something else.

`keras` is Keras 3, which has no Sessions. `tensorflow.python.keras` is an incomplete copy of
Keras 2, whose classes do not mix with those of `tf.keras`. TensorFlow and today's libraries still
need both, so `sharing.py` answers by who asks. `keras_2.py` lays tf-keras out by the old module
paths, and `choice.py` recognises a script that was written for Keras 3.
"""

from __future__ import annotations

import importlib
import os
from types import ModuleType

from .sharing import SharedPackage


def share_keras() -> None:
    """Makes `import keras` give Keras 2 to the user's code, unless that code means Keras 3."""
    from wrapt import register_post_import_hook

    register_post_import_hook(_share_keras, "keras")


def share_python_keras() -> None:
    """Makes `tensorflow.python.keras` give `tf.keras` to the user's code."""
    name = "tensorflow.python.keras"
    importlib.import_module(name)
    parent = importlib.import_module("tensorflow.python")
    vars(parent)["keras"] = SharedPackage(name).install()


def _share_keras(keras: ModuleType) -> None:
    # A project's own copy of Keras stays. Keras 3 may be half imported, with no version yet.
    if any(os.path.isdir(f"{folder}/_tf_keras") for folder in getattr(keras, "__path__", ())):
        _Keras("keras", private=("src", "_tf_keras")).install()


class _Keras(SharedPackage):
    def wants_keras_2(self, package: str) -> bool:
        from . import choice

        return not choice.means_keras_3(package, self.real(()))

    def note_fallback(self, name: str) -> None:
        from tf1compat._diagnostics.log import warn_once

        warn_once(
            f"{name} comes from Keras 3, but this program already has Keras 2 as `keras`, and "
            "layers of the two do not mix. For Keras 3 throughout, start with "
            "`from keras import ops`. [mixed-keras]"
        )
