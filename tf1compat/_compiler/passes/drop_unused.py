"""Stops carrying components that nothing reads, above all the keys of records.

It drops only values that are passed along. Whatever is computed stays, because it might raise.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan


def drop_unused(pipeline: Plan) -> Plan:
    """Narrows the input of each map to the components that its function reads."""
    return plan.top_down(pipeline, _narrow_input)


def _narrow_input(stage: Plan) -> Plan:
    if not isinstance(stage, plan.Map):
        return stage
    function = stage.function
    read = {tensor.name for op in function.ops for tensor in op.inputs}
    read |= {tensor.name for tensor in function.outputs}
    used = [index for index, tensor in enumerate(function.inputs) if tensor.name in read]
    if len(used) in (0, len(function.inputs)) or not (narrower := _select(stage.input, used)):
        return stage
    inputs = tuple(function.inputs[index] for index in used)
    done = {*function.done, *(tensor.op for tensor in function.inputs)}
    function = dataclasses.replace(function, inputs=inputs, done=done)
    return dataclasses.replace(stage, input=narrower, function=function)


def _select(stage: Plan, wanted: Sequence[int]) -> Plan | None:
    """The stream with only the wanted components, or None if the others cannot be dropped."""
    match stage:
        case plan.Read(keys=True) if list(wanted) == [1]:
            return dataclasses.replace(stage, keys=False)
        case plan.Shuffle() | plan.Prefetch() | plan.Batch() | plan.Unbatch(input=plan.Read()):
            narrower = _select(stage.input, wanted)
            return narrower and dataclasses.replace(stage, input=narrower)
        case plan.Map(function=function):
            given = {tensor.name for tensor in function.inputs}
            dropped = [t for i, t in enumerate(function.outputs) if i not in wanted]
            if all(tensor.name in given for tensor in dropped):
                outputs = tuple(function.outputs[index] for index in wanted)
                function = dataclasses.replace(function, outputs=outputs)
                return dataclasses.replace(stage, function=function)
    return None
