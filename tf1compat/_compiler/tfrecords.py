"""Cuts the records out of the bytes of an uncompressed TFRecord file, and checks their CRCs.

TensorFlow's own iterator for Python copies each record three times and gives up the GIL for it,
which costs more than parsing a small record does.
"""

from __future__ import annotations

import functools
import struct
from typing import Any, NamedTuple

import google_crc32c
import numpy as np

# A record is its length in 8 bytes, the length's checksum, its data, and the data's checksum.
HEADER_BYTES = 12
_CHECKSUM_BYTES = 4
_FRAMING_BYTES = HEADER_BYTES + _CHECKSUM_BYTES
_MASK = 0xA282EAD8
# No data holds a record of these lengths. They stand for a header that is wrong, or cut short.
_WRONG, _CUT_SHORT = 2**64, 2**64 + 1
_FEWEST_FOR_NUMPY = 32


class Cut(NamedTuple):
    """The whole records at the start of some bytes.

    Attributes:
        used: How many bytes they take.
        needed: How many bytes from there on hold the next record, or at least its header.
        is_corrupt: Whether the next record fails a checksum.
    """

    values: list[bytes]
    used: int
    needed: int
    is_corrupt: bool = False


def cut(data: bytes, most: int) -> Cut:
    """At most so many records from the start of `data`, which holds at least a header."""
    if (values := _of_one_length(data, most)) is None:
        values = _of_any_length(data, most)
    count = len(values)
    ends = (np.fromiter(map(len, values), np.int64, count) + _FRAMING_BYTES).cumsum()
    crcs = np.fromiter(map(google_crc32c.value, values), np.uint32, count)
    words = np.ndarray(len(data) - _CHECKSUM_BYTES + 1, "<u4", data, strides=1)
    is_wrong = _masked(crcs) != words[ends - _CHECKSUM_BYTES]
    good = int(is_wrong.argmax()) if is_wrong.any() else count
    used = int(ends[good - 1]) if good else 0
    length = _length(data[used : used + HEADER_BYTES]) if good == count else _WRONG
    if length in (_WRONG, _CUT_SHORT):
        return Cut(values[:good], used, HEADER_BYTES, is_corrupt=length == _WRONG)
    return Cut(values, used, length + _FRAMING_BYTES)


def _of_one_length(data: bytes, most: int) -> list[bytes] | None:
    """The records, if they are many and all have the same header, as the rows of a table do."""
    length = _length(data[:HEADER_BYTES])
    size = length + _FRAMING_BYTES
    count = min(most, len(data) // size)
    if not length or count < _FEWEST_FOR_NUMPY:
        return None
    if (
        np.ndarray(count, f"V{HEADER_BYTES}", data, 0, size).tobytes()
        != data[:HEADER_BYTES] * count
    ):
        return None
    return np.ndarray(count, f"V{length}", data, HEADER_BYTES, size).tolist()


def _of_any_length(data: bytes, most: int) -> list[bytes]:
    values, at, last_end = [], 0, len(data) - _CHECKSUM_BYTES
    for _ in range(most):
        start = at + HEADER_BYTES
        end = start + _length(data[at:start])
        if end > last_end:
            break
        values.append(data[start:end])
        at = end + _CHECKSUM_BYTES
    return values


@functools.lru_cache(4096)  # Records often share their length.
def _length(header: bytes) -> int:
    if len(header) < HEADER_BYTES:
        return _CUT_SHORT
    length, checksum = struct.unpack("<QI", header)
    return length if _masked(google_crc32c.value(header[:8])) % 2**32 == checksum else _WRONG


def _masked(crc: Any) -> Any:
    """A CRC as the file stores it, in the lowest 32 bits."""
    return (crc >> 15 | crc << 17) + _MASK
