"""`spline`, which SciPy 1.3 removed, and `interp2d`, which has only raised an error since 1.14."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tf1compat.shims._core import Alias, Wrap, record

_NAME = "scipy.interpolate"
_DEGREES = {"linear": 1, "cubic": 3, "quintic": 5}


def spline(
    xk: ArrayLike,
    yk: ArrayLike,
    xnew: ArrayLike,
    order: int = 3,
    kind: str = "smoothest",
    conds: Any = None,
) -> np.ndarray:
    """Evaluates the spline through (`xk`, `yk`) at `xnew`. It is zero outside `xk`.

    Of all such splines with a knot at each point, it is the one whose highest derivative has the
    least sum of squared jumps.
    """
    from scipy import linalg
    from scipy.interpolate import BSpline

    if kind != "smoothest" or conds is not None or order < 1:
        raise NotImplementedError("spline takes only kind='smoothest', no conds and an order >= 1")
    x, y, wanted = np.asarray(xk, float), np.asarray(yk, float), np.asarray(xnew, float)
    knots = np.pad(x, order, mode="edge")
    basis = BSpline(knots, np.eye(len(x) + order - 1), order)
    at_points = basis(x)
    weights = linalg.lstsq(at_points, y.reshape(len(x), -1))[0]
    if order > 1 and len(x) > 2:
        jumps = np.diff(basis((x[:-1] + x[1:]) / 2, nu=order), axis=0)
        free = linalg.null_space(at_points)
        weights -= free @ linalg.lstsq(jumps @ free, jumps @ weights)[0]
    values = BSpline(knots, weights.reshape(-1, *y.shape[1:]), order)(wanted)
    values[(wanted < x[0]) | (wanted > x[-1])] = 0
    return values


class GridInterpolator:
    """`interp2d` for values `z[row, column]` on the grid of the coordinates `x` and `y`."""

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        z: ArrayLike,
        kind: str = "linear",
        copy: bool = True,  # The spline never keeps the arrays.
        bounds_error: bool = False,
        fill_value: float | None = None,
    ) -> None:
        from scipy.interpolate import RectBivariateSpline

        record(f"{_NAME}.interp2d")
        if kind not in _DEGREES:
            raise ValueError(f"kind must be one of {', '.join(_DEGREES)}, not {kind!r}")
        xs, ys = np.ravel(np.asarray(x)), np.ravel(np.asarray(y))
        columns, rows = np.argsort(xs), np.argsort(ys)
        self.x, self.y = xs[columns], ys[rows]
        self.bounds_error, self.fill_value = bounds_error, fill_value
        grid = np.reshape(np.asarray(z), (len(ys), len(xs)))[np.ix_(rows, columns)]
        degree = _DEGREES[kind]
        self._spline = RectBivariateSpline(self.x, self.y, grid.T, kx=degree, ky=degree)

    def __call__(
        self, x: ArrayLike, y: ArrayLike, dx: int = 0, dy: int = 0, assume_sorted: bool = False
    ) -> np.ndarray:
        """The values on the grid of the sorted `x` and `y`. A single row loses its axis."""
        xs, ys = np.atleast_1d(x), np.atleast_1d(y)
        if not assume_sorted:
            xs, ys = np.sort(xs), np.sort(ys)
        values = self._spline(xs, ys, dx=dx, dy=dy).T
        is_outside = np.logical_or.outer(_outside(ys, self.y), _outside(xs, self.x))
        if self.bounds_error and is_outside.any():
            raise ValueError("a point lies outside the grid of interp2d")
        if self.fill_value is not None:
            values[is_outside] = self.fill_value
        return values[0] if len(values) == 1 else values


def _outside(points: np.ndarray, axis: np.ndarray) -> np.ndarray:
    return (points < axis[0]) | (points > axis[-1])


def accept_grids(stock: type) -> Any:
    """An `interp2d` that works on grids. Scattered points go to SciPy, whose error has advice."""
    if "__call__" in vars(stock):  # This SciPy still has the real one.
        return stock

    def interp2d(x: ArrayLike, y: ArrayLike, z: ArrayLike, *args: Any, **kwargs: Any) -> Any:
        is_grid = np.size(z) == np.size(x) * np.size(y)
        return (GridInterpolator if is_grid else stock)(x, y, z, *args, **kwargs)

    return interp2d


SHIMS = [
    Alias(f"{_NAME}.spline", spline, f"{_NAME}.make_interp_spline"),
    Wrap(f"{_NAME}.interp2d", accept_grids, f"{_NAME}.RectBivariateSpline"),
]
