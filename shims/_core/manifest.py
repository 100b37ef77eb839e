"""The modules, names and signatures of TensorFlow 1.15. Nothing here imports TensorFlow.

`manifest.txt` covers `tensorflow.contrib`, `tensorflow.python`, `tensorflow.tools` and the public
API. It has one paragraph for each module, which is parsed on first use. A leading dot stands for
`tensorflow`. An object with several names is described under one, its *origin*:

    module .contrib.rnn                   The paragraph's module.
    all A B                               Its `__all__`, unless that is every public name.
    from .python.ops.rnn import A B=C     Names whose origin is elsewhere. B is called C there.
    import np=numpy                       The same, for top-level modules.
    def f(x, y=1, z=...)                  A function. "..." is a default that is no short literal.
    class A(x)                            A class. "base" is one with subclasses; also "exception".
    value N=3                             Anything else. Only contrib's short constants show theirs.
"""

from __future__ import annotations

import dataclasses
import functools
import re
from pathlib import Path

FORMAT = 1


@dataclasses.dataclass(frozen=True)
class Definition:
    """One object of TensorFlow 1.15.

    Attributes:
        origin: The dotted name under which it was defined.
        kind: "module", "def", "class", "base", "exception", "value", or "foreign" for an object
            whose origin the manifest does not cover.
        detail: The signature, or "=" and the constant, as Python text. It may be empty.
    """

    origin: str
    kind: str
    detail: str = ""


@dataclasses.dataclass(frozen=True)
class _Module:
    origins: dict[str, str]
    definitions: dict[str, Definition]
    exported: list[str]


def had(name: str) -> bool:
    """Whether TensorFlow 1.15 had a module or a module's attribute of this dotted name."""
    return lookup(name) is not None


def is_module(name: str) -> bool:
    """Whether `import name` worked on TensorFlow 1.15."""
    return name.partition(".")[0] == "tensorflow" and name in _paragraphs()


def is_package(name: str) -> bool:
    """Whether `name` was a module with submodules."""
    return is_module(name) and any(other.startswith(f"{name}.") for other in _paragraphs())


def modules() -> list[str]:
    """The names of all modules."""
    return list(_paragraphs())


def lookup(name: str) -> Definition | None:
    """What `name` was. Where a function hid a submodule of the same name, this is the function."""
    owner, _, attribute = name.rpartition(".")
    origin = _parse(owner).origins.get(attribute, name) if is_module(owner) else name
    home, _, original = origin.rpartition(".")
    if is_module(home) and (definition := _parse(home).definitions.get(original)):
        return definition
    if is_module(origin):
        return Definition(origin, "module")
    return Definition(origin, "foreign") if origin != name else None


def attributes(module: str) -> list[str]:
    """The attributes of a module, apart from its submodules."""
    return list(_parse(module).origins) if is_module(module) else []


def exported(module: str) -> list[str]:
    """The names that `from module import *` gave."""
    if not is_module(module):
        return []
    return _parse(module).exported or [name for name in attributes(module) if name[0] != "_"]


def paths(name: str) -> list[str]:
    """Every dotted name of the object that was called `name`, in no particular order."""
    if (definition := lookup(name)) is None:
        return []
    home, _, original = definition.origin.rpartition(".")
    line = f"\nfrom {re.sub(r'^tensorflow([.]|$)', '.', home)} import "
    importers = [
        module for module, text in _paragraphs().items() if line in text and original in text
    ]
    found = [
        f"{module}.{attribute}"
        for module in importers
        for attribute, origin in _parse(module).origins.items()
        if origin == definition.origin
    ]
    return [definition.origin, *found]


@functools.cache
def _paragraphs() -> dict[str, str]:
    path = Path(__file__).with_name("manifest.txt")
    header, *paragraphs = path.read_text("utf-8").split("\n\nmodule ")
    if not header.startswith(f"format {FORMAT}\n"):
        raise ValueError(f"{path} is not in format {FORMAT}. Install tf1compat again.")
    return {_in_full(text.partition("\n")[0]): text for text in paragraphs}


@functools.cache
def _parse(name: str) -> _Module:
    module = _Module({}, {}, [])
    for line in _paragraphs()[name].splitlines()[1:]:
        kind, _, rest = line.partition(" ")
        if kind == "all":
            module.exported.extend(rest.split())
        elif kind in ("from", "import"):
            source, _, names = rest.rpartition(" import ")
            prefix = f"{_in_full(source)}." if source else ""
            for attribute, _, original in (item.partition("=") for item in names.split()):
                module.origins[attribute] = prefix + (original or attribute)
        else:
            attribute = re.split(r"[(=]", rest, maxsplit=1)[0]
            origin = module.origins[attribute] = f"{name}.{attribute}"
            module.definitions[attribute] = Definition(origin, kind, rest.removeprefix(attribute))
    return module


def _in_full(name: str) -> str:
    return f"tensorflow{name}".rstrip(".") if name.startswith(".") else name
