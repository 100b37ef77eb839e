"""What TF 1.15 built for parsing records and for iterating over datasets."""

from __future__ import annotations

from typing import Any

from tf1compat._tf.seeds.counter import Built
from tf1compat._tf.seeds.rules import OPS, inputs, is_tensor, rule_for


def _defaults(features: Any) -> int:
    """The ops for the default values of dense features. A given one is also reshaped."""
    dense = [f for f in features.values() if hasattr(f, "default_value")]
    given = [f.default_value for f in dense if f.default_value is not None]
    return len(dense) - len(given) + sum(0 if is_tensor(value) else 3 for value in given)


@rule_for(f"{OPS}.parsing_ops:parse_single_example_v2")
def _parse_single_example(serialized: Any, features: Any) -> Built:
    return Built(inputs(serialized) + _defaults(features) + 1)


@rule_for(f"{OPS}.parsing_ops:parse_example_v2")
def _parse_example(serialized: Any, features: Any, example_names: Any) -> Built:
    return Built(inputs(serialized, example_names) + len(features) + _defaults(features) + 1)


@rule_for(f"{OPS}.parsing_ops:parse_single_sequence_example")
def _parse_sequence_example(
    serialized: Any, context_features: Any, sequence_features: Any, example_name: Any
) -> Built:
    context, keys = context_features or {}, len(sequence_features or {})
    return Built(inputs(serialized, example_name) + len(context) + keys + _defaults(context) + 2)


@rule_for("tensorflow.python.data.ops.dataset_ops:DatasetV2._apply_debug_options")
def _dataset_options() -> Built:
    """An iterator's dataset got two more stages, which optimized and tuned it."""
    return Built(3)
