"""Finds the costly front of a function: the work that one record, file name or index decides."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Collection, Hashable, Sequence

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._graph.function import MOST_OPS, Function, called_functions
from tf1compat._tf import graphs

# Ends the name of a boolean op that allows the ops after it to decode only a part of a picture.
# Their results are the same if it gives False, and they then decode the whole picture.
PARTIAL_DECODE = "tf1compat_partial_decode"

_COSTLY = (
    *("AudioSpectrogram", "DecodeAndCropJpeg", "DecodeBmp", "DecodeCompressed", "DecodeGif"),
    *("DecodeImage", "DecodeJpeg", "DecodePng", "DecodeWav", "DecodeWebP", "Mfcc", "RFFT"),
    *("ReadFile", "Resize", "ScaleAndTranslate"),
)
# An op with a smaller result takes less time than a look-up.
_FEWEST_COSTLY_VALUES = 4096
_MOST_SMALL_VALUES = 64
# TensorFlow calls these stateful, but they repeat their results while files stay the same.
_REPEATABLE = {"Assert", "CheckNumerics", "ReadFile", "If", "Case", "StatefulPartitionedCall"}
# A loop's results are left out because its ops have no order in which to follow their inputs.
_VARYING = ops.OBSERVABLE | ops.RANDOM | ops.TABLE_READS | ops.ENTERS | {"MatchingFiles"}
_NO_LARGER = {
    *("EnsureShape", "ExpandDims", "Identity", "Reshape", "ReverseV2", "Slice", "Squeeze"),
    *("StridedSlice", "Transpose"),
}
_ELEMENTWISE = {
    *("Abs", "Add", "AddV2", "Cast", "ClipByValue", "Log", "Maximum", "Minimum", "Mul", "RealDiv"),
    *("Round", "SelectV2", "Sqrt", "Square", "Sub"),
}

# The names of the tensors that alone decide a value; None if anything else has a say.
_Causes = frozenset[str] | None


@dataclasses.dataclass(frozen=True, eq=False)
class Front:
    """Costly ops whose results depend on one scalar, the key, and on nothing else but files.

    Attributes:
        key: Takes the arguments of the whole function, and gives the key.
        function: Takes the key, and gives all that the rest needs from these ops.
    """

    key: Function
    function: Function

    @functools.cached_property
    def signature(self) -> Hashable:
        """Equal for two fronts only if they have the same ops, whatever their names."""
        places = {op: index for index, op in enumerate(self.function.ops)}

        def place(tensor: tf.Tensor) -> Hashable:
            is_key = tensor is self.function.inputs[0]
            return tensor.dtype if is_key else (places[tensor.op], tensor.value_index)

        def details(op: tf.Operation) -> Hashable:
            attributes = tf.compat.v1.NodeDef(op=op.type, attr=op.node_def.attr)
            attributes.attr.pop("_class", None)
            text = attributes.SerializeToString(deterministic=True)
            return text, *map(place, op.inputs), *map(places.get, op.control_inputs)

        return *map(details, self.function.ops), None, *map(place, self.function.outputs)

    @property
    def partial_decodes(self) -> list[tf.Operation]:
        """Its `PARTIAL_DECODE` ops, unless it has the crop too and so needs no whole picture."""
        if "DecodeAndCropJpeg" in self.function.kinds:
            return []
        return [op for op in self.function.ops if op.name.endswith(PARTIAL_DECODE)]


@dataclasses.dataclass(frozen=True, eq=False)
class Split:
    """A function in parts. `rest` takes its arguments, and then the results of each front."""

    fronts: tuple[Front, ...]
    rest: Function

    def copying(self, tensors: Sequence[tf.Tensor]) -> Split:
        """The same parts, in which these tensors of the rest are copied before they are used."""
        with self.rest.inputs[0].graph.as_default():
            copies = {t.name: tf.raw_ops.DeepCopy(x=t) for t in tensors if _is_storable(t)}
        return Split(self.fronts, self.rest.replacing(copies))


def split(function: Function, arguments_repeat: bool = True) -> Split | None:
    """The function's fronts, one for each key, or None if it has none.

    Args:
        function: Takes one row.
        arguments_repeat: False if no argument has the same value twice, and so none can be a key.
    """
    if len(function.ops) > MOST_OPS or not any(k.startswith(_COSTLY) for k in function.kinds):
        return None
    finder = _Finder(function, arguments_repeat)
    regions = {name: finder.region(name) for name in finder.keys}
    inside = {op for region in regions.values() for op in region if not finder.depths[op]}
    # What cannot be stored, such as a tensor inside a cond, is computed again from what can.
    storable = [t for op in function.ops if op in inside for t in op.outputs if _is_storable(t)]
    done = {*function.done, *inside}
    effects = tuple(op for op in function.effects if op not in inside)
    later = Function((*function.inputs, *storable), function.outputs, effects, done).ops
    needed = {t.name for t in (*function.outputs, *(t for op in later for t in op.inputs))}
    awaited = [*function.effects, *(c for op in later for c in op.control_inputs)]
    fronts = []
    for name, region in regions.items():
        key = finder.keys[name]
        results = tuple(t for t in storable if t.op in region and t.name in needed)
        checks = tuple(dict.fromkeys(op for op in awaited if op in region and op in inside))
        if results or checks:
            ran = {*function.done, *(tensor.op for tensor in function.inputs)}
            key_function = Function(function.inputs, (key,), (), function.done)
            fronts.append(Front(key_function, Function((key,), results, checks, ran)))
    if not fronts:
        return None
    given = [tensor for front in fronts for tensor in front.function.outputs]
    rest = Function((*function.inputs, *given), function.outputs, effects, done)
    return Split(tuple(fronts), rest)


class _Finder:
    """Follows each value of a function back to the keys that decide it."""

    def __init__(self, function: Function, arguments_repeat: bool) -> None:
        self._function, self._members = function, set(function.ops)
        self.depths = ops.nesting(function.ops)
        self.keys = {t.name: t for t in function.inputs if arguments_repeat and _can_be_key(t)}
        self._of_tensor: dict[str, _Causes] = {t.name: frozenset([t.name]) for t in function.inputs}
        self._of_op: dict[tf.Operation, _Causes] = {}
        for op in function.ops:
            self._of_op[op] = causes = self._causes(op)
            for tensor in op.outputs:
                self._of_tensor[tensor.name] = causes
                has_no_key = causes and (len(causes) > 1 or not causes <= self.keys.keys())
                # Such as a path that is joined from a folder and a name.
                is_text = tensor.dtype == tf.string and _can_be_key(tensor)
                if has_no_key and is_text and not self.depths[op]:
                    self.keys[tensor.name] = tensor
                    self._of_tensor[tensor.name] = frozenset([tensor.name])

    def _causes(self, op: tf.Operation) -> _Causes:
        parents = [self._of_tensor.get(tensor.name) for tensor in op.inputs]
        parents += [self._of_op.get(c) for c in op.control_inputs if c in self._members]
        known = [causes for causes in parents if causes is not None]
        return frozenset().union(*known) if len(known) == len(parents) and _repeats(op) else None

    def region(self, key: str) -> set[tf.Operation]:
        """The key's costly ops, all before them, and what follows without taking more memory."""
        own = [op for op in self._function.ops if self._of_op[op] == {key}]
        members = set(own)

        def parents(op: tf.Operation) -> list[tf.Operation]:
            return [parent for parent in ops.predecessors(op) if parent in members]

        # A cond's work counts for the op at which its result comes out.
        costly: set[tf.Operation] = set()
        for op in own:
            if _is_costly(op) or any(self.depths[p] and p in costly for p in parents(op)):
                costly.add(op)
        region = set(ops.ancestors([op for op in costly if not self.depths[op]], parents))
        for op in own if region else ():
            if region.issuperset(parents(op)) and self._saves_memory(op, region, members):
                region.add(op)
        return region

    def _saves_memory(
        self, op: tf.Operation, region: Collection[tf.Operation], own: Collection[tf.Operation]
    ) -> bool:
        """Whether the op's results are small, or can take the place of an input as large."""
        if _has_small_results(op):
            return True
        large = [tensor for tensor in op.inputs if not _is_small(tensor)]
        varying = [tensor for tensor in large if self._of_tensor[tensor.name]]
        if len(varying) != 1 or not _is_no_larger(op, varying[0]):
            return False
        others = [
            user
            for user in varying[0].consumers()
            if user in self._members and user is not op and user not in region
        ]
        is_returned = any(tensor is varying[0] for tensor in self._function.outputs)
        return not is_returned and all(u in own and _has_small_results(u) for u in others)


def _repeats(op: tf.Operation) -> bool:
    """Whether the op gives the same results whenever it gets the same inputs."""
    called = called_functions([op])
    calls = {function.signature.name for function in called}
    nodes = [op.node_def] if op.type != "Const" else []
    nodes += [node for function in called for node in function.node_def]
    return all(tensor.dtype != tf.resource for tensor in op.outputs) and not any(
        node.op.removesuffix("V2") in _VARYING
        or "seed" in node.attr  # Not every random op is marked as stateful.
        or (node.op not in _REPEATABLE and graphs.op_type_is_stateful(op.graph, node.op))
        for node in nodes
        if node.op not in calls
    )


def _is_costly(op: tf.Operation) -> bool:
    inner = (node.op for function in called_functions([op]) for node in function.node_def)
    if not any(name.startswith(_COSTLY) for name in (op.type, *inner)):
        return False
    sizes = [None if t.dtype == tf.string else t.shape.num_elements() for t in op.outputs]
    return any(size is None or size >= _FEWEST_COSTLY_VALUES for size in sizes)


def _can_be_key(tensor: tf.Tensor) -> bool:
    return tensor.shape.rank == 0 and tensor.dtype in (tf.string, tf.int32, tf.int64)


def _is_storable(tensor: tf.Tensor) -> bool:
    return tensor.dtype not in (tf.variant, tf.resource) and not tensor.dtype.is_quantized


def _is_small(tensor: tf.Tensor) -> bool:
    size = tensor.shape.num_elements()
    return tensor.dtype != tf.string and size is not None and size <= _MOST_SMALL_VALUES


def _has_small_results(op: tf.Operation) -> bool:
    results: Sequence[tf.Tensor] = op.outputs
    return op.type == "Shape" or all(_is_small(t) and _is_storable(t) for t in results)


def _is_no_larger(op: tf.Operation, source: tf.Tensor) -> bool:
    if op.type not in _ELEMENTWISE:
        return op.type in _NO_LARGER and op.inputs[0] is source
    (result,) = op.outputs
    return result.dtype.size <= source.dtype.size and result.shape.is_compatible_with(source.shape)
