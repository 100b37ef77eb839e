"""The machinery behind the shims. A file of shims declares its names with what is exported here."""

from . import registry
from .kinds import Alias, Gone, Package, Patch, Wrap, moved
from .usage import record

__all__ = ["Alias", "Gone", "Package", "Patch", "Wrap", "moved", "record", "registry"]
