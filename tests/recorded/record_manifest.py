"""Writes `shims/_core/manifest.txt` from real TensorFlow 1.15. Run it with `tox -e manifest`.

It imports every module and looks at the objects; it reads no source. `shims/_core/manifest.py`
describes the format. This file keeps to Python 3.7.
"""

import ast
import collections
import importlib
import inspect
import re
import sys
from pathlib import Path

import tensorflow as tf
import tensorflow_core
from absl import flags

OUTPUT = Path(__file__).resolve().parents[2] / "shims" / "_core" / "manifest.txt"
FORMAT = 1
ROOT = Path(tensorflow_core.__file__).parent
PACKAGES = ("contrib", "python", "tools")
NOT_API = {*PACKAGES, "compat", "compiler", "core", "examples", "lite", "pywrap_tensorflow"}
# Importing the first runs `setup()`. The second is SWIG's, and pywrap_tensorflow repeats it.
SKIPPED = re.compile(r"\.pip_package|\.pywrap_tensorflow_internal|_test$")
GENERATED = re.compile(r"\.gen_\w+$|_pb2$|\.pywrap_tensorflow$")
NOISE = re.compile(
    r"__|_tfmw_|_dw_|(absolute_import|division|print_function|_HAS_DYNAMIC_ATTRIBUTES)$"
    r"|\w*_(allowed_symbols|eager_fallback|swigregister)$"
)
PLAIN = (bool, int, float, str, bytes, type(None))


def name_of_file(path):
    parts = Path(path).relative_to(ROOT).with_suffix("").parts
    return ".".join(["tensorflow", *(part for part in parts if part != "__init__")])


def implementation_modules():
    paths = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    for name in sorted(map(name_of_file, paths)):
        if SKIPPED.search(name):
            continue
        try:
            yield name, importlib.import_module(name)
        except Exception as error:
            print(f"{name} does not import on TensorFlow 1.15: {error!r}", file=sys.stderr)
        for flag in list(flags.FLAGS):  # Several programs define the same ones.
            delattr(flags.FLAGS, flag)


def api_modules(name="tensorflow", module=tf):
    yield name, module
    for child, value in members(name, module).items():
        is_generated = inspect.ismodule(value) and re.search(r"\b_?api\b", value.__name__)
        if is_generated or (inspect.ismodule(value) and getattr(value, "__file__", "") is None):
            yield from api_modules(f"{name}.{child}", value)


def is_api(name):
    return (*name.split("."), "")[1] not in PACKAGES


def members(module_name, module):
    """The names that a script could want from a module, with their values."""
    names = {name for name in dir(module) if not NOISE.match(name)}
    if module_name == "tensorflow":
        names -= NOT_API
    if is_api(module_name) or GENERATED.search(module_name):
        names = {name for name in names if name[0] != "_"}
    found = {name: getattr(module, name) for name in sorted(names) if hasattr(module, name)}
    return {name: value for name, value in found.items() if not is_op_library(value)}


def is_op_library(value):
    return inspect.ismodule(value) and re.fullmatch(r"[0-9a-f]{32}", value.__name__)


def name_of_module(module):
    path = getattr(module, "__file__", None) or ""  # This also loads a lazy module.
    if path.startswith(str(ROOT)) and path.endswith(".py"):
        return name_of_file(path).replace("._api.v1", "")
    return module.__name__.replace("tensorflow_core.", "tensorflow.")


def is_definition(value):
    return inspect.isclass(value) or inspect.isfunction(value) or inspect.isbuiltin(value)


def identity(path, value):
    """A key that the paths of one object share. Python reuses small numbers and strings."""
    name = path.rpartition(".")[2]
    if isinstance(value, PLAIN) or (isinstance(value, tuple) and not value):
        return (name, repr(value)) if name.isupper() else path
    return id(value)


def origin_of(value, paths):
    """The one name under which an object is described: where it was defined, if that is known."""
    if inspect.ismodule(value):
        return name_of_module(value)
    home = sys.modules.get(value.__module__) if is_definition(value) else None
    if home and getattr(home, value.__name__, None) is value:
        origin = f"{name_of_module(home)}.{value.__name__}"
        origin = origin.replace("tensorflow_estimator.", "tensorflow.")
        is_foreign = not re.match(r"tensorflow\.(contrib|python|tools)\b|_\w*wrap_", origin)
        if origin in paths or is_foreign:
            return origin
    return min(paths, key=lambda path: (is_api(path), ".contrib." in path, -path.count("."), path))


def default(value):
    """A default argument as Python text, or "..." if it is no short literal."""
    text = repr(value)
    if isinstance(value, tf.DType):
        return text
    try:
        ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return "..."
    return text if len(text) <= 60 and not isinstance(value, (set, dict)) else "..."


def signature(value):
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return ""
    parts = []
    for parameter in parameters:
        if parameter.kind == parameter.KEYWORD_ONLY and not any(p[0] == "*" for p in parts):
            parts.append("*")
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        suffix = "" if parameter.default is parameter.empty else f"={default(parameter.default)}"
        parts.append(f"{stars}{parameter.name}{suffix}")
    return f"({', '.join(parts)})"


def describe(path, value):
    name = path.rpartition(".")[2]
    if inspect.isclass(value):
        if issubclass(value, BaseException):
            return f"exception {name}"
        return f"{'base' if type.__subclasses__(value) else 'class'} {name}{signature(value)}"
    if is_definition(value):
        return f"def {name}{signature(value)}"
    is_constant = name.isupper() and ".contrib." in path and isinstance(value, (int, float, str))
    if is_constant and re.fullmatch(r"[^ ]*[^ .]", default(value)):
        return f"value {name}={default(value)}"
    return f"value {name}"


def short(name):
    return re.sub(r"^tensorflow(\.|$)", ".", name)


def section(module_name, module, values, origins):
    imports, definitions = collections.defaultdict(list), []
    for name, value in values.items():
        path = f"{module_name}.{name}"
        source, _, original = origins[path].rpartition(".")
        if origins[path] != path:
            imports[source].append(name if name == original else f"{name}={original}")
        elif not inspect.ismodule(value):
            definitions.append(describe(path, value))
    lines = [f"module {short(module_name)}"]
    exported = sorted(name for name in getattr(module, "__all__", ()) if not NOISE.match(name))
    if exported and not is_api(module_name) and exported != [n for n in values if n[0] != "_"]:
        lines.append(f"all {' '.join(exported)}")
    for source, names in sorted(imports.items()):
        lines.append(f"{f'from {short(source)} ' if source else ''}import {' '.join(names)}")
    return "\n".join([*lines, *definitions])


def merge_facades(contents):
    """Gives a package the names of the other module that `tf.contrib` showed in its place."""
    for name, module in list(contents["tensorflow.contrib"].items()):
        package, shown = f"tensorflow.contrib.{name}", name_of_module(module)
        if shown != package:
            contents[package] = dict(sorted({**contents[shown], **contents[package]}.items()))
            del contents["tensorflow.contrib"][name]


def main():
    modules = dict(implementation_modules())
    modules.update(api_modules())
    contents = {name: members(name, module) for name, module in modules.items()}
    merge_facades(contents)
    values = {f"{m}.{name}": v for m, found in contents.items() for name, v in found.items()}
    groups = collections.defaultdict(list)
    for path, value in values.items():
        groups[identity(path, value)].append(path)
    origins = {}
    for paths in groups.values():
        origins.update(dict.fromkeys(paths, origin_of(values[paths[0]], paths)))
    origins.update({name: name for name in modules if is_api(name)})
    header = f"format {FORMAT}\nThe names of TensorFlow {tf.__version__}, by `tox -e manifest`."
    sections = [section(name, modules[name], contents[name], origins) for name in sorted(modules)]
    OUTPUT.write_text("\n\n".join([header, *sections]) + "\n")


if __name__ == "__main__":
    if not tf.__version__.startswith("1.15."):
        raise SystemExit(f"This needs TensorFlow 1.15, not {tf.__version__}.")
    main()
