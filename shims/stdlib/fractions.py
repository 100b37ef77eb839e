"""The function that `fractions` dropped in Python 3.9."""

from typing import Any

from tf1compat.shims._core import Alias


def gcd(a: Any, b: Any) -> Any:
    """The greatest common divisor, with the sign of `b`. Unlike `math.gcd`, it takes floats."""
    return gcd(b, a % b) if b else a


SHIMS = [Alias("fractions.gcd", gcd, "math.gcd")]
