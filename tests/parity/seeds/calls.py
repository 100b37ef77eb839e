"""Measures each call in `calls.txt` by the op seeds that it gets and leaves behind.

This file also runs on TensorFlow 1.15 and Python 3.7, where an op seed is the number of ops so far.
"""

from pathlib import Path

import numpy as np
import tensorflow as tf


def _read_calls():
    """For each heading, its calls, each with its remark on where the count "differs"."""
    sections = {}
    for line in filter(None, Path(__file__).with_suffix(".txt").read_text().splitlines()):
        call, _, remark = line.partition("# ")
        if call:
            sections[list(sections)[-1]][call.strip()] = remark
        else:
            sections[remark] = {}
    return sections


SECTIONS = _read_calls()


def _in_cond(build):
    def branch():
        build()
        return tf.no_op()

    tf.cond(tf.placeholder(tf.bool, []), branch, tf.no_op)


def _in_loop(build):
    def body(index):
        build()
        return index

    tf.while_loop(lambda index: index < 1, body, [0])


def _in_function(build):
    def refuse(*args, **kwargs):
        raise ValueError("Today's TensorFlow makes no variables in a dataset's function.")

    def step(row):
        with tf.variable_creator_scope(refuse):
            build()
        return row

    tf.data.Dataset.range(1).map(tf.autograph.experimental.do_not_convert(step))


# The batch size, the side of a picture, and what the call is built in.
SETTINGS = {
    "known sizes": (2, 8, None),
    "large": (300, 20, None),
    "no batch size": (None, 8, None),
    "no sizes": (None, None, None),
    "cond": (2, 8, _in_cond),
    "loop": (None, None, _in_loop),
    "function": (2, None, _in_function),
}


def _inputs(names, batch, side):
    placeholders = {
        "x": (tf.float32, [batch, 4]),
        "y": (tf.float32, [batch, 4]),
        "labels": (tf.int32, [batch]),
        "sequence": (tf.float32, [batch, 3, 4]),
        "images": (tf.float32, [batch, side, side, 3]),
        "image": (tf.float32, [side, side, 3]),
        "pixels": (tf.uint8, [side, side, 3]),
        "text": (tf.string, []),
        "keep": (tf.float32, []),
        "training": (tf.bool, []),
    }
    variables = {
        "weights": np.ones([4, 4], np.float32),
        "filters": np.ones([3, 3, 3, 3], np.float32),
        "bias": np.ones([4], np.float32),
        "step": 0,
    }
    made = {name: tf.placeholder(*spec) for name, spec in placeholders.items() if name in names}
    for name in filter(names.__contains__, variables):
        made[name] = tf.Variable(variables[name], trainable=name != "step")
    return made


def _names_in(code):
    inner = [_names_in(constant) for constant in code.co_consts if hasattr(constant, "co_names")]
    return set(code.co_names).union(*inner)


def next_seed():
    return tf.get_seed(None)[1]


def op_seeds(ops):
    """The op seeds of the random ops among these."""
    return [op.get_attr("seed2") for op in ops if any(a.name == "seed2" for a in op.op_def.attr)]


def measure(call, setting, with_gradient=True):
    """The ops of the call, the places of its random ops among them, and the ops of its gradient."""
    batch, side, context = SETTINGS[setting]
    code = compile(call, "calls.txt", "eval")
    modules = {"np": np, "tf": tf, "cells": tf.nn.rnn_cell}
    modules.update(slim=tf.contrib.slim, layers=tf.contrib.layers)
    measured = []

    def build():
        graph = tf.get_default_graph()
        start, first = next_seed(), len(graph.get_operations())
        result = eval(code, {**modules, **inputs})
        seeds = [] if "seed=" in call else op_seeds(graph.get_operations()[first:])
        measured.extend([next_seed() - start, [seed - start for seed in seeds]])
        return result

    with tf.Graph().as_default():
        tf.set_random_seed(1)
        inputs = _inputs(_names_in(code), batch, side)
        if context:
            context(build)
        else:
            result = build()
            if with_gradient:
                measured.append(_gradient_ops(result, inputs))
    return measured


def _gradient_ops(result, inputs):
    def floats(values):
        return [v for v in values if isinstance(v, tf.Tensor) and v.dtype.is_floating]

    outputs = floats(tf.nest.flatten(result))
    sources = floats(inputs[name] for name in inputs if name != "keep") + tf.trainable_variables()
    if not outputs or not sources or tf.get_collection(tf.GraphKeys.TRAIN_OP):
        return 0
    incoming = [tf.placeholder(output.dtype, output.shape) for output in outputs]
    start = next_seed()
    try:
        tf.gradients(outputs, sources, incoming, gate_gradients=True)
    except LookupError:
        return None
    return next_seed() - start
