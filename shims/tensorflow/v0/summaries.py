"""The `*_summary` functions.

Unlike `tf.summary`, these use the tag exactly as given: no name scope in front, no characters
replaced and no suffix for a repeat. A tag may also be a tensor.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

Collections = Sequence[str] | None


def scalar_summary(
    tags: Any, values: Any, collections: Collections = None, name: str | None = None
) -> tf.Tensor:
    """One scalar for each tag."""
    return _collect(tf.raw_ops.ScalarSummary(tags=tags, values=values, name=name), collections)


def histogram_summary(
    tag: Any, values: Any, collections: Collections = None, name: str | None = None
) -> tf.Tensor:
    """A histogram of the values."""
    return _collect(tf.raw_ops.HistogramSummary(tag=tag, values=values, name=name), collections)


def image_summary(
    tag: Any,
    tensor: Any,
    max_images: int = 3,
    collections: Collections = None,
    name: str | None = None,
) -> tf.Tensor:
    """The first images of a batch."""
    summary = tf.raw_ops.ImageSummary(tag=tag, tensor=tensor, max_images=max_images, name=name)
    return _collect(summary, collections)


def audio_summary(
    tag: Any,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Collections = None,
    name: str | None = None,
) -> tf.Tensor:
    """The first clips of a batch."""
    rate = tf.cast(sample_rate, tf.float32)
    summary = tf.raw_ops.AudioSummaryV2(
        tag=tag, tensor=tensor, sample_rate=rate, max_outputs=max_outputs, name=name
    )
    return _collect(summary, collections)


def _collect(summary: tf.Tensor, collections: Collections) -> tf.Tensor:
    for key in [tf.GraphKeys.SUMMARIES] if collections is None else collections:
        tf.add_to_collection(key, summary)
    return summary


SHIMS = [
    Alias("tensorflow.scalar_summary", scalar_summary, "tf.summary.scalar"),
    Alias("tensorflow.histogram_summary", histogram_summary, "tf.summary.histogram"),
    Alias("tensorflow.image_summary", image_summary, "tf.summary.image"),
    Alias("tensorflow.audio_summary", audio_summary, "tf.summary.audio"),
]
