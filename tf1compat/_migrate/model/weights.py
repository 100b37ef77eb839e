"""`load_weights`: fills a Keras model from a TF1 checkpoint."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import keras
import numpy as np

from tf1compat._migrate.model.checkpoints import AVERAGE, Checkpoint, Path, listing
from tf1compat._migrate.model.matching import Matching, by_path, is_within

# What optimizers and moving averages keep beside each variable, and for the whole model.
_SLOT = re.compile(
    r"/(Ada(m|max|mW|grad|gradDA|delta)|Nadam|Ftrl|Momentum|ProximalAdagrad|RMSProp|"
    r"ExponentialMovingAverage)(_\d+)?(/|$)|/(avg|biased|local_step|adam_m|adam_v)(_\d+)?$"
)
_COUNTER = re.compile(r"(^|/)(global_step|beta[12]_power|learning_rate)(_\d+)?$")
_GATED = re.compile(r"(lstm|gru)_cell(_\d+)?/(kernel|recurrent_kernel|bias)$")
_ADVICE = (
    "Name the Keras layers after their TF1 scopes, or pass names={layer or weight: scope or "
    "variable}. None for a scope keeps a layer as it is, and ignore=[scope] skips variables."
)


def load(
    model: keras.Layer,
    path: Path,
    names: Mapping[str, Any],
    ignore: Sequence[str],
    moving_averages: bool,
) -> dict[str, str]:
    """Sets all the weights, or none. See `tf1compat.load_weights`."""
    weights, checkpoint = weights_of(model), Checkpoint(path)
    if moving_averages and not any(key.endswith(AVERAGE) for key in checkpoint.shapes):
        raise ValueError(f"Checkpoint {checkpoint.path!r} has no variable that ends in {AVERAGE}.")
    targets = by_path(names, weights)
    values, sources, used = {}, {}, set[str]()
    for name, make in targets.items():
        if callable(make):
            tensors = _Tensors(checkpoint, weights[name].trainable, moving_averages)
            values[name] = np.asarray(make(tensors))
            sources[name] = ", ".join(tensors.read.values())
            used |= tensors.read.keys()

    named = {name: key for name, key in targets.items() if isinstance(key, str)}
    wanted = {n: w.shape for n, w in weights.items() if n in named or n not in targets}
    unused = _model_variables(checkpoint, ignore) - used
    variables = {k: s for k, s in checkpoint.shapes.items() if k in unused or k in named.values()}
    matching = Matching(wanted, variables, named, _model_variables(checkpoint, ()) - {*variables})
    matching.check(_ADVICE)
    guessed = {name: key for name, key in matching.pairs.items() if named.get(name, name) != key}
    if gated := [f"{n} from {k}" for n, k in guessed.items() if _has_other_gates(n, k, checkpoint)]:
        title = "TF1's cells order their gates differently. Map each of these to a function:"
        raise ValueError(listing(title, gated))
    for name, variable in matching.pairs.items():
        tensors = _Tensors(checkpoint, weights[name].trainable, moving_averages)
        values[name], sources[name] = tensors[variable], tensors.read[variable]

    if faults := list(_misfits(weights, values, sources)):
        raise ValueError(listing("These values do not fit their weights:", faults))
    for name, value in values.items():
        weights[name].assign(value)
    return {name: sources[name] for name in weights if name in sources}


def weights_of(model: keras.Layer) -> dict[str, keras.Variable]:
    """The weights by path."""
    if not isinstance(model, keras.Layer):
        raise TypeError(f"The model must be a Keras 3 model or layer, not {type(model).__name__}.")
    if not model.built:
        raise ValueError("The model has no weights yet. Build it, or call it once, first.")
    counts = collections.Counter(weight.path for weight in model.weights)
    if repeated := [path for path, count in counts.items() if count > 1]:
        raise ValueError(listing("Give the layers of these weights different names:", repeated))
    return {weight.path: weight for weight in model.weights}


class _Tensors(Mapping[str, np.ndarray]):
    """The checkpoint's values for one weight, by the names of their variables.

    Attributes:
        read: The key that was read for each name so far.
    """

    def __init__(self, checkpoint: Checkpoint, is_trainable: bool, moving_averages: bool) -> None:
        self._checkpoint, self._options = checkpoint, (is_trainable, moving_averages)
        self.read: dict[str, str] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        self.read[name] = key = self._checkpoint.key_of(name, *self._options)
        if key not in self._checkpoint.shapes:
            raise ValueError(f"Checkpoint {self._checkpoint.path!r} has no {key!r}.")
        return self._checkpoint.read(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._checkpoint.shapes)

    def __len__(self) -> int:
        return len(self._checkpoint.shapes)


def _model_variables(checkpoint: Checkpoint, ignore: Iterable[str]) -> set[str]:
    if isinstance(ignore, str):
        raise TypeError(f"ignore must be a list of names, such as [{ignore!r}].")
    keys = {key for key in checkpoint.shapes if not (_SLOT.search(key) or _COUNTER.search(key))}
    for scope in ignore:
        if not any(is_within(key, scope) for key in checkpoint.shapes):
            raise ValueError(
                f"ignore has {scope!r}, but the checkpoint has no such variable or scope."
            )
        keys = {key for key in keys if not is_within(key, scope)}
    return keys


def _has_other_gates(path: str, key: str, checkpoint: Checkpoint) -> bool:
    """Whether a Keras cell would get a weight from a cell that Keras did not make."""
    scope = key.rpartition("/")[0]
    return bool(_GATED.search(path)) and f"{scope}/recurrent_kernel" not in checkpoint.shapes


def _misfits(
    weights: Mapping[str, keras.Variable],
    values: Mapping[str, np.ndarray],
    sources: Mapping[str, str],
) -> Iterator[str]:
    for name, value in values.items():
        weight = weights[name]
        is_same_kind = ("float" in weight.dtype) == ("float" in value.dtype.name)
        if tuple(weight.shape) != value.shape or not is_same_kind:
            yield (
                f"{name} is {weight.dtype} {tuple(weight.shape)}, and {sources[name]} gives "
                f"{value.dtype} {value.shape}"
            )
