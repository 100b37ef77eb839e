"""Spells TensorFlow's names as TF2 does, wherever the TF2 function gives the same values.

Any other name becomes `tf.compat.v1.name`. TF2's `tf.image.resize` is the usual case: it samples
at other points.
"""

from __future__ import annotations

import functools
import inspect
import operator
from typing import Any

import libcst as cst
import libcst.matchers as m
import tensorflow.compat.v2 as tf

from tf1compat._migrate.convert.calls import bind
from tf1compat._migrate.convert.source import Source, dotted_name
from tf1compat._migrate.convert.syntax import code
from tf1compat.shims import _core

_NAMESPACES = ["", "io.", "io.gfile.", "image.", "random.", "math.", "strings.", "sparse."]
_NAMESPACES += ["debugging.", "linalg.", "signal.", "lookup."]
_WRITTEN_AS_TF2 = ("data.AUTOTUNE", "data.Dataset.zip", "nest.flatten")
_CASTS = {"to_float": "float32", "to_double": "float64", "to_int32": "int32", "to_int64": "int64"}
_REDUCTIONS = ("all", "any", "max", "mean", "min", "prod", "sum")
_SAME_NAME = (
    "argmax argmin boolean_mask convert_to_tensor cond constant expand_dims gather map_fn "
    "ones_like pad reshape shape size squeeze transpose zeros_like io.decode_csv io.decode_raw "
    "io.parse_example io.parse_single_example strings.to_number"
)
# TF1 functions, and TF2 functions that differ from them only in their parameters.
_EQUIVALENTS = {
    **{name: name for name in _SAME_NAME.split()},
    **{f"reduce_{name}": f"reduce_{name}" for name in _REDUCTIONS},
    "decode_csv": "io.decode_csv",
    "decode_raw": "io.decode_raw",
    "gfile.Exists": "io.gfile.exists",
    "gfile.Glob": "io.gfile.glob",
    "gfile.ListDirectory": "io.gfile.listdir",
    "parse_example": "io.parse_example",
    "parse_single_example": "io.parse_single_example",
    "py_func": "numpy_function",
    "string_to_number": "strings.to_number",
    "train.match_filenames_once": "io.matching_files",
}
_KEYWORDS = {"dim": "axis", "dimension": "axis", "keep_dims": "keepdims", "squeeze_dims": "axis"}
_KEYWORDS |= {"reduction_indices": "axis"}
_HANGING_INDENT = 12
_DIMENSION = m.Attribute(
    m.Subscript(m.Attribute(attr=m.Name("shape")) | m.Call(m.Attribute(attr=m.Name("get_shape")))),
    m.Name("value"),
)


class Modernizer(cst.CSTTransformer):
    """Rewrites the names under `import tensorflow`, which the new code knows as `alias`."""

    def __init__(self, source: Source, alias: str) -> None:
        self._source, self._alias = source, alias

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not (isinstance(node, cst.Import | cst.ImportFrom) or self._old_name(node))

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> Any:
        if m.matches(updated_node, _DIMENSION):
            return updated_node.value.with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)
        name = self._old_name(original_node)
        if not name:
            return updated_node
        modern = _modern_name(name)
        if modern is None:
            line = self._source.line_of(original_node)
            self._source.refuse(line, f"TF2 has no {code(original_node)}")
        return self._name(modern).with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)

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
        if name == "name_scope" and args and m.matches(args[0], m.Arg(m.SimpleString(), None)):
            return updated_node.with_changes(func=self._name(name), args=[cst.Arg(args[0].value)])
        if name in _EQUIVALENTS and (adapted := _adapt_arguments(name, updated_node)):
            return adapted.with_changes(func=self._name(_EQUIVALENTS[name]))
        return updated_node

    def _old_name(self, node: cst.CSTNode) -> str:
        """The name below `tf`; "" for all else, and for names that were imported one by one."""
        name = self._source.full_name(node).removeprefix("tensorflow.")
        base, _, rest = dotted_name(node).partition(".")
        return name if rest and self._source.full_name(cst.Name(base)) == "tensorflow" else ""

    def _name(self, name: str) -> cst.BaseExpression:
        return cst.parse_expression(f"{self._alias}.{name}")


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


def _lookup(root: Any, name: str) -> Any:
    try:
        return operator.attrgetter(name)(root)
    except (AttributeError, ImportError):
        return None


@functools.cache
def _tf2_names() -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for prefix in _NAMESPACES:
        module = _lookup(tf, prefix[:-1]) if prefix else tf
        for name, value in vars(module).items():
            if inspect.isfunction(value) or inspect.isclass(value):
                names.setdefault(id(value), []).append(prefix + name)
    return names


def _modern_name(name: str) -> str | None:
    if ".FLAGS" in name:  # Reading a flag would parse the command line.
        return f"compat.v1.{name}"
    if name.startswith(_WRITTEN_AS_TF2):
        return name
    old = _lookup(tf.compat.v1, name)
    if old is None:
        shim = _core.registry.get(f"tensorflow.{name}")
        module, _, target = str(shim.target if isinstance(shim, _core.Alias) else "").partition(":")
        return _modern_name(target) if module == "tensorflow.compat.v1" and target else None
    if _lookup(tf, name) is old:
        return name
    return next(iter(_tf2_names().get(id(old), ())), f"compat.v1.{name}")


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
