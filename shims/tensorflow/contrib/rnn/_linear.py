"""The linear maps inside cells, with their variables in the current scope."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf


class Linear:
    """`concat(args) @ kernel + bias`, for matrices as wide as the `args` that it is made with."""

    def __init__(
        self,
        args: Any,
        output_size: int,
        build_bias: bool,
        bias_initializer: Any = None,
        kernel_initializer: Any = None,
    ) -> None:
        matrices = [] if args is None else tf.nest.flatten(args)
        shapes = [matrix.shape for matrix in matrices]
        if not shapes or any(shape.rank != 2 or shape.as_list()[1] is None for shape in shapes):
            raise ValueError(f"a projection needs 2-D inputs of known width, not shapes {shapes}")
        input_size, dtype = sum(shape.as_list()[1] for shape in shapes), matrices[0].dtype
        self._build_bias = build_bias
        self._weights = tf.get_variable(
            "kernel", [input_size, output_size], dtype, kernel_initializer
        )
        if build_bias:
            initializer = tf.zeros_initializer() if bias_initializer is None else bias_initializer
            with tf.variable_scope(tf.get_variable_scope(), auxiliary_name_scope=False) as scope:
                scope.set_partitioner(None)
                self._biases = tf.get_variable("bias", [output_size], dtype, initializer)

    def __call__(self, args: Any) -> tf.Tensor:
        matrices = tf.nest.flatten(args)
        outputs = tf.matmul(tf.concat(matrices, 1) if matrices[1:] else matrices[0], self._weights)
        return tf.nn.bias_add(outputs, self._biases) if self._build_bias else outputs


def linear(
    args: Any,
    output_size: int,
    bias: bool,
    bias_initializer: Any = None,
    kernel_initializer: Any = None,
) -> tf.Tensor:
    """`concat(args) @ kernel + bias`.

    Args:
        args: A matrix, or a list of matrices with the same number of rows.
        output_size: The width of the result.
        bias: Whether to add a bias.
        bias_initializer: The default is zeros. A number is taken as `bias_start`, which stood in
            this place up to TF 1.1.
        kernel_initializer: The default is that of the scope.
    """
    if isinstance(bias_initializer, int | float):
        bias_initializer = tf.constant_initializer(bias_initializer)
    return Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)


def sharded_kernel(name: str, rows: int, columns: int, dtype: tf.DType, shards: int) -> tf.Tensor:
    """A matrix whose rows are spread over the variables `name_0`, `name_1` and so on."""
    if not 1 <= shards <= rows:
        raise ValueError(f"{name} has {rows} rows, which do not make {shards} shards")
    size, longer = divmod(rows, shards)
    parts = [
        tf.get_variable(f"{name}_{index}", [size + (index < longer), columns], dtype)
        for index in range(shards)
    ]
    return tf.concat(parts, 0) if shards > 1 else parts[0]
