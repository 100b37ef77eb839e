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
        explain: Compile every pipeline at the first start of a runner, and stop the script there.
        position_format: The layout of iterator checkpoints. With 1, datasets are built with the
            stages that the first release gave them, so that its checkpoints fit.
    """

    engine: str = "data"
    strict: bool = False
    optimize: bool = True
    service: str | None = None
    explain: bool = False
    position_format: int = dataclasses.field(default_factory=_position_format_from_environment)

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise ValueError(f"engine must be 'data' or 'queues', not {self.engine!r}")
        if self.service is not None and not re.fullmatch(r"grpc://\S+:\d+", self.service):
            raise ValueError(f"service must look like grpc://HOST:PORT, not {self.service!r}")
        if self.engine == "queues" and (self.strict or self.service):
            option = "strict" if self.strict else "service"
            raise ValueError(f"{option} applies to the 'data' engine, not to 'queues'")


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
