"""Helpers that turn a computation into a result that JSON can hold."""

import json
import zlib

import numpy as np
import tensorflow as tf


def ramp(*shape):
    return np.sin(np.arange(np.prod(shape))).reshape(shape).astype(np.float32)


def outcome(function, *args, **kwargs):
    """The result, or the name of the exception."""
    try:
        return function(*args, **kwargs)
    except (KeyError, TypeError, ValueError) as error:
        return type(error).__name__


def plain(value):
    """`value` as it would come back from JSON."""
    text = json.dumps(value, default=lambda v: v.decode() if isinstance(v, bytes) else v.tolist())
    return json.loads(text)


def evaluate(fetches):
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.tables_initializer()])
        return session.run(fetches)


def drain(fetches):
    batches = []
    with tf.train.MonitoredSession() as session:
        while True:
            batches.append(plain(session.run(fetches)))
    return sorted(batches, key=json.dumps)


def probe(outputs):
    """The default graph's variables, and its outputs and gradients at fixed weights.

    A variable's value depends on its name and shape alone. Two stacks therefore agree only if each
    could restore the other's checkpoint. The gradients are those of the outputs' sum of sines.
    """
    variables = {variable.op.name: variable for variable in tf.global_variables()}
    floats = [output for output in tf.nest.flatten(outputs) if output.dtype.is_floating]
    weights = tf.trainable_variables()
    gradients = tf.gradients([tf.sin(output) for output in floats], weights) if floats else []
    gradients = {
        weight.op.name: tf.convert_to_tensor(gradient)
        for weight, gradient in zip(weights, gradients)  # noqa: B905 (Python 3.7)
        if gradient is not None
    }
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        session.run(tf.tables_initializer())
        for name, variable in variables.items():
            if variable.dtype.is_floating:
                shape = variable.shape.as_list()
                angles = np.arange(int(np.prod(shape))) + zlib.crc32(name.encode()) % 1000
                value = np.sin(angles).reshape(shape) / 2
                variable.load(np.abs(value) if "variance" in name else value, session)
        values = session.run({"outputs": outputs, "gradients": gradients})
    return {"variables": {name: v.shape.as_list() for name, v in variables.items()}, **values}
