"""Reads text and fixed-length files in one piece, if all of them are small.

TensorFlow has no op that tells a file's size. Finding out at run time whether one has to be read in
blocks costs more than reading a small file, so this pass looks beforehand. The records are the same
even if a file grows afterwards.
"""

from __future__ import annotations

import dataclasses
import os
import stat

from tf1compat import data
from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan
from tf1compat.data._files import BLOCK_BYTES


def read_whole(pipeline: Plan) -> Plan:
    """See the module's docstring."""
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
    return stat.S_ISREG(status.st_mode) and status.st_size <= BLOCK_BYTES
