"""Cuts the records out of the bytes of an uncompressed TFRecord file, and checks their CRCs.

TensorFlow's own iterator for Python copies each record three times and gives up the GIL for it,
which costs more than parsing a small record does.
"""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterable
from typing import NamedTuple

import google_crc32c
import numpy as np

# A record is its length in 8 bytes, the length's checksum, its data, and the data's checksum.
HEADER_BYTES = 12
_CHECKSUM_BYTES = 4
_FRAMING_BYTES = HEADER_BYTES + _CHECKSUM_BYTES
_read_length = struct.Struct("<Q").unpack_from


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
    bounds, at, last = [0], 0, len(data) - HEADER_BYTES
    for _ in range(most):
        at += _read_length(data, at)[0] + _FRAMING_BYTES
        if at > len(data):
            break
        bounds.append(at)
        if at > last:
            break
    values = [data[a + HEADER_BYTES : b - _CHECKSUM_BYTES] for a, b in itertools.pairwise(bounds)]
    is_unfinished = at > len(data)
    edges = np.array(bounds)
    starts = edges if is_unfinished else edges[:-1]
    # Records often share their length, and with it the header's checksum.
    lengths, which = np.unique(_numbers(data, starts, "<u8"), return_inverse=True)
    expected = _checksums(map(np.uint64.tobytes, lengths))[which]
    is_wrong = expected != _numbers(data, starts + 8, "<u4")
    stored = _numbers(data, edges[1:] - _CHECKSUM_BYTES, "<u4")
    is_wrong[: len(values)] |= _checksums(values) != stored
    if is_wrong.any():
        good = int(is_wrong.argmax())
        return Cut(values[:good], bounds[good], HEADER_BYTES, is_corrupt=True)
    return Cut(values, bounds[-1], at - bounds[-1] if is_unfinished else HEADER_BYTES)


def _numbers(data: bytes, offsets: np.ndarray, dtype: str) -> np.ndarray:
    """The numbers that begin at these offsets."""
    count = len(data) - np.dtype(dtype).itemsize + 1
    return np.ndarray(count, dtype, data, strides=1)[offsets]


def _checksums(parts: Iterable[bytes]) -> np.ndarray:
    crcs = np.fromiter(map(google_crc32c.value, parts), np.uint32)
    return (crcs >> 15 | crcs << 17) + np.uint32(0xA282EAD8)
