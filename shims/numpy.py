"""Names and forms of call that NumPy has dropped."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from tf1compat.shims._core import Alias, Gone, Patch, Wrap, builtin_types, moved, record

from ._numpy_calls import Interpolating, Joining, Reshaping, Summing, TakingRows

_PICKLE_ADVICE = (
    "The file holds pickled Python objects, and loading those can run any code. NumPy did so by "
    "default until 1.16.3; tf1compat does not. If you trust the file, pass allow_pickle=True to "
    "np.load, and also encoding='latin1' if Python 2 wrote it. [allow-pickle]"
)

sctypes = {
    "int": [np.int8, np.int16, np.int32, np.int64],
    "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
    "float": [np.float16, np.float32, np.float64, np.longdouble],
    "complex": [np.complex64, np.complex128, np.clongdouble],
    "others": [bool, object, bytes, str, np.void],
}


class _Casts:
    def __getitem__(self, dtype: DTypeLike) -> Callable[[ArrayLike], np.ndarray]:
        return lambda values: np.asarray(values).astype(dtype)


def alen(a: ArrayLike) -> int:
    """The length of the first axis; 1 for a scalar."""
    return len(np.atleast_1d(a))


def asfarray(a: ArrayLike, dtype: DTypeLike = np.float64) -> np.ndarray:
    """`a` as floats. A `dtype` that is neither float nor complex means float64."""
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def asscalar(a: np.ndarray) -> Any:
    """The only element of `a`, as a Python value."""
    return a.item()


def in1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, invert: bool = False) -> Any:
    """`isin`, flattened."""
    return np.isin(ar1, ar2, assume_unique=assume_unique, invert=invert).ravel()


def msort(a: ArrayLike) -> np.ndarray:
    """A copy, sorted along the first axis."""
    return np.sort(a, axis=0)


def accept_binary(stock: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """A `fromstring` that reads raw bytes when there is no separator."""

    @functools.wraps(stock)
    def fromstring(
        string: Any, dtype: DTypeLike = float, count: int = -1, sep: str = "", **options: Any
    ) -> np.ndarray:
        if sep:
            return stock(string, dtype, count, sep=sep, **options)
        record("numpy.fromstring")
        data = string.encode() if isinstance(string, str) else string
        # A copy, because scripts write to the result.
        return np.frombuffer(data, dtype, count, **options).copy()

    return fromstring


def explain_pickles(stock: Callable[..., Any]) -> Callable[..., Any]:
    """A reader of arrays whose refusal to unpickle says why, and what to do."""

    @functools.wraps(stock)
    def read(*args: Any, **kwargs: Any) -> Any:
        try:
            return stock(*args, **kwargs)
        except ValueError as error:
            if "allow_pickle" in str(error):
                error.args = (f"{str(error).rstrip('.')}. {_PICKLE_ADVICE}",)
            raise

    return read


def explain_pickles_in_archives() -> None:
    """The same for the arrays of an .npz file, which are read one by one."""
    archive: Any = np.lib.npyio.NpzFile
    archive.__getitem__ = explain_pickles(archive.__getitem__)


def add_tostring() -> None:
    """Gives arrays and scalars their `tostring` method back."""

    def tostring(self: np.ndarray, order: Any = "C") -> bytes:
        """The old name of `tobytes`."""
        record("numpy.ndarray.tostring")
        return self.tobytes(order=order)

    for cls in np.ndarray, np.generic:
        builtin_types.add_attribute(cls, "tostring", tostring)


_RENAMED = {
    "Inf": "inf", "Infinity": "inf", "PINF": "inf", "infty": "inf", "NAN": "nan", "NaN": "nan",
    "bool8": "bool_", "bytes0": "bytes_", "string_": "bytes_", "str0": "str_", "unicode_": "str_",
    "float_": "float64", "longfloat": "longdouble", "int0": "intp", "uint0": "uintp",
    "cfloat": "complex128", "complex_": "complex128", "singlecomplex": "complex64",
    "clongfloat": "clongdouble", "longcomplex": "clongdouble", "object0": "object_",
    "void0": "void", "typeDict": "sctypeDict", "alltrue": "all", "sometrue": "any",
    "product": "prod", "cumproduct": "cumprod", "round_": "round", "mat": "asmatrix",
    "row_stack": "vstack", "trapz": "trapezoid", "DataSource": "lib.npyio.DataSource",
    "AxisError": "exceptions.AxisError", "ComplexWarning": "exceptions.ComplexWarning",
    "RankWarning": "exceptions.RankWarning", "TooHardError": "exceptions.TooHardError",
    "VisibleDeprecationWarning": "exceptions.VisibleDeprecationWarning", "lib.pad": "pad",
}  # fmt: skip
_TAKING_ROWS = """append array array_split asanyarray asarray copy delete expand_dims mean
    random.permutation ravel save savez savez_compressed shape size squeeze take transpose"""
_AS_OBJECTS = "numpy.array(rows, dtype=object)"

SHIMS = [
    *moved("numpy", "builtins", "bool complex float int object str long=int unicode=str"),
    *(Alias(f"numpy.{old}", f"numpy:{new}") for old, new in _RENAMED.items()),
    Alias("numpy.math", "math"),
    Alias("numpy.warnings", "warnings"),
    Alias("numpy.NINF", -np.inf, "-numpy.inf"),
    Alias("numpy.NZERO", -0.0, "-0.0"),
    Alias("numpy.PZERO", 0.0, "0.0"),
    Alias("numpy.alen", alen, "len"),
    Alias("numpy.asfarray", asfarray, "numpy.asarray(a, float)"),
    Alias("numpy.asscalar", asscalar, "ndarray.item"),
    Alias("numpy.cast", _Casts(), "numpy.asarray(a, dtype)"),
    Alias("numpy.in1d", in1d, "numpy.isin"),
    Alias("numpy.msort", msort, "numpy.sort(a, axis=0)"),
    Alias("numpy.sctypes", sctypes, "numpy.issubdtype"),
    Wrap("numpy.fromstring", accept_binary, "numpy.frombuffer"),
    *(Wrap(f"numpy.{name}", TakingRows, _AS_OBJECTS) for name in _TAKING_ROWS.split()),
    *(
        Wrap(f"numpy.{name}", Joining, f"a list, and {_AS_OBJECTS} for rows of unequal length")
        for name in ("column_stack", "concatenate", "dstack", "hstack", "stack", "vstack")
    ),
    Wrap("numpy.reshape", Reshaping, f"numpy.reshape(a, shape), and {_AS_OBJECTS}"),
    Wrap("numpy.sum", Summing, f"Python's sum for a generator, and {_AS_OBJECTS}"),
    *(
        Wrap(f"numpy.{name}", Interpolating, "method= for interpolation=")
        for name in ("nanpercentile", "nanquantile", "percentile", "quantile")
    ),
    Wrap("numpy.load", explain_pickles, "allow_pickle=True, for a file that you trust"),
    Patch("numpy.lib.npyio.NpzFile", explain_pickles_in_archives, "allow_pickle=True"),
    Patch("numpy.ndarray.tostring", add_tostring, "ndarray.tobytes"),
    Gone("numpy.find_common_type", "numpy.result_type"),
    Gone("numpy.issubsctype", "numpy.issubdtype"),
    Gone("numpy.obj2sctype", "numpy.dtype(x).type"),
    Gone("numpy.recfromcsv", "numpy.genfromtxt"),
    Gone("numpy.recfromtxt", "numpy.genfromtxt"),
]
