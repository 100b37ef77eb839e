"""Reads text and fixed-length files in one piece, if all of them are tiny.

TensorFlow has no op that tells a file's size. Finding out at run time whether one has to be read in
blocks, and whether it has grown since, costs more than reading a tiny file. So this pass looks
beforehand. It changes nothing in a Session, whose readers keep their files open.
"""

from __future__ import annotations

import dataclasses
import os
import stat

from tf1compat import data
from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan
from tf1compat.data import _files_format1
from tf1compat.data._files import BLOCK_BYTES

_TINY_BYTES = 4096


def read_whole(pipeline: Plan) -> Plan:
    """Marks the readers whose listed files are all tiny."""
    return plan.bottom_up(pipeline, _in_one_piece)


def _in_one_piece(stage: Plan) -> Plan:
    match stage:
        # Overlapping records take more room than their file.
        case plan.Read(
            reader=data.TextLineReader() | data.FixedLengthRecordReader(hop_bytes=0) as reader
        ):
            if stage.expected_files and all(map(_is_small, stage.expected_files)):
                reader = dataclasses.replace(reader, _small_files=True)
                return dataclasses.replace(stage, reader=reader)
    return stage


def _is_small(name: bytes) -> bool:
    try:
        status = os.stat(name)
    except (OSError, ValueError):
        return False
    limit = BLOCK_BYTES if _files_format1.is_wanted() else _TINY_BYTES
    return stat.S_ISREG(status.st_mode) and status.st_size <= limit
