"""Writes an excerpt as the text of one module, and remembers where each line came from."""

from __future__ import annotations

import ast
import collections
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tf1compat._migrate.convert.excerpt import Excerpt, edits_path
from tf1compat._migrate.convert.flow import Flow
from tf1compat._migrate.convert.project import Import, Module, Project, Symbol, bound_name

_OTHER_ENCODING = re.compile(r"#.*coding[:=](?!\s*utf-?8)", re.IGNORECASE)


class Line(NamedTuple):
    """A line of the bundle, and the user's line behind it."""

    text: str
    path: Path
    number: int


class Bundle:
    """The imports, then what comes from siblings, then what comes from the main file.

    `sibling.name` becomes `name`, or `sibling_name` if that is taken.

    Attributes:
        entry: The expression, as it is spelled in the bundle.
        lines: The bundle.
    """

    def __init__(self, project: Project, entry: str) -> None:
        self._main = project.main
        expression = ast.parse(entry, mode="eval").body
        self._excerpt = Excerpt(self._main, expression)
        self._names: dict[Symbol, str] = {}
        self._duplicates: set[Symbol] = set()
        self._choose_names()
        in_entry = set(ast.walk(expression))
        self._texts = {module: list(module.lines) for module in self._excerpt.chosen}
        entry_lines = entry.split("\n")
        for reference in sorted(self._excerpt.references, key=lambda r: -r.node.col_offset):
            lines = entry_lines if reference.node in in_entry else self._texts[reference.module]
            _replace(lines, reference.node, self._names[reference.symbol])
        self.entry = "\n".join(entry_lines)
        self.lines = list(self._assemble())

    @property
    def text(self) -> str:
        """The source of the module."""
        return "".join(f"{line.text}\n" for line in self.lines)

    def _choose_names(self) -> None:
        hidden: dict[Symbol, set[str]] = collections.defaultdict(set)
        for reference in self._excerpt.references:
            if ast.unparse(reference.node) != reference.symbol.name:
                hidden[reference.symbol] |= reference.local
        meanings: dict[str, object] = {}

        def priority(symbol: Symbol) -> tuple[bool, bool]:
            return bool(self._binders(symbol)), symbol.module is not self._main

        for symbol in sorted(self._excerpt.symbols, key=priority):
            if not self._binders(symbol):  # A builtin, or an import inside a function.
                self._names[symbol] = symbol.name
                if symbol.name not in symbol.module.imports:
                    meanings[symbol.name] = None
                continue
            meaning, longer = self._meaning(symbol), f"{symbol.module.path.stem}_{symbol.name}"
            names = itertools.chain([symbol.name, longer], (f"{longer}_{n}" for n in range(2, 99)))
            free = (n for n in names if n not in hidden[symbol])
            name = next(n for n in free if meanings.get(n, meaning) == meaning)
            if name in meanings:
                self._duplicates.add(symbol)
            meanings[name], self._names[symbol] = meaning, name

    def _binders(self, symbol: Symbol) -> list[ast.stmt]:
        """The top-level statements that bind the variable."""
        statements = self._excerpt.statements(symbol.module)
        return [node for node in statements if symbol.name in Flow.of_tree(node).binds]

    def _meaning(self, symbol: Symbol) -> object:
        """What is equal for two variables that hold the same thing, such as a library."""
        node, *others = self._binders(symbol)
        if isinstance(node, Import):
            alias = next(alias for alias in node.names if bound_name(alias) == symbol.name)
            text = _import_text(node, alias, symbol.name)
            return text.replace("tensorflow.compat.v1", "tensorflow")
        is_shorthand = isinstance(node, ast.Assign) and isinstance(node.value, ast.Attribute)
        return ast.unparse(node) if is_shorthand and not others else symbol

    def _assemble(self) -> Iterator[Line]:
        main = self._main
        siblings = [module for module in self._in_import_order(main, []) if module is not main]
        statements = {
            module: [n for n in self._excerpt.statements(module) if n in chosen]
            for module, chosen in self._excerpt.chosen.items()
        }
        first = _first_line(main.tree.body[0]) if main.tree.body else 1
        if not (statements[main] and statements[main][0] is main.tree.body[0]):
            header = (Line(text, main.path, 1) for text in main.lines[: first - 1])
            yield from (line for line in header if not _OTHER_ENCODING.match(line.text))
        # A sibling's definitions go after the last import that does not depend on them.
        own = statements[main]
        users = {r.node.lineno for r in self._excerpt.references if r.symbol.module is not r.module}
        head = list(itertools.takewhile(lambda n: not users.intersection(_span(n)), own))
        while head and not isinstance(head[-1], Import):
            head.pop()
        for node in head:
            yield from self._statement(main, node)
        for module in siblings:
            for node in filter(_is_head, statements[module]):
                yield from self._statement(module, node)
        rests = {m: [node for node in statements[m] if not _is_head(node)] for m in siblings}
        has_headings = any(rests.values())
        for module, rest in [*rests.items(), (main, own[len(head) :])]:
            lines = [line for node in rest for line in self._statement(module, node)]
            if has_headings and (lines := list(itertools.dropwhile(lambda n: not n.text, lines))):
                yield from (lines[0]._replace(text=t) for t in ("", f"# From {module.path.name}:"))
            yield from lines

    def _in_import_order(self, module: Module, seen: list[Module]) -> Iterator[Module]:
        seen.append(module)
        for reference in self._excerpt.references:
            if reference.module is module and reference.symbol.module not in seen:
                yield from self._in_import_order(reference.symbol.module, seen)
        yield module

    def _statement(self, module: Module, node: ast.stmt) -> Iterator[Line]:
        """A top-level statement, with the comments right above it."""
        symbols = [Symbol(module, name) for name in Flow.of_tree(node).binds]
        if symbols and self._duplicates.issuperset(symbols):
            return
        texts, numbers = self._texts[module], _span(node, module)
        if node is module.tree.body[0] and module is self._main:
            numbers = range(1, numbers.stop)
        elif numbers.start > 1 and not texts[numbers.start - 2].strip():
            yield Line("", module.path, numbers.start)
        edits = self._edits(module, node)
        margin = module.lines[node.lineno - 1][: node.col_offset]
        strings = (n for n in ast.walk(node) if isinstance(n, ast.Constant | ast.JoinedStr))
        in_strings = {number for string in strings for number in _span(string)[1:]}
        for number in numbers:
            for text in edits.get(number, [texts[number - 1]]):
                if number >= node.lineno or not _OTHER_ENCODING.match(text):
                    text = (
                        text.removeprefix(margin)
                        if margin.isspace() and number not in in_strings
                        else text
                    )
                    yield Line(text, module.path, number)

    def _edits(self, module: Module, node: ast.stmt) -> dict[int, list[str]]:
        """The lines of a statement that are replaced, by any number of others."""
        edits: dict[int, list[str]] = {}
        chosen, texts = self._excerpt.chosen[module], self._texts[module]

        def replace(old: ast.stmt, new: list[str]) -> None:
            edits.update({number: [] for number in _span(old)} | {old.lineno: new})

        if isinstance(node, Import):
            if (imports := self._imports(module, node)) is not None:
                replace(node, imports)
            return edits
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            name = self._names[Symbol(module, node.name)]
            edits[node.lineno] = [
                re.sub(rf"\b{node.name}\b", name, texts[node.lineno - 1], count=1)
            ]
        elif sum(node.lineno in _span(n) for n in module.tree.body) > 1:  # Joined by semicolons.
            replace(node, ast.unparse(node).split("\n"))
        for inner in self._dead_imports(module, node):
            replace(inner, [texts[inner.lineno - 1][: inner.col_offset] + "pass"])
        if isinstance(node, ast.ClassDef):
            unused = [n for n in node.body if isinstance(n, ast.FunctionDef) and n not in chosen]
            for method in unused:
                start = _span(method, module).start
                while not texts[start - 2].strip():
                    start -= 1
                edits.update({number: [] for number in range(start, _span(method).stop)})
            if len(unused) == len(node.body):
                replace(unused[0], [texts[unused[0].lineno - 1][: unused[0].col_offset] + "pass"])
        return edits

    def _imports(self, module: Module, node: Import) -> list[str] | None:
        """The lines that import what is needed of a statement. None if it stays as it is."""
        if node in module.stars:
            return None
        if getattr(node, "module", None) == "__future__":
            return ["from __future__ import annotations"] * (module is self._main)
        symbols = {alias: Symbol(module, bound_name(alias)) for alias in node.names}
        needed = {a: s for a, s in symbols.items() if s in self._names.keys() - self._duplicates}
        is_alone = sum(node.lineno in _span(n) for n in module.tree.body) == 1
        if is_alone and all(self._names.get(s) == s.name for s in symbols.values()):
            return None
        return [_import_text(node, alias, self._names[s]) for alias, s in needed.items()]

    def _dead_imports(self, module: Module, node: ast.stmt) -> Iterator[ast.stmt]:
        """The imports inside functions whose definitions were copied, and their search paths."""
        used = {r.symbol for r in self._excerpt.references}
        moved = {
            ast.unparse(r.node).partition(".")[0]
            for r in self._excerpt.references
            if r.module is module and r.symbol.module is not module
        }
        for function in (n for n in ast.walk(node) if isinstance(n, ast.FunctionDef)):
            imports = [n for n in ast.walk(function) if isinstance(n, Import)]
            dead = [
                n
                for n in imports
                for names in [set(map(bound_name, n.names))]
                if names & moved and not any(Symbol(module, name) in used for name in names)
            ]
            yield from dead
            if dead and dead == imports:
                yield from filter(edits_path, function.body)


def _is_head(node: ast.stmt) -> bool:
    return isinstance(node, Import) or edits_path(node)


def _import_text(node: Import, alias: ast.alias, name: str) -> str:
    ending = "" if not alias.asname and name == bound_name(alias) else f" as {name}"
    if isinstance(node, ast.Import):
        return f"import {alias.name}{ending}"
    return f"from {'.' * node.level}{node.module or ''} import {alias.name}{ending}"


def _first_line(node: ast.stmt | ast.expr) -> int:
    return min(n.lineno for n in [node, *getattr(node, "decorator_list", ())])


def _span(node: ast.stmt | ast.expr, module: Module | None = None) -> range:
    """The numbers of a statement's lines. With `module`, also of the comments right above it."""
    start = _first_line(node)
    while module and start > 1 and module.lines[start - 2].lstrip().startswith("#"):
        start -= 1
    return range(start, (node.end_lineno or node.lineno) + 1)


def _replace(lines: list[str], node: ast.expr, text: str) -> None:
    """Puts text in a node's place. Columns count bytes, and every line keeps its number."""
    if ast.unparse(node) == text:
        return
    first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
    before = lines[first].encode()[: node.col_offset].decode()
    after = lines[last].encode()[node.end_col_offset :].decode()
    replaced = f"{before}{text}" + " \\\n" * (last - first) + after
    lines[first : last + 1] = replaced.split("\n")
