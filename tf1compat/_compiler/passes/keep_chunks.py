"""Regroups and shuffles rows a chunk at a time, instead of unbatching them first."""

from __future__ import annotations

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan, shapes
from tf1compat._compiler.plan import Plan
from tf1compat.data import _grouping, _shuffling, _shuffling_format1
from tf1compat.data._positions import is_format1

# Those for which TensorFlow can reserve memory without writing to it, and the most that it may.
_VARIABLE_DTYPES = tf.bool, tf.uint8, tf.int32, tf.int64, tf.half, tf.float32, tf.float64, tf.string
_LARGEST_VARIABLES = 2**30


def keep_chunks(pipeline: Plan) -> Plan:
    """Replaces each batch or shuffle of an unbatched stream by its form for whole chunks."""
    pipeline = plan.bottom_up(pipeline, _as_chunked)
    match pipeline:
        # A Session's buffer takes chunks of any length.
        case plan.Rebatch(input=plan.ShuffleChunks() | plan.Map(vectorized=True), least=int()):
            return pipeline.input
    return pipeline


def _as_chunked(stage: Plan) -> Plan:
    match stage:
        case plan.Batch(input=plan.Unbatch(input=chunks) as rows) if stage.size > 1:
            if shapes.are_static(rows.specs):
                size, partial = stage.size, stage.partial
                return plan.Rebatch(stage.origin, chunks, size, partial, least=stage.least)
        case plan.Shuffle(input=plan.Unbatch(input=chunks) as rows):
            can_chunk = shapes.are_static(rows.specs) and not analysis.is_read_ahead_visible(rows)
            in_place = stage.in_session and _fits_in_variables(stage) and not is_format1()
            if can_chunk and (steps := _chunks_to_shuffle(stage, chunks, in_place)):
                mixed = plan.ShuffleChunks(
                    stage.origin, steps, stage.sizes, stage.seeds, in_place, stage.length_probe
                )
                return plan.Unbatch(stage.origin, mixed)
    return stage


def _fits_in_variables(stage: plan.Shuffle) -> bool:
    # A scatter op refuses rows that hold no values.
    has_kernels = all(s.dtype in _VARIABLE_DTYPES and s.shape.num_elements() for s in stage.specs)
    return has_kernels and shapes.guess_bytes(stage.specs) * stage.capacity <= _LARGEST_VARIABLES


def _chunks_to_shuffle(stage: plan.Shuffle, chunks: Plan, in_place: bool) -> Plan | None:
    """The input for `ShuffleChunks`, or None if the rows have to be shuffled one by one."""
    row_bytes = shapes.known_bytes(stage.input)
    if is_format1():
        size = _shuffling_format1.chunk_size(stage.capacity, stage.pool, row_bytes)
        return plan.Rebatch(stage.origin, chunks, size, True) if size and not stage.seeds else None
    # A seed fixes one order, which must not depend on this pass.
    if stage.seeds and ((stage.length_probe and not in_place) or not _shuffling.grows(stage.sizes)):
        return None
    length = chunks.specs[0].shape.as_list()[0]
    is_long = length is None or length >= _grouping.SMALLEST_CHUNK
    return chunks if is_long and (in_place or stage.sizes.can_copy(row_bytes)) else None
