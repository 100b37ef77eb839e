"""The names that `scipy.integrate` dropped in 1.14."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tf1compat.shims._core import Alias, Gone, moved


def simps(
    y: ArrayLike, x: ArrayLike | None = None, dx: float = 1, axis: int = -1, even: str = "avg"
) -> Any:
    """Simpson's rule, which needs an odd number of samples.

    With an even number, `even` says which ones it gets: the "first", the "last", or the "avg" of
    both results. The remaining interval is a trapezoid, where today's `simpson` fits a parabola.
    """
    from scipy.integrate import simpson, trapezoid

    if even not in ("avg", "first", "last"):
        raise ValueError(f"even must be 'avg', 'first' or 'last', not {even!r}")
    values = np.moveaxis(np.asarray(y), axis, -1)
    places = np.arange(values.shape[-1]) * dx if x is None else np.asarray(x)
    places = np.moveaxis(places, axis, -1) if places.ndim > 1 else places
    if values.shape[-1] % 2:
        return simpson(values, x=places)

    def integral(rule: Any, start: int | None, stop: int | None) -> Any:
        return rule(values[..., start:stop], x=places[..., start:stop])

    first = integral(simpson, None, -1) + integral(trapezoid, -2, None)
    last = integral(trapezoid, None, 2) + integral(simpson, 1, None)
    return {"first": first, "last": last, "avg": (first + last) / 2}[even]


_NAME = "scipy.integrate"
SHIMS = [
    Alias(f"{_NAME}.simps", simps, f"{_NAME}.simpson"),
    *moved(_NAME, _NAME, "cumtrapz=cumulative_trapezoid trapz=trapezoid"),
    *(Gone(f"{_NAME}.{name}", f"{_NAME}.quad") for name in ("quadrature", "romberg")),
]
