"""The removed names of SciPy outside `scipy.misc`, of h5py and of the standard library."""

import array
import base64
import fractions
import inspect
import io
import json
import threading
from xml.etree import ElementTree

import numpy as np

from tests.parity.shims.results import outcome

TOLERANCE = 1e-7
X = np.array([0, 1, 2.5, 3, 4.5, 6])
Y = np.sin(X)


def scipy_moved_names():
    import scipy
    from scipy import linalg, signal, sparse, stats
    from scipy.sparse.linalg.eigen.arpack import eigsh

    matrix = sparse.csr_matrix(np.diag([1.0, 2, 3]))
    return [
        [scipy.interp([0.5, 9], X, Y), scipy.zeros(2), scipy.sqrt(-4).imag, scipy.pi],
        [signal.gaussian(4, 1), signal.hanning(4), signal.hamming(4, sym=False)],
        [linalg.pinv2([[1, 2], [3, 4]]), linalg.triu(np.ones((2, 2)), 1)],
        [stats.itemfreq([3, 1, 3]), stats.binom_test(3, 10), stats.binom_test([1, 7], p=0.3)],
        [matrix.A, eigsh(matrix, 1)[0]],
    ]


def scipy_integrals():
    from scipy.integrate import cumtrapz, simps

    return [
        [simps(Y, X, even=even) for even in ("avg", "first", "last")],
        [simps(Y[:5], X[:5]), simps(Y, dx=0.5), simps(Y[:2]), outcome(simps, Y, even="both")],
        [simps(np.outer(Y, [1, 2]), X, axis=0), cumtrapz(Y, X)],
    ]


def scipy_interpolation():
    from scipy.interpolate import interp2d, spline

    wanted, grid = [-1, 0, 0.3, 2.7, 6, 7], np.outer(Y[:5], np.cos(X))
    return [
        [spline(X, Y, wanted, order) for order in (1, 2, 3, 4)],
        [spline(X[:4], Y[:4], wanted), spline(X, np.outer(Y, [1, 2]), [0.5])],
        [interp2d(X, X[:5], grid, kind)([2.7, 0.3, 7], [1.5, 4]) for kind in ("linear", "cubic")],
        interp2d(X[::-1], X[:5], grid, fill_value=-9)([1.2, 7], 2),
        outcome(interp2d(X, X[:5], grid, bounds_error=True), 7, 1),
    ]


def h5py_values():
    import h5py

    with h5py.File(io.BytesIO(), "w") as file:
        for name, value in [("a", [1, 2]), ("b", 1.5), ("c", "text"), ("d", b"bytes")]:
            file[name] = value
        file["e"] = np.array([b"ab"])
        return [[type(file[name].value).__name__, file[name].value] for name in "abcde"]


def standard_library():
    def function(a, b=2, *rest, **options):
        pass

    def annotated(a: int, *, b: str = "x", c) -> float:
        pass

    root = ElementTree.fromstring("<a><b><c/></b><c/></a>")
    numbers = array.array("B")
    numbers.fromstring(b"ab")
    return [
        [inspect.getargspec(function)._asdict(), outcome(inspect.getargspec, annotated)],
        inspect.formatargspec(*inspect.getargspec(function)),
        inspect.formatargspec(*inspect.getfullargspec(annotated)),
        [fractions.gcd(*pair) for pair in [(12, 18), (4, -6), (-4, 0), (1.5, 1.0)]],
        [base64.decodestring(base64.encodestring(b"ab")), numbers.tostring()],
        [[e.tag for e in found] for found in (root.getchildren(), root.getiterator("c"))],
        [e.tag for e in ElementTree.ElementTree(root).getiterator()],
        [json.load(io.StringIO("[1]"), encoding="utf-8"), threading.current_thread().isAlive()],
    ]


COMPUTATIONS = [
    scipy_moved_names,
    scipy_integrals,
    scipy_interpolation,
    h5py_values,
    standard_library,
]
