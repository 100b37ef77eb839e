"""`to_layer`: a Keras 3 layer that runs an unchanged TF1 model function."""

from __future__ import annotations

import concurrent.futures
import contextlib
import re
import sys
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, NoReturn

import keras
import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._diagnostics import log
from tf1compat._migrate.model import modes, omissions, tracing
from tf1compat._migrate.model.checkpoints import Checkpoint, Path, listing
from tf1compat._migrate.model.subgraph import cpu_session, eager_table
from tf1compat._migrate.model.tracing import Trace


def layer_of(
    model_fn: Callable[..., Any], checkpoint: Path | None, moving_averages: bool
) -> TF1Layer:
    """Checks the arguments of `tf1compat.to_layer`."""
    tracing.require_eager("to_layer")
    if not callable(model_fn):
        raise TypeError(f"model_fn must be a function, not {type(model_fn).__name__}.")
    if moving_averages and checkpoint is None:
        raise ValueError("moving_averages=True needs a checkpoint to load them from.")
    if keras.config.backend() != "tensorflow":
        raise RuntimeError(f"to_layer needs Keras on TensorFlow, not on {keras.config.backend()}.")
    return TF1Layer(
        model_fn, None if checkpoint is None else Checkpoint(checkpoint), moving_averages
    )


class TF1Layer(keras.Layer):
    """Builds the function's graph once for each mode and each set of argument shapes.

    Old code often reads its batch size from a static shape, so no axis is made more general than
    Keras gives it. All the graphs share the layer's weights, by name.
    """

    def __init__(
        self, model_fn: Callable[..., Any], checkpoint: Checkpoint | None, moving_averages: bool
    ) -> None:
        name = re.sub(r"\W", "", getattr(model_fn, "__name__", "")).strip("_") or "model"
        name = f"tf1_{name}"  # Keras numbers its own layers apart, and also calls one "dense_1".
        super().__init__(name=f"{name}_{keras.backend.get_uid(name)}", dtype=keras.config.floatx())
        self._graphs = _Graphs(model_fn, self.name)
        self._checkpoint, self._moving_averages = checkpoint, moving_averages

    @tf.autograph.experimental.do_not_convert  # Under tf.function, it would rewrite the model too.
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if tf.distribute.has_strategy():
            raise NotImplementedError("A layer from to_layer cannot run under tf.distribute.")
        if not self.built:  # Keras would give `build` the shapes, but not the dtypes.
            options = {name: value for name, value in kwargs.items() if name != "training"}
            self._build_for((args, options))
        return super().__call__(*args, **kwargs)

    def build(self, input_shape: Any) -> None:
        """For a wrapper such as `TimeDistributed`, which gives no dtype."""
        if not self.built:
            self._build_for(((_floats_of(input_shape),), {}))

    def call(self, inputs: Any, *more: Any, training: bool | None = None, **options: Any) -> Any:
        arguments = (inputs, *more), options
        trace, function = self._graphs.function(self._specs(arguments), self._mode(training))
        values = function(*map(tf.convert_to_tensor, tracing.tensors_in(arguments)))
        is_repeat = bool(self.losses)  # As in a Siamese net. The regularisers still count once.
        for loss, varies in zip(values[len(trace.outputs) :], trace.depends_on_inputs, strict=True):
            if varies or not is_repeat:
                self.add_loss(tf.cast(loss, keras.config.floatx()))
        return trace.result_with(values)

    def compute_output_spec(self, *args: Any, training: bool | None = None, **options: Any) -> Any:
        trace = self._graphs.trace(self._specs((args, options)), self._mode(training))
        return trace.result_with(map(_keras_tensor, trace.outputs))

    def compute_output_shape(self, input_shape: Any) -> Any:
        outputs = self.compute_output_spec(_floats_of(input_shape))
        return keras.tree.map_structure(lambda output: output.shape, outputs)

    def get_config(self) -> NoReturn:
        raise NotImplementedError(
            "A .keras file cannot hold the Python function of a layer from to_layer. Use "
            "model.save_weights to go on training later, or model.export for a SavedModel."
        )

    def _mode(self, training: bool | None) -> bool:
        """A frozen layer runs as in evaluation, so that batch norm's statistics stay frozen too."""
        return bool(training and self.trainable)

    def _specs(self, arguments: Any) -> Any:
        """The arguments with a spec for each tensor, of the dtype that Keras will convert it to."""

        def spec(value: Any) -> Any:
            if isinstance(value, np.ndarray | tf.Variable | keras.Variable):
                value = tf.convert_to_tensor(value)
            if not isinstance(value, tf.Tensor | keras.KerasTensor):
                return tf.type_spec_from_value(value) if tf.is_tensor(value) else value
            dtype = tf.as_dtype(value.dtype)
            return tf.TensorSpec(value.shape, self.input_dtype if dtype.is_floating else dtype)

        return tf.nest.map_structure(spec, arguments)

    def _build_for(self, arguments: Any) -> None:
        """Builds the layer in the first dtype that the function and the checkpoint accept."""
        errors = []
        self._graphs.keep_arg_scope()
        for dtype in _float_dtypes(arguments):
            self.dtype_policy = dtype
            try:
                return self._build(*self._specs(arguments))
            except (TypeError, ValueError) as error:
                errors.append(error)
        raise errors[0]

    def _build(self, args: Any, kwargs: Any) -> None:
        """Makes the weights of both modes, since Keras allows no new ones later."""
        values: dict[str, np.ndarray] = {}
        variables: dict[str, tf.Variable] = {}
        for training in (False, True)[: 1 + self._graphs.has_modes]:
            trace = self._graphs.trace((args, kwargs), training)
            values |= self._first_values(trace, known=variables)
            variables |= {variable.op.name: variable for variable in trace.variables}
        # Keras may be calling this layer only to learn its shapes, in a scope that postpones the
        # making of weights and puts its own names before theirs. Another thread is outside it.
        with concurrent.futures.ThreadPoolExecutor(1) as thread:
            weights = thread.map(_weight, variables.values(), map(values.get, variables))
        self._tf1_weights = list(weights)
        self._graphs.resources |= {w.path: w.value for w in self._tf1_weights}
        for weight in self._tf1_weights:
            if part := trace.constraints.get(weight.path):
                with tf.init_scope():
                    weight.constraint = _Constraint(part.function(self._graphs.resources))
        for weight in () if self.trainable else self._tf1_weights:
            weight.trainable = False  # Only now that Keras has noted which ones a thaw frees.
        # `tf.train.Checkpoint` does not look in a layer's lists, nor does Keras 3.12 for tables.
        self._for_saving = tf.Module()
        self._for_saving.tables = self._graphs.tables()
        self._for_saving.weights = {weight.path: weight.value for weight in self._tf1_weights}
        self.built = True

    def _first_values(self, trace: Trace, known: Container[str]) -> dict[str, np.ndarray]:
        """The values of the trace's variables, apart from those that are known already."""
        values = {}
        if self._checkpoint:
            stored = [v for v in trace.stored_variables() if v.op.name not in known]
            values = self._checkpoint.values_of(stored, self._moving_averages)
        new = [v for v in trace.variables if v.op.name not in known]
        if rest := {v.op.name: v for v in new if v.op.name not in values}:
            with cpu_session(trace.graph) as session:
                session.run([variable.initializer for variable in trace.variables])
                values |= session.run(rest)
        return values


def _floats_of(shapes: Any) -> Any:
    return keras.tree.map_shape_structure(keras.KerasTensor, shapes)


def _float_dtypes(arguments: Any) -> list[str]:
    """A tensor's dtype is deliberate, so it comes before `floatx`. An array's seldom is."""
    leaves = tracing.flatten(arguments)
    tensors = [x.dtype for x in leaves if isinstance(x, tf.Tensor | keras.KerasTensor)]
    arrays = [x.dtype for x in leaves if isinstance(x, np.ndarray) and x.dtype.kind == "f"]
    dtypes = map(tf.as_dtype, [*tensors, keras.config.floatx(), *arrays])
    return list(dict.fromkeys(dtype.name for dtype in dtypes if dtype.is_floating))


class _Constraint(keras.constraints.Constraint):
    def __init__(self, function: Callable[..., list[tf.Tensor]]) -> None:
        self._function = function

    def __call__(self, weight: Any) -> tf.Tensor:
        return self._function(tf.convert_to_tensor(weight))[0]


class _Graphs:
    """The graphs of one model function, and the TF2 functions that were made of them.

    Attributes:
        resources: By op name, the eager variables and tables that the functions share.
    """

    def __init__(self, model_fn: Callable[..., Any], layer_name: str) -> None:
        self._model_fn, self._layer_name = model_fn, layer_name
        self._traces: dict[str, Trace] = {}
        self._specs: list[Any] = []  # A key may have an object's address, which must stay taken.
        self._functions: dict[tf.Graph, Callable[..., list[tf.Tensor]]] = {}
        self.has_modes = bool(modes.parameters(model_fn))
        self.resources: dict[str, Any] = {}
        self._arg_scope: dict[str, Any] = {}
        self.keep_arg_scope()

    def keep_arg_scope(self) -> None:
        """Notes slim's current `arg_scope`, because later graphs are built when it has ended."""
        if slim := sys.modules.get("tf_slim"):
            self._arg_scope |= slim.current_arg_scope()

    def trace(self, specs: Any, training: bool) -> Trace:
        if (key := repr((specs, training))) not in self._traces:
            with tf.init_scope():
                self._traces[key] = self._new_trace(specs, training)
            self._specs.append(specs)
        return self._traces[key]

    def function(self, specs: Any, training: bool) -> tuple[Trace, Callable[..., list[tf.Tensor]]]:
        trace = self.trace(specs, training)
        if trace.graph not in self._functions:
            with tf.init_scope():
                part = trace.subgraph()
                _check_variables(part.variables, self.resources)
                self._functions[trace.graph] = part.function(self.resources)
            if training:
                trained = [n for n, x in self.resources.items() if getattr(x, "trainable", False)]
                self._warn(omissions.of_training(trace, trained))
            if not modes.is_set(self._model_fn):
                unset = modes.left_at_default(self._model_fn, len(specs[0]), specs[1])
                self._warn(omissions.of_parameters(unset))
                if not unset and not training:
                    self._warn(omissions.of_evaluation(trace))
        return trace, self._functions[trace.graph]

    def tables(self) -> list[Any]:
        """Copies the tables that the graphs so far need."""
        needed = {op.name: op for trace in self._traces.values() for op in trace.subgraph().tables}
        with tf.init_scope():
            self.resources |= {name: eager_table(op) for name, op in needed.items()}
        return [self.resources[name] for name in needed]

    def _warn(self, sentences: Iterable[str]) -> None:
        for sentence in sentences:
            log.warn_once(f"in layer {self._layer_name!r}, {sentence}")

    def _new_trace(self, specs: Any, training: bool) -> Trace:
        args, kwargs = specs
        slim = sys.modules.get("tf_slim")
        try:
            with slim.arg_scope(self._arg_scope) if slim else contextlib.nullcontext():
                return tracing.trace(self._model_fn, args, kwargs, training, for_tf2=True)
        except (TypeError, ValueError) as error:
            shapes = [s.shape for s in tracing.flatten(specs) if isinstance(s, tf.TensorSpec)]
            if all(shape.is_fully_defined() for shape in shapes):
                raise
            raise ValueError(
                f"The model function failed on inputs of shape {', '.join(map(str, shapes))}. If "
                "it needs to know each size, pass batch_size to keras.Input, drop a short last "
                f"batch, and pass input_signature to export. The error was: {error}"
            ) from error


def _check_variables(needed: list[tf.Operation], resources: Mapping[str, Any]) -> None:
    shapes = {op.name: tf.TensorShape(op.get_attr("shape")) for op in needed}
    faults = [
        f"{name} {shape}" + (f", which was {resources[name].shape}" if name in resources else "")
        for name, shape in shapes.items()
        if name not in resources or not shape.is_compatible_with(resources[name].shape)
    ]
    if faults:
        title = "With these arguments, the model function makes other variables than at first:"
        raise ValueError(listing(title, faults))


def _weight(variable: tf.Variable, value: Any) -> keras.Variable:
    """A Keras weight whose `path` is the TF1 variable's name."""
    scope, _, name = variable.op.name.rpartition("/")
    outer, _, inner = scope.rpartition("/")
    dtype = variable.dtype.base_dtype
    storage = tf.Variable(value, variable.trainable, name=variable.op.name, dtype=dtype)
    with keras.name_scope(inner, override_parent=outer):
        return keras.Variable(storage, dtype=dtype.name, trainable=variable.trainable, name=name)


def _keras_tensor(tensor: tf.Tensor) -> keras.KerasTensor:
    if tensor.shape.rank is None:
        raise ValueError(f"Keras needs the rank of output '{tensor.name}'. Give it by set_shape.")
    return keras.KerasTensor(tensor.shape.as_list(), tensor.dtype.base_dtype.name)
