"""The optimiser's passes, in the order in which `compile` runs them.

A pass maps a Plan to a Plan with the same rows. If it finds nothing to do, or cannot prove that
its change is safe, it returns the very object that it was given.
"""

from __future__ import annotations

from collections.abc import Callable

from tf1compat._compiler.passes.drop_unused import drop_unused
from tf1compat._compiler.passes.fuse_jpeg_crop import fuse_jpeg_crop
from tf1compat._compiler.passes.keep_chunks import keep_chunks
from tf1compat._compiler.passes.parallelize import parallelize
from tf1compat._compiler.passes.pull_more import pull_more
from tf1compat._compiler.passes.read_bytes import read_bytes
from tf1compat._compiler.passes.read_whole import read_whole
from tf1compat._compiler.passes.shuffle_first import shuffle_first
from tf1compat._compiler.passes.vectorize import vectorize
from tf1compat._compiler.passes.widen_last import widen_last
from tf1compat._compiler.plan import Plan

PASSES: tuple[Callable[[Plan], Plan], ...] = (
    drop_unused,
    read_whole,
    fuse_jpeg_crop,
    shuffle_first,
    pull_more,
    vectorize,
    shuffle_first,  # Again, for the rows between the two parts of a split function.
    keep_chunks,
    widen_last,
    read_bytes,
    parallelize,
)
