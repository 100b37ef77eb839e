"""The steps of a conversion, in order."""

from __future__ import annotations

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

import libcst as cst

from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.convert import layout, syntax
from tf1compat._migrate.convert.bundle import Bundle
from tf1compat._migrate.convert.calls import Calls, Role
from tf1compat._migrate.convert.fed_classes import FedClass
from tf1compat._migrate.convert.modernize import Modernizer
from tf1compat._migrate.convert.program import Program
from tf1compat._migrate.convert.project import Project
from tf1compat._migrate.convert.prune import without_summaries
from tf1compat._migrate.convert.source import Refusal, Source
from tf1compat._migrate.convert.syntax import code


@dataclasses.dataclass(frozen=True)
class Conversion:
    """The input code with all that it needs from its project, before and after.

    Attributes:
        name: What stands for the old name in `after`, which has no siblings to refer to.
        fed_classes: The old classes whose threads a check has to start.
        obstacle: The refusal because of which the siblings are still imported, if they are.
    """

    before: cst.Module
    after: cst.Module
    name: str
    fed_classes: tuple[FedClass, ...]
    obstacle: str = ""


def convert(path: Path, name: str, python2: bool = False) -> Conversion:
    """Converts input code without running anything.

    Args:
        path: The file that holds or imports the code.
        name: A function, a class or a method, or a call of one, as the command line takes them.
        python2: Whether the files are in Python 2's syntax.

    Returns:
        The old and the new code. `Refusal` is raised if no new code would give the same data.
    """
    project = Project(path, python2=python2)
    try:
        return _convert(Bundle(project, name), path)
    except Refusal as refusal:
        # A sibling may work in TF2 as it is, if the line that was refused never runs.
        with contextlib.suppress(Refusal, UsageError):
            alone = Project(path, "\n".join(project.main.lines))
            return dataclasses.replace(_convert(Bundle(alone, name), path), obstacle=str(refusal))
        raise


def _convert(bundle: Bundle, path: Path) -> Conversion:
    source, entry = Source(bundle), cst.parse_expression(bundle.entry)
    functions = _named_functions(source, entry)
    if not functions:
        raise UsageError(f"{path} has no function, class or method '{code(_callee(entry))}'")
    calls = Calls(source)
    source.name_data(f for f in [*source.functions.values(), *source.owners] if calls.mention(f))
    try:
        program, module = _translate(source, entry, functions, path, keeps_helpers=True)
    except Refusal:
        program, module = _translate(source, entry, functions, path, keeps_helpers=False)

    module = without_summaries(source, module).visit(Modernizer(source))
    module = _needed(layout.with_imports(source, module), bundle.entry, path)
    fed = tuple(feeder.fed_class for feeder in program.feeders)
    return Conversion(layout.tidy(source.module), layout.tidy(module), bundle.entry, fed)


def _translate(
    source: Source, entry: Any, functions: list[cst.FunctionDef], path: Path, keeps_helpers: bool
) -> tuple[Program, cst.Module]:
    """The module with its new functions, and without what only the old ones needed."""
    program = Program(source, entry, keeps_helpers)
    calls, named = program.calls, [f for f in functions if f in program.calls.helpers]
    if not named:
        reason = f"{code(_callee(entry))} makes no queue call, itself or through its helpers"
        source.refuse(source.line_of(functions[0]), reason)
    nested = [f for call in calls.among(entry, Role.HELPER) for f in calls.callees(call)]
    for function in [*named, *filter(calls.helpers.__contains__, nested)]:
        program.convert(function)
    new: dict[Any, Any] = {old: converted.node for old, converted in program.converted.items()}
    new |= {feeder.method: feeder.generator for feeder in program.feeders}
    module = _needed(syntax.replace_nodes(source.module, new), code(entry), path)

    kept = {_signature(node) for node in syntax.definitions(module)}
    for node in syntax.definitions(source.module):
        if node in new or _signature(node) in kept:
            for name in calls.uncalled(node):
                reason = f"{code(name)} is used as a value. Call it by name, in an `if` if need be"
                source.refuse(source.line_of(name), reason)
        if node not in new and _signature(node) in kept:
            for call in calls.among(node):
                if calls.role(call) is not Role.READER:
                    reason = f"{code(_callee(entry))} depends on this use of a queue or Session"
                    source.refuse(source.line_of(call), reason)
    return program, module


def _named_functions(source: Source, entry: Any) -> list[cst.FunctionDef]:
    """The functions that the user's name may stand for."""
    callee = _callee(entry)
    if not isinstance(callee, cst.Attribute):
        start = source.method(source.classes.get(code(callee)), "__init__")
        return list(filter(None, [source.functions.get(code(callee)) or start]))
    if owner := source.classes.get(code(_callee(callee.value))):
        return list(filter(None, [source.method(owner, callee.attr.value)]))
    return [method for method in source.owners if method.name.value == callee.attr.value]


def _callee(entry: Any) -> Any:
    return entry.func if isinstance(entry, cst.Call) else entry


def _needed(module: cst.Module, entry: str, path: Path) -> cst.Module:
    return cst.parse_module(Bundle(Project(path, module.code), entry).text)


def _signature(node: Any) -> str:
    """The code of a statement, whatever its comments and its indentation are."""
    return "".join(code(node.with_changes(leading_lines=[])).split())
