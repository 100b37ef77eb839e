"""Names that NumPy, SciPy, Pillow, Matplotlib and the standard library have dropped."""

from .._kinds import Alias, Gone, Package, Patch, Wrap

_BUILTINS = {name: name for name in ("bool", "complex", "float", "int", "object", "str")} | {
    "long": "int",
    "unicode": "str",
}

_RENAMED_IN_NUMPY = {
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

_REWRITTEN_FOR_NUMPY = {
    "NINF": "-numpy.inf",
    "NZERO": "-0.0",
    "PZERO": "0.0",
    "alen": "len",
    "asfarray": "numpy.asarray(a, float)",
    "asscalar": "ndarray.item",
    "cast": "numpy.asarray(a, dtype)",
    "in1d": "numpy.isin",
    "msort": "numpy.sort(a, axis=0)",
    "sctypes": "numpy.issubdtype",
}

_GONE_FROM_NUMPY = {
    "find_common_type": "numpy.result_type",
    "issubsctype": "numpy.issubdtype",
    "obj2sctype": "numpy.dtype(x).type",
    "recfromcsv": "numpy.genfromtxt",
    "recfromtxt": "numpy.genfromtxt",
}

_SCIPY_IMAGES = {
    "bytescale": "numpy.interp",
    "fromimage": "numpy.array",
    "imfilter": "PIL.Image.Image.filter",
    "imread": "PIL.Image.open",
    "imresize": "PIL.Image.Image.resize",
    "imrotate": "PIL.Image.Image.rotate",
    "imsave": "PIL.Image.Image.save",
    "imshow": "PIL.Image.Image.show",
    "toimage": "PIL.Image.fromarray",
}

_PILLOW_FILTERS = {"ANTIALIAS": "LANCZOS", "CUBIC": "BICUBIC", "LINEAR": "BILINEAR"}

_ABSTRACT_CLASSES = """AsyncGenerator AsyncIterable AsyncIterator Awaitable Callable Collection
    Container Coroutine Generator Hashable ItemsView Iterable Iterator KeysView Mapping MappingView
    MutableMapping MutableSequence MutableSet Reversible Sequence Set Sized ValuesView"""


def _same_as(name: str, target: str) -> Alias:
    return Alias(name, target, target.replace(":", ".").removeprefix("builtins."))


SHIMS = (
    *(_same_as(f"numpy.{old}", f"builtins:{new}") for old, new in _BUILTINS.items()),
    *(_same_as(f"numpy.{old}", f"numpy:{new}") for old, new in _RENAMED_IN_NUMPY.items()),
    *(_same_as(f"numpy.{module}", module) for module in ("math", "warnings")),
    *(Alias(f"numpy.{old}", f"._numpy:{old}", new) for old, new in _REWRITTEN_FOR_NUMPY.items()),
    *(Gone(f"numpy.{old}", new) for old, new in _GONE_FROM_NUMPY.items()),
    Wrap("numpy.fromstring", "._numpy:accept_binary", "numpy.frombuffer"),
    *(
        Wrap(f"numpy.{name}", "._numpy:AcceptingIterators", f"numpy.{name} of a list")
        for name in ("hstack", "vstack")
    ),
    Patch(
        "google.protobuf.descriptor.FieldDescriptor",
        "._testing:add_field_label",
        "FieldDescriptor.is_repeated",
        after="google.protobuf.descriptor",
    ),
    Patch("numpy.ndarray.tostring", "._numpy:add_tostring", "ndarray.tobytes", after="numpy"),
    Package("scipy", (), "SciPy itself, which is not installed"),
    Package("scipy.misc", (), "Pillow or scipy.special"),
    *(Alias(f"scipy.misc.{old}", f"._scipy_misc:{old}", new) for old, new in _SCIPY_IMAGES.items()),
    *(
        _same_as(f"scipy.misc.{name}", f"scipy.special:{name}")
        for name in ("comb", "factorial", "logsumexp")
    ),
    Alias("scipy.ndimage.imread", "._scipy_misc:imread", "PIL.Image.open"),
    *(_same_as(f"PIL.Image.{old}", f"PIL.Image:{new}") for old, new in _PILLOW_FILTERS.items()),
    _same_as("matplotlib.cm.get_cmap", "matplotlib.pyplot:get_cmap"),
    *(
        _same_as(f"collections.{name}", f"collections.abc:{name}")
        for name in _ABSTRACT_CLASSES.split()
    ),
    _same_as("time.clock", "time:process_time"),
)
