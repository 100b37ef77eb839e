"""`encoding=`, which `json.load` and `loads` took until Python 3.9."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tf1compat.shims._core import Wrap, record


def accept_encoding(stock: Callable[..., Any]) -> Callable[..., Any]:
    """A `loads`, which `load` calls too, that decodes bytes with `encoding`."""

    @functools.wraps(stock)
    def loads(s: Any, **options: Any) -> Any:
        if "encoding" in options and options.get("cls") is None:
            record("json.loads")
            encoding = options.pop("encoding")
            s = s.decode(encoding) if encoding and isinstance(s, bytes) else s
        return stock(s, **options)

    return loads


SHIMS = [Wrap("json.loads", accept_encoding, "the encoding given to open or bytes.decode")]
