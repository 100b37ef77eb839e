"""A report as a tree for the terminal, or as a Mermaid diagram. Names in it are never markup."""

from __future__ import annotations

import itertools
import re
from typing import TextIO

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from tf1compat._cli.json_report import Json

_ENGINES = {"data": "tf.data", "pump": "tf.data into a real queue", "queues": "stock queue runners"}


def print_tree(report: Json, out: TextIO) -> None:
    """Each pipeline from its queue back to its sources, then the shims."""
    console = Console(file=out, highlight=False)
    if not console.is_terminal:
        console.width = 1000  # Lines in a file stay whole.
    for pipeline in report["pipelines"]:
        style = "green" if pipeline["engine"] == "data" else "yellow"
        tree = Tree(_text((_title(pipeline), f"bold {style}"), (pipeline["location"], "dim")))
        for note in _notes(pipeline):
            tree.add(_text((note, "italic")))
        if pipeline["plan"]:
            _add_stage(tree, pipeline["plan"])
        console.print(tree)
    if not report["pipelines"]:
        console.print("The script started no queue runners.")
    if report["shims"]:
        tree = Tree(Text("Shims in use, and what replaces them", "bold"))
        for shim in report["shims"]:
            tree.add(_text((shim["name"], "cyan"), (f"-> {shim['replacement']}", "")))
        console.print(tree)
    if report["unimplemented"]:
        tree = Tree(Text("Names that are not implemented, and raise if used", "bold"))
        for use in report["unimplemented"]:
            tree.add(_text((use["name"], "yellow"), (use["location"], "dim"), (use["advice"], "")))
        console.print(tree)


def _add_stage(parent: Tree, stage: Json) -> None:
    label = _text(
        (stage["stage"], "bold"),
        (stage["detail"], ""),
        (", ".join(stage["shapes"]), "cyan"),
        (stage["location"], "dim"),
    )
    branch = parent.add(label)
    for child in stage["inputs"]:
        _add_stage(branch, child)


def _text(*parts: tuple[str, str]) -> Text:
    printable = [(re.sub(r"[\x00-\x1f\x7f]", "?", text), style) for text, style in parts if text]
    return Text("  ").join(Text(text, style) for text, style in printable)


def _title(pipeline: Json) -> str:
    return f"queue '{pipeline['queue']}' on {_ENGINES[pipeline['engine']]}"


def _notes(pipeline: Json) -> list[str]:
    notes = []
    if reason := pipeline["reason"]:
        notes.append(
            f"{reason['location']}: {reason['cause']}. {reason['remedy']} [{reason['id']}]"
        )
    if pipeline["stays_local"]:
        notes.append(f"stays in this process because it {pipeline['stays_local']}")
    if pipeline["plan"]:
        notes.append(f"passes: {', '.join(pipeline['passes']) or 'none'}")
    return notes


def as_mermaid(report: Json) -> str:
    """A flowchart, from each source down to its queue."""
    lines, numbers = ["flowchart TD"], itertools.count()

    def add_node(*label: str) -> str:
        name = f"n{next(numbers)}"
        lines.append(f'  {name}["{"<br/>".join(_escape(line) for line in label if line)}"]')
        return name

    def add_stage(stage: Json, consumer: str) -> None:
        name = add_node(
            stage["stage"], stage["detail"], ", ".join(stage["shapes"]), stage["location"]
        )
        lines.append(f"  {name} --> {consumer}")
        for child in stage["inputs"]:
            add_stage(child, name)

    for pipeline in report["pipelines"]:
        queue = add_node(_title(pipeline), pipeline["location"], *_notes(pipeline))
        if pipeline["plan"]:
            add_stage(pipeline["plan"], queue)
    if report["shims"]:
        add_node("Shims", *(f"{shim['name']}: {shim['replacement']}" for shim in report["shims"]))
    if report["unimplemented"]:
        add_node("Not implemented", *(use["name"] for use in report["unimplemented"]))
    if not report["pipelines"]:
        add_node("The script started no queue runners.")
    return "\n".join(lines)


def _escape(text: str) -> str:
    """Writes all that Mermaid, Markdown or HTML could take for syntax as character codes."""
    return re.sub(r"[^\w .,:/?()-]", lambda match: f"#{ord(match[0])};", text)
