"""Reads large fixed-length records straight into tensors of bytes, in a Session.

As a string, a record is copied on its way into TensorFlow, and again by `decode_raw`.
"""

from __future__ import annotations

import dataclasses

import tensorflow.compat.v2 as tf

from tf1compat import _config, data
from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan
from tf1compat._graph.function import Function

# Smaller records come many to a block, and are decoded a chunk at a time.
_LARGE_BYTES = 2**17


def read_bytes(pipeline: Plan) -> Plan:
    """Drops each `decode_raw` that is the only use of such a record."""
    # The cache takes a record's string for its key.
    if _config.current().cache:
        return pipeline
    return plan.bottom_up(pipeline, _without_decoding)


def _without_decoding(stage: Plan) -> Plan:
    if not isinstance(stage, plan.Map) or not (rows := _as_bytes(stage.input)):
        return stage
    function, (record,) = stage.function, stage.function.inputs
    users = [op for op in function.ops if any(tensor is record for tensor in op.inputs)]
    if [op.type for op in users] != ["DecodeRaw"] or any(t is record for t in function.outputs):
        return stage
    values = users[0].outputs[0]
    dtype, is_native = values.dtype, users[0].get_attr("little_endian")
    if not (is_native and (dtype.is_floating or dtype.is_integer)) or users[0].control_inputs:
        return stage
    rest = dataclasses.replace(function, inputs=(values,))

    def apply(raw: tf.Tensor) -> list[tf.Tensor]:
        groups = raw if dtype.size == 1 else tf.reshape(raw, [-1, dtype.size])
        return rest.copy([tf.bitcast(groups, dtype)])

    try:
        return dataclasses.replace(stage, input=rows, function=Function.trace(apply, rows.specs))
    except ValueError:
        return stage  # The length does not fit, which has to fail when a record is read.


def _as_bytes(rows: Plan) -> Plan | None:
    """The same records as vectors of bytes; None unless they are large and have a fixed length."""
    match rows:
        case plan.Unbatch(input=plan.Read(up_to=0) as blocks):
            return _as_bytes(dataclasses.replace(blocks, up_to=None))
        case plan.Shuffle() | plan.Prefetch():
            changed = _as_bytes(rows.input)
            return changed and rows.with_children((changed,))
        case plan.Read(reader=data.FixedLengthRecordReader() as reader, keys=False, up_to=None):
            if rows.in_session and reader.record_bytes >= _LARGE_BYTES:
                return dataclasses.replace(rows, as_bytes=reader.record_bytes)
    return None
