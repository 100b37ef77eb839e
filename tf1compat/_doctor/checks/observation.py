"""What a check yields."""

from __future__ import annotations

import dataclasses
import enum

from tf1compat._doctor.outline import Site


class Effect(enum.Enum):
    """What a site does to a run that reaches it."""

    NONE = enum.auto()
    MAY_RAISE = enum.auto()
    RAISES = enum.auto()


@dataclasses.dataclass(frozen=True)
class Observation:
    """Something at one site, before it is known which scripts reach the site.

    Attributes:
        id: The kind of finding.
        message: What it is, and what to do.
        command: A shell command that mends it, or a comment that says how to.
        line: The line, if the site is a whole block.
        is_about_file: Whether only the first of its kind in a file is worth listing.
    """

    id: str
    site: Site
    message: str
    effect: Effect = Effect.NONE
    command: str | None = None
    line: int | None = None
    is_about_file: bool = False
