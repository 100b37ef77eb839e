"""`tf.flags` from the time when it was a thin layer over `argparse`, before TF 1.5."""

from __future__ import annotations

import atexit
import dis
import functools
import itertools
import re
import sys
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

import tensorflow.compat.v1 as tf
from absl import flags
from tf1compat.shims._core import Patch, Wrap, record, scope

from tf1compat._diagnostics.log import warn_once
from tf1compat._tf import api_modules

_FLAG_ATTRIBUTES = {"_value", "default", "help", "present", "value"}


class _Values(dict):
    """The values of the script's own flags. Setting an item sets the flag."""

    def __init__(self) -> None:
        record("tensorflow.flags.FLAGS")
        by_module = flags.FLAGS.flags_by_module_dict()
        super().__init__(
            (flag.name, flag.value)
            for module, defined in by_module.items()
            if not _is_library(module)
            for flag in defined
        )

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        setattr(tf.flags.FLAGS, name, value)

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)  # A copy or a pickle is just the values.


class _CommandLine:
    """Parses `sys.argv` in instalments, for a script that reads a flag before it defines others."""

    def __init__(self) -> None:
        self._rest: list[str] = []
        self._flag_count = 0

    def parse(self) -> None:
        """Parses what is known so far. Reading a flag does this, if nothing else has."""
        self._parse(sys.argv)
        if self._unknown():
            record("tensorflow.flags.FLAGS")
            atexit.register(self.warn_of_unknown_flags)

    def catch_up(self) -> None:
        """Gives the flags that were defined since then their values. The others keep theirs."""
        if self._rest[1:] and len(flags.FLAGS) != self._flag_count:
            self._parse(self._rest)

    def warn_of_unknown_flags(self) -> None:
        """Names the options that no flag has taken, since a misspelt one is no longer an error."""
        if names := self._unknown():
            warn_once(
                f"the script defined no flag for {', '.join(names)}, so tf.flags ignored that part "
                "of the command line. [unknown-flag]"
            )

    def _parse(self, argv: list[str]) -> None:
        try:
            self._rest = flags.FLAGS(argv, known_only=True)
        finally:
            self._flag_count = len(flags.FLAGS)

    def _unknown(self) -> list[str]:
        words = itertools.takewhile("--".__ne__, self._rest[1:])
        options = (re.match(r"--?((?:no)?([A-Za-z_][\w.-]*))", word) for word in words)
        return [m[0] for m in options if m and not (m[1] in flags.FLAGS or m[2] in flags.FLAGS)]


_command_line = _CommandLine()


@functools.cache
def patch_flags() -> None:
    """Old attributes of `FLAGS`, reading before all flags exist, and setting an undefined one."""
    wrapper = api_modules.flag_values_class()
    stock_get, stock_set = wrapper.__getattribute__, wrapper.__setattr__

    def get(self: Any, name: str) -> Any:
        _command_line.catch_up()
        if name == "_parse_flags":
            return _parse_flags
        if name == "__parsed":
            return flags.FLAGS.is_parsed()
        if name == "__flags" and not _reads_flag_objects(sys._getframe(1).f_code):
            if not flags.FLAGS.is_parsed():
                _command_line.parse()
            return _Values()
        if name == "__dict__" and sys._getframe(1).f_globals is not stock_get.__globals__:
            return {
                **stock_get(self, name),
                "__flags": _Values(),
                "__parsed": get(self, "__parsed"),
            }
        return stock_get(self, name)

    def get_flag(self: Any, name: str) -> Any:
        if name in flags.FLAGS and not flags.FLAGS.is_parsed():
            _command_line.parse()
        return getattr(flags.FLAGS, name)

    def set_(self: Any, name: str, value: Any) -> None:
        # To a TF2 program that sets an imported module's flag, a misspelt name stays an error.
        if name not in flags.FLAGS and scope.is_tf1(sys._getframe(1).f_globals):
            record("tensorflow.flags.FLAGS")
            flags.DEFINE_string(name, None, "Set by the script.")
        _command_line.catch_up()
        stock_set(self, name, value)

    wrapper.__getattribute__, wrapper.__getattr__, wrapper.__setattr__ = get, get_flag, set_


def _parse_flags(args: Sequence[str] | None = None) -> list[str]:
    """Parses the known flags, and returns the other arguments."""
    record("tensorflow.flags.FLAGS")
    argv = sys.argv if args is None else [sys.argv[0], *args]
    return flags.FLAGS(argv, known_only=True)[1:]


@functools.cache
def _reads_flag_objects(code: CodeType) -> bool:
    """Whether the code expects TF 1.15's `__flags`, which held Flag objects and not their values.

    No object can pass for both (None and True take no attributes), so this looks for the `.value`
    that the later kind of code cannot do without.
    """
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return any(map(_reads_flag_objects, nested)) or any(
        step.opname.endswith("_ATTR") and step.argval in _FLAG_ATTRIBUTES
        for step in dis.get_instructions(code)
    )


def _lenient(name: str, stock: Callable) -> Callable:
    """A `DEFINE_` function without two checks that came with absl.

    The default may be of another type, like `np.inf` for an integer. The name may be one that a
    library has taken, like `log_dir`.
    """

    def define(flag_name: str, default: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_library(flags.FLAGS.find_module_defining_flag(flag_name) or ""):
            record(f"tensorflow.flags.{name}")
            kwargs["allow_override"] = True
        try:
            return stock(flag_name, default, *args, **kwargs)
        except flags.IllegalFlagValueError:
            record(f"tensorflow.flags.{name}")
        holder = stock(flag_name, None, *args, **kwargs)
        flags.FLAGS[flag_name].default = flags.FLAGS[flag_name].value = default
        return holder

    @functools.wraps(stock)
    def choose(*args: Any, **kwargs: Any) -> Any:
        # Bounds and the other options are absl's, so a call with one expects absl's checks.
        is_old = len(args) in (2, 3) and kwargs.keys() <= {"help", "docstring"}
        return (define if is_old else stock)(*args, **kwargs)

    return choose


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in ("absl", "tensorflow")


# Keeps absl crediting each flag to the module that called `DEFINE_`, for --help.
flags.disclaim_key_flags()


SHIMS = [
    Patch("tensorflow.flags.FLAGS", patch_flags, "absl.flags, with FLAGS.flag_values_dict()"),
    *(
        Wrap(
            f"tensorflow.flags.DEFINE_{kind}",
            functools.partial(_lenient, f"DEFINE_{kind}"),
            "an unused name, and a default of the right type",
        )
        for kind in ("bool", "boolean", "float", "integer", "string")
    ),
]
