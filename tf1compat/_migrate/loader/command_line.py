"""Gives a script that is imported its own command line, for flags, argparse and `sys.argv`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

from tf1compat._diagnostics.errors import UsageError

if TYPE_CHECKING:
    from absl.flags import Flag, FlagValues


class CommandLine:
    """The words after a script's name.

    A script's flags were parsed by `app.run`, which an import never reaches. Here each flag takes
    its value as it is defined, so that the next line can read it.
    """

    def __init__(self, script: str, args: Sequence[str]) -> None:
        self._script, self._args = script, list(args)
        self._argv = _Argv([script, *args])
        self._unused = list(args)
        self._replaced: dict[str, tuple[Flag, str | None]] = {}  # Each with its module.
        self.defines_flags = False

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """A block in which `sys.argv` and the flags are the script's. Flags keep their values."""
        from absl import flags

        register = flags.FlagValues.__setitem__

        def define(values: FlagValues, name: str, flag: Flag) -> None:
            if values is not flags.FLAGS:
                return register(values, name, flag)
            self.defines_flags = True
            self._parse(flag)
            may_override = flag.allow_override
            if name in values:
                self._check_namesake(values[name], flag)
                self._replaced.setdefault(
                    name, (values[name], values.find_module_defining_flag(name))
                )
                flag.allow_override = True
            register(values, name, flag)
            flag.allow_override = may_override
            return None

        for flag in _users_flags():
            self._parse(flag)
        flags.FLAGS.mark_as_parsed()
        before, sys.argv = sys.argv, self._argv
        flags.FlagValues.__setitem__ = define
        try:
            yield
        finally:
            flags.FlagValues.__setitem__ = register
            sys.argv = before

    def check_used(self, complaint: str = "has no option") -> None:
        """Raises `UsageError` for words that are no flag, unless the script has read `sys.argv`."""
        if self._unused and not self._argv.was_read:
            raise UsageError(f"{self._script} {complaint} for '{' '.join(self._unused)}'")

    def forget_flags(self, module: ModuleType) -> None:
        """Removes the flags that a module has defined, and brings back any that they replaced."""
        from absl.flags import FLAGS

        own = list(FLAGS.flags_by_module_id_dict().get(id(module), ()))
        for name in [name for name in FLAGS if FLAGS[name] in own]:
            delattr(FLAGS, name)
            if name in self._replaced:
                FLAGS[name], home = self._replaced.pop(name)
                FLAGS.register_flag_by_module(home or "", FLAGS[name])

    def _parse(self, flag: Flag) -> None:
        from absl import flags

        alone = flags.FlagValues()
        alone[flag.name] = flag
        flag.present, was_present = 0, flag.present  # A repeatable flag starts a new list.
        try:
            alone([self._script, *self._args], known_only=True)
        except flags.Error as error:
            raise UsageError(f"{self._script}: {error}") from None
        if flag.present:
            self._unused = _without(flag, self._unused)
        flag.present = flag.present or was_present

    def _check_namesake(self, old: Flag, new: Flag) -> None:
        """Two modules may define one flag, as long as it is clear which value both will read."""
        has_value = new.present or not old.using_default_value
        may_differ = has_value or new.allow_override or old.allow_override
        if old.default != new.default and old in _users_flags() and not may_differ:
            raise UsageError(
                f"{self._script} changes the default of --{new.name} from {old.default!r} to "
                f"{new.default!r}, and a process has one flag of a name. Give it a value."
            )


class _Argv(list):
    """A `sys.argv` that notes whether anything has looked beyond the script's name."""

    was_read = False

    def __getitem__(self, index: Any) -> Any:
        self.was_read |= index != 0
        return super().__getitem__(index)

    def __iter__(self) -> Iterator[str]:
        self.was_read = True
        return super().__iter__()

    def __contains__(self, word: object) -> bool:
        return word in list(iter(self))


def _without(flag: Flag, words: list[str]) -> list[str]:
    """The words that do not set the flag."""
    from absl import flags

    alone = flags.FlagValues()
    define = flags.DEFINE_boolean if flag.boolean else flags.DEFINE_string
    define(flag.name, None, "", flag_values=alone, short_name=flag.short_name)
    return alone(["", *words], known_only=True)[1:]


def _users_flags() -> set[Flag]:
    from absl import flags

    by_module = flags.FLAGS.flags_by_module_dict().items()
    libraries = ("absl.", "tensorflow.")
    return {flag for name, own in by_module if not name.startswith(libraries) for flag in own}
