"""A piece of preprocessing, as a function from one element of a dataset to the next."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._graph import failures, ops
from tf1compat._tf import graphs

# Set on a placeholder that stands for a tensor of the script's graph; the value is its name.
CAPTURE = "_tf1compat_capture"
# Part of the name of each function that a loop over a chunk's rows calls.
ROW_LOOP = "tf1compat_row_loop"

# Beyond this many ops, reworking a function would take longer than users wait for a first batch.
MOST_OPS = 2000

# These depend on more than their inputs, though TensorFlow does not call all of them stateful.
_READ_EXTERNAL_STATE = ops.PYTHON | {"MatchingFiles", "ReadFile"}
_PLACEMENT_AND_SHAPES = frozenset({"_class", "_output_shapes", "_handle_dtypes", "_handle_shapes"})

Specs = tuple[tf.TensorSpec, ...]
Edit = Callable[[tf.Operation, tf.compat.v1.NodeDef], None]


@dataclasses.dataclass(frozen=True, eq=False)
class Function:
    """The ops of some graph that lead from `inputs` to `outputs`.

    Attributes:
        inputs: Where the arguments come in.
        outputs: The results.
        effects: Ops that must run as well, such as assertions.
        done: Ops that have run already, so that a control edge from them means nothing.
        takes_chunks: Whether every argument has a first axis for the same rows.
    """

    inputs: tuple[tf.Tensor, ...]
    outputs: tuple[tf.Tensor, ...]
    effects: tuple[tf.Operation, ...] = ()
    done: Collection[tf.Operation] = frozenset()
    takes_chunks: bool = False

    @classmethod
    def trace(cls, body: Callable[..., Iterable[tf.Tensor]], specs: Specs) -> Function:
        """Runs `body` on placeholders in a new graph, which infers its shapes from these alone."""
        with tf.Graph().as_default():
            inputs = placeholders(specs)
            return cls(inputs, tuple(body(*inputs)))

    @functools.cached_property
    def ops(self) -> list[tf.Operation]:
        """The ops that a call runs, inputs first."""
        given = {tensor.name for tensor in self.inputs}
        finished = {tensor.op for tensor in self.inputs}

        def before(op: tf.Operation) -> list[tf.Operation]:
            parents = [tensor.op for tensor in op.inputs if tensor.name not in given]
            controls = op.control_inputs
            return parents + [c for c in controls if c not in finished and c not in self.done]

        roots = [tensor.op for tensor in self.outputs if tensor.name not in given]
        return ops.ancestors([*roots, *self.effects], before)

    @functools.cached_property
    def kinds(self) -> frozenset[str]:
        """The kinds of all its ops, including those inside called functions."""
        inner = (node.op for function in self._library for node in function.node_def)
        types = {*(op.type for op in self.ops), *inner}
        return frozenset(name.removesuffix("V2") for name in types)

    @property
    def specs(self) -> Specs:
        """What is known of the outputs."""
        return specs_of(self.outputs)

    @property
    def is_opaque(self) -> bool:
        """Whether it holds a py_func, or takes from one of the script's iterators."""
        return bool(self.kinds & ops.OPAQUE)

    @property
    def is_identity(self) -> bool:
        """Whether it returns its arguments and does nothing else."""
        return not self.effects and [t.name for t in self.outputs] == [t.name for t in self.inputs]

    @property
    def is_flat(self) -> bool:
        """Whether one thread can run it: it has no v1 control flow, ref variable or nested call.

        A loop over a chunk's rows is no such call, since its `While` op stays in that thread.
        """
        if self.kinds & {*ops.CONTROL_FLOW, "Variable"}:
            return False
        return all(ROW_LOOP in function.signature.name for function in self._library)

    @functools.cached_property
    def is_seeded(self) -> bool:
        """Whether its random values are reproducible, and so depend on the order of the calls."""
        inner = (node for function in self._library for node in function.node_def)
        return any(map(ops.is_seeded, self.ops)) or any(
            key in node.attr and node.attr[key].i for node in inner for key in ("seed", "seed2")
        )

    @functools.cached_property
    def may_fail(self) -> bool:
        """False only if no arguments of its static shapes and dtypes can make it raise an error."""
        return failures.may_fail(self.ops, self.inputs if self.takes_chunks else self.inputs[:1])

    @functools.cached_property
    def captures(self) -> dict[str, tf.Operation]:
        """The placeholders that stand for the script's tensors, by the names of those."""
        placeholders = [op for op in self.ops if op.type == "Placeholder"]
        return {op.get_attr(CAPTURE).decode(): op for op in placeholders}

    @functools.cached_property
    def _library(self) -> list[Any]:
        return called_functions(self.ops)

    @functools.cached_property
    def _with_captures_as_inputs(self) -> Function:
        bound = *self.inputs, *(op.outputs[0] for op in self.captures.values())
        return Function(bound, self.outputs, self.effects, self.done)

    @functools.cached_property
    def has_independent_python(self) -> bool:
        """Whether two of its py_funcs could run at once, because neither needs the other."""
        calls = [op for op in self.ops if ops.kind(op) in ops.PYTHON]
        pairs = itertools.pairwise(calls)
        return any(first not in ops.ancestors([second]) for first, second in pairs)

    def call(
        self, arguments: Sequence[tf.Tensor], capture: Callable[[str], Any], overlaps: bool = False
    ) -> list[Any]:
        """Applies the function inside a dataset's function.

        Args:
            arguments: One for each input.
            capture: Finds a tensor of the script by name.
            overlaps: Whether py_funcs may run at once, as in a Session. Otherwise they take turns.
        """
        values = [*arguments, *(tf.identity(capture(name)) for name in self.captures)]
        closed = self._with_captures_as_inputs if self.captures else self
        if not (self.kinds & ops.CONTROL_FLOW or (overlaps and self.has_independent_python)):
            return closed.copy(values)
        # A dataset's function gets automatic control dependencies, which put its stateful ops in
        # one order and break v1 control flow.
        wrapped = tf.compat.v1.wrap_function(lambda *args: closed.copy(args), specs_of(values))
        return wrapped(*values)

    def copy(self, arguments: Sequence[tf.Tensor], edit: Edit | None = None) -> list[tf.Tensor]:
        """Builds the ops anew in the default graph, under the same names, and returns the outputs.

        `edit` may change the NodeDef of each op before it is built.
        """
        given = {t.name: argument for t, argument in zip(self.inputs, arguments, strict=True)}
        graph_def, used = self._edited_graph_def(edit) if edit else self._graph_def
        computed = [tensor.name for tensor in self.outputs if tensor.name not in given]
        results: list[Any] = []
        if graph_def.node:
            wanted = [*computed, *(op.name for op in self.effects)]
            input_map = {name: given[name] for name in used}
            results = graphs.import_nodes(graph_def, input_map, wanted)
        values = given | dict(zip(computed, results, strict=False))
        outputs = [values[tensor.name] for tensor in self.outputs]
        with tf.control_dependencies(results[len(computed) :]):
            return [
                tf.identity(t) if self.effects or t.dtype != t.dtype.base_dtype else t
                for t in outputs
            ]

    def replacing(self, replace: Mapping[str, tf.Tensor]) -> Function:
        """A copy in which the tensors with these names are replaced by others of the same graph.

        The new ops behind a replacement go on reading the original.
        """
        original = set(self.ops)

        def rewire(op: tf.Operation, node: tf.compat.v1.NodeDef) -> None:
            if op in original:
                for index, tensor in enumerate(op.inputs):
                    node.input[index] = replace.get(tensor.name, tensor).name

        outputs = tuple(replace.get(tensor.name, tensor) for tensor in self.outputs)
        extra = tuple(replace.values())
        wider = Function(self.inputs, outputs + extra, self.effects, self.done)
        return Function.trace(
            lambda *args: wider.copy(args, rewire)[: len(outputs)], specs_of(self.inputs)
        )

    @functools.cached_property
    def _graph_def(self) -> tuple[Any, set[str]]:
        return self._edited_graph_def(None)

    def _edited_graph_def(self, edit: Edit | None) -> tuple[Any, set[str]]:
        """The ops as a GraphDef, and the names of the inputs that they read."""
        graph_def = tf.compat.v1.GraphDef()
        read: set[str] = set()
        present = set(self.ops)
        for op in self.ops:
            node = graph_def.node.add()
            graphs.write_node(op, node)
            names = [tensor.name for tensor in op.inputs]
            names += ["^" + c.name for c in op.control_inputs if c in present]
            if names or node.input:
                node.input[:] = names
            node.device = ""
            for key in _PLACEMENT_AND_SHAPES.intersection(node.attr):
                del node.attr[key]
            if edit:
                edit(op, node)
            read.update(node.input if edit else names)
        if self.ops:
            graph_def.versions.CopyFrom(self.ops[0].graph.graph_def_versions)
        graph_def.library.function.extend(self._library)
        return graph_def, read.intersection(tensor.name for tensor in self.inputs)


def placeholders(specs: Specs) -> tuple[tf.Tensor, ...]:
    """One placeholder for each spec, under names that no script uses."""
    return tuple(tf.compat.v1.placeholder(s.dtype, s.shape, "tf1compat_input") for s in specs)


def specs_of(tensors: Iterable[tf.Tensor]) -> Specs:
    """The dtype and static shape of each tensor."""
    return tuple(tf.TensorSpec(tensor.shape, tensor.dtype.base_dtype) for tensor in tensors)


def is_pure(op: tf.Operation) -> bool:
    """Whether the op gives the same results for the same inputs, whenever it runs."""
    return not (graphs.is_stateful(op) or {op.type, *called_types([op])} & _READ_EXTERNAL_STATE)


def called_types(operations: Sequence[tf.Operation]) -> set[str]:
    """The types of the ops inside the functions that these ops call."""
    return {node.op for function in called_functions(operations) for node in function.node_def}


def called_functions(operations: Sequence[tf.Operation]) -> list[Any]:
    """The FunctionDefs that the ops call, directly or not."""
    if not operations or not graphs.has_functions(operations[0].graph):
        return []
    graph, found = operations[0].graph, {}
    pending = [op.node_def for op in operations if op.type != "Const"]
    while pending:
        node = pending.pop()
        names = [node.op]
        for value in node.attr.values():
            names += [value.func.name, *(function.name for function in value.list.func)]
        for name in filter(None, names):
            if name not in found and (definition := graphs.function_definition(graph, name)):
                found[name] = definition
                pending += definition.node_def
    return list(found.values())
