"""`tf.contrib.training.HParams`: named values that keep the type of their defaults."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Iterator, Mapping
from typing import Any

from tf1compat.shims._core import Alias

_ASSIGNMENT = re.compile(
    r"(?P<name>[a-zA-Z][\w.]*)(?:\[\s*(?P<index>\d+)\s*\])?\s*=\s*"
    r"(?:\[(?P<items>[^]]*)\]|(?P<scalar>[^,[]*))(?:,\s*|$)"
)
_BOOLEANS = {"true": True, "True": True, "false": False, "False": False}


class HParams:
    """Hyperparameters as attributes, which a string, a dictionary or JSON can override."""

    def __init__(self, hparam_def: None = None, model_structure: Any = None, **kwargs: Any) -> None:
        if hparam_def is not None:
            raise ValueError("hparam_def is not supported: pass keywords, or use parse_json")
        # Name -> (type of a value or of its items, whether it is a list). Scripts read this.
        self._hparam_types: dict[str, tuple[type, bool]] = {}
        self._model_structure = model_structure
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        """Adds a hyperparameter, whose type is from now on that of `value`."""
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        is_list = isinstance(value, list | tuple)
        if is_list and not value:
            raise ValueError(f"hyperparameter {name!r} cannot be an empty list: it has no type")
        self._hparam_types[name] = type(value[0] if is_list else value), is_list
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        """Changes a hyperparameter to a value that fits its type."""
        kind, is_list = self._hparam_types[name]
        if isinstance(value, list) != is_list:
            expected = "a list" if is_list else "one value"
            raise ValueError(f"hyperparameter {name!r} takes {expected}, not {value!r}")
        cast = [_cast(name, kind, item) for item in (value if is_list else [value])]
        setattr(self, name, cast if is_list else cast[0])

    def del_hparam(self, name: str) -> None:
        """Removes a hyperparameter, if there is one of that name."""
        if hasattr(self, name):
            delattr(self, name)
            del self._hparam_types[name]

    def parse(self, values: str) -> HParams:
        """Overrides from a string such as "rate=0.1,sizes=[2,3]"; returns self."""
        types = {name: kind for name, (kind, _) in self._hparam_types.items()}
        return self.override_from_dict(parse_values(values, types))

    def parse_json(self, values_json: str) -> HParams:
        """Overrides from a JSON object; returns self."""
        return self.override_from_dict(json.loads(values_json))

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> HParams:
        """Overrides from a dictionary; returns self."""
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def set_from_map(self, values_map: Mapping[str, Any]) -> HParams:
        """The older name of `override_from_dict`."""
        return self.override_from_dict(values_map)

    def values(self) -> dict[str, Any]:
        """The hyperparameters by name."""
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        """The value of `key`, or `default`, which must fit the type of a `key` that exists."""
        if key not in self:
            return default
        if default is not None:
            kind, is_list = self._hparam_types[key]
            if isinstance(default, list) != is_list:
                raise ValueError(f"the default {default!r} does not fit hyperparameter {key!r}")
            for item in default if is_list else [default]:
                _cast(key, kind, item)
        return getattr(self, key)

    def to_json(self, indent: Any = None, separators: Any = None, sort_keys: bool = False) -> str:
        """The hyperparameters as a JSON object, without those that are functions."""
        values = _without_callables(self.values())
        return json.dumps(values, indent=indent, separators=separators, sort_keys=sort_keys)

    def set_model_structure(self, model_structure: Any) -> None:
        """Stores an arbitrary description of the model."""
        self._model_structure = model_structure

    def get_model_structure(self) -> Any:
        """What `set_model_structure` or the constructor stored."""
        return self._model_structure

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"


def parse_values(
    values: str, type_map: Mapping[str, type], ignore_unknown: bool = False
) -> dict[str, Any]:
    """Reads comma-separated `a=1`, `b=[1,2]` and `c[0]=1`. The last gives `{"c": {0: 1}}`."""
    parsed: dict[str, Any] = {}
    for match in _assignments(values):
        name, index, items, scalar = match.group("name", "index", "items", "scalar")
        if name not in type_map:
            if ignore_unknown:
                continue
            raise ValueError(f"Unknown hyperparameter type for {name}")
        kind = type_map[name]
        if items is None:
            value = _from_text(name, kind, scalar)
        elif index is None:
            value = [_from_text(name, kind, item) for item in re.findall("[^ ,]+", items)]
        else:
            raise ValueError(f"{name}[{index}] takes one value, not the list [{items}]")
        slots: Any = parsed if index is None else parsed.setdefault(name, {})
        key = name if index is None else int(index)
        if not isinstance(slots, dict) or key in slots:
            raise ValueError(f"{name!r} is assigned more than once in {values!r}")
        slots[key] = value
    return parsed


def _assignments(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while position < len(text):
        match = _ASSIGNMENT.match(text, position)
        if match is None:
            raise ValueError(f"Malformed hyperparameter value: {text[position:]}")
        yield match
        position = match.end()


def _from_text(name: str, kind: type, text: str) -> Any:
    try:
        if kind is bool:
            return _BOOLEANS[text] if text in _BOOLEANS else bool(int(text))
        return kind(text)
    except ValueError:
        raise _misfit(name, kind, text) from None


def _cast(name: str, kind: type, value: Any) -> Any:
    """`value` as a `kind`, where that loses nothing: an int may become a float, but not back."""
    if kind is type(None) or type(value) is kind:
        return value
    families: tuple[Any, ...] = (str | bytes, numbers.Integral, numbers.Number)
    if (kind is bool) != isinstance(value, bool) or any(
        issubclass(kind, family) and not isinstance(value, family) for family in families
    ):
        raise _misfit(name, kind, value)
    return kind(value)


def _misfit(name: str, kind: type, value: Any) -> ValueError:
    return ValueError(f"hyperparameter {name!r} is of type {kind.__name__}, but got {value!r}")


def _without_callables(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_callables(item) for key, item in value.items() if not callable(item)}
    if isinstance(value, list):
        return [_without_callables(item) for item in value if not callable(item)]
    return value


SHIMS = [Alias("tensorflow.contrib.training.python.training.hparam", __name__, "a dataclass")]
