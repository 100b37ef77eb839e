"""`to_function`: a TF2 function from a frozen graph, or from a saved graph and its checkpoint."""

from __future__ import annotations

import dataclasses
import difflib
import os
from collections.abc import Iterable, Iterator
from typing import Any

import tensorflow.compat.v2 as tf
from google.protobuf import message, text_format

from tf1compat._diagnostics import log
from tf1compat._migrate.model.checkpoints import Checkpoint, Entry, Path, listing
from tf1compat._migrate.model.subgraph import TABLE_INITIALIZERS, Subgraph, eager_table, spec_of
from tf1compat._migrate.model.tracing import require_eager
from tf1compat._tf import graph_defs
from tf1compat.shims._core import deprecations

v1 = tf.compat.v1


def function_of(path: Path, inputs: Any, outputs: Any, checkpoint: Path | None) -> tf.Module:
    """Loads the part of the graph between the named tensors. See `tf1compat.to_function`."""
    require_eager("to_function")
    path = os.fspath(path)
    saved = _read(path)
    inputs = tuple(inputs) if isinstance(inputs, list | tuple) else (inputs,)
    tensors, results = _import(saved.graph_def, (inputs, outputs))
    fed, wanted = tf.nest.flatten(tensors), tf.nest.flatten(results)
    if not wanted or len({tensor.name for tensor in fed}) < len(fed):
        raise ValueError("outputs must name at least one tensor, and inputs none twice.")
    part = Subgraph(fed, wanted)
    if unfed := part.unfed():
        raise ValueError(listing("The outputs also need these. Add them to `inputs`:", unfed))
    for name in part.unread():
        log.warn_once(f"the outputs from {path!r} do not depend on the input {name!r}.")

    resources = _variables(part.variables, saved, path, checkpoint)
    resources |= {op.name: eager_table(op) for op in part.tables}
    call = part.function(resources)

    @tf.function(input_signature=tf.nest.map_structure(spec_of, tensors), autograph=False)
    def run(*arguments: Any) -> Any:
        return tf.nest.pack_sequence_as(outputs, call(*tf.nest.flatten(arguments)))

    return _Function(run, list(resources.values()))


class _Function(tf.Module):
    """A `tf.function` together with its variables, so that `tf.saved_model.save` takes it."""

    def __init__(self, run: Any, resources: list[Any]) -> None:
        super().__init__(name="tf1_function")
        # Python calls the class's method, and a SavedModel keeps the instance's.
        self.__dict__["__call__"] = run
        self._resources = resources

    def __call__(self, *inputs: Any) -> Any:
        return self.__dict__["__call__"](*inputs)


def _read(path: str) -> tf.compat.v1.MetaGraphDef:
    if tf.io.gfile.isdir(path) or os.path.basename(path).startswith("saved_model.pb"):
        raise ValueError(
            f"{path!r} is no graph file. Pass a .meta, .pb or .pbtxt file; a SavedModel opens with "
            "tf.saved_model.load."
        )
    if not tf.io.gfile.exists(path):
        remedy = f" Pass {path + '.meta'!r}." if tf.io.gfile.exists(f"{path}.meta") else ""
        raise FileNotFoundError(f"There is no file {path!r}.{remedy}")
    with tf.io.gfile.GFile(path, "rb") as file:
        contents, saved = file.read(), v1.MetaGraphDef()
    try:
        if path.endswith(".pbtxt"):
            text_format.Parse(contents, saved.graph_def)
        else:
            (saved if path.endswith(".meta") else saved.graph_def).ParseFromString(contents)
    except (message.DecodeError, text_format.ParseError, UnicodeDecodeError) as error:
        raise ValueError(
            f"{path!r} cannot be read. A .meta file must hold a meta graph, a .pbtxt file a graph "
            f"as text, and any other a binary graph. {error}"
        ) from None
    return saved


def _import(graph_def: tf.compat.v1.GraphDef, names: Any) -> Any:
    """The named tensors, in a graph without the readers and other ops that they do not need."""
    nodes = {node.name: node for node in graph_def.node}
    roots = [_node_name(name, nodes) for name in tf.nest.flatten(names)]
    with deprecations.silenced():
        needed = {node.name for node in v1.graph_util.extract_sub_graph(graph_def, roots).node}
        fills = [node for node in nodes.values() if node.op.startswith(TABLE_INITIALIZERS)]
        roots += [node.name for node in fills if node.input[0] in needed]
        graph_def = v1.graph_util.extract_sub_graph(graph_def, roots)
    with tf.Graph().as_default() as graph:
        tf.graph_util.import_graph_def(graph_def, name="")
    return tf.nest.map_structure(lambda name: _tensor(graph, name), names)


def _tensor(graph: tf.Graph, name: str) -> tf.Tensor:
    try:
        return graph.get_tensor_by_name(name if ":" in name else f"{name}:0")
    except KeyError as error:
        raise ValueError(f"inputs and outputs must be tensors. {error.args[0]}") from None


def _node_name(name: Any, nodes: Iterable[str]) -> str:
    if not isinstance(name, str):
        raise TypeError(f"inputs and outputs are names of tensors, like 'logits:0', not {name!r}.")
    node = name.partition(":")[0]
    if node not in nodes:
        near = ", ".join(map(repr, difflib.get_close_matches(node, nodes, cutoff=0.4))) or "none"
        raise ValueError(f"The graph has no op {node!r}. Similar names: {near}.")
    return node


def _variables(
    needed: list[tf.Operation], saved: tf.compat.v1.MetaGraphDef, path: str, checkpoint: Path | None
) -> dict[str, tf.Variable]:
    if not needed:
        if checkpoint is not None:
            raise ValueError(
                f"The outputs need no variable of {path!r}, so leave out `checkpoint`."
            )
        return {}
    if checkpoint is None and not path.endswith(".meta"):
        raise ValueError(f"{path!r} is not frozen: pass a `checkpoint` for '{needed[0].name}'.")
    definitions = graph_defs.variables_in(saved, v1.GraphKeys.GLOBAL_VARIABLES)
    trainable = graph_defs.variables_in(saved, v1.GraphKeys.TRAINABLE_VARIABLES)
    keys, entries = dict(_saver_keys(saved)), {}
    for op in needed:
        entry = Entry(op.name, tf.TensorShape(op.get_attr("shape")), op.get_attr("dtype"))
        if op.name in definitions:
            entry = entry.within(definitions[op.name].save_slice_info_def)
        entries[op.name] = dataclasses.replace(entry, key=keys.get(op.name, entry.key))
    values = Checkpoint(checkpoint or path).values(entries)
    return {
        name: tf.Variable(value, name in trainable, name=name, dtype=entries[name].dtype)
        for name, value in values.items()
    }


def _saver_keys(saved: tf.compat.v1.MetaGraphDef) -> Iterator[tuple[str, str]]:
    """Each variable of the graph's Saver, with the key that the Saver gives it."""
    nodes = {node.name: node for node in saved.graph_def.node}
    pending = [saved.saver_def.restore_op_name] if saved.saver_def.restore_op_name else []
    while pending:
        node = nodes[pending.pop().lstrip("^")]
        if node.op == "NoOp":
            pending += node.input
        elif node.op in ("Assign", "AssignVariableOp"):
            name, _, index = node.input[1].partition(":")
            while nodes[name].op == "Identity":
                name, _, index = nodes[name].input[0].partition(":")
            if nodes[name].op in ("RestoreV2", "RestoreSlice"):
                keys = tf.make_ndarray(nodes[nodes[name].input[1]].attr["value"].tensor)
                yield node.input[0], keys.flat[int(index or 0)].decode()
