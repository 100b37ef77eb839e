"""Turns the part of a TF1 graph between some inputs and outputs into a TF2 function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops, tables
from tf1compat._migrate.model import ref_variables, removed_ops
from tf1compat._migrate.model.custom_gradients import Gradient
from tf1compat._tf import graph_defs

v1 = tf.compat.v1

_INPUT_OPS = ops.CONSUMERS | ops.ITERATOR_READS | {"Placeholder"}
TABLE_INITIALIZERS = ("InitializeTable", "LookupTableImport")


class Subgraph:
    """The ops that some outputs and updates need, given the inputs.

    Attributes:
        variables: The variable ops among them.
        tables: The table ops among them.
    """

    def __init__(
        self,
        inputs: Sequence[tf.Tensor],
        outputs: Sequence[tf.Tensor],
        updates: Sequence[tf.Operation] = (),
        gradients: Mapping[tf.Operation, Gradient] | None = None,
    ) -> None:
        self._graph, self._gradients = outputs[0].graph, gradients or {}
        self._inputs = {tensor.name: tensor for tensor in inputs}
        self._cut = {tensor.op for tensor in inputs}
        with self._graph.as_default(), tf.control_dependencies(updates):
            self._outputs = list(map(_final_value, outputs))
        self._ops = ops.ancestors((output.op for output in self._outputs), self._needs)
        self.variables = [op for op in self._ops if ops.kind(op) in ops.VARIABLES]
        self.tables = [op for op in self._ops if ops.kind(op) in ops.TABLES]

    def unfed(self) -> list[str]:
        """The placeholders and batch tensors that the outputs need, and that are no inputs."""
        used = {tensor.name: tensor for op in self._ops for tensor in op.inputs}
        return [
            f"{name} ({ops.kind(tensor.op)})"
            for name, tensor in used.items()
            if ops.kind(tensor.op) in _INPUT_OPS and name not in self._inputs
        ]

    def unread(self) -> list[str]:
        """The inputs on which nothing depends."""
        used = {tensor.name for op in self._ops for tensor in op.inputs}
        return [name for name in self._inputs if name not in used]

    def function(self, resources: Mapping[str, Any]) -> Callable[..., list[tf.Tensor]]:
        """The function from the inputs to the outputs.

        Args:
            resources: By op name, the eager variable or table for each of the graph's.
        """
        names = [*self._inputs, *(op.outputs[0].name for op in self.variables + self.tables)]
        arguments = {name: f"tf1compat_input_{number}" for number, name in enumerate(names)}
        graph_def = self._graph_def(arguments)
        copies: dict[tf.Operation, list[tf.Tensor]] = {}
        for op, node in _nodes_of(self._gradients, graph_def):
            self._gradients[op].attach(node, copies.setdefault(op, []))

        def call(*inputs: tf.Tensor) -> list[tf.Tensor]:
            handles = [_handle(resources[op.name]) for op in self.variables + self.tables]
            values = dict(zip(arguments.values(), [*inputs, *handles], strict=True))
            for name, value in values.items():
                node = graph_def.node.add(name=name, op="Placeholder")
                node.attr["dtype"].type = value.dtype.as_datatype_enum
            outputs = [output.name for output in self._outputs]
            results = tf.graph_util.import_graph_def(graph_def, values, outputs, name="")
            find = v1.get_default_graph().get_tensor_by_name
            for op, found in copies.items():
                kept = [tensor.name for tensor in self._gradients[op].kept]
                found += [values[arguments[x]] if x in arguments else find(x) for x in kept]
            return results

        # `tf.function` would add control dependencies, which v1 conds and loops cannot take.
        function = v1.wrap_function(call, list(map(spec_of, self._inputs.values())))
        function.tf1_graph = self._graph  # It keeps the py_funcs alive.
        return function

    def _needs(self, op: tf.Operation) -> Iterator[tf.Operation]:
        if ops.kind(op) not in _INPUT_OPS:
            yield from (tensor.op for tensor in op.inputs if tensor.name not in self._inputs)
            yield from (other for other in op.control_inputs if other not in self._cut)
        if op in self._gradients:
            yield from (x.op for x in self._gradients[op].kept if x.name not in self._inputs)

    def _graph_def(self, arguments: Mapping[str, str]) -> tf.compat.v1.GraphDef:
        whole = self._graph.as_graph_def()
        graph_def = v1.GraphDef(versions=whole.versions, library=whole.library)
        resources = {*self.variables, *self.tables}
        for op in self._ops:
            if op in resources:
                continue
            node = v1.NodeDef(name=op.name, op=op.type)
            for key, value in op.node_def.attr.items():
                if key not in ("_class", "_output_shapes"):
                    node.attr[key].CopyFrom(value)
            node.input.extend(arguments.get(tensor.name, tensor.name) for tensor in op.inputs)
            waits_for = [c for c in op.control_inputs if c not in self._cut | resources]
            node.input.extend(f"^{other.name}" for other in waits_for)
            for part in ref_variables.on_resources(op, node, self._inputs):
                graph_def.node.extend(removed_ops.replaced(part))
        # Two graphs may give one name to different functions, such as those of their input.
        used = graph_defs.functions_used(graph_def.node, graph_def.library)
        graph_defs.keep_functions(graph_def, used)
        return graph_def


def spec_of(tensor: tf.Tensor) -> tf.TensorSpec:
    """What an input accepts."""
    return tf.TensorSpec(tensor.shape, tensor.dtype.base_dtype)


def eager_table(op: tf.Operation) -> tf.lookup.StaticHashTable:
    """A table with the contents that the graph's initializer gives this one."""
    fills = [user for user in ops.users(op) if user.type.startswith(TABLE_INITIALIZERS)]
    if not tables.is_static(op) or not fills:
        raise ValueError(f"The model needs table '{op.name}', which no initializer fills.")
    with cpu_session(op.graph) as session:
        session.run(fills[0])
        keys, values = session.run(tables.contents(op))
    return tables.eager_copy(op, keys, values)


def cpu_session(graph: tf.Graph) -> tf.compat.v1.Session:
    """A Session that leaves the GPUs to TF2, whichever devices the graph names."""
    config = v1.ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True)
    return v1.Session(graph=graph, config=config)


def _nodes_of(
    operations: Iterable[tf.Operation], graph_def: tf.compat.v1.GraphDef
) -> list[tuple[tf.Operation, tf.compat.v1.NodeDef]]:
    by_name = {op.name: op for op in operations}
    return [(by_name[node.name], node) for node in graph_def.node if node.name in by_name]


def _final_value(tensor: tf.Tensor) -> tf.Tensor:
    if tensor.op.type == "VarHandleOp":
        return tf.raw_ops.ReadVariableOp(resource=tensor, dtype=tensor.op.get_attr("dtype"))
    return tf.identity(tensor)


def _handle(resource: Any) -> tf.Tensor:
    if not isinstance(resource, tf.Variable):
        return tf.identity(resource.resource_handle)
    resource.read_value()  # This is what makes a GradientTape watch the variable.
    return tf.compat.v1.get_default_graph().capture(resource.handle)
