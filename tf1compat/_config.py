"""The user's choices for this process."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
from collections.abc import Iterator
from typing import Any

ENGINES = ("data", "queues")
POSITION_FORMAT = 2
POSITION_FORMAT_VARIABLE = "TF1COMPAT_POSITION_FORMAT"
_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}
_SIZE = re.compile(r"(\d+(?:\.\d*)?|\.\d+) ?(?:([KMGT])(?:I?B)?|B?)", re.ASCII)


def cache_bytes(size: int | str) -> int:
    """The bytes in a size such as "512M", "1.5G" or 2**30. Zero turns the cache off.

    Raises:
        ValueError: It is no such size, or one so small that its unit must have been forgotten.
    """
    match = _SIZE.fullmatch(str(size).strip().upper())
    if not match:
        raise ValueError(f"cache takes a size such as 512M or 2G, not {size!r}")
    count = float(match[1]) * _UNITS[match[2] or ""]
    if 0 < count < 4 * _UNITS["K"]:
        raise ValueError(
            f"a cache of {count:g} bytes holds nothing; give a size such as 512M or 2G"
        )
    return int(count)


def _position_format_from_environment() -> int:
    value = os.environ.get(POSITION_FORMAT_VARIABLE)
    if value and value != "1":
        raise ValueError(
            f"{POSITION_FORMAT_VARIABLE} must be 1, to resume input positions that were saved in "
            f"format 1, or unset; it is {value!r}"
        )
    return 1 if value else POSITION_FORMAT


@dataclasses.dataclass(frozen=True)
class Settings:
    """See `tf1compat.install` for the fields that it sets.

    Attributes:
        cache: The most bytes that the cache may hold; 0 if it is off.
        profile: Build datasets so that they measure where their time goes.
        explain: Compile every pipeline at the first start of a runner, and stop the script there.
        always_compile: Compile a pipeline even where stock runners would be done sooner.
        position_format: The layout of iterator checkpoints. With 1, datasets are built with the
            stages that the first release gave them, so that its checkpoints fit.
    """

    engine: str = "data"
    strict: bool = False
    optimize: bool = True
    service: str | None = None
    cache: int = 0
    profile: bool = False
    explain: bool = False
    always_compile: bool = False
    position_format: int = dataclasses.field(default_factory=_position_format_from_environment)

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise ValueError(f"engine must be 'data' or 'queues', not {self.engine!r}")
        if self.service is not None and not re.fullmatch(r"grpc://\S+:\d+", self.service):
            raise ValueError(f"service must look like grpc://HOST:PORT, not {self.service!r}")
        for option in ("strict", "service", "cache"):
            if self.engine == "queues" and getattr(self, option):
                raise ValueError(f"{option} applies to the 'data' engine, not to 'queues'")

    @property
    def needs_datasets(self) -> bool:
        """Whether an option asks for tf.data even where stock runners would be done sooner."""
        return any((self.always_compile, self.strict, self.explain, self.service, self.cache))


_current = Settings()


def current() -> Settings:
    """The settings that apply to runners started from now on."""
    return _current


def update(**changes: Any) -> None:
    """Changes the named settings and keeps the rest."""
    global _current
    _current = dataclasses.replace(_current, **changes)


@contextlib.contextmanager
def override(**changes: Any) -> Iterator[None]:
    """Changes the named settings for the length of a `with` block."""
    global _current
    before = _current
    update(**changes)
    try:
        yield
    finally:
        _current = before


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
