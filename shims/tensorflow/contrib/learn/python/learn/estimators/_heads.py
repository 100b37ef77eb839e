"""The top of a model: from logits to predictions, a loss and metrics."""

from __future__ import annotations

import abc
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import tensorflow.compat.v1 as tf

from tf1compat._tf import api_modules

from . import _head_metrics
from .constants import MetricKey, PredictionKey, ProblemType
from .model_fn import ModeKeys, ModelFnOps

Tensors = dict[str, tf.Tensor]
_CENTERED_BIAS_RATE = 0.1


class Head(abc.ABC):
    """Completes a model function, given its logits."""

    @property
    @abc.abstractmethod
    def logits_dimension(self) -> int:
        """The number of logits in a row."""

    @abc.abstractmethod
    def create_model_fn_ops(
        self,
        features: Any,
        mode: str,
        labels: Any = None,
        train_op_fn: Callable[[tf.Tensor], Any] | None = None,
        logits: Any = None,
        logits_input: Any = None,
        scope: Any = None,
    ) -> ModelFnOps:
        """The model's ops, from `logits`, or from a dense layer on `logits_input`."""


@dataclasses.dataclass(frozen=True)
class SingleHead(Head):
    """What the heads for one label share. Labels and weights are matrices inside it."""

    scope: ClassVar[str]
    problem: ClassVar[int]

    dimension: int
    label_name: str | None
    weight_column_name: str | None
    enable_centered_bias: bool
    head_name: str | None
    loss_fn: Callable[..., tf.Tensor] | None = None

    logits_dimension = property(lambda self: self.dimension)

    @abc.abstractmethod
    def predictions(self, logits: tf.Tensor) -> Tensors: ...

    @abc.abstractmethod
    def losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor: ...

    def metrics(self, labels: tf.Tensor, predictions: Tensors, weights: Any) -> dict[str, Any]:
        return {}

    def exported(self, predictions: Tensors) -> Tensors:
        return predictions

    def prepare_labels(self, labels: Any) -> tf.Tensor:
        if isinstance(labels, tf.SparseTensor):
            raise ValueError("This head needs dense labels, and got a SparseTensor")
        return _as_matrix(labels)

    def create_model_fn_ops(
        self,
        features: Any,
        mode: str,
        labels: Any = None,
        train_op_fn: Callable[[tf.Tensor], Any] | None = None,
        logits: Any = None,
        logits_input: Any = None,
        scope: Any = None,
    ) -> ModelFnOps:
        ModeKeys.validate(mode)
        with tf.variable_scope(scope, self.head_name or self.scope):
            logits, bias = self._logits(logits, logits_input), None
            if self.enable_centered_bias:
                bias = tf.Variable(tf.zeros([self.dimension]), name="centered_bias_weight")
                logits = tf.nn.bias_add(logits, bias)
            predictions = self.predictions(logits)
            outputs = {self.head_name: (self.problem, self.exported(predictions))}
            if mode == ModeKeys.INFER or labels is None:
                return ModelFnOps(mode, predictions, output_alternatives=outputs)

            if isinstance(labels, dict):
                labels = labels[self.label_name]
            labels = self.prepare_labels(tf.convert_to_tensor_or_sparse_tensor(labels))
            weights = self._weights(features)
            loss, average_loss = self._loss(labels, logits, weights)
            with tf.name_scope("train_op"):
                train_op = train_op_for(mode, train_op_fn, loss)
            if train_op is not None and bias is not None:
                train_op = self._train_bias(bias, labels, weights, after=train_op)
            metrics = {
                MetricKey.LOSS: tf.metrics.mean(average_loss),
                **self.metrics(labels, predictions, weights),
            }
        with tf.name_scope(None):
            tf.summary.scalar(self._key(MetricKey.LOSS), average_loss)
        metrics = {self._key(key): ops for key, ops in metrics.items()}
        return ModelFnOps(mode, predictions, loss, train_op, metrics, outputs)

    def _key(self, name: str) -> str:
        return f"{name}/{self.head_name}" if self.head_name else name

    def _logits(self, logits: Any, logits_input: Any) -> tf.Tensor:
        if (logits is None) == (logits_input is None):
            raise ValueError("A head takes either its logits or their logits_input")
        if logits is None:
            import tf_slim  # Slow, and most heads are given their logits.

            return tf_slim.linear(logits_input, self.dimension, scope="logits")
        logits = tf.convert_to_tensor(logits, name="logits")
        logits.shape.with_rank_at_least(2)[-1:].assert_is_compatible_with([self.dimension])
        return logits

    def _weights(self, features: Any) -> tf.Tensor | None:
        if not self.weight_column_name:
            return None
        return _as_matrix(tf.cast(features[self.weight_column_name], tf.float32))

    def _loss(self, labels: Any, logits: Any, weights: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """The loss to train on, which is per row, and that to report, which is per weight."""
        if self.loss_fn is not None:
            loss = self.loss_fn(labels, logits, weights=1.0 if weights is None else weights)
            return loss, loss
        losses = self.losses(labels, logits)
        if weights is None:
            loss = tf.reduce_mean(losses)
            return loss, loss
        weights = tf.broadcast_to(weights, tf.shape(losses))
        weighted = losses * weights
        return tf.reduce_mean(weighted), tf.reduce_sum(weighted) / tf.reduce_sum(weights)

    def _train_bias(self, bias: tf.Variable, labels: Any, weights: Any, after: Any) -> Any:
        """Trains the bias to predict the labels alone, so that the model learns the rest."""
        for index in range(self.dimension):
            tf.summary.scalar(f"centered_bias/{self._key(f'bias_{index}')}", bias[index])
        with tf.control_dependencies([after]):
            logits = tf.tile([bias.read_value()], [tf.shape(labels)[0], 1])
            # TF 1.15 took the mean of the loss per row and the loss per weight.
            loss = tf.reduce_mean(self._loss(labels, logits, weights))
            return tf.train.AdagradOptimizer(_CENTERED_BIAS_RATE).minimize(loss, var_list=[bias])


@dataclasses.dataclass(frozen=True)
class RegressionHead(SingleHead):
    scope, problem = "regression_head", ProblemType.LINEAR_REGRESSION

    link_fn: Callable[[tf.Tensor], tf.Tensor] = tf.identity

    def predictions(self, logits: tf.Tensor) -> Tensors:
        scores = tf.squeeze(logits, [1]) if self.dimension == 1 else logits
        return {PredictionKey.SCORES: self.link_fn(scores)}

    def losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        logits.shape.assert_is_compatible_with(labels.shape)
        return tf.square(logits - tf.cast(labels, tf.float32))


class PoissonHead(RegressionHead):
    def losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        return tf.nn.log_poisson_loss(tf.cast(labels, tf.float32), logits, compute_full_loss=True)


@dataclasses.dataclass(frozen=True)
class BinaryHead(SingleHead):
    scope, problem = "binary_logistic_head", ProblemType.LOGISTIC_REGRESSION

    thresholds: Sequence[float] = (0.5,)

    def predictions(self, logits: tf.Tensor) -> Tensors:
        both = tf.concat([tf.zeros_like(logits), logits], 1)
        return {
            PredictionKey.LOGITS: logits,
            PredictionKey.LOGISTIC: tf.sigmoid(logits, PredictionKey.LOGISTIC),
            PredictionKey.PROBABILITIES: tf.nn.softmax(both, name=PredictionKey.PROBABILITIES),
            PredictionKey.CLASSES: tf.argmax(both, 1, PredictionKey.CLASSES),
        }

    def losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        return _sigmoid_losses(labels, logits)

    def metrics(self, labels: tf.Tensor, predictions: Tensors, weights: Any) -> dict[str, Any]:
        return _head_metrics.binary(labels, predictions, weights, self.thresholds)

    def exported(self, predictions: Tensors) -> Tensors:
        return _with_class_names(predictions, ["0", "1"])


class SvmHead(SingleHead):
    scope, problem = "binary_svm_head", ProblemType.LOGISTIC_REGRESSION

    def predictions(self, logits: tf.Tensor) -> Tensors:
        classes = tf.cast(logits[:, 0] > 0, tf.int64, PredictionKey.CLASSES)
        return {PredictionKey.LOGITS: logits, PredictionKey.CLASSES: classes}

    def losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        return tf.nn.relu(1 - (2 * tf.cast(labels, tf.float32) - 1) * logits)

    def metrics(self, labels: tf.Tensor, predictions: Tensors, weights: Any) -> dict[str, Any]:
        classes = predictions[PredictionKey.CLASSES]
        return {MetricKey.ACCURACY: _head_metrics.accuracy(labels, classes, weights)}


@dataclasses.dataclass(frozen=True)
class MultiClassHead(SingleHead):
    scope, problem = "multi_class_head", ProblemType.CLASSIFICATION

    metric_class_ids: Sequence[int] = ()
    label_keys: Sequence[str] | None = None

    def predictions(self, logits: tf.Tensor) -> Tensors:
        classes = tf.argmax(logits, 1, PredictionKey.CLASSES)
        return {
            PredictionKey.LOGITS: logits,
            PredictionKey.PROBABILITIES: tf.nn.softmax(logits, name=PredictionKey.PROBABILITIES),
            PredictionKey.CLASSES: tf.gather(self.label_keys, classes)
            if self.label_keys
            else classes,
        }

    def prepare_labels(self, labels: Any) -> tf.Tensor:
        labels = super().prepare_labels(labels)
        if self.label_keys:
            return api_modules.lookup_ops().index_table_from_tensor(self.label_keys).lookup(labels)
        if not labels.dtype.is_integer:
            raise ValueError(
                f"Classes are integers unless there are label_keys, not {labels.dtype.name}"
            )
        return labels

    def losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        ids = tf.squeeze(labels, [1])
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=ids, logits=logits)[:, None]

    def metrics(self, labels: tf.Tensor, predictions: Tensors, weights: Any) -> dict[str, Any]:
        classes = tf.argmax(predictions[PredictionKey.LOGITS], 1)
        truth, guess = (tf.one_hot(ids, self.dimension) for ids in (labels[:, 0], classes))
        return {
            MetricKey.ACCURACY: _head_metrics.accuracy(labels, classes, weights),
            **_head_metrics.per_class(truth, guess, predictions, weights, self.metric_class_ids),
        }

    def exported(self, predictions: Tensors) -> Tensors:
        return _with_class_names(predictions, self.label_keys or range(self.dimension))


@dataclasses.dataclass(frozen=True)
class MultiLabelHead(SingleHead):
    scope, problem = "multi_label_head", ProblemType.CLASSIFICATION

    metric_class_ids: Sequence[int] = ()

    def predictions(self, logits: tf.Tensor) -> Tensors:
        return {
            PredictionKey.LOGITS: logits,
            PredictionKey.PROBABILITIES: tf.sigmoid(logits, PredictionKey.PROBABILITIES),
            PredictionKey.CLASSES: tf.cast(logits > 0, tf.int64, PredictionKey.CLASSES),
        }

    def prepare_labels(self, labels: Any) -> tf.Tensor:
        if isinstance(labels, tf.SparseTensor):
            labels = tf.cast(tf.sparse_to_indicator(labels, self.dimension), tf.int64)
        return super().prepare_labels(labels)

    def losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        return _sigmoid_losses(labels, logits)

    def metrics(self, labels: tf.Tensor, predictions: Tensors, weights: Any) -> dict[str, Any]:
        return _head_metrics.multi_label(labels, predictions, weights, self.metric_class_ids)

    def exported(self, predictions: Tensors) -> Tensors:
        return _with_class_names(predictions, range(self.dimension))


def train_op_for(mode: str, train_op_fn: Callable[[tf.Tensor], Any] | None, loss: Any) -> Any:
    """The op that minimizes `loss`, in the mode that needs one."""
    if mode != ModeKeys.TRAIN:
        return None
    if train_op_fn is None:
        raise ValueError("To train, a head needs a train_op_fn")
    return train_op_fn(loss)


def _as_matrix(tensor: tf.Tensor) -> tf.Tensor:
    return tensor if (tensor.shape.rank or 0) >= 2 else tf.reshape(tensor, [-1, 1])


def _sigmoid_losses(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    labels = tf.cast(labels, tf.float32)
    return tf.nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)


def _with_class_names(predictions: Tensors, names: Any) -> Tensors:
    """What a server returns: each row has all the classes, beside their probabilities."""
    chances = predictions[PredictionKey.PROBABILITIES]
    classes = tf.tile([list(map(str, names))], [tf.shape(chances)[0], 1])
    return {PredictionKey.PROBABILITIES: chances, PredictionKey.CLASSES: classes}
