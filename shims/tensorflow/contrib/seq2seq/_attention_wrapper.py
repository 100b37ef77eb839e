"""The cell that joins another cell with attention mechanisms."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from ..rnn._base import RNNCell, check_cell, dimension, width
from ._attention import AttentionMechanism, projection

__all__ = ["AttentionWrapper", "AttentionWrapperState"]

_BATCH_ADVICE = (
    "differs from the batch size of the attention's memory. For beam search, repeat the memory, "
    "its lengths and the initial state with tile_batch, and ask for batch_size * beam_width rows."
)


class AttentionWrapperState(NamedTuple):
    """With a list of mechanisms, the last three fields are tuples with an entry for each."""

    cell_state: Any
    attention: Any
    time: Any
    alignments: Any
    alignment_history: Any
    attention_state: Any

    def clone(self, **kwargs: Any) -> AttentionWrapperState:
        """A copy with some fields replaced, by values of the same shapes."""
        return tf.nest.map_structure(_with_shape_of, self, self._replace(**kwargs))


class AttentionWrapper(RNNCell):
    """Uses the output of `cell` as a query, and gives the attention to the cell's next step.

    Args:
        cell: The cell to wrap.
        attention_mechanism: One mechanism, or a list of them.
        attention_layer_size: For each mechanism, the width of a dense layer on the cell's output
            and the context. Without a layer, the attention is the context itself.
        alignment_history: Whether the state keeps all alignments, in a TensorArray.
        cell_input_fn: Joins the input and the last attention. The default concatenates them.
        output_attention: Whether the output is the attention, or else that of `cell`.
        initial_cell_state: What `zero_state` gives for `cell`.
        name: The name of the layer.
        attention_layer: For each mechanism, a layer to use in place of the dense one.
        attention_fn: Replaces `_compute_attention`.
        dtype: The type of the cell.
    """

    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Callable[[Any, tf.Tensor], Any] | None = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: str | None = None,
        attention_layer: Any = None,
        attention_fn: Callable[..., tuple[tf.Tensor, tf.Tensor, Any]] | None = None,
        dtype: tf.DType | None = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        check_cell(cell)
        mechanisms = _as_tuple(attention_mechanism)
        if not all(isinstance(mechanism, AttentionMechanism) for mechanism in mechanisms):
            raise TypeError(f"expected AttentionMechanism objects, not {attention_mechanism!r}")
        if cell_input_fn is not None and not callable(cell_input_fn):
            raise TypeError(f"cell_input_fn must be callable, not {cell_input_fn!r}")

        self._cell = cell
        self._is_multi = isinstance(attention_mechanism, list | tuple)
        self._attention_mechanisms = mechanisms
        self._attention_layers = _attention_layers(
            mechanisms, attention_layer_size, attention_layer
        )
        self._attention_layer_size = sum(
            _attention_size(cell, *pair) for pair in self._mechanisms_and_layers()
        )
        self._alignment_history = alignment_history
        self._cell_input_fn = cell_input_fn or (lambda *both: tf.concat(both, -1))
        self._attention_fn = attention_fn or _compute_attention
        self._output_attention = output_attention
        if initial_cell_state is not None:
            rows = dimension(tf.nest.flatten(initial_cell_state)[-1], 0)
            initial_cell_state = self._checked(initial_cell_state, rows, "initial_cell_state")
        # An assignment would let Keras replace the state's tuples with wrappers of its own.
        self.__dict__["_initial_cell_state"] = initial_cell_state

    def _mechanisms_and_layers(self) -> list[tuple[Any, Any]]:
        layers = self._attention_layers or [None] * len(self._attention_mechanisms)
        return list(zip(self._attention_mechanisms, layers, strict=True))

    def _item_or_tuple(self, seq: Iterable[Any]) -> Any:
        """Values for each mechanism, in the form in which the mechanisms were given."""
        values = tuple(seq)
        return values if self._is_multi else values[0]

    def _batch_size_checks(self, batch_size: Any, error_message: str) -> list[tf.Operation]:
        return [
            tf.assert_equal(batch_size, mechanism.batch_size, message=error_message)
            for mechanism in self._attention_mechanisms
        ]

    def _checked(self, tensors: Any, batch_size: Any, subject: str) -> Any:
        message = f"The batch size of {subject} {_BATCH_ADVICE}"
        with tf.control_dependencies(self._batch_size_checks(batch_size, message)):
            return tf.nest.map_structure(tf.identity, tensors)

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        mechanisms, each = self._attention_mechanisms, self._item_or_tuple
        return AttentionWrapperState(
            cell_state=self._cell.state_size,
            attention=self._attention_layer_size,
            time=tf.TensorShape([]),
            alignments=each(m.alignments_size for m in mechanisms),
            alignment_history=each(
                m.alignments_size if self._alignment_history else () for m in mechanisms
            ),
            attention_state=each(m.state_size for m in mechanisms),
        )

    def zero_state(self, batch_size: Any, dtype: tf.DType) -> AttentionWrapperState:
        mechanisms, each = self._attention_mechanisms, self._item_or_tuple

        def history(like: tf.Tensor) -> Any:
            if not self._alignment_history:
                return ()
            return tf.TensorArray(dtype, size=0, dynamic_size=True, element_shape=like.shape)

        with tf.name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            cell_state = self._initial_cell_state
            if cell_state is None:
                cell_state = self._cell.zero_state(batch_size, dtype)
            alignments = [m.initial_alignments(batch_size, dtype) for m in mechanisms]
            return AttentionWrapperState(
                cell_state=self._checked(cell_state, batch_size, "zero_state"),
                attention=tf.zeros([batch_size, self._attention_layer_size], dtype),
                time=tf.zeros([], tf.int32),
                alignments=each(alignments),
                alignment_history=each(map(history, alignments)),
                attention_state=each(m.initial_state(batch_size, dtype) for m in mechanisms),
            )

    def call(self, inputs: Any, state: AttentionWrapperState) -> tuple[Any, AttentionWrapperState]:
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(
                f"the state must be an AttentionWrapperState, not {type(state).__name__}. "
                "Start from zero_state(batch_size, dtype).clone(cell_state=state)."
            )
        inputs = self._cell_input_fn(inputs, state.attention)
        output, cell_state = self._cell(inputs, state.cell_state)
        output = self._checked(output, dimension(output, 0), "the cell's output")

        old_states = state.attention_state if self._is_multi else [state.attention_state]
        results = [
            self._attention_fn(mechanism, output, old, layer)
            for (mechanism, layer), old in zip(
                self._mechanisms_and_layers(), old_states, strict=True
            )
        ]
        attentions, alignments, states = zip(*results, strict=True)
        histories = state.alignment_history if self._is_multi else [state.alignment_history]
        histories = [
            history.write(state.time, alignment) if self._alignment_history else ()
            for history, alignment in zip(histories, alignments, strict=True)
        ]
        state = AttentionWrapperState(
            cell_state,
            tf.concat(attentions, 1),
            state.time + 1,
            *map(self._item_or_tuple, (alignments, histories, states)),
        )
        return state.attention if self._output_attention else output, state


def _compute_attention(
    attention_mechanism: Any, cell_output: tf.Tensor, attention_state: Any, attention_layer: Any
) -> tuple[tf.Tensor, tf.Tensor, Any]:
    """The attention, the alignments and the next state of one mechanism."""
    alignments, state = attention_mechanism(cell_output, state=attention_state)
    context = tf.squeeze(tf.matmul(alignments[:, None], attention_mechanism.values), 1)
    if attention_layer is None:
        return context, alignments, state
    return attention_layer(tf.concat([cell_output, context], 1)), alignments, state


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _attention_layers(mechanisms: tuple[Any, ...], sizes: Any, layers: Any) -> Any:
    if sizes is not None and layers is not None:
        raise ValueError("give either attention_layer_size or attention_layer, not both")
    if sizes is not None:
        dtype = mechanisms[0].dtype
        layers = [projection("attention_layer", size, dtype) for size in _as_tuple(sizes)]
    if layers is None:
        return None
    if len(layers := _as_tuple(layers)) != len(mechanisms):
        raise ValueError(f"{len(mechanisms)} mechanisms need as many layers, not {len(layers)}")
    return layers


def _attention_size(cell: Any, mechanism: Any, layer: Any) -> int:
    depth = width(mechanism.values)
    if layer is None:
        return depth
    return width(layer.compute_output_shape([None, cell.output_size + depth]))


def _with_shape_of(old: Any, new: Any) -> Any:
    if new is old or not (isinstance(old, tf.Tensor) and isinstance(new, tf.Tensor)):
        return new
    new = tf.ensure_shape(new, old.shape)
    message = "clone() was given a value of another shape than the one it replaces."
    with tf.control_dependencies([tf.assert_equal(tf.shape(old), tf.shape(new), message=message)]):
        return tf.identity(new)
