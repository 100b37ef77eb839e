"""Helpers, which choose a `BasicDecoder`'s next input: the true one, or one from its output."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf

from ..rnn._base import transpose_batch_time
from ._checks import as_embedding_fn, as_tensor
from ._sampling import categorical_sample

__all__ = [
    "CustomHelper",
    "GreedyEmbeddingHelper",
    "Helper",
    "InferenceHelper",
    "SampleEmbeddingHelper",
    "ScheduledEmbeddingTrainingHelper",
    "ScheduledOutputTrainingHelper",
    "TrainingHelper",
]

# Which rows are finished, the next inputs, and the next state.
Next = tuple[tf.Tensor, Any, Any]


class Helper(abc.ABC):
    """The interface of a helper."""

    @property
    @abc.abstractmethod
    def batch_size(self) -> Any:
        """The number of rows, as a scalar tensor."""

    # TF 1.15 required the next two, which helpers written for early releases lack.
    @property
    def sample_ids_shape(self) -> tf.TensorShape:
        """The shape of one row's sample."""
        return tf.TensorShape([])

    @property
    def sample_ids_dtype(self) -> tf.DType:
        return tf.int32

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        """Returns which rows are finished, and the first inputs."""

    @abc.abstractmethod
    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        """Returns what is chosen from a step's outputs."""

    @abc.abstractmethod
    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        """Returns which rows are finished, the next inputs, and the next state."""


class _Helper(Helper):
    """A helper whose sizes are attributes."""

    _batch_size: Any = None
    _sample_ids_shape = tf.TensorShape([])
    _sample_ids_dtype = tf.int32

    @property
    def batch_size(self) -> Any:
        if self._batch_size is None:
            raise ValueError("batch_size is not known until initialize() has been called")
        return self._batch_size

    @property
    def sample_ids_shape(self) -> tf.TensorShape:
        return self._sample_ids_shape

    @property
    def sample_ids_dtype(self) -> tf.DType:
        return self._sample_ids_dtype


class CustomHelper(_Helper):
    """A helper made of one function for each method."""

    def __init__(
        self,
        initialize_fn: Callable[[], tuple[tf.Tensor, Any]],
        sample_fn: Callable[..., tf.Tensor],
        next_inputs_fn: Callable[..., Next],
        sample_ids_shape: Any = None,
        sample_ids_dtype: tf.DType | None = None,
    ) -> None:
        self._initialize_fn = initialize_fn
        self._sample_fn = sample_fn
        self._next_inputs_fn = next_inputs_fn
        self._sample_ids_shape = tf.TensorShape(sample_ids_shape or [])
        self._sample_ids_dtype = sample_ids_dtype or tf.int32

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        with tf.name_scope(name, "CustomHelperInitialize"):
            finished, inputs = self._initialize_fn()
            self._batch_size = tf.size(finished)
            return finished, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        with tf.name_scope(name, "CustomHelperSample"):
            return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        with tf.name_scope(name, "CustomHelperNextInputs"):
            return self._next_inputs_fn(
                time=time, outputs=outputs, state=state, sample_ids=sample_ids
            )


class TrainingHelper(_Helper):
    """Feeds the given inputs, each row up to its length. Its samples are the best symbols."""

    def __init__(
        self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None
    ) -> None:
        with tf.name_scope(name, "TrainingHelper", [inputs, sequence_length]):
            self._inputs = tf.convert_to_tensor(inputs, name="inputs")
            self._sequence_length = as_tensor("sequence_length", sequence_length, 1)
            steps = self._inputs if time_major else transpose_batch_time(self._inputs)
            self._input_tas = _unstack_ta(steps)
            self._zero_inputs = tf.zeros_like(steps[0])
            self._batch_size = tf.size(self._sequence_length)

    @property
    def inputs(self) -> tf.Tensor:
        return self._inputs

    @property
    def sequence_length(self) -> tf.Tensor:
        return self._sequence_length

    def _read(self, time: Any) -> tuple[tf.Tensor, tf.Tensor]:
        finished = time >= self._sequence_length
        inputs = _unless_done(finished, self._zero_inputs, lambda: self._input_tas.read(time))
        return finished, inputs

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        with tf.name_scope(name, "TrainingHelperInitialize"):
            return self._read(0)

    def sample(  # type: ignore[override]
        self, time: Any, outputs: Any, name: str | None = None, **unused_kwargs: Any
    ) -> tf.Tensor:
        with tf.name_scope(name, "TrainingHelperSample"):
            return tf.argmax(outputs, -1, output_type=tf.int32)

    def next_inputs(  # type: ignore[override]
        self, time: Any, outputs: Any, state: Any, name: str | None = None, **unused_kwargs: Any
    ) -> Next:
        with tf.name_scope(name, "TrainingHelperNextInputs"):
            return *self._read(time + 1), state


class ScheduledEmbeddingTrainingHelper(TrainingHelper):
    """Feeds some rows a symbol drawn from their output (Bengio et al., 2015).

    The sample is -1 in the rows that get the true input.
    """

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, time_major, name)
        self._embedding_fn = as_embedding_fn(embedding)
        self._sampling_probability = _as_probability(sampling_probability)
        self._seed, self._scheduling_seed = seed, scheduling_seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:  # type: ignore[override]
        with tf.name_scope(name, "ScheduledEmbeddingTrainingHelperSample"):
            chosen = _choose_rows(
                self._sampling_probability, self.batch_size, self._scheduling_seed
            )
            symbols = categorical_sample(outputs, seed=self._seed)
            return tf.where(chosen, symbols, tf.fill([self.batch_size], -1))

    def next_inputs(  # type: ignore[override]
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        with tf.name_scope(name, "ScheduledEmbeddingTrainingHelperNextInputs"):
            finished, true_inputs = self._read(time + 1)

            def mix() -> tf.Tensor:
                rows = tf.where(sample_ids >= 0)
                embedded = self._embedding_fn(tf.gather_nd(sample_ids, rows))
                return tf.tensor_scatter_nd_update(true_inputs, rows, embedded)

            return finished, _unless_done(finished, true_inputs, mix), state


class ScheduledOutputTrainingHelper(TrainingHelper):
    """Feeds some rows their own output, through `next_inputs_fn`. The sample is 1 in those rows.

    `auxiliary_inputs` are appended to the input of every row.
    """

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        next_inputs_fn: Callable[[tf.Tensor], tf.Tensor] | None = None,
        auxiliary_inputs: Any = None,
        name: str | None = None,
    ) -> None:
        self._auxiliary_input_tas = None
        if auxiliary_inputs is not None:
            steps = tf.convert_to_tensor(auxiliary_inputs)
            inputs = tf.concat([inputs, steps], -1)
            steps = steps if time_major else transpose_batch_time(steps)
            self._auxiliary_input_tas = _unstack_ta(steps)
        super().__init__(inputs, sequence_length, time_major, name)
        self._sampling_probability = _as_probability(sampling_probability)
        self._seed = seed
        self._next_inputs_fn = next_inputs_fn

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:  # type: ignore[override]
        with tf.name_scope(name, "ScheduledOutputTrainingHelperSample"):
            chosen = _choose_rows(self._sampling_probability, self.batch_size, self._seed)
            return tf.cast(chosen, tf.int32)

    def next_inputs(  # type: ignore[override]
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        with tf.name_scope(name, "ScheduledOutputTrainingHelperNextInputs"):
            finished, true_inputs = self._read(time + 1)
            # Under a `cond`, TensorFlow cannot differentiate a `gather_nd` by int64 indices.
            rows = tf.cast(tf.where(tf.cast(sample_ids, tf.bool)), tf.int32)

            def mix() -> tf.Tensor:
                fed = tf.gather_nd(outputs, rows)
                if self._next_inputs_fn is not None:
                    fed = self._next_inputs_fn(fed)
                if self._auxiliary_input_tas is not None:
                    auxiliary = self._auxiliary_input_tas.read(time + 1)
                    fed = tf.concat([fed, tf.gather_nd(auxiliary, rows)], -1)
                return tf.tensor_scatter_nd_update(true_inputs, rows, fed)

            is_unchanged = finished | tf.equal(tf.size(rows), 0)
            return finished, _unless_done(is_unchanged, true_inputs, mix), state


class GreedyEmbeddingHelper(_Helper):
    """Feeds each row the embedding of its best symbol, until that is `end_token`."""

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = as_embedding_fn(embedding)
        self._start_tokens = as_tensor("start_tokens", start_tokens, 1, tf.int32)
        self._end_token = as_tensor("end_token", end_token, 0, tf.int32)
        self._batch_size = tf.size(self._start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        return tf.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        return tf.argmax(_as_logits(outputs), -1, name, output_type=tf.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        finished = tf.equal(sample_ids, self._end_token, name)
        inputs = _unless_done(finished, self._start_inputs, lambda: self._embedding_fn(sample_ids))
        return finished, inputs, state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """`GreedyEmbeddingHelper` with symbols drawn from the softmax of the outputs."""

    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature = softmax_temperature
        self._seed = seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        with tf.name_scope(name, "SampleEmbeddingHelperSample"):
            logits = _as_logits(outputs)
            if self._softmax_temperature is not None:
                logits /= self._softmax_temperature
            return categorical_sample(logits, seed=self._seed)


class InferenceHelper(_Helper):
    """Feeds each row `next_inputs_fn(sample_fn(outputs))`, until `end_fn` of that sample holds."""

    def __init__(
        self,
        sample_fn: Callable[[Any], tf.Tensor],
        sample_shape: Any,
        sample_dtype: tf.DType,
        start_inputs: Any,
        end_fn: Callable[[tf.Tensor], tf.Tensor],
        next_inputs_fn: Callable[[tf.Tensor], Any] | None = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn
        self._sample_ids_shape, self._sample_ids_dtype = tf.TensorShape(sample_shape), sample_dtype
        self._start_inputs = tf.convert_to_tensor(start_inputs, name="start_inputs")
        self._batch_size = tf.shape(self._start_inputs)[0]

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        return tf.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        return self._sample_fn(outputs)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        inputs = sample_ids if self._next_inputs_fn is None else self._next_inputs_fn(sample_ids)
        return self._end_fn(sample_ids), inputs, state


def _unstack_ta(inp: tf.Tensor) -> tf.TensorArray:
    return tf.TensorArray(inp.dtype, tf.shape(inp)[0], element_shape=inp.shape[1:]).unstack(inp)


def _unless_done(finished: tf.Tensor, default: Any, compute: Callable[[], Any]) -> Any:
    """`compute()`, except when all rows are finished: there may be no next input to read."""
    return tf.cond(tf.reduce_all(finished), lambda: default, compute)


def _as_logits(outputs: Any) -> tf.Tensor:
    if not tf.is_tensor(outputs):
        raise TypeError(f"the cell's output must be one tensor of logits, not {outputs!r}")
    return outputs


def _as_probability(value: Any) -> tf.Tensor:
    probability = tf.convert_to_tensor(value, name="sampling_probability")
    if probability.shape.rank not in (0, 1):
        shape = probability.shape
        raise ValueError(f"sampling_probability must be a scalar or a vector, not of shape {shape}")
    return probability


def _choose_rows(probability: tf.Tensor, rows: Any, seed: int | None) -> tf.Tensor:
    return tf.random_uniform([rows], dtype=probability.dtype, seed=seed) < probability
