"""Pairs the weights of a Keras model with TF1's variables, where only one way is possible."""

from __future__ import annotations

import collections
import functools
import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from tf1compat._migrate.model.checkpoints import listing

Shapes = Mapping[str, Sequence[int]]

# The last parts of names that mean the same thing. Any other name may stand for anything.
_ROLES = {
    name: role
    for role, names in {
        "kernel": "kernel weights weight w dw filter filters matrix depthwise_kernel "
        "depthwise_weights pointwise_kernel pointwise_weights embedding embeddings",
        "bias": "bias biases b",
        "gamma": "gamma scale",
        "beta": "beta offset shift",
        "moving_mean": "moving_mean mean running_mean pop_mean",
        "moving_variance": "moving_variance variance moving_var running_var pop_var",
    }.items()
    for name in names.split()
}
# Keras numbers these through the whole process, so "dense_1" may well be TF1's "dense".
_AUTOMATIC = re.compile(
    r"(dense|(separable_|depthwise_)?conv\dd(_transpose)?|(batch|layer)_normalization|embedding)"
    r"(_\d+)?"
)


class Matching:
    """The candidates for each weight, narrowed down by all that is certain.

    Attributes:
        pairs: The variable of each weight that has exactly one, which no other weight needs.
            Weights share a variable only if `names` says so for each.
    """

    def __init__(
        self,
        weights: Shapes,
        variables: Shapes,
        names: Mapping[str, str],
        withheld: Collection[str] = (),
    ) -> None:
        """Matches by `names`, then by equal names, and then by shapes and layers.

        Args:
            weights: The shapes of the Keras weights, by path.
            variables: The shapes of the TF1 variables, by name.
            names: For some of the paths, the name of the variable or of its scope.
            withheld: Other variables. A layer that is named after one takes no substitute.
        """
        self._weights, self._variables, self._withheld = weights, variables, withheld
        self._named = set(names)
        self._numbering_agrees = _automatic(weights) == _automatic(variables)
        self._renumbered = _renumbered(weights, [*variables, *withheld], variables, names)
        by_name = {path: self._namesakes(path, names.get(path)) for path in weights}
        spoken_for = {
            key for keys in by_name.values() if len(keys or ()) == 1 for key in keys or ()
        }
        others = [key for key in variables if key not in spoken_for]
        self._candidates = {
            path: self._fitting(path, others) if keys is None else keys
            for path, keys in by_name.items()
        }
        self.pairs: dict[str, str] = {}
        while found := self._certain():
            self.pairs |= found
            self._narrow(found)

    def check(self, advice: str, allow_left_over: bool = False) -> None:
        """Raises a ValueError that lists whatever is ambiguous, missing or left over."""
        lines = []
        open_ = {path: keys for path, keys in self._candidates.items() if path not in self.pairs}
        for path, keys in open_.items():
            weight = f"{path} {tuple(self._weights[path])}"
            lines.append(
                f"ambiguous: {weight} may be {', '.join(keys)}" if keys else f"missing: {weight}"
            )
        claimed = {*self.pairs.values(), *(key for keys in open_.values() for key in keys)}
        left_over = [] if allow_left_over else [k for k in self._variables if k not in claimed]
        lines += [f"left over: {key} {tuple(self._variables[key])}" for key in left_over]
        if lines:
            title = "The Keras model's weights do not match TF1's variables."
            raise ValueError(f"{listing(title, lines)}\n{advice}")

    def _namesakes(self, path: str, named: str | None) -> list[str] | None:
        """The candidates that the names leave, or None if the names tell nothing."""
        if named is None and not self._numbering_agrees and _AUTOMATIC.fullmatch(_layer(path)):
            return None
        if named is None and _stem(_layer(path)) in self._renumbered:
            return None
        if (key := named or path) in self._variables:
            return [key] if self._has_shape(path, key) else []
        if named is None:
            known = [*self._variables, *self._withheld]
            keys = [key for key in known if _is_namesake(_layer(path), key)]
            most = max((_shared_scopes(path, key) for key in keys), default=0)
            nearest = [key for key in keys if most < 2 or _shared_scopes(path, key) == most]
            free = [key for key in nearest if key in self._variables]
            return self._fitting(path, free) if keys else None
        if not (keys := [key for key in self._variables if is_within(key, named)]):
            raise ValueError(f"names has {named!r}, but TF1 has no such variable or scope.")
        return self._fitting(path, [key for key in keys if _scope(key) == named]) or self._fitting(
            path, keys
        )

    def _fitting(self, path: str, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if self._has_shape(path, key) and _may_be(path, key)]

    def _has_shape(self, path: str, key: str) -> bool:
        return tuple(self._weights[path]) == tuple(self._variables[key])

    def _certain(self) -> dict[str, str]:
        single = {p: keys[0] for p, keys in self._candidates.items() if len(keys) == 1}
        counts = collections.Counter(single.values())
        contested = {key for p, key in single.items() if counts[key] > 1 and p not in self._named}
        return {p: key for p, key in single.items() if key not in contested and p not in self.pairs}

    def _narrow(self, found: Mapping[str, str]) -> None:
        """The weights of one layer come from one scope, if it has any that fit."""
        taken = set(found.values())
        scopes = {(_scope(path), _scope(key)) for path, key in found.items()}
        for path, keys in self._candidates.items():
            if path not in self.pairs:
                free = [key for key in keys if key not in taken]
                near = [key for key in free if (_scope(path), _scope(key)) in scopes]
                self._candidates[path] = near or free


def by_path(names: Mapping[str, Any], paths: Collection[str]) -> dict[str, Any]:
    """The user's map, with an entry for each weight in place of one for its layer."""
    entries = collections.defaultdict(list)
    for name, target in names.items():
        if not (target is None or isinstance(target, str) or callable(target)):
            raise TypeError(
                f"names must map {name!r} to a name, a function or None, not to a "
                f"{type(target).__name__}."
            )
        named = [path for path in paths if is_within(path, name, anywhere=True)]
        if not named:
            raise ValueError(listing(f"The model has no layer or weight {name!r}. It has:", paths))
        if callable(target) and len(named) > 1:
            raise ValueError(listing(f"A function makes one weight, but {name!r} has:", named))
        for path in named:
            entries[path].append(name)
    return {
        path: names[max(found, key=functools.partial(_precision, path))]
        for path, found in entries.items()
    }


def is_within(name: str, scope: str, anywhere: bool = False) -> bool:
    """Whether a name is `scope` or lies under it. With `anywhere`, it may have outer scopes."""
    inner, part = f"/{name}/", f"/{scope.strip('/')}/"
    return part in inner if anywhere else inner.startswith(part)


def _precision(path: str, name: str) -> tuple[int, int]:
    """A weight's own entry outranks that of its layer, and that outranks its model's."""
    part = f"/{name.strip('/')}/"
    return f"/{path}/".rindex(part) + len(part), len(part)


def _shared_scopes(path: str, key: str) -> int:
    """How many of their innermost scopes two names have in common."""
    pairs = zip(*(reversed(_scope(name).lower().split("/")) for name in (path, key)), strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def _scope(name: str) -> str:
    return name.rpartition("/")[0]


def _layer(path: str) -> str:
    return _scope(path).rpartition("/")[2]


def _role(name: str) -> str | None:
    return _ROLES.get(name.rpartition("/")[2].lower())


def _may_be(path: str, key: str) -> bool:
    return _role(path) is None or _role(key) in (None, _role(path))


def _is_namesake(layer: str, key: str) -> bool:
    return layer.lower() in _aliases(key)


def _aliases(key: str) -> set[str]:
    """Keras allows no slash in a name, so "block1_conv" stands for TF1's "net/block1/conv"."""
    parts = _scope(key).lower().split("/")
    return {"_".join(parts[start:]) for start in range(len(parts))}


def _stem(layer: str) -> str:
    return re.sub(r"_?\d+", "", layer.lower())


def _renumbered(
    paths: Collection[str], known: Iterable[str], keys: Iterable[str], names: Mapping[str, str]
) -> set[str]:
    """The stems for which each side has a number that the other lacks, as with fc1-3 and fc0-2."""
    layers = {_layer(path).lower() for path in paths if path not in names}
    new = layers.difference(*map(_aliases, known))
    free = [key for key in keys if not any(is_within(key, name) for name in names.values())]
    old = {alias for key in free if layers.isdisjoint(_aliases(key)) for alias in _aliases(key)}
    return {*map(_stem, new)} & {*map(_stem, old)}


def _automatic(names: Iterable[str]) -> list[str]:
    layers = map(_layer, {f"{_scope(name)}/" for name in names})
    return sorted(filter(_AUTOMATIC.fullmatch, layers))
