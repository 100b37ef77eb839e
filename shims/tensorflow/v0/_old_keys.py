"""Matches the keys that a Saver misses with those that early TF1 wrote for the same variables."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Mapping

import tensorflow.compat.v1 as tf

# Parts of old keys, in lower case and without underscores, and what stands there today.
_SYNONYMS = {
    "linear": "",
    "matrix": "kernel",
    "weights": "kernel",
    "w0": "kernel",
    "biases": "bias",
    "b": "bias",
    "wp0": "projection/kernel",
    "birnn": "bidirectionalrnn",
    "birnnfw": "bidirectionalrnn/fw",
    "birnnbw": "bidirectionalrnn/bw",
    "lstmblockcell": "lstmcell",
    "lstmblockwrapper": "lstmfusedcell",
}
_KERAS_CELL = re.compile(r"/(lstm|gru|simple_rnn)_cell(_\d+)?(?=/((recurrent_)?kernel|bias)(/|$))")


def advice(saver: tf.train.Saver, graph: tf.Graph, path: str) -> str:
    """What to tell the user whose `saver` failed on the checkpoint at `path`. It may be empty."""
    try:
        stored = dict(tf.train.list_variables(path))
    except tf.errors.OpError:
        return ""
    variables = {v.op.name: v for v in graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)}
    wanted: dict[str, list[str]] = collections.defaultdict(list)
    for key, name in _restored(graph.get_operation_by_name(saver.saver_def.restore_op_name)):
        if name in variables:
            wanted[key].append(name)

    unused = collections.defaultdict(list)
    for key in stored.keys() - wanted.keys():
        unused[_normalize(key)].append(key)
    old_keys, absent = {}, []
    for key in sorted(wanted.keys() - stored.keys()):
        # The parts of a partitioned variable are smaller than what is stored.
        shape = variables[key].shape if key in variables else tf.TensorShape(None)
        candidates = unused[_normalize(key)] or unused[_normalize(_KERAS_CELL.sub("", key))]
        matches = [old for old in candidates if shape.is_compatible_with(stored[old])]
        if len(matches) == 1:
            old_keys[key] = matches[0]
        else:
            absent.append(key)
    if not old_keys:
        return ""

    if not absent and wanted == {name: [name] for name in variables}:
        code = _saver_of_all(old_keys)
    else:
        code = _saver_of({old_keys.get(k, k): v for k, v in wanted.items() if k not in absent})
    new, old = next(iter(old_keys.items()))
    rest = f", except for {', '.join(map(repr, absent))}, which it lacks" if absent else ""
    is_keras = old == _KERAS_CELL.sub("", new)
    makers = "In TF1, Keras' recurrent layers" if is_keras else "Before TF 1.2, RNN cells"
    return (
        f"The checkpoint has {old!r} in place of {new!r}. {makers} gave their "
        f"variables such names. This Saver loads it{rest}: [old-variable-names]\n\n"
        + "".join(f"    {line}\n" for line in code)
    )


def _restored(op: tf.Operation) -> Iterator[tuple[str, str]]:
    """Each key that a Saver's restore op reads straight into a variable, and that variable."""
    for dependency in op.control_inputs if op.type == "NoOp" else ():
        yield from _restored(dependency)
    if op.type in ("Assign", "AssignVariableOp"):
        variable, value = op.inputs
        while value.op.type == "Identity":
            (value,) = value.op.inputs
        if value.op.type == "RestoreV2":
            keys = tf.get_static_value(value.op.inputs[1])
            yield keys[value.value_index].decode(), variable.op.name


def _normalize(key: str) -> str:
    """A form of the key that is the same in every release."""
    parts = key.lower().replace("_", "").split("/")
    # A wrapper's scope did not enclose the cell inside it.
    kept = [
        _SYNONYMS.get(part, part)
        for index, part in enumerate(parts)
        if part in _SYNONYMS or not (part.endswith("wrapper") and "cell" in "/".join(parts[index:]))
    ]
    return "/".join(filter(None, kept))


def _saver_of_all(old_keys: Mapping[str, str]) -> list[str]:
    return [
        "old = {",
        *(f"    {new!r}: {old!r}," for new, old in old_keys.items()),
        "}",
        "saver = tf.train.Saver({old.get(v.op.name, v.op.name): v for v in tf.global_variables()})",
    ]


def _saver_of(names_by_key: Mapping[str, list[str]]) -> list[str]:
    lines = ["v = {v.op.name: v for v in tf.global_variables()}", "saver = tf.train.Saver({"]
    for key, names in sorted(names_by_key.items()):
        parts = ", ".join(f"v[{name!r}]" for name in names)
        lines.append(f"    {key!r}: {f'[{parts}]' if names[1:] else parts},")
    return [*lines, "})"]
