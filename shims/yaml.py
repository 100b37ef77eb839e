"""`yaml.load` and `load_all` without a Loader, which PyYAML 6 refuses."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tf1compat.shims._core import Wrap, record


def default_to_full_loader(stock: Callable[..., Any]) -> Callable[..., Any]:
    """Gives `stock` the default of PyYAML 5: the full loader, which calls no code of the file's."""

    @functools.wraps(stock)
    def load(stream: Any, Loader: type | None = None) -> Any:
        if Loader is None:
            from yaml import FullLoader

            record(f"yaml.{stock.__name__}")
            return stock(stream, FullLoader)
        return stock(stream, Loader)

    return load


SHIMS = [
    Wrap(f"yaml.{name}", default_to_full_loader, f"yaml.safe_{name} or yaml.full_{name}")
    for name in ("load", "load_all")
]
