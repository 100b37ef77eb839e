"""What `--profile` has measured, by pipeline, stage and op.

Sessions and graphs that run the same code add to the same figures. Only py_funcs write them, a few
times a second, and one that loses a race loses only its own share of a figure.
"""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Hashable

# The type of an op, and the user's line that built it.
OpKey = tuple[str, str]


@dataclasses.dataclass
class FrontSize:
    """What the results of one cacheable front take.

    Attributes:
        rows: How many results were measured.
        bytes: Their total size, as the cache counts it.
        key_bytes: The part of that which is their keys.
        distinct: How many different keys a Session has met.
        listed_rows: The rows of an epoch, if the graph tells.
        file_bytes: The size of the record files, if the graph names them.
    """

    rows: float = 0
    bytes: float = 0
    key_bytes: float = 0
    distinct: int = 0
    listed_rows: int = 0
    file_bytes: int = 0

    def add(self, rows: float, size: float, key_size: float, distinct: int) -> None:
        """Adds some rows, after which the Session has met `distinct` different keys."""
        self.rows += rows
        self.bytes += size
        self.key_bytes += key_size
        self.distinct = max(self.distinct, distinct)

    @property
    def is_complete(self) -> bool:
        """Whether `needed` is for a whole epoch, and not only for the rows so far."""
        return self._has_repeated or bool(self.listed_rows or self.file_bytes)

    @property
    def needed(self) -> float:
        """About how many bytes would hold all the results."""
        if not self.rows:
            return 0
        expected = self.listed_rows or self.file_bytes * self.rows / max(self.key_bytes, 1)
        count = self.distinct if self._has_repeated else max(self.distinct, expected)
        return count * self.bytes / self.rows

    @property
    def _has_repeated(self) -> bool:
        return self.rows >= 2 * self.distinct


@dataclasses.dataclass
class StageTime:
    """The time of one stage, summed over its threads.

    Attributes:
        total: The seconds for which its consumer waited for it, and so for its inputs too.
        inputs: The nearest stages before it that are measured.
        is_waiting: Whether it only passes on what other threads have made.
        ops: The seconds in each op, if it is preprocessing.
        cacheable: Those of the ops whose work a cache would save.
    """

    stage: str
    detail: str
    location: str
    is_waiting: bool = False
    total: float = 0
    inputs: dict[int, StageTime] = dataclasses.field(default_factory=dict)
    ops: collections.defaultdict[OpKey, float] = dataclasses.field(
        default_factory=lambda: collections.defaultdict(float)
    )
    cacheable: set[OpKey] = dataclasses.field(default_factory=set)
    fronts: collections.defaultdict[Hashable, FrontSize] = dataclasses.field(
        default_factory=lambda: collections.defaultdict(FrontSize)
    )

    @property
    def seconds(self) -> float:
        """The time of its own work."""
        if self.ops or self.is_waiting:
            return sum(self.ops.values())
        return max(self.total - sum(stage.total for stage in self.inputs.values()), 0)


_stages: dict[tuple[str, str], dict[tuple[str, str, str], StageTime]] = {}


def record(queue: str, location: str, stage: StageTime) -> StageTime:
    """Adds a stage to a queue's pipeline, and returns the object that holds its figures."""
    stages = _stages.setdefault((queue, location), {})
    return stages.setdefault((stage.stage, stage.detail, stage.location), stage)


def stages_of(queue: str, location: str) -> list[StageTime]:
    """The measured stages of a queue's pipeline."""
    return list(_stages.get((queue, location), {}).values())


def clear() -> None:
    """Forgets all figures."""
    _stages.clear()
