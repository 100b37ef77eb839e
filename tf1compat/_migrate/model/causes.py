"""Looks for the usual reasons why a Keras rewrite differs from its TF1 model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._migrate.model.tracing import Trace

_BatchNorm = keras.layers.BatchNormalization


def of_output(
    trace: Trace, model: keras.Layer, agreed: list[tf.Tensor], old: np.ndarray, new: np.ndarray
) -> Iterator[str]:
    """The settings in which the two models differ, among those whose defaults have changed.

    An op that leads to one of the `agreed` tensors is not blamed.
    """
    graph, layers = _ops(trace), list(_layers(model))
    settings = {
        "Batch norm's epsilon": (
            [epsilon for op in graph if (epsilon := _epsilon(op)) is not None],
            [layer.epsilon for layer in layers if isinstance(layer, _BatchNorm)],
        ),
        "Leaky ReLU's slope": (
            [op.get_attr("alpha") for op in graph if op.type == "LeakyRelu"],
            [x.negative_slope for x in layers if isinstance(x, keras.layers.LeakyReLU)],
        ),
    }
    for setting, both in settings.items():
        before, now = (" and ".join(sorted({f"{value:.4g}" for value in side})) for side in both)
        if before and now and before != now:
            yield f"{setting} was {before}, and is {now}."
    cleared = set(ops.ancestors(tensor.op for tensor in agreed))
    suspects = [op for op in graph if op not in cleared]
    resizes = [op for op in suspects if op.type in ("ResizeBilinear", "ResizeBicubic")]
    if resizes := [op for op in resizes if not op.get_attr("half_pixel_centers")]:
        yield (
            f"'{resizes[0].name}' samples from pixel corners, and Keras from their centres: "
            "tf.compat.v1.image.resize gives the old values."
        )
    if any(op.type == "FloorMod" and "embedding_lookup" in op.name for op in suspects):
        yield (
            "embedding_lookup deals the ids out to its table's partitions in turn, so the "
            "checkpoint has the rows in another order."
        )
    if old.shape == new.shape and old.ndim and old.dtype.kind == "f":
        for side, probabilities, logits in (("new", new, old), ("old", old, new)):
            if np.allclose(probabilities, tf.nn.softmax(logits), atol=1e-4):
                yield f"Only the {side} model ends with a softmax."


def of_penalty(old: float, new: float) -> str:
    """Why the sums of the regularisers differ, if their ratio tells."""
    if np.isclose(new, 2 * old, rtol=1e-3):
        return "tf.nn.l2_loss and slim's l2_regularizer halve their sum. Halve Keras' L2 factor."
    return "" if old and new else f"Only the {'old' if old else 'new'} model has any."


def of_statistic(
    model: keras.Layer, weight: keras.Variable, before: np.ndarray, old: np.ndarray
) -> str:
    """The momentum that TF1 used, if `weight` is a moving statistic that Keras has just updated."""
    layer, moved = _batch_norm_of(model, weight), np.abs(weight.numpy() - before).sum()
    if layer is None or not moved:
        return ""
    momentum = 1 - (1 - layer.momentum) * np.abs(old - before).sum() / moved
    return f"Batch norm's momentum (slim's decay) was {momentum:.4g}, and is {layer.momentum}."


def as_fused(
    trace: Trace, model: keras.Layer, weight: keras.Variable, before: np.ndarray
) -> Iterator[np.ndarray]:
    """What a moving variance may be with Bessel's correction, which only TF1's fused op applies."""
    layer = _batch_norm_of(model, weight)
    if layer is None or weight is not layer.moving_variance:
        return
    kept = layer.momentum * before
    for op in _ops(trace):
        if op.type.startswith("FusedBatchNorm") and (size := op.inputs[0].shape.num_elements()):
            count = size // before.size
            yield kept + (weight.numpy() - kept) * count / max(count - 1, 1)


def random_op(trace: Trace) -> tf.Operation | None:
    """An op that makes the outputs differ from run to run."""
    return next((op for op in _ops(trace) if ops.kind(op) in ops.RANDOM), None)


def layer_outputs(model: keras.Layer, inputs: Any, training: bool) -> dict[str, tf.Tensor]:
    """The output of each layer, in order, if the model is functional or sequential."""
    try:
        layers = [x for x in model.layers if not isinstance(x, keras.layers.InputLayer)]
        outputs = {x.name: x.output for x in layers if isinstance(x.output, keras.KerasTensor)}
        probe = keras.Model(model.inputs, outputs)
    except (AttributeError, ValueError):
        return {}
    values = probe(tf.nest.flatten(inputs), training=training)
    return {name: values[name] for name in outputs}


def tensors_like(trace: Trace, values: Iterable[tf.Tensor]) -> list[tf.Tensor]:
    """The old model's tensors that a Session can fetch, and that may equal one of the values."""
    specs, graph = {tf.TensorSpec.from_tensor(value) for value in values}, _ops(trace)
    depths = ops.nesting(graph)
    tensors = [tensor for op in graph if not depths[op] for tensor in op.outputs]
    return [t for t in tensors if any(spec.is_compatible_with(t) for spec in specs)]


def _ops(trace: Trace) -> list[tf.Operation]:
    return ops.ancestors(output.op for output in trace.outputs)


def _layers(model: keras.Layer) -> Iterator[keras.Layer]:
    yield model
    for layer in getattr(model, "layers", ()):
        yield from _layers(layer)


def _batch_norm_of(model: keras.Layer, weight: keras.Variable) -> Any:
    layers = (layer for layer in _layers(model) if isinstance(layer, _BatchNorm))
    return next((x for x in layers if any(weight is own for own in x.weights)), None)


def _epsilon(op: tf.Operation) -> float | None:
    if op.type.startswith("FusedBatchNorm"):
        return op.get_attr("epsilon")
    if op.name.endswith("batchnorm/add"):
        return tf.get_static_value(op.inputs[1])
    return None
