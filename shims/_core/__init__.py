"""The machinery behind the shims. A file of shims declares its names with what is exported here."""

from . import callers, registry
from .kinds import Alias, Gone, Package, Patch, Wrap, moved
from .proxy import Proxy
from .usage import record

__all__ = [
    "Alias",
    "Gone",
    "Package",
    "Patch",
    "Proxy",
    "Wrap",
    "callers",
    "moved",
    "record",
    "registry",
]
