"""One run of a pipeline, kept as a few numbers for each row, so that large inputs fit in memory."""

from __future__ import annotations

import dataclasses
import functools
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from tf1compat._migrate.check.determinism import PipelineInfo

FEATURES = (
    "mean",
    "standard deviation",
    "minimum",
    "maximum",
    "size",
    "slope along the last axis",
    "slope along the second last axis",
    "slope along the third last axis",
)
SKETCH_WIDTH = 16
_BYTES_KEPT_WHOLE = 2**25

_T = TypeVar("_T")


@dataclasses.dataclass(frozen=True)
class Sparse:
    """The value of a SparseTensor."""

    indices: np.ndarray
    values: np.ndarray
    shape: tuple[int, ...]

    def row(self, index: int) -> Sparse:
        chosen = self.indices[:, 0] == index
        return Sparse(self.indices[chosen, 1:], self.values[chosen], self.shape[1:])


Element = Mapping[str, Any]  # An array or a `Sparse` for each component.


@dataclasses.dataclass(frozen=True)
class Column:
    """One component of many rows. Each array has an entry for each row.

    Attributes:
        digests: A hash of the whole value.
        forms: A hash of what must be equal whatever the tolerance: for floats, only the shape.
        sketches: The values, or for more than `SKETCH_WIDTH` sums of them with random signs, which
            keep distances between rows.
        features: The `FEATURES` of the values. A string counts as its hash.
    """

    digests: np.ndarray
    forms: np.ndarray
    sketches: np.ndarray
    features: np.ndarray

    @classmethod
    def join(cls, columns: Sequence[Column]) -> Column:
        names = [field.name for field in dataclasses.fields(cls)]
        return cls(*(np.concatenate([getattr(c, name) for c in columns]) for name in names))


@dataclasses.dataclass(frozen=True)
class Sample:
    """The rows of one run, from its start.

    Attributes:
        columns: The rows, by component. Empty if there were none.
        sizes: The number of rows in each element.
        first_rows: As many rows in full as fit in a small budget, to show differences with.
        ended: Whether the input ended.
        dropped: At most how many rows were left in queues at the end, short of a batch.
        left_over: A batch filled with those of them that are known. Its `dropped` counts them.
    """

    columns: Mapping[str, Column]
    sizes: Sequence[int]
    first_rows: Sequence[Element]
    ended: bool
    dropped: int = 0
    left_over: Sample | None = None

    def __len__(self) -> int:
        return sum(self.sizes)

    def keys(self, names: Iterable[str]) -> np.ndarray:
        """A hash of each row's values in the named components."""
        return combine([self.columns[name].digests for name in names])

    def place(self, row: int) -> str:
        """Where a row is, as a user would index it."""
        batch = int(np.searchsorted(np.cumsum(self.sizes), row, side="right"))
        if max(self.sizes) == 1:
            return f"element {batch}"
        return f"batch {batch}, row {row - sum(self.sizes[:batch])}"

    def show(self, name: str, row: int) -> str:
        """One value, on a short line."""
        value = self.first_rows[row][name] if row < len(self.first_rows) else None
        if isinstance(value, Sparse):
            value = value.values
        if value is not None and value.size <= 8:
            text = repr(value.tolist()) if value.dtype == object else " ".join(str(value).split())
            return text if len(text) <= 80 else f"{text[:77]}..."
        mean, _, low, high, size = self.columns[name].features[row, :5]
        return f"<{size:.0f} values from {low:.6g} to {high:.6g}, mean {mean:.6g}>"


def combine(hashes: Sequence[np.ndarray]) -> np.ndarray:
    """One hash for each row, from several."""
    return functools.reduce(lambda total, part: total * 1_000_003 + part, hashes)


def halves(runs: Sequence[_T]) -> tuple[Sequence[_T], Sequence[_T]]:
    """Splits a list that has an entry for each old run, and then one for each new run."""
    return runs[: len(runs) // 2], runs[len(runs) // 2 :]


def take_sample(elements: Iterable[Element], limit: int, info: PipelineInfo) -> Sample:
    """Reads whole elements until more than `limit` rows have come."""
    parts: dict[str, list[Column]] = {}
    sizes: list[int] = []
    first_rows: list[Element] = []
    count, budget, ended = 0, _BYTES_KEPT_WHOLE, True
    for element in elements:
        size = _batch_size(element) if info.batched else None
        # Where the order is fixed so is the padding, and it is compared too.
        trim = info.padded and not info.ordered
        rows = {name: _split(value, size, trim) for name, value in element.items()}
        sizes.append(1 if size is None else size)
        for name, values in rows.items():
            blocks = [values] if isinstance(values, np.ndarray) else values
            parts.setdefault(name, []).extend(_summarize(b) for b in blocks if _has_rows(b))
        if budget > 0:
            budget -= sum(map(_bytes, element.values())) + 256 * sizes[-1]
            first_rows += [{n: _row(v, i) for n, v in rows.items()} for i in range(sizes[-1])]
        count += sizes[-1]
        if count > limit:
            ended = False
            break
    columns = {name: Column.join(found) for name, found in parts.items() if found}
    return Sample(columns, sizes, first_rows, ended)


def count_rows(element: Element, info: PipelineInfo) -> int:
    """How many rows one element holds."""
    size = _batch_size(element) if info.batched else None
    return 1 if size is None else size


def _batch_size(element: Element) -> int | None:
    """The length of the first axis, if all components agree on it."""
    lengths = {value.shape[0] if value.shape else None for value in element.values()}
    return lengths.pop() if len(lengths) == 1 else None


def _split(value: Any, size: int | None, trim: bool) -> Any:
    """The rows as one array, or where their shapes differ, as a list of one-row blocks."""
    if isinstance(value, Sparse):
        return [value] if size is None else [value.row(index) for index in range(size)]
    if size is None:
        return value[None]
    return [_unpadded(row)[None] for row in value] if trim and value.ndim > 1 else value


def _has_rows(block: Any) -> bool:
    return isinstance(block, Sparse) or len(block) > 0


def _row(rows: Any, index: int) -> Any:
    if isinstance(rows, np.ndarray):
        return rows[index, ...]
    return rows[index] if isinstance(rows[index], Sparse) else rows[index][0, ...]


def _bytes(value: Any) -> int:
    array = value.values if isinstance(value, Sparse) else value
    return sum(map(len, array.flat)) if array.dtype == object else array.nbytes


def _unpadded(row: np.ndarray) -> np.ndarray:
    used = np.nonzero(row != b"" if row.dtype == object else row)
    return row[tuple(slice(indices.max(initial=-1) + 1) for indices in used)]


def _summarize(block: Any) -> Column:
    if isinstance(block, Sparse):
        column, where = _summarize(block.values[None]), hash(block.indices.tobytes())
        return dataclasses.replace(
            column, digests=column.digests ^ where, forms=column.forms ^ where
        )
    shape = block.shape[1:]
    flat = block.reshape(len(block), math.prod(shape))
    contents = map(tuple, flat) if block.dtype == object else (row.tobytes() for row in flat)
    digests = np.array([hash((shape, content)) for content in contents], np.int64)
    numbers = _as_numbers(block)
    is_exact = block.dtype.kind in "Oiub"
    forms = digests if is_exact else np.full(len(block), hash(shape), np.int64)
    return Column(digests, forms, _sketch(numbers), _features(numbers))


def _as_numbers(block: np.ndarray) -> np.ndarray:
    if block.dtype == object:
        return np.reshape([zlib.crc32(text) / 2**32 for text in block.flat], block.shape)
    if block.dtype.kind == "c":
        block = np.stack([block.real, block.imag], -1)
    numbers = block.astype(np.float64)
    if not np.isfinite(numbers).all():
        numbers = np.nan_to_num(numbers, nan=-3e38, posinf=2e38, neginf=-2e38)
    return numbers


def _sketch(numbers: np.ndarray) -> np.ndarray:
    flat = numbers.reshape(len(numbers), -1)
    depth = max(-(-flat.shape[1] // SKETCH_WIDTH), 1)
    grid = np.zeros((len(flat), depth * SKETCH_WIDTH))
    grid[:, : flat.shape[1]] = flat
    if depth == 1:
        return grid
    signs = _signs(1 << depth.bit_length())[:depth]
    return np.einsum("rdw,dw->rw", grid.reshape(len(flat), depth, -1), signs) / math.sqrt(depth)


@functools.cache
def _signs(depth: int) -> np.ndarray:
    return np.random.default_rng(0).choice([-1.0, 1.0], (depth, SKETCH_WIDTH))


def _features(numbers: np.ndarray) -> np.ndarray:
    features = np.zeros((len(numbers), len(FEATURES)))
    if numbers.size == 0:
        return features
    flat = numbers.reshape(len(numbers), -1)
    features[:, :4] = np.transpose([flat.mean(1), flat.std(1), flat.min(1), flat.max(1)])
    features[:, 4] = flat.shape[1]
    for column, axis in enumerate(range(numbers.ndim - 1, 0, -1)[:3], start=5):
        length = numbers.shape[axis]
        lines = numbers.reshape(len(numbers), -1, length, math.prod(numbers.shape[axis + 1 :]))
        ramp = np.linspace(-1, 1, length) if length > 1 else np.zeros(1)
        features[:, column] = np.einsum("ralb->rl", lines) @ ramp / flat.shape[1]
    return features
