"""The steps of a conversion, in order."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import excerpt, syntax
from tf1compat._migrate.convert.calls import Calls
from tf1compat._migrate.convert.flatten import Flattener
from tf1compat._migrate.convert.modernize import Modernizer
from tf1compat._migrate.convert.pipeline import Translator
from tf1compat._migrate.convert.prune import prune
from tf1compat._migrate.convert.source import Source


@dataclasses.dataclass(frozen=True)
class Conversion:
    """The function with all that it needs from its module, before and after."""

    before: cst.Module
    after: cst.Module


def convert(path: Path, name: str) -> Conversion:
    """Converts a top-level function without running anything.

    Args:
        path: The file that holds the function.
        name: The function's name.

    Returns:
        The old and the new code. `Refusal` is raised if no new code would give the same data.
    """
    source = Source(path, name)
    old, calls = source.function, Calls(source)
    line = source.line_of(old)
    if not calls.among(old):
        source.refuse(line, f"{name} makes no queue call, itself or through its module's functions")
    aliases = (a for a in source.imports if source.full_name(cst.Name(a)) == "tensorflow")
    tf, data = next(aliases, None) or source.fresh_name("tf"), source.fresh_name("data", "tf1data")

    statements = prune(source, calls, Flattener(source, calls).flatten())
    body = Translator(source, calls, tf, data, statements).translate()
    new = syntax.with_body(old, body).with_changes(returns=None)

    nodes = excerpt.needed_by(source, old, new)
    for node in nodes:
        for call in calls.among(node) if node is not new else ():
            source.refuse(source.line_of(call), f"{name} depends on this use of a queue or Session")
    modernizer = Modernizer(source, tf)
    nodes = _with_imports(source, [node.visit(modernizer) for node in nodes], tf, data)
    before = excerpt.needed_by(source, old, old)
    return Conversion(excerpt.as_module(source, before), excerpt.as_module(source, nodes))


def _with_imports(source: Source, nodes: Sequence[Any], tf: str, data: str) -> list[Any]:
    """The statements with plain TF2 in the place of TF1, and with the layer's own imports."""

    def is_tf1(node: Any) -> bool:
        bound = syntax.flow_of(node).binds if excerpt.is_import(node) else ()
        return {source.full_name(cst.Name(name)) for name in bound} == {"tensorflow"}

    reads = {name for node in nodes for name in syntax.flow_of(node).reads}
    lines = ["import tensorflow" + ("" if tf == "tensorflow" else f" as {tf}")]
    lines += ["import tf1compat"] * ("tf1compat" in reads)
    lines += ["from tf1compat import data" + ("" if data == "data" else f" as {data}")]
    imports = [cst.parse_statement(line) for line in lines]
    place = next((index for index, node in enumerate(nodes) if is_tf1(node)), None)
    if place is None:
        place = sum("__future__" in syntax.code(node) for node in nodes[:1])
        return [*nodes[:place], *imports, *nodes[place:]]
    imports[0] = syntax.keep_comments(imports[0], nodes[place])
    return [*nodes[:place], *imports, *(node for node in nodes[place:] if not is_tf1(node))]
