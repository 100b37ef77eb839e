"""Spells TensorFlow's names as TF2 does, wherever the TF2 function gives the same values.

Any other name becomes `tf.compat.v1.name`. TF2's `tf.image.resize` is the usual case: it samples
at other points.
"""

from __future__ import annotations

import functools
import inspect
import operator
import re
from typing import Any

import libcst as cst
import libcst.matchers as m
import tensorflow.compat.v2 as tf

from tf1compat._migrate.convert.calls import bind, is_reader
from tf1compat._migrate.convert.source import Source, dotted_name
from tf1compat._migrate.convert.syntax import code, flow_of, simple
from tf1compat.shims import _core

_NAMESPACES = ["", "io.", "io.gfile.", "image.", "random.", "math.", "strings.", "sparse."]
_NAMESPACES += ["debugging.", "linalg.", "signal.", "lookup."]
_WRITTEN_AS_TF2 = ("data.AUTOTUNE", "data.Dataset.zip", "data.Dataset.from_", "nest.flatten")
_OWN_NAMES = ("tensorflow.python", "tensorflow.core", "tensorflow.contrib.slim")
_SLIM = r"^contrib\.slim(\.python\.slim)?"
_MAKES_VARIABLES = re.compile(
    r"get_variable|layers|conv\dd|fully_connected|batch_norm|_scope\(.*\) as "
)
_CASTS = {"to_float": "float32", "to_double": "float64", "to_int32": "int32", "to_int64": "int64"}
_REDUCTIONS = ("all", "any", "max", "mean", "min", "prod", "sum")
_ASSERTIONS = ("equal", "greater", "greater_equal", "less", "less_equal", "positive")
_SAME_NAME = (
    "argmax argmin boolean_mask convert_to_tensor cond constant expand_dims gather map_fn "
    "ones_like pad reshape shape size squeeze transpose zeros_like io.decode_csv io.decode_raw "
    "io.parse_example io.parse_single_example strings.to_number"
)
# TF1 functions, and TF2 functions that differ from them only in their parameters.
_EQUIVALENTS = {
    **{name: name for name in _SAME_NAME.split()},
    **{f"reduce_{name}": f"reduce_{name}" for name in _REDUCTIONS},
    **{f"assert_{name}": f"debugging.assert_{name}" for name in _ASSERTIONS},
    "decode_csv": "io.decode_csv",
    "decode_raw": "io.decode_raw",
    "gfile.Exists": "io.gfile.exists",
    "gfile.Glob": "io.gfile.glob",
    "gfile.ListDirectory": "io.gfile.listdir",
    "parse_example": "io.parse_example",
    "parse_single_example": "io.parse_single_example",
    "py_func": "numpy_function",
    "string_join": "strings.join",
    "substr": "strings.substr",
    "string_to_number": "strings.to_number",
    "train.match_filenames_once": "io.matching_files",
}
_KEYWORDS = {"dim": "axis", "dimension": "axis", "keep_dims": "keepdims", "squeeze_dims": "axis"}
_KEYWORDS |= {"reduction_indices": "axis"}
_NUMPY = {f"numpy.{name}": name for name in ("bool", "float", "int", "object", "str")}
_NUMPY |= {"numpy.lib.pad": "{}.pad", "numpy.product": "{}.prod", "numpy.Inf": "{}.inf"}
_HANGING_INDENT = 12
_DIMENSION = m.Attribute(
    m.Subscript(m.Attribute(attr=m.Name("shape")) | m.Call(m.Attribute(attr=m.Name("get_shape")))),
    m.Name("value"),
)


class Modernizer(cst.CSTTransformer):
    """Rewrites the names that come from TensorFlow, and those of readers and of slim."""

    def __init__(self, source: Source) -> None:
        self._source = source
        assignments = (n for n in source.module.body if isinstance(simple(n), cst.Assign))
        self._shorthands = {name for node in assignments for name in flow_of(node).binds}
        self._has_variables = bool(_MAKES_VARIABLES.search(source.module.code))

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not (isinstance(node, cst.Import | cst.ImportFrom) or self._old_name(node))

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> Any:
        if m.matches(updated_node, _DIMENSION):
            return updated_node.value.with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)
        if spelling := _NUMPY.get(self._source.full_name(original_node)):
            numpy = dotted_name(original_node).partition(".")[0]
            return cst.parse_expression(spelling.format(numpy))
        if updated_node.attr.value == "tostring" and self._is_array(original_node.value):
            return updated_node.with_changes(attr=cst.Name("tobytes"))
        name = self._old_name(original_node)
        if not name:
            return updated_node
        if f"{name}.".startswith("contrib.slim."):
            modern = cst.parse_expression(re.sub(_SLIM, self._source.slim, name))
        elif is_reader(name):
            modern = cst.parse_expression(f"{self._source.data}.{name}")
        elif found := _modern_name(name):
            modern = self._name(found)
        else:
            line = self._source.line_of(original_node)
            self._source.refuse(line, f"TF2 has no {code(original_node)}")
        return modern.with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)

    def leave_ImportFrom(self, original_node: cst.ImportFrom, updated_node: cst.ImportFrom) -> Any:
        name = dotted_name(updated_node.module) if updated_node.module else ""
        module = re.sub(r"^tensorflow(?=$|\.(image|nn|train)$)", "tensorflow.compat.v1", name)
        if name.startswith("tensorflow.contrib.slim"):
            module = re.sub(_SLIM, "tf_slim", name.removeprefix("tensorflow."))
        if module == name:
            return updated_node
        return updated_node.with_changes(module=cst.parse_expression(module))

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        call = self._modern_call(original_node, updated_node)
        growth = len(code(call.func)) - len(code(original_node.func))
        if growth and isinstance(call.whitespace_before_args, cst.SimpleWhitespace):
            return call.with_changes(args=[arg.visit(_Shifter(growth)) for arg in call.args])
        return call

    def _modern_call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        name, args = self._old_name(original_node.func), list(updated_node.args)
        if name in ("concat", "split") and args and m.matches(args[0], m.Arg(m.Integer(), None)):
            reason = f"tf.{name} has the argument order from before TF 1.0. Put the axis last"
            self._source.refuse(self._source.line_of(original_node), reason)
        if name in _CASTS and len(args) == 1:
            args = [cst.Arg(args[0].value), cst.Arg(self._name(_CASTS[name]))]
            return updated_node.with_changes(func=self._name("cast"), args=args)
        is_scope = name == "name_scope" or (name == "variable_scope" and not self._has_variables)
        if is_scope and (label := _scope_name(args)):
            return updated_node.with_changes(func=self._name("name_scope"), args=[cst.Arg(label)])
        if is_reader(name):
            args = [arg for arg in args if not m.matches(arg, m.Arg(keyword=m.Name("name")))]
            return updated_node.with_changes(args=args)
        if name in _EQUIVALENTS and (adapted := _adapt_arguments(name, updated_node)):
            return adapted.with_changes(func=self._name(_EQUIVALENTS[name]))
        return updated_node

    def _old_name(self, node: cst.CSTNode) -> str:
        """The name below `tf`. It is "" for all else, and for what keeps a name of its own."""
        full_name, (base, _, rest) = self._source.full_name(node), dotted_name(node).partition(".")
        root = self._source.full_name(cst.Name(base)) if rest else ""
        is_public = full_name.startswith("tensorflow.") and not root.startswith(_OWN_NAMES)
        return (
            full_name.removeprefix("tensorflow.")
            if root and is_public and base not in self._shorthands
            else ""
        )

    def _is_array(self, node: cst.BaseExpression) -> bool:
        """Whether the node is a call into NumPy, or of `astype`."""
        return isinstance(node, cst.Call) and (
            self._source.full_name(node.func).startswith("numpy.")
            or m.matches(node.func, m.Attribute(attr=m.Name("astype")))
        )

    def _name(self, name: str) -> cst.BaseExpression:
        return cst.parse_expression(f"{self._source.tf}.{name}")


class _Shifter(cst.CSTTransformer):
    """Moves the lines that were aligned with a call's opening parenthesis."""

    def __init__(self, columns: int) -> None:
        self._columns = columns

    def leave_ParenthesizedWhitespace(self, original_node: Any, updated_node: Any) -> Any:
        width = len(updated_node.last_line.value)
        if width <= _HANGING_INDENT:
            return updated_node
        indent = cst.SimpleWhitespace(" " * (width + self._columns))
        return updated_node.with_changes(last_line=indent)


def _scope_name(args: list[cst.Arg]) -> cst.BaseExpression | None:
    """TF2's one argument for a scope that had a name, or a name and a default."""
    if (
        not args
        or args[0].keyword
        or any(m.matches(a, m.Arg(keyword=m.Name("reuse"))) for a in args)
    ):
        return None
    if isinstance(args[0].value, cst.SimpleString):
        return args[0].value
    has_default = len(args) > 1 and m.matches(args[1], m.Arg(m.SimpleString()))
    if isinstance(args[0].value, cst.Name) and has_default:
        return cst.BooleanOperation(args[0].value, cst.Or(), args[1].value)
    return None


def _lookup(root: Any, name: str) -> Any:
    try:
        return operator.attrgetter(name)(root)
    except (AttributeError, ImportError):
        return None


def _unwrapped(value: Any) -> Any:
    """TensorFlow wraps some functions anew for each of their names."""
    return inspect.unwrap(value) if inspect.isfunction(value) else value


@functools.cache
def _tf2_names() -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for prefix in _NAMESPACES:
        module = _lookup(tf, prefix[:-1]) if prefix else tf
        for name, value in vars(module).items():
            if inspect.isfunction(value) or inspect.isclass(value):
                names.setdefault(id(_unwrapped(value)), []).append(prefix + name)
    return names


def _modern_name(name: str) -> str | None:
    if f"{name}.".startswith(("app.flags.", "flags.")):  # Unlike absl's, they parse themselves.
        return f"compat.v1.{name.removeprefix('app.')}"
    if re.fullmatch(r"logging\.(debug|error|info|warning)", name):
        return name.replace("logging", "get_logger()")
    if name.startswith(_WRITTEN_AS_TF2):
        return name
    old = _lookup(tf.compat.v1, name)
    if old is None:
        shim = _core.registry.get(f"tensorflow.{name}")
        module, _, target = str(shim.target if isinstance(shim, _core.Alias) else "").partition(":")
        return _modern_name(target) if module == "tensorflow.compat.v1" and target else None
    new, old = _unwrapped(_lookup(tf, name)), _unwrapped(old)
    return name if new is old else next(iter(_tf2_names().get(id(old), ())), f"compat.v1.{name}")


def _adapt_arguments(name: str, call: cst.Call) -> cst.Call | None:
    """The call with the TF2 equivalent's keywords, if its arguments mean the same there."""
    before = list(inspect.signature(_lookup(tf.compat.v1, name)).parameters)
    after = list(inspect.signature(_lookup(tf, _EQUIVALENTS[name])).parameters)
    arguments = bind(call, before)
    if arguments is None:
        return None
    args = []
    for position, (parameter, arg) in enumerate(arguments.items()):
        parameter = _KEYWORDS.get(parameter, parameter)
        if arg.keyword and parameter in after:
            args.append(arg.with_changes(keyword=cst.Name(parameter)))
        elif not arg.keyword and (position == 0 or after[position : position + 1] == [parameter]):
            args.append(arg)
        else:
            return None
    return call.with_changes(args=args)
