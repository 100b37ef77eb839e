"""Several heads on one model."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from ._heads import Head, train_op_for
from .model_fn import ModeKeys, ModelFnOps


@dataclasses.dataclass(frozen=True)
class LossOnlyHead(Head):
    """Adds losses, such as those of regularizers."""

    loss_fn: Callable[[], Any]
    head_name: str | None

    logits_dimension = property(lambda self: 0)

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
        if mode == ModeKeys.INFER:
            return ModelFnOps(mode, {})
        with tf.variable_scope(scope, self.head_name or "loss_only_head"):
            loss = tf.add_n(tf.nest.flatten(self.loss_fn()))
            return ModelFnOps(mode, {}, loss, train_op_for(mode, train_op_fn, loss))


@dataclasses.dataclass(frozen=True)
class MultiHead(Head):
    """Gives each head its part of the logits, and trains on the weighted sum of their losses."""

    heads: Sequence[Any]
    loss_weights: Sequence[float]

    logits_dimension = property(lambda self: sum(head.logits_dimension for head in self.heads))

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
        shares = self._share(logits)
        models = {
            head.head_name: head.create_model_fn_ops(
                features, mode, labels, _no_op, shares.get(head.head_name), logits_input, scope
            )
            for head in self.heads
        }
        parts = models.values()
        predictions = {
            (name, key): value
            for name, model in models.items()
            for key, value in model.predictions.items()
        }
        if mode == ModeKeys.INFER:
            outputs = _merged([model.output_alternatives or {} for model in parts])
            return ModelFnOps(mode, predictions, output_alternatives=outputs)

        pairs = zip(parts, self.loss_weights, strict=True)
        loss = tf.add_n([model.loss * weight for model, weight in pairs])
        metrics = _merged([model.eval_metric_ops for model in parts])
        if mode == ModeKeys.EVAL:
            return ModelFnOps(mode, predictions, loss, None, metrics)
        # A head's own train op trains its centered bias.
        train_op = tf.group(train_op_for(mode, train_op_fn, loss), *(m.train_op for m in parts))
        return ModelFnOps(mode, None, loss, train_op, metrics)

    def _share(self, logits: Any) -> dict[str, Any]:
        if logits is None or isinstance(logits, dict):
            return logits or {}
        parts = tf.split(tf.convert_to_tensor(logits), [h.logits_dimension for h in self.heads], -1)
        return {head.head_name: part for head, part in zip(self.heads, parts, strict=True)}


def _no_op(loss: tf.Tensor) -> tf.Operation:
    return tf.no_op()


def _merged(dictionaries: list[dict[Any, Any]]) -> dict[Any, Any]:
    return {key: value for dictionary in dictionaries for key, value in dictionary.items()}
