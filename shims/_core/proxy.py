"""A module that forwards to another."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

_IMPORT_ATTRIBUTES = frozenset({"__doc__", "__file__", "__path__", "__spec__"})


class Proxy(ModuleType):
    """A module whose attributes are those of `target()`, which is called at each access.

    The target can therefore load on first use, or depend on which code is asking. The attributes
    that the import system reads belong to the proxy once they are set on it.
    """

    __slots__ = ("_proxy_target",)

    def __init__(self, name: str, target: Callable[[], ModuleType]) -> None:
        super().__init__(name)
        super().__setattr__("_proxy_target", target)

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return vars(self._proxy_target())

    def __getattr__(self, name: str) -> Any:
        # The v1 modules cache by the identity of the name, and update only the interned one.
        return getattr(self._proxy_target(), sys.intern(name))

    def __setattr__(self, name: str, value: Any) -> None:
        # An import binds each submodule to its parent. That must not put a proxy in the place of
        # its own target, or hide a function of the same name, such as `arg_scope`. The parent
        # serves a proxy by itself, and may have to hide it from `hasattr`.
        is_import = sys._getframe(1).f_globals.get("__name__") == "importlib._bootstrap"
        if name in _IMPORT_ATTRIBUTES:
            super().__setattr__(name, value)
        elif not (is_import and (isinstance(value, Proxy) or hasattr(self, name))):
            setattr(self._proxy_target(), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._proxy_target(), name)

    def __dir__(self) -> list[str]:
        return dir(self._proxy_target())
