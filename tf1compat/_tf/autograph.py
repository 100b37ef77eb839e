"""Keeps AutoGraph away from the shims, as it kept away from contrib."""

from __future__ import annotations

import functools

from tf1compat._tf import private


@functools.cache
def exempt_shims() -> None:
    """Stops Keras layers from rewriting the source of a shim's `call`, which is slow.

    A user's own layers are still converted, also when a shim calls them.
    """
    config = private.lookup("autograph_config")
    config.CONVERSION_RULES = (config.DoNotConvert("tf1compat"), *config.CONVERSION_RULES)
