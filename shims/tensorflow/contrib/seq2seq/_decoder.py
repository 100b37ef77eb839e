"""The decoding loop, and the decoder that leaves its choices to a helper."""

from __future__ import annotations

import abc
import collections
import contextlib
from typing import Any

import tensorflow.compat.v1 as tf

from ..rnn._base import check_cell, transpose_batch_time, warn_unused
from ._checks import check_layer
from ._helpers import Helper

__all__ = ["BasicDecoder", "BasicDecoderOutput", "Decoder", "dynamic_decode"]


class Decoder(abc.ABC):
    """What `dynamic_decode` runs. Inputs, outputs and states may be nested."""

    @property
    def batch_size(self) -> Any:
        raise NotImplementedError

    @property
    def output_size(self) -> Any:
        """For each part of a step's output, its shape without the batch."""
        raise NotImplementedError

    @property
    def output_dtype(self) -> Any:
        raise NotImplementedError

    @property
    def tracks_own_finished(self) -> bool:
        """Whether a row that `step` has called finished may later be unfinished, as a beam may."""
        return False

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        """Returns which rows are finished, the first inputs, and the first state."""

    @abc.abstractmethod
    def step(
        self, time: tf.Tensor, inputs: Any, state: Any, name: str | None = None
    ) -> tuple[Any, Any, Any, Any]:
        """Returns the outputs, the next state, the next inputs, and which rows are finished."""

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        """Optionally turns the time-major outputs and the last state into their final form."""
        raise NotImplementedError


class BasicDecoderOutput(collections.namedtuple("BasicDecoderOutput", "rnn_output sample_id")):
    """The cell's output, after any output layer, and what the helper chose from it."""


class BasicDecoder(Decoder):
    """Runs `cell`, and asks `helper` for a sample of each output and for the next input."""

    def __init__(
        self, cell: Any, helper: Helper, initial_state: Any, output_layer: Any = None
    ) -> None:
        check_cell(cell)
        check_layer("output_layer", output_layer)
        if not isinstance(helper, Helper):
            raise TypeError(f"helper must be a Helper, not {helper!r}")
        self._cell = cell
        self._helper = helper
        self._initial_state = initial_state
        self._output_layer = output_layer

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    def _rnn_output_size(self) -> Any:
        return projected_size(self._cell, self._output_layer)

    @property
    def output_size(self) -> BasicDecoderOutput:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> BasicDecoderOutput:
        dtype = tf.nest.flatten(self._initial_state)[0].dtype
        dtypes = tf.nest.map_structure(lambda _: dtype, self._rnn_output_size())
        return BasicDecoderOutput(dtypes, self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        finished, inputs = self._helper.initialize()
        return finished, inputs, self._initial_state

    def step(
        self, time: tf.Tensor, inputs: Any, state: Any, name: str | None = None
    ) -> tuple[Any, Any, Any, Any]:
        with tf.name_scope(name, "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            if self._output_layer is not None:
                outputs = self._output_layer(outputs)
            sample_ids = self._helper.sample(time=time, outputs=outputs, state=state)
            finished, inputs, state = self._helper.next_inputs(
                time=time, outputs=outputs, state=state, sample_ids=sample_ids
            )
        return BasicDecoderOutput(outputs, sample_ids), state, inputs, finished


def projected_size(cell: Any, output_layer: Any) -> Any:
    """The size of the cell's output after the layer, if there is one."""
    if output_layer is None:
        return cell.output_size
    batched = tf.nest.map_structure(tf.TensorShape([None]).concatenate, cell.output_size)
    return tf.nest.map_structure(lambda s: s[1:], output_layer.compute_output_shape(batched))


def dynamic_decode(
    decoder: Decoder,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
    **kwargs: Any,
) -> tuple[Any, Any, tf.Tensor]:
    """Steps `decoder` in a loop of the graph, until all rows are finished.

    Args:
        decoder: What to run.
        output_time_major: Whether time is the first axis of the outputs, or else the second.
        impute_finished: Whether finished rows give zeros and keep their state.
        maximum_iterations: The most steps to take.
        parallel_iterations: As for `tf.while_loop`.
        swap_memory: As for `tf.while_loop`.
        scope: The variable scope. The default is "decoder".
        **kwargs: Not used.

    Returns:
        The outputs of all steps, the last state, and the length of each row.
    """
    if not isinstance(decoder, Decoder):
        raise TypeError(f"decoder must be a Decoder, not {decoder!r}")
    for argument in kwargs:
        warn_unused(dynamic_decode, argument)

    def step(time: Any, history: Any, state: Any, inputs: Any, finished: Any, lengths: Any) -> Any:
        outputs, next_state, next_inputs, ended = decoder.step(time, inputs, state)
        if not decoder.tracks_own_finished:
            ended = tf.logical_or(ended, finished)
        lengths = tf.where(finished, lengths, tf.fill(tf.shape(lengths), time + 1))
        if impute_finished:
            outputs = tf.nest.map_structure(lambda x: _keep(finished, tf.zeros_like(x), x), outputs)
            next_state = tf.nest.map_structure(lambda *x: _keep(finished, *x), state, next_state)
        history = tf.nest.map_structure(lambda array, x: array.write(time, x), history, outputs)
        return time + 1, history, next_state, next_inputs, ended, lengths

    with tf.variable_scope(scope, "decoder"):
        if maximum_iterations is not None:
            maximum_iterations = tf.convert_to_tensor(maximum_iterations, tf.int32)
            maximum_iterations.shape.assert_has_rank(0)
        finished, inputs, state = decoder.initialize()
        lengths = tf.zeros_like(finished, tf.int32)
        _, history, state, _, _, lengths = tf.while_loop(
            lambda _time, _history, _state, _inputs, finished, _lengths: ~tf.reduce_all(finished),
            step,
            (tf.constant(0), _empty_history(decoder), state, inputs, finished, lengths),
            parallel_iterations=parallel_iterations,
            swap_memory=swap_memory,
            maximum_iterations=maximum_iterations,
        )
        outputs = tf.nest.map_structure(lambda array: array.stack(), history)
        with contextlib.suppress(NotImplementedError):
            outputs, state = decoder.finalize(outputs, state, lengths)
        if not output_time_major:
            outputs = tf.nest.map_structure(transpose_batch_time, outputs)
    return outputs, state, lengths


def _empty_history(decoder: Decoder) -> Any:
    """One growing TensorArray for each part of the decoder's output."""
    batch = tf.TensorShape([tf.get_static_value(tf.convert_to_tensor(decoder.batch_size))])

    def array(size: Any, dtype: Any) -> tf.TensorArray:
        # Any other size was never checked, and custom cells often state a wrong one.
        shape = batch.concatenate(size) if isinstance(size, tf.TensorShape) and size.rank else None
        return tf.TensorArray(dtype, size=0, dynamic_size=True, element_shape=shape)

    return tf.nest.map_structure(array, decoder.output_size, decoder.output_dtype)


def _keep(finished: tf.Tensor, old: Any, new: Any) -> Any:
    """`old` in the finished rows and `new` in the others. What has no rows always moves on."""
    if isinstance(old, tf.TensorArray):
        return new
    new.set_shape(old.shape)
    return new if new.shape.rank == 0 else tf.where(finished, old, new)
