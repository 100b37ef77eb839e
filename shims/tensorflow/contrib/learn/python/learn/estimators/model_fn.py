"""`ModeKeys` and `ModelFnOps`: what a model function is asked for, and what it returns."""

from __future__ import annotations

from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from .constants import PredictionKey, ProblemType


class ModeKeys:
    """The modes. Their values are those of `tf.estimator.ModeKeys`."""

    TRAIN = "train"
    EVAL = "eval"
    INFER = "infer"

    @classmethod
    def validate(cls, key: str) -> None:
        """Raises ValueError for any other mode."""
        if key not in (cls.TRAIN, cls.EVAL, cls.INFER):
            raise ValueError(f"Unknown mode {key!r}: use one of ModeKeys")


class _Fields(NamedTuple):
    predictions: Any
    loss: Any
    train_op: Any
    eval_metric_ops: Any
    output_alternatives: Any
    training_chief_hooks: Any
    training_hooks: Any
    scaffold: Any
    mode: Any


class ModelFnOps(_Fields):
    """The ops of a model, like a `tf.estimator.EstimatorSpec`.

    `output_alternatives` maps the name of each exportable output to a `ProblemType` and a
    dictionary of tensors.
    """

    def __new__(
        cls,
        mode: str,
        predictions: Any = None,
        loss: Any = None,
        train_op: Any = None,
        eval_metric_ops: dict[str, Any] | None = None,
        output_alternatives: dict[Any, Any] | None = None,
        training_chief_hooks: Any = None,
        training_hooks: Any = None,
        scaffold: tf.train.Scaffold | None = None,
    ) -> ModelFnOps:
        ModeKeys.validate(mode)
        for name, value, unneeded in (
            ("train_op", train_op, (ModeKeys.EVAL, ModeKeys.INFER)),
            ("loss", loss, (ModeKeys.INFER,)),
            ("predictions", predictions, (ModeKeys.TRAIN,)),
        ):
            if value is None and mode not in unneeded:
                raise ValueError(f"In mode {mode!r}, the model's {name} cannot be None")
        if not isinstance(eval_metric_ops, dict | None):
            raise ValueError(f"eval_metric_ops maps names to metrics, and got {eval_metric_ops!r}")
        if loss is not None:
            loss = tf.convert_to_tensor(loss)
            if loss.shape.num_elements() not in (None, 1):
                raise ValueError(f"The loss has shape {loss.shape}: reduce it to one number")
            loss = loss if loss.shape.rank == 0 else tf.reshape(loss, [])
        convert = tf.convert_to_tensor_or_sparse_tensor
        if isinstance(predictions, dict):
            predictions = {key: convert(value) for key, value in predictions.items()}
        elif predictions is not None:
            predictions = convert(predictions)
        return super().__new__(
            cls,
            predictions,
            loss,
            train_op,
            eval_metric_ops or {},
            output_alternatives,
            training_chief_hooks or [],
            training_hooks or [],
            scaffold,
            mode,
        )

    def estimator_spec(self, default_serving_output_alternative_key: str | None = None) -> Any:
        """The same model as a `tf.estimator.EstimatorSpec`, which has a "loss" metric already."""
        outputs = {
            name: export_output(problem, tensors)
            for name, (problem, tensors) in (self.output_alternatives or {}).items()
        }
        if default_serving_output_alternative_key is not None:
            default = outputs[default_serving_output_alternative_key]
            outputs[tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY] = default
        return tf.estimator.EstimatorSpec(
            self.mode,
            self.predictions,
            self.loss,
            self.train_op,
            {name: ops for name, ops in self.eval_metric_ops.items() if name != "loss"},
            outputs or None,
            self.training_chief_hooks,
            self.training_hooks,
            self.scaffold,
        )


def export_output(problem: int, tensors: dict[str, tf.Tensor]) -> Any:
    """The `tf.estimator.export.ExportOutput` for an output alternative."""
    if problem == ProblemType.UNSPECIFIED:
        return tf.estimator.export.PredictOutput(tensors)
    only = next(iter(tensors.values())) if len(tensors) == 1 else None
    scores = tensors.get(PredictionKey.SCORES, tensors.get(PredictionKey.PROBABILITIES))
    if problem == ProblemType.LINEAR_REGRESSION:
        return tf.estimator.export.RegressionOutput(only if scores is None else scores)
    classes = tensors.get(PredictionKey.CLASSES, only if scores is None else None)
    has_names = classes is not None and classes.dtype == tf.string
    return tf.estimator.export.ClassificationOutput(scores, classes if has_names else None)


SHIMS = [
    Alias("tensorflow.contrib.learn.python.learn.estimators.model_fn", __name__, "tf.keras.Model")
]
