"""Compares a TF1 model function, run in a Session, with a Keras model.

Gradients need a loss. It is the sum of the outputs, each value times a fixed random number, plus
the regularisers.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._migrate.model import causes, gaps, tracing
from tf1compat._migrate.model.checkpoints import Checkpoint, listing
from tf1compat._migrate.model.matching import Matching, by_path
from tf1compat._migrate.model.subgraph import cpu_session
from tf1compat._migrate.model.tracing import Trace
from tf1compat._migrate.model.weights import weights_of
from tf1compat._migrate.tf1_graph import tf1_graph

Run = Callable[[Any], Any]

# A second run scales its loss by this, so that it rounds differently whatever the inputs are.
_OTHER_SCALE = 1.37
_ADVICE = "Pass names={layer or weight: scope or variable}, with None for a layer not to compare."


@dataclasses.dataclass
class Comparison:
    """The arguments of `assert_same_model`."""

    old: Callable[..., Any]
    new: keras.Layer
    inputs: Any
    checkpoint: Checkpoint | None
    moving_averages: bool
    names: Mapping[str, Any]
    tolerance: float

    def first_difference(self, gradients: bool, training_step: bool) -> str:
        """The first way in which the models differ, or ""."""
        tracing.require_eager("assert_same_model")
        if not isinstance(self.new, keras.Layer):
            raise TypeError(f"new must be a Keras 3 model or layer, not {type(self.new).__name__}.")
        self.inputs = _as_tensors(self.inputs, _float_dtype(self.new))
        difference = self._outputs(training=False)
        if gradients:
            difference = difference or self._lasting_gradients(training=False)
        if training_step:
            difference = (
                difference or self._outputs(training=True) or self._lasting_gradients(training=True)
            )
        return difference

    def _outputs(self, training: bool) -> str:
        with self._both(training) as (trace, run):
            old = dict(zip(_labels(trace.result), run(trace.outputs), strict=True))
            result = self.new(self.inputs, training=training)
            new = dict(zip(_labels(result), tracing.tensors_in(result), strict=True))
            if old.keys() != new.keys():
                return f"The old model returns {', '.join(old)}, and the new one {', '.join(new)}."
            if all(map(_is_blank, [*old.values(), *new.values()])):
                raise ValueError(
                    f"{_mode(training)}, the outputs are empty or all zero, which proves nothing."
                )
            for label in old:
                if _is_all_nan(old[label]) and _is_all_nan(new[label]):
                    raise ValueError(
                        f"{_mode(training)}, {label} is all NaN, which proves nothing."
                    )
                if gap := self._gap(old[label], new[label]):
                    if op := causes.random_op(trace):
                        raise ValueError(
                            f"{_mode(training)}, op '{op.name}' draws random numbers, so the "
                            "models cannot be compared. Switch off dropout and noise in both."
                        )
                    place, agreed = self._first_layer(trace, run, training)
                    values = old[label], np.asarray(new[label])
                    hints = [place, *causes.of_output(trace, self.new, agreed, *values)]
                    return _message(f"{_mode(training)}, {label} differs: {gap}.", *hints)
        return ""

    def _lasting_gradients(self, training: bool) -> str:
        """A difference in the gradients, if it is also there for slightly changed inputs.

        Rounding can put a value on the other side of a ReLU's kink, where the gradient jumps.
        """
        fault, first, afterwards = self._step(training, 1)
        if fault:
            return fault
        large = next(gaps.in_model(first, self.tolerance), None)
        small = list(gaps.in_layers(first, self.tolerance))
        if large or small:
            nudged = dataclasses.replace(self, inputs=tf.nest.map_structure(_nudged, self.inputs))
            _, second, _ = nudged._step(training, _OTHER_SCALE)
            lasting = [large] if large and any(gaps.in_model(second, self.tolerance)) else []
            lasting += [(name, gap) for name, gap in small if gaps.recurs(name, first, second)]
            for name, gap in lasting:
                return f"{_mode(training)}, the gradient for {name} differs: {gap}."
        elif not gaps.largest(old for old, _ in first.values()):
            raise ValueError(
                f"{_mode(training)}, no gradient is a number other than zero, which proves "
                "nothing. Compare outputs that have gradients, such as logits."
            )
        return afterwards

    def _step(self, training: bool, scale: float) -> tuple[str, gaps.Gradients, str]:
        """A difference before the gradients, the gradients, and a difference after the step.

        Equal gradients and equal statistics make equal steps of gradient descent.
        """
        with self._both(training) as (trace, run):
            pairs = self._pairs(trace)
            before = {name: weight.numpy() for name, (_, weight) in pairs.items()}
            inputs = zip(trace.inputs, tracing.tensors_in(self.inputs), strict=True)
            sources = {
                f"input {n}": pair for n, pair in enumerate(inputs) if pair[0].dtype.is_floating
            }
            sources |= {name: (v, w.value) for name, (v, w) in pairs.items() if v.trainable}
            made = self._made_by_functions(trainable=True)
            watched = [source for _, source in sources.values()] + [w.value for _, w in made]
            with tf.GradientTape() as tape:
                tape.watch(watched)
                outputs = tracing.tensors_in(self.new(self.inputs, training=training))
                factors = _factors(outputs)
                penalty = tf.add_n([0.0, *(tf.cast(x, tf.float32) for x in self.new.losses)])
                loss = scale * _loss(outputs, factors, penalty)
            new = _dense(tape.gradient, loss, watched)
            with tf1_graph(self.old, trace.graph):  # A custom gradient is TF1 code too.
                old_penalty = tf.add_n([0.0, *(tf.cast(x, tf.float32) for x in trace.losses)])
                loss = scale * _loss(trace.outputs, factors, old_penalty)
                old = _dense(tf.gradients, loss, [source for source, _ in sources.values()])
                trained = {v.op.name: v for v in trace.variables if v.trainable and made}
                found = _dense(tf.gradients, loss, [*trained.values()]) if trained else []
            # Some batch norms update their statistics on the way to the outputs.
            effects = [trace.updates, trace.outputs]
            old_penalty, old, found, _ = run([old_penalty, old, found, effects])
            by_name = dict(zip(trained, found, strict=True))
            old += [_rearranged(make, weight, by_name) for make, weight in made]
            labels = [*sources, *(weight.path for _, weight in made)]
            both = zip(labels, old, new, strict=True)
            gradients = {n: (was / scale, now.numpy() / scale) for n, was, now in both}

            fault = next(self._frozen(pairs, trace), "")
            if gap := self._gap(old_penalty, penalty):
                hint = causes.of_penalty(old_penalty, float(penalty))
                fault = fault or _message(f"The sum of the regularisers differs: {gap}.", hint)
            return fault, gradients, self._statistics(trace, run, pairs, before) if training else ""

    def _frozen(self, pairs: Mapping[str, Any], trace: Trace) -> Iterator[str]:
        """A sentence for each weight that only one side trains."""
        for name, (variable, weight) in pairs.items():
            if variable.trainable != weight.trainable:
                yield f"Only the {'old' if variable.trainable else 'new'} model trains {name}."
        for make, weight in self._made_by_functions(trainable=False):
            # The result changes with the trainable variables only if the function reads one.
            given = [
                {v.op.name: np.full(v.shape, 1.0 + n * v.trainable) for v in trace.variables}
                for n in (0, 1)
            ]
            with contextlib.suppress(KeyError):
                if not np.array_equal(*map(make, given)):
                    yield f"Only the old model trains {weight.path}."

    def _statistics(
        self, trace: Trace, run: Run, pairs: Mapping[str, Any], before: Mapping[str, np.ndarray]
    ) -> str:
        for name, (variable, weight) in pairs.items():
            if (variable.constraint is None) != (weight.constraint is None):
                side = "new" if variable.constraint is None else "old"
                return f"Only the {side} model has a constraint on {name}."
            old, new = run(variable), weight.numpy()
            accepted = causes.as_fused(trace, self.new, weight, before[name])
            if all(self._gap(old, value) for value in [new, *accepted]):
                hint = causes.of_statistic(self.new, weight, before[name], old)
                return _message(f"After a step, {name} differs: {self._gap(old, new)}.", hint)
        return ""

    def _first_layer(self, trace: Trace, run: Run, training: bool) -> tuple[str, list[tf.Tensor]]:
        """Names the layer after the last one whose output is also a tensor of the old model.

        Also returns the old model's tensors that the new one has too.
        """
        layers = causes.layer_outputs(self.new, self.inputs, training)
        tensors = causes.tensors_like(trace, layers.values())
        old = list(zip(tensors, run(tensors), strict=True))
        last, agreed = "their inputs", []
        first = next(iter(layers), None)
        for name, following in zip(layers, [*layers, None][1:], strict=True):
            if same := [tensor for tensor, value in old if not self._gap(value, layers[name])]:
                agreed += same
                last, first = f"layer {name!r}", following
        place = f"The models agree up to {last}, and not at layer {first!r}." if first else ""
        return place, agreed

    @contextlib.contextmanager
    def _both(self, training: bool) -> Iterator[tuple[Trace, Run]]:
        """A Session with the old model, for a block after which the new one is as it was."""
        specs = tf.nest.map_structure(tf.type_spec_from_value, self.inputs)
        trace = tracing.trace(self.old, [specs], {}, training, for_tf2=False)
        trace.subgraph()
        stored = trace.stored_variables()
        if stored and not self.checkpoint:
            raise ValueError("The old model has variables, so pass a checkpoint with their values.")
        values = self.checkpoint.values_of(stored, self.moving_averages) if self.checkpoint else {}
        arrays = map(np.asarray, tracing.tensors_in(self.inputs))
        feeds = dict(zip(trace.inputs, arrays, strict=True))
        state = [(variable, variable.numpy()) for variable in self.new.variables]
        session = cpu_session(trace.graph)  # Inside its `with`, the new model could not run.
        try:
            session.run(
                [variable.initializer for variable in trace.variables],
                {v.initializer.inputs[1]: values[v.op.name] for v in stored},
            )
            session.run(trace.graph.get_collection(tf.compat.v1.GraphKeys.TABLE_INITIALIZERS))
            yield trace, lambda fetches: session.run(fetches, feeds)
        finally:
            session.close()
            for variable, value in state:
                variable.assign(value)

    def _pairs(self, trace: Trace) -> dict[str, tuple[tf.Variable, keras.Variable]]:
        """By TF1's name and in its order, each variable with its Keras weight."""
        weights = weights_of(self.new)
        targets = by_path(self.names, weights)
        named = {path: key for path, key in targets.items() if isinstance(key, str)}
        wanted = {p: w.shape for p, w in weights.items() if p in named or p not in targets}
        variables = {variable.op.name: variable for variable in trace.variables}
        matching = Matching(wanted, {n: v.shape.as_list() for n, v in variables.items()}, named)
        matching.check(_ADVICE, allow_left_over=len(wanted) < len(weights))
        paths = {name: path for path, name in matching.pairs.items()}
        copies = [f"{p} and {paths[n]}: {n}" for p, n in matching.pairs.items() if paths[n] != p]
        if copies:
            title = "These weights were one variable, and would train apart. Call one layer twice:"
            raise AssertionError(listing(title, copies))
        return {name: (v, weights[paths[name]]) for name, v in variables.items() if name in paths}

    def _made_by_functions(
        self, trainable: bool
    ) -> list[tuple[Callable[..., Any], keras.Variable]]:
        """Each trainable or other weight that `names` maps to a function, after that function."""
        weights = weights_of(self.new)
        made = [(f, weights[path]) for path, f in by_path(self.names, weights).items()]
        return [(f, weight) for f, weight in made if callable(f) and weight.trainable == trainable]

    def _gap(self, old: Any, new: Any) -> str:
        return gaps.between(old, new, self.tolerance)


def _is_blank(value: Any) -> bool:
    array = np.asarray(value)
    return array.size == 0 or (array.dtype.kind == "f" and not array.any())


def _is_all_nan(value: Any) -> bool:
    array = np.asarray(value)
    return array.dtype.kind == "f" and array.size > 0 and bool(np.isnan(array).all())


def _rearranged(
    make: Callable[..., Any], weight: keras.Variable, gradients: Mapping[str, np.ndarray]
) -> np.ndarray:
    """The gradient for a weight that `make` makes by moving values and adding constants."""

    def change(values: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        given = {name: values(g).astype(np.float64) for name, g in gradients.items()}
        zeros = {name: np.zeros_like(value) for name, value in given.items()}
        return np.asarray(make(given)) - np.asarray(make(zeros))

    try:
        if np.allclose(change(lambda gradient: np.full_like(gradient, 2)), 2):
            return change(np.asarray)
        fault = "does more than rearrange values"
    except KeyError as error:
        fault = f"reads {error}, which is no trainable variable of the old model"
    raise ValueError(f"The function for {weight.path} {fault}. Map it to None to skip it.")


def _float_dtype(model: keras.Layer) -> str:
    dtypes = {weight.dtype for weight in model.weights if "float" in weight.dtype}
    return "float64" if dtypes == {"float64"} else keras.config.floatx()


def _as_tensors(inputs: Any, float_dtype: str) -> Any:
    def convert(value: Any) -> Any:
        if not (isinstance(value, np.ndarray) or tf.is_tensor(value)):
            raise TypeError(f"inputs must be an array, or a list or dict of arrays, not {value!r}.")
        tensor = value if tf.is_tensor(value) else tf.convert_to_tensor(value)
        return tf.cast(tensor, float_dtype) if tensor.dtype.is_floating else tensor

    return tf.nest.map_structure(convert, inputs)


def _nudged(value: Any) -> Any:
    if not (isinstance(value, tf.Tensor) and value.dtype.is_floating):
        return value
    return value * np.random.default_rng(0).uniform(0.999, 1, tuple(value.shape))


def _labels(result: Any) -> list[str]:
    """A name for each tensor that a model returned."""
    if isinstance(result, Mapping) and all(isinstance(x, tf.Tensor) for x in result.values()):
        return [f"output {key!r}" for key in sorted(result)]
    count = len(tracing.tensors_in(result))
    return ["the output"] if count == 1 else [f"output {number}" for number in range(count)]


def _factors(outputs: Iterable[tf.Tensor]) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [random.standard_normal(tuple(output.shape), np.float32) for output in outputs]


def _loss(outputs: Sequence[tf.Tensor], factors: Sequence[np.ndarray], penalty: Any) -> tf.Tensor:
    terms = [
        tf.reduce_sum(tf.cast(output, tf.float32) * factor)
        for output, factor in zip(outputs, factors, strict=True)
        if output.dtype.is_floating
    ]
    return tf.add_n([penalty, *terms])


def _dense(gradient: Callable[..., Any], loss: tf.Tensor, sources: list[Any]) -> list[tf.Tensor]:
    """The gradients, as plain tensors."""
    found = gradient(loss, sources, unconnected_gradients=tf.UnconnectedGradients.ZERO)
    return list(map(tf.convert_to_tensor, found))


def _mode(training: bool) -> str:
    return "In training" if training else "In evaluation"


def _message(*sentences: str) -> str:
    return "\n".join(filter(None, sentences))
