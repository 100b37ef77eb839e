"""Tensors with an axis for beams: making that axis, and following beams back through time."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from ..rnn._base import dimension

__all__ = ["gather_tree", "tile_batch"]


def tile_batch(t: Any, multiplier: Any, name: str | None = None) -> Any:
    """Repeats each row `multiplier` times, in every tensor of a structure: a, a, b, b."""

    def tile(value: Any) -> tf.Tensor:
        tensor = tf.convert_to_tensor(value, name="t")
        if not tensor.shape.rank:
            raise ValueError(f"tile_batch needs a known rank of at least 1, not {tensor.shape}")
        rows, *rest = dimensions(tensor)
        tiled = tf.tile(tensor[:, None], [1, multiplier, *[1] * len(rest)])
        return tf.reshape(tiled, [rows * multiplier, *rest])

    with tf.name_scope(name, "tile_batch", [*tf.nest.flatten(t), multiplier]):
        return tf.nest.map_structure(tile, t)


def gather_tree(
    step_ids: Any,
    parent_ids: Any,
    max_sequence_lengths: Any,
    end_token: Any,
    name: str | None = None,
) -> tf.Tensor:
    """The whole sequence of each beam of the last step.

    Args:
        step_ids: The symbol that each beam added at each step, of shape [time, batch, beam].
        parent_ids: The beam of the step before to which it added that symbol.
        max_sequence_lengths: The number of steps for each entry of the batch.
        end_token: Fills a sequence from its first `end_token`, or from its last step, onwards.
        name: The name scope.
    """
    with tf.name_scope(name, "GatherTree", [step_ids, parent_ids, max_sequence_lengths]):
        step_ids = tf.convert_to_tensor(step_ids)
        is_step = _is_step(step_ids, max_sequence_lengths)
        symbols = tf.gather(step_ids, _ancestors(parent_ids, is_step), axis=2, batch_dims=2)
        has_ended = tf.cumsum(tf.cast(tf.equal(symbols, end_token), tf.int32)) > 0
        sequences = tf.where_v2(is_step & ~has_ended, symbols, end_token)
        sequences.set_shape(step_ids.shape)
        return sequences


def gather_tree_from_array(t: Any, parent_ids: Any, sequence_length: Any) -> tf.Tensor:
    """`gather_tree` for values of any type, of shape [time, batch * beam, ...] or with both axes.

    `sequence_length` has the length of each beam. Values beyond it stay where they are.
    """
    t, parent_ids = tf.convert_to_tensor(t), tf.convert_to_tensor(parent_ids)
    steps, rows, beams = dimensions(parent_ids)
    ancestors = _ancestors(parent_ids, _is_step(parent_ids, tf.reduce_max(sequence_length, 1)))
    is_within = tf.transpose(tf.sequence_mask(sequence_length, steps), [2, 0, 1])
    sources = tf.where_v2(is_within, ancestors, tf.range(beams))
    values = tf.gather(tf.reshape(t, [steps, rows, beams, -1]), sources, axis=2, batch_dims=2)
    return tf.reshape(values, tf.shape(t))


def dimensions(tensor: tf.Tensor) -> list[Any]:
    """The size of each axis: a number where it is known, and otherwise a tensor."""
    if tensor.shape.rank is None:
        raise ValueError(f"beam search needs to know the rank of {tensor}")
    return [dimension(tensor, axis) for axis in range(tensor.shape.rank)]


def _is_step(steps: tf.Tensor, lengths: Any) -> tf.Tensor:
    """Whether each entry of the batch took each step, of shape [time, batch, 1]."""
    return tf.transpose(tf.sequence_mask(lengths, tf.shape(steps)[0]))[:, :, None]


def _ancestors(parent_ids: Any, is_step: tf.Tensor) -> tf.Tensor:
    """For each step, the beam from which each of the last beams descends."""
    parent_ids = tf.convert_to_tensor(parent_ids, tf.int32)
    itself = tf.zeros_like(parent_ids) + tf.range(tf.shape(parent_ids)[2])
    # Shifted by one, so that entry t leads from step t + 1 to step t.
    links = tf.concat([tf.where_v2(is_step, parent_ids, itself)[1:], itself[:1]], 0)
    return tf.scan(
        lambda beams, link: tf.gather(link, beams, axis=1, batch_dims=1), links, reverse=True
    )
