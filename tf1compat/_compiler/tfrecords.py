"""Cuts the records out of the bytes of an uncompressed TFRecord file, and checks their CRCs.

TensorFlow's own iterator for Python copies each record three times and gives up the GIL for it,
which costs more than parsing a small record does.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import NamedTuple

import google_crc32c
import numpy as np
import numpy.typing as npt

# A record is its length in 8 bytes, the length's checksum, its data, and the data's checksum.
HEADER_BYTES = 12
_CHECKSUM_BYTES = 4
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
    """At most so many records from the start of `data`."""
    starts: list[int] = []
    at, last = 0, len(data) - HEADER_BYTES
    while at <= last and len(starts) <= most:
        starts.append(at)
        at += HEADER_BYTES + _read_length(data, at)[0] + _CHECKSUM_BYTES
    ends = [*starts[1:], at][: min(len(starts) - (at > len(data)), most)]
    values = [
        data[s + HEADER_BYTES : e - _CHECKSUM_BYTES] for s, e in zip(starts, ends, strict=False)
    ]
    lengths = (data[start : start + 8] for start in starts)
    headers = _count_sound(lengths, data, np.add(starts, HEADER_BYTES))
    good = min(headers, _count_sound(values, data, ends))
    used = ends[good - 1] if good else 0
    if headers < len(starts) or good < len(values):
        return Cut(values[:good], used, HEADER_BYTES, is_corrupt=True)
    is_unfinished = at > len(data) and good == len(starts) - 1
    return Cut(values, used, at - used if is_unfinished else HEADER_BYTES)


def _count_sound(parts: Iterable[bytes], data: bytes, ends: npt.ArrayLike) -> int:
    """How many parts, from the first on, match the checksums that end at these places in `data`."""
    crcs = np.fromiter(map(google_crc32c.value, parts), np.uint32)
    masked = (crcs >> 15 | crcs << 17) + np.uint32(0xA282EAD8)
    places = np.asarray(ends, np.int64)[:, None] + np.arange(-_CHECKSUM_BYTES, 0)
    stored = np.frombuffer(data, np.uint8)[places].view("<u4")[:, 0]
    wrong = np.flatnonzero(masked != stored)
    return int(wrong[0]) if len(wrong) else len(crcs)
