"""Switches TensorFlow to TF1 and turns the shims on."""

from __future__ import annotations

import functools
import importlib

from tf1compat._tf import api_modules

from . import attributes, deprecations, importer
from .proxy import Proxy


@functools.cache
def install() -> None:
    """Makes `import tensorflow` give the TF1 API with its lost names. Later calls do nothing.

    This turns on the shims alone. `tf1compat.install()` calls it, and also turns on the engine.

    Raises:
        UnsupportedTensorFlowError: TensorFlow lacks a private name that the shims need.
    """
    tf2 = importlib.import_module("tensorflow")
    if isinstance(tf2, Proxy):  # Under `tf1compat run`, that import has installed everything.
        return
    tf1 = importlib.import_module("tensorflow.compat.v1")
    api_modules.probe(tf1)
    deprecations.silence()
    tf1.disable_v2_behavior()
    # TensorFlow has a second copy of each API under `compat.v1.compat`, which would lack the shims.
    tf1.compat.v1 = tf1
    tf1.compat.v2 = importlib.import_module("tensorflow.compat.v2")
    for name, package in api_modules.packages_in_tf1().items():
        setattr(tf1, name, package)
    importer.IMPORTER.serve_tensorflow(tf1, tf2)
    importer.start()
    attributes.extend("tensorflow", tf1)
