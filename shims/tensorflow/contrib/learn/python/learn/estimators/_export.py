"""The signatures that a contrib.learn estimator is exported with."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from ..utils.input_fn_utils import InputFnOps
from .constants import PredictionKey, ProblemType
from .model_fn import ModelFnOps, export_output


def as_receiver(inputs: Any) -> Any:
    """What a serving input function returned, in the form that `tf.estimator` takes."""
    if not isinstance(inputs, InputFnOps) or not inputs.default_inputs:
        raise ValueError(
            f"A serving input function returns InputFnOps with default_inputs: {inputs}"
        )
    if isinstance(inputs.features, dict):
        return tf.estimator.export.ServingInputReceiver(inputs.features, inputs.default_inputs)
    return tf.estimator.export.TensorServingInputReceiver(inputs.features, inputs.default_inputs)


def outputs(model: ModelFnOps, receiver: Any, default: str | None) -> dict[str, Any]:
    """The `export_outputs` of an EstimatorSpec, under the names that contrib gave signatures."""
    alternatives = model.output_alternatives or {}
    if default is not None and default not in alternatives:
        raise ValueError(f"The model has no output {default!r}, only {list(alternatives)}")
    if not alternatives:
        tensors = model.predictions
        named = tensors if isinstance(tensors, dict) else {PredictionKey.GENERIC: tensors}
        alternatives = {"default_output_alternative": (ProblemType.UNSPECIFIED, named)}
    if default is None and len(alternatives) > 1:
        raise ValueError(f"Set default_output_alternative_key to one of {list(alternatives)}")

    # The signatures for classification and regression take serialized examples, and nothing else.
    takes_examples = [x.dtype for x in receiver.receiver_tensors.values()] == [tf.string]
    found = {
        name: export_output(problem if takes_examples else ProblemType.UNSPECIFIED, tensors)
        for name, (problem, tensors) in alternatives.items()
    }
    served = next(iter(found.values())) if default is None else found[default]
    return {
        **{f"default_input_alternative:{name}": output for name, output in found.items()},
        tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY: served,
    }
