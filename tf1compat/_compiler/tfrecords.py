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
    values, bounds, at, available = [], [0], 0, len(data)
    for _ in range(most):
        start = at + HEADER_BYTES
        size = _record_bytes(data[at:start])
        if not size or at + size > available:
            break
        at += size
        values.append(data[start : at - _CHECKSUM_BYTES])
        bounds.append(at)
    crcs = np.fromiter(map(google_crc32c.value, values), np.uint32, len(values))
    words = np.ndarray(available - _CHECKSUM_BYTES + 1, "<u4", data, strides=1)
    is_wrong = _masked(crcs) != words[np.array(bounds)[1:] - _CHECKSUM_BYTES]
    if is_wrong.any():
        good = int(is_wrong.argmax())
        return Cut(values[:good], bounds[good], HEADER_BYTES, is_corrupt=True)
    size = _record_bytes(data[at : at + HEADER_BYTES])
    return Cut(values, at, size or HEADER_BYTES, is_corrupt=size is None)


@functools.lru_cache(4096)  # Records often share their length.
def _record_bytes(header: bytes) -> int | None:
    """The size of a record with its framing: 0 if the header is cut short, None if it is wrong."""
    if len(header) < HEADER_BYTES:
        return 0
    length, checksum = struct.unpack("<QI", header)
    is_right = _masked(google_crc32c.value(header[:8])) % 2**32 == checksum
    return length + _FRAMING_BYTES if is_right else None


def _masked(crc: Any) -> Any:
    """A CRC as the file stores it, in the lowest 32 bits."""
    return (crc >> 15 | crc << 17) + _MASK
