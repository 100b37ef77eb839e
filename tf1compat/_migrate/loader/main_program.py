"""Takes the main program out of a script, so that importing it does not train."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_SESSIONS = {"Session", "InteractiveSession", "MonitoredSession", "MonitoredTrainingSession"}
_STARTERS = _SESSIONS | {"SingularMonitoredSession", "Supervisor", "start_queue_runners"}
# The last names of calls that run a job, where the last name alone says too little.
_RUNS = ("app.run", "learning.train", "training.train", "evaluation_loop", "evaluate_once")
_PRODUCERS = {f"{kind}input_producer" for kind in ("", "range_", "slice_", "string_")}
_BUILDERS = _PRODUCERS | {"DatasetDataProvider", "QueueRunner", "parallel_read"}
_PARSERS = {"parse_args", "parse_known_args"}
_DECLARERS = ("DEFINE_", "add_argument", "register", "set_defaults")


def without_main_program(tree: ast.Module, name: str | None, has_args: bool) -> ast.Module:
    """The module, with only its definitions from where its main program starts.

    Of the block under a `__main__` guard, the statements that define and parse options are kept.

    Args:
        tree: The whole script.
        name: The input function, whose call starts the main program as a Session does. With None,
            any function of the script that builds queues counts, if a Session follows.
        has_args: Whether the script gets a command line. Without one, required options are left
            unparsed under a guard.
    """
    calls = _Calls(tree)
    starters = calls.with_callers({*_STARTERS, *filter(None, [name])})
    program = [node for node in tree.body if not (_is_guard(node) or _is_definition(node))]
    if name is None and any(calls.of(node) & starters for node in program):
        starters |= calls.with_callers(_BUILDERS) - _BUILDERS
    first = next((node for node in program if calls.of(node) & starters), None)
    cut = tree.body.index(first) if first else len(tree.body)
    parsers = calls.with_callers(_PARSERS) if has_args or not _requires_options(tree) else set()

    body: list[ast.stmt] = []
    for node in tree.body[:cut]:
        body.append(node)
        if isinstance(node, ast.If) and _is_main_guard(node):
            body += _options(node.body, calls, starters, parsers)
    return ast.Module(body + _definitions(tree.body[cut:], _bound_names(body)), [])


def definitions_after(tree: ast.Module, line: int, bound: Collection[str]) -> ast.Module:
    """What is still to run of a module whose main program was stopped at a line."""
    rest = [node for node in tree.body if node.lineno > line]
    futures = [node for node in tree.body if getattr(node, "module", None) == "__future__"]
    return ast.Module(futures + _definitions(rest, bound), [])


def _definitions(statements: list[ast.stmt], bound: Collection[str]) -> list[ast.stmt]:
    return [node for node in statements if _is_definition(node) or _is_new_constant(node, bound)]


class _Calls:
    """Tells what the statements of one file call, by the last names of the callees."""

    def __init__(self, tree: ast.Module) -> None:
        self._bodies: list[tuple[str, ast.FunctionDef]] = []
        for node in tree.body:
            if isinstance(node, ast.FunctionDef):
                self._bodies.append((node.name, node))
            elif isinstance(node, ast.ClassDef):
                methods = [m for m in node.body if isinstance(m, ast.FunctionDef)]
                self._bodies += [
                    (node.name if m.name == "__init__" else m.name, m) for m in methods
                ]
        self._own = {name for name, _ in self._bodies}
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.Import))
        self._modules = {a.asname or a.name.partition(".")[0] for n in imports for a in n.names}

    def of(self, node: ast.AST) -> set[str]:
        """All that the node calls. `json.load` is not taken for the file's own `load`."""
        names = set()
        for call in ast.walk(node):
            if isinstance(call, ast.Call):
                callee = ast.unparse(call.func)
                last = "Session" if callee.endswith(_RUNS) else callee.rpartition(".")[2]
                if last not in self._own or callee.partition(".")[0] not in self._modules:
                    names.add(last)
        return names

    def with_callers(self, names: set[str]) -> set[str]:
        """The names, and the file's functions, methods and classes that lead to a call of one."""
        callees = [(name, self.of(body)) for name, body in self._bodies]
        while more := {name for name, called in callees if called & names} - names:
            names = names | more
        return names


def _options(
    guarded: list[ast.stmt], calls: _Calls, starters: set[str], parsers: set[str]
) -> list[ast.stmt]:
    """The first statements under a guard, as far as they define or parse options."""
    kept: list[ast.stmt] = []
    needed = 0
    for node in guarded:
        called = calls.of(node)
        if called & starters or called & (_PARSERS - parsers):
            break
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            last = ast.unparse(node.value.func).rpartition(".")[2]
            if last.startswith(_DECLARERS):
                kept.append(node)
                needed = len(kept) if last.startswith("DEFINE_") else needed
        elif isinstance(node, ast.Assign | ast.Import | ast.ImportFrom):
            kept.append(node)
            if called & parsers:
                return kept
    return kept[:needed]


def _requires_options(tree: ast.Module) -> bool:
    """Whether argparse would refuse an empty command line."""
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(".add_argument"):
            is_named = bool(call.args) and ast.unparse(call.args[0]).startswith("'-")
            if not is_named or any(keyword.arg == "required" for keyword in call.keywords):
                return True
    return False


def _is_definition(node: ast.stmt) -> bool:
    return isinstance(node, _DEFINITIONS)


def _is_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)


def _is_main_guard(node: ast.If) -> bool:
    return ast.unparse(node.test) in ("__name__ == '__main__'", "'__main__' == __name__")


def _is_new_constant(node: ast.stmt, bound: Collection[str]) -> bool:
    """Whether the statement gives a literal to names that have no value yet."""
    if not isinstance(node, ast.Assign):
        return False
    is_literal = not any(isinstance(part, ast.Name | ast.Call) for part in ast.walk(node.value))
    return is_literal and all(isinstance(t, ast.Name) and t.id not in bound for t in node.targets)


def _bound_names(statements: Iterable[ast.stmt]) -> set[str]:
    nodes = (n for s in statements if not _is_definition(s) for n in ast.walk(s))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
