"""The graphs of the canned estimators: a linear model, a network, and the sum of both.

Checkpoints name each optimizer's slots after the scopes that the train op was built in, so even the
nesting of these scopes is TF 1.15's. A part's variables are in the collection named after it.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
import tf_slim
from tf1compat.shims.tensorflow.contrib.layers.python.layers import feature_column_ops

from tf1compat._tf.columns import Column

from .model_fn import ModeKeys, ModelFnOps

ModelFn = Callable[..., ModelFnOps]
_NETWORK_RATE = 0.05
_LINEAR_RATE = 0.2
_MIN_SLICE_SIZE = 64 << 20


@dataclasses.dataclass(frozen=True)
class Linear:
    """The settings of a linear model."""

    columns: Sequence[Any]
    optimizer: Any
    is_joint: bool

    @property
    def learning_rate(self) -> float:
        return min(_LINEAR_RATE, len(self.columns) ** -0.5)

    def scope(self, config: Any) -> Any:
        return tf.variable_scope("linear", partitioner=_partitioner(config, _MIN_SLICE_SIZE))

    def logits(self, features: Any, units: int) -> tf.Tensor:
        if not _are_contrib(self.columns):
            return tf.feature_column.linear_model(features, self.columns, units, "sum", ["linear"])
        build = feature_column_ops.weighted_sum_from_feature_columns
        joint = feature_column_ops.joint_weighted_sum_from_feature_columns
        arguments = features, self.columns, units, ["linear"], True, tf.get_variable_scope()
        return (joint if self.is_joint else build)(*arguments)[0]


@dataclasses.dataclass(frozen=True)
class Network:
    """The settings of a network of dense layers."""

    columns: Sequence[Any]
    hidden_units: Sequence[int]
    optimizer: Any
    activation_fn: Any
    dropout: float | None
    embedding_lr_multipliers: dict[Any, float] | None
    min_slice_size: int | None = None
    input_partitioner: Any = None

    def scope(self, config: Any) -> Any:
        return tf.variable_scope("dnn", partitioner=_partitioner(config))

    def logits(self, features: Any, units: int, mode: str, config: Any) -> tf.Tensor:
        sliced = _partitioner(config, self.min_slice_size or _MIN_SLICE_SIZE)
        partitioner = self.input_partitioner or sliced
        with tf.variable_scope("input_from_feature_columns", partitioner=partitioner) as scope:
            if _are_contrib(self.columns):
                build = feature_column_ops.input_from_feature_columns
                net = build(features, self.columns, ["dnn"], scope=scope)
            else:
                net = tf.feature_column.input_layer(features, self.columns, ["dnn"])
        for index, width in enumerate(self.hidden_units):
            net = _dense(net, width, _activation(self.activation_fn), f"hiddenlayer_{index}")
            if self.dropout is not None and mode == ModeKeys.TRAIN:
                net = tf_slim.dropout(net, keep_prob=1 - self.dropout)
        return _dense(net, units, None, "logits")

    def gradient_multipliers(self) -> dict[Any, float] | None:
        multipliers = {}
        for column, factor in (self.embedding_lr_multipliers or {}).items():
            if not (isinstance(column, Column) and column.name.endswith("embedding")):
                raise ValueError(
                    f"embedding_lr_multipliers has a key that is no embedding: {column}"
                )
            scope = f"dnn/input_from_feature_columns/{column.name}/"
            found = [v for v in tf.get_collection("dnn") if v.name.startswith(scope)]
            if not found:
                raise ValueError(
                    f"embedding_lr_multipliers names {column.name!r}, which has no weights here"
                )
            multipliers.update(dict.fromkeys(found, factor))
        return multipliers or None


def linear_model_fn(head: Any, linear: Linear, clip_norm: float | None) -> ModelFn:
    """The model function of a linear model."""

    def train(loss: tf.Tensor) -> tf.Operation:
        optimizer = _made(linear.optimizer) or tf.train.FtrlOptimizer(linear.learning_rate)
        if isinstance(optimizer, str):
            optimizer = tf_slim.OPTIMIZER_CLS_NAMES[optimizer](learning_rate=_LINEAR_RATE)
        variables = tf.get_collection("linear")
        gradients = tf.gradients(loss, variables)
        if clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, clip_norm)
        pairs = zip(gradients, variables, strict=True)
        return optimizer.apply_gradients(pairs, tf.train.get_global_step())

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> ModelFnOps:
        features = _as_dictionary(features)
        with linear.scope(config):
            logits = linear.logits(features, head.logits_dimension)
            return _finish(head, features, labels, mode, train, logits)

    return model_fn


def network_model_fn(head: Any, network: Network, clip_norm: float | None) -> ModelFn:
    """The model function of a network."""

    def train(loss: tf.Tensor) -> tf.Tensor:
        return _train_network(loss, network, clip_norm)

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> ModelFnOps:
        features = _as_dictionary(features)
        with network.scope(config):
            logits = network.logits(features, head.logits_dimension, mode, config)
            return _finish(head, features, labels, mode, train, logits)

    return model_fn


def combined_model_fn(
    head: Any, linear: Linear, network: Network, clip_norm: float | None, steps_once: bool
) -> ModelFn:
    """The model function of both. Unless `steps_once`, each part advances the global step."""
    if not linear.columns and not network.columns:
        raise ValueError(
            "The model has no columns: pass linear_feature_columns or dnn_feature_columns"
        )

    def train(loss: tf.Tensor) -> tf.Operation:
        updates = []
        options: dict[str, Any] = {"increment_global_step": not steps_once}
        if network.columns:
            variables = _trainable("dnn")
            updates.append(_train_network(loss, network, clip_norm, variables=variables, **options))
        if linear.columns:
            optimizer, variables = _made(linear.optimizer) or "Ftrl", _trainable("linear")
            arguments = loss, "linear", linear.learning_rate, optimizer, clip_norm
            updates.append(_optimize(*arguments, variables=variables, **options))
        with tf.control_dependencies(updates):
            return tf.assign_add(tf.train.get_global_step(), 1).op if steps_once else tf.no_op()

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> ModelFnOps:
        features, logits = _as_dictionary(features), []
        if network.columns:
            if not network.hidden_units:
                raise ValueError("There are dnn_feature_columns, but no dnn_hidden_units for them")
            with network.scope(config):
                logits.append(network.logits(features, head.logits_dimension, mode, config))
        if linear.columns:
            with linear.scope(config):
                logits.append(linear.logits(features, head.logits_dimension))
        return _finish(head, features, labels, mode, train, tf.add_n(logits))

    return model_fn


def _finish(head: Any, features: Any, labels: Any, mode: str, train: Any, logits: Any) -> Any:
    return head.create_model_fn_ops(
        features=features, mode=mode, labels=labels, train_op_fn=train, logits=logits
    )


def _train_network(loss: tf.Tensor, network: Network, clip_norm: Any, **options: Any) -> tf.Tensor:
    optimizer = _made(network.optimizer) or "Adagrad"
    options["gradient_multipliers"] = network.gradient_multipliers()
    return _optimize(loss, "dnn", _NETWORK_RATE, optimizer, clip_norm, **options)


def _optimize(loss: Any, name: str, rate: float, optimizer: Any, clip: Any, **options: Any) -> Any:
    step = tf.train.get_global_step()
    return tf_slim.optimize_loss(
        loss, step, rate, optimizer, clip_gradients=clip, name=name, summaries=[], **options
    )


def _dense(net: tf.Tensor, units: int, activation: Any, name: str) -> tf.Tensor:
    with tf.variable_scope(name) as scope:
        net = tf_slim.fully_connected(
            net, units, activation, variables_collections=["dnn"], scope=scope
        )
    tf.summary.scalar(f"{scope.name}_fraction_of_zero_values", tf.nn.zero_fraction(net))
    tf.summary.histogram(f"{scope.name}_activation", net)
    return net


def _activation(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if given not in ("relu", "relu6", "sigmoid", "tanh"):
        raise ValueError(f"Unknown activation {given!r}: pass a function, such as tf.nn.elu")
    return getattr(tf.nn, given)


def _made(optimizer: Any) -> Any:
    """An optimizer, or its name. A function makes it inside the graph."""
    return optimizer() if callable(optimizer) else optimizer


def _trainable(collection: str) -> list[tf.Variable]:
    return [variable for variable in tf.get_collection(collection) if variable.trainable]


def _partitioner(config: Any, *min_slice_size: int) -> Any:
    return tf.min_max_variable_partitioner(config.num_ps_replicas, 0, *min_slice_size)


def _are_contrib(columns: Sequence[Any]) -> bool:
    return all(isinstance(column, Column) for column in columns)


def _as_dictionary(features: Any) -> dict[Any, Any]:
    return features if isinstance(features, dict) else {"": features}
