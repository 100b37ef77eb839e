"""The datasets and ops that TensorFlow's public API does not offer."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._tf import private
from tf1compat._tf.iterators import WrappedDataset

ALIGNMENT = 64


def map_dataset(
    dataset: tf.data.Dataset, function: Callable[..., Any], threads: int = 1, inline: bool = True
) -> tf.data.Dataset:
    """`Dataset.map`, in which an OutOfRangeError ends the input, as it ends a queue runner.

    With `inline`, the ops of one element run in one thread, since they are too small to hand
    around. A function that calls others must not: it would wait for the thread that it occupies.
    """
    function = tf.autograph.experimental.do_not_convert(function)
    options = {"use_inter_op_parallelism": not inline, "preserve_cardinality": False}
    if threads == 1:
        return private.lookup("map")(dataset, function, **options)
    return private.lookup("parallel_map")(dataset, function, threads, True, **options)


def tfrecord_dataset(name: tf.Tensor, compression: str) -> tf.data.Dataset:
    """`TFRecordDataset` of one file, without the function that the public class nests in it."""
    return strings_from(
        tf.data.experimental.to_variant(private.lookup("tfrecords")(name, compression))
    )


def strings_from(source: tf.Tensor) -> tf.data.Dataset:
    """The dataset of a file source's op, in a function.

    TensorFlow types the elements of such an op as tensors, and those of all others as tuples. Its
    type inference then logs that the graph is invalid, unless the op gets the usual type.
    """
    usual = tf.data.experimental.to_variant(tf.data.Dataset.from_tensors(""))
    source.op.experimental_set_type(usual.op.node_def.experimental_type)
    return tf.data.experimental.from_variant(source, tf.TensorSpec([], tf.string))


def tfrecord_iterator(name: bytes, compression: str) -> Any:
    """`tf_record_iterator`, without its warning that it is deprecated."""
    return private.lookup("tfrecord_iterator")(name, compression)


def aligned_bytes(size: int) -> np.ndarray:
    """New memory at an address where TensorFlow uses an array in place, without a copy."""
    memory = np.empty(size + ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % ALIGNMENT :][:size]


def ticket_for(value: Any, registry: dict[int, Any], numbers: int = 0) -> np.ndarray:
    """A py_func's result, under which `registry` holds the value for as long as the tensor lives.

    TensorFlow keeps an aligned array instead of copying it. A GeneratorDataset could release the
    value too, but it changes the settings of malloc, which slows the whole process.

    The first entry is the key. So many `numbers` follow it, through which Python can tell ops more.
    """
    ticket = aligned_bytes(8 * (1 + numbers)).view(np.int64)
    ticket[0] = key = id(ticket)
    registry[key] = value
    weakref.finalize(ticket, registry.pop, key).atexit = False
    return ticket


def interleave_without_lookahead(
    dataset: tf.data.Dataset, function: Callable[..., Any], threads: int
) -> tf.data.Dataset:
    """`Dataset.interleave` of datasets with one element, which opens only `threads` at a time."""
    function = tf.autograph.experimental.do_not_convert(function)
    if threads == 1:
        return dataset.flat_map(function)
    limits = {"buffer_output_elements": 2, "prefetch_input_elements": 1}
    return private.lookup("interleave")(
        dataset, function, threads, 2, threads, deterministic=True, **limits
    )


def prefetch_quietly(dataset: tf.data.Dataset, size: int) -> tf.data.Dataset:
    """`Dataset.prefetch`, which hides its input from tf.data's optimizations and options.

    The stock one logs "SEVERE STARVATION" for an element that waits ten seconds, as many do behind
    a slow model. The worker of a parallel interleave reads ahead in the same way.
    """
    only = tf.autograph.experimental.do_not_convert(lambda _: dataset)
    limits = {"buffer_output_elements": size, "prefetch_input_elements": 0}
    return private.lookup("interleave")(
        tf.data.Dataset.range(1), only, 1, 1, 1, deterministic=True, **limits
    )


def in_pool(dataset: tf.data.Dataset, threads: int, shards_ops: bool) -> tf.data.Dataset:
    """The dataset, with a pool of threads that runs its functions and none of later stages."""
    variant, structure = tf.data.experimental.to_variant(dataset), dataset._flat_structure
    if not shards_ops:
        variant = tf.raw_ops.MaxIntraOpParallelismDataset(
            input_dataset=variant, max_intra_op_parallelism=1, **structure
        )
    variant = tf.raw_ops.PrivateThreadPoolDataset(
        input_dataset=variant, num_threads=threads, **structure
    )
    return WrappedDataset(dataset, variant)


def next_in_this_thread(iterator: tf.compat.v1.data.Iterator) -> tuple[tf.Tensor, ...]:
    """`get_next` of flat tuples, without its hand-off to a thread of the op's own."""
    return tuple(
        tf.raw_ops.IteratorGetNextSync(
            iterator=iterator._iterator_resource,
            output_types=iterator.output_types,
            output_shapes=iterator.output_shapes,
        )
    )


def new_variable(value: tf.Tensor) -> tf.Tensor:
    """The handle of a variable that each call of a function makes anew. It dies with the handle."""
    name = private.lookup("anonymous_name")()
    handle = tf.raw_ops.VarHandleOp(dtype=value.dtype, shape=value.shape, shared_name=name)
    tf.raw_ops.AssignVariableOp(resource=handle, value=value)
    return handle


def functional_cond(
    condition: tf.Tensor, if_true: Callable[[], Any], if_false: Callable[[], Any]
) -> Any:
    """`tf.cond` as a single `If` op, even where v1 control flow is switched on."""
    return private.lookup("cond")(condition, if_true, if_false)


def replace_if(condition: tf.Tensor, value: tf.Tensor, other: Callable[[], tf.Tensor]) -> tf.Tensor:
    """`other()` if the condition holds, and otherwise `value`, in a function that may run inline.

    It is a loop of at most one turn. A `While` op runs its body in the calling thread, whereas an
    `If` op would wait for another.
    """
    _, result = private.lookup("while")(
        lambda is_due, _: is_due,
        lambda *_: (tf.constant(False), other()),
        (condition, value),
        back_prop=False,
    )
    loop = next(op for op in reversed(result.graph.get_operations()) if op.type.endswith("While"))
    loop._set_attr("_lower_using_switch_merge", tf.compat.v1.AttrValue(b=False))
    return result
