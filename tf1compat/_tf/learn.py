"""The private parts of TensorFlow that contrib's input and estimators build on.

Each is checked when its shim is first used, so a missing one stops only the scripts that need it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .api_modules import _require


def barrier(dtypes: Sequence[Any], shapes: Sequence[Any]) -> Any:
    """A store of tuples by key, which hands out those whose components have all arrived."""
    return _require("tensorflow.python.ops.data_flow_ops:Barrier")(dtypes, shapes)


def assign_moving_average(variable: Any, value: Any, decay: float) -> Any:
    """Updates a moving average, with the variables that correct its bias towards zero."""
    update = _require("tensorflow.python.training.moving_averages:assign_moving_average")
    return update(variable, value, decay)


def enqueue_data(data: Any, capacity: int, **options: Any) -> Any:
    """A queue that Python threads fill with the rows of an array, a DataFrame or a generator."""
    module = "tensorflow_estimator.python.estimator.inputs.queues.feeding_functions"
    return _require(f"{module}:_enqueue_data")(data, capacity, **options)


def set_run_config(config: Any, **settings: Any) -> None:
    """Sets the read-only properties of a `tf.estimator.RunConfig`, without its checks."""
    vars(config).update({f"_{name}": value for name, value in settings.items()})


def run_config_settings(config: Any) -> dict[str, Any]:
    """The values behind the properties of a `tf.estimator.RunConfig`."""
    return {name.removeprefix("_"): value for name, value in vars(config).items()}
