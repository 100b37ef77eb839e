"""The private parts of TensorFlow that `tf.contrib.data` needs, each checked at its first use."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from .api_modules import _require

_ITERATOR_OPS = "tensorflow.python.data.ops.iterator_ops"


def adapter_class() -> type:
    """The class of TF1 datasets that has the elements of the dataset passed to its constructor."""
    return _require("tensorflow.python.data.ops.dataset_ops:DatasetV1Adapter")


def saveable_iterators() -> list[Any]:
    """What a Saver needs in order to save each iterator of the default graph."""
    saveable = _require(f"{_ITERATOR_OPS}:_IteratorSaveable")
    resources = tf.get_collection(_require(f"{_ITERATOR_OPS}:GLOBAL_ITERATORS"))
    policy = tf.data.experimental.ExternalStatePolicy.FAIL
    return [saveable(resource, resource.name, policy) for resource in resources]


def map_structure_up_to(shallow: Any, function: Any, *structures: Any) -> Any:
    """Maps over the components of a dataset's element, of which a list is one and not several."""
    return _require("tensorflow.python.data.util.nest:map_structure_up_to")(
        shallow, function, *structures
    )
