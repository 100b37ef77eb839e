"""contrib.learn's `Estimator`.

A `tf.estimator.Estimator` trains and exports for it. Evaluation and prediction follow rules of
their own, such as a "loss" metric that the model defines, and one batch from a constant input.
"""

from __future__ import annotations

import abc
import contextlib
import copy
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias
from tf1compat.shims.tensorflow.contrib.layers.python.layers import feature_column_ops

from .._arguments import argument_names, call_with_accepted
from .._base_monitors import replace_monitors_with_hooks
from ..trainable import Evaluable, Trainable
from . import _evaluation, _export, _prediction, tensor_signature
from ._feeder import resolve_input
from .model_fn import ModeKeys, ModelFnOps
from .run_config import RunConfig

InputFn = Callable[[], Any]


class NotFittedError(ValueError, AttributeError):
    """The estimator has no checkpoint yet."""


class GraphRewriteSpec(NamedTuple):
    """The tags of an exported graph, and the graph transforms to apply to it."""

    tags: Sequence[str]
    transforms: Sequence[str]


_PLAIN_EXPORT = (GraphRewriteSpec((tf.saved_model.SERVING,), ()),)


class BaseEstimator(Evaluable, Trainable):
    """Trains, evaluates and predicts with the graphs that a subclass builds.

    Input comes from an `input_fn` that returns features and labels, or from `x` and `y`: arrays,
    DataFrames, dictionaries of them, or iterators of rows. Arrays are one batch by default.
    """

    def __init__(self, model_dir: str | None = None, config: Any = None) -> None:
        config = config or RunConfig()
        if None not in (model_dir, config.model_dir) and model_dir != config.model_dir:
            raise ValueError(
                f"model_dir is {model_dir!r}, but the config's is {config.model_dir!r}"
            )
        self._model_dir = model_dir or config.model_dir
        if self._model_dir is None:
            self._model_dir = tempfile.mkdtemp()
            tf.logging.warning("There is no model_dir, so checkpoints go to %s", self._model_dir)
        self._config = config.replace(model_dir=self._model_dir)
        # A model function gets placeholders like the last labels when it is asked to predict.
        self._labels_info: Any = None

    config = property(lambda self: copy.deepcopy(self._config))
    model_dir = property(lambda self: self._model_dir)

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: InputFn | None = None,
        steps: int | None = None,
        batch_size: int | None = None,
        monitors: Any = None,
        max_steps: int | None = None,
    ) -> BaseEstimator:
        """Trains for `steps` more steps, or up to `max_steps`, or else until the input ends."""
        if steps is not None and max_steps is not None:
            raise ValueError(f"Pass only one of steps ({steps}) and max_steps ({max_steps})")
        input_fn, hooks = resolve_input(x, y, input_fn, batch_size, is_training=True)
        is_resumed = max_steps is not None and tf.train.latest_checkpoint(self._model_dir)
        if is_resumed and self.get_variable_value(tf.GraphKeys.GLOBAL_STEP) >= max_steps:
            tf.logging.info("The checkpoint has reached max_steps, so there is nothing to train.")
            return self
        hooks += replace_monitors_with_hooks(monitors, self)
        if steps is not None or max_steps is not None:
            hooks.append(tf.train.StopAtStepHook(steps, max_steps))

        def model_fn(features: Any, labels: Any, mode: str) -> Any:
            self._labels_info = tensor_signature.create_signatures(labels)
            model = self._get_train_ops(features, labels)
            return model._replace(eval_metric_ops={}, output_alternatives=None).estimator_spec()

        tf.estimator.Estimator(model_fn, config=self._config).train(lambda: input_fn(), hooks)
        return self

    def partial_fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: InputFn | None = None,
        steps: int = 1,
        batch_size: int | None = None,
        monitors: Any = None,
    ) -> BaseEstimator:
        """`fit`, for one step by default."""
        return self.fit(x, y, input_fn, steps, batch_size, monitors)

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: InputFn | None = None,
        feed_fn: Callable[[], Any] | None = None,
        batch_size: int | None = None,
        steps: int | None = None,
        metrics: Any = None,
        name: str | None = None,
        checkpoint_path: str | None = None,
        hooks: Any = None,
        log_progress: bool = True,
    ) -> dict[str, Any]:
        """The loss, the metrics and the global step, over `steps` batches or the whole input."""
        if feed_fn is not None and x is not None:
            raise ValueError("feed_fn feeds the placeholders of an input_fn, so leave out x and y")
        input_fn, feeders = resolve_input(x, y, input_fn, batch_size)
        hooks = [*(hooks or []), *feeders, *([tf.train.FeedFnHook(feed_fn)] if feed_fn else [])]
        checkpoint = self._checkpoint(checkpoint_path)
        if log_progress:
            tf.logging.info("Evaluating %s", checkpoint)
        with self._new_graph():
            features, labels = input_fn()
            self._labels_info = tensor_signature.create_signatures(labels)
            model = self._get_eval_ops(features, labels, metrics)
            creator = self._creator(model, checkpoint, self._config.evaluation_master)
            results = _evaluation.run(model.eval_metric_ops, steps, creator, hooks)
        folder = os.path.join(self._model_dir, f"eval_{name}" if name else "eval")
        _evaluation.write_summary(folder, results)
        return results

    def predict(
        self,
        x: Any = None,
        input_fn: InputFn | None = None,
        batch_size: int | None = None,
        outputs: Sequence[str] | None = None,
        as_iterable: bool = True,
        iterate_batches: bool = False,
    ) -> Any:
        """The predictions, or those called `outputs`, row by row or with `iterate_batches`.

        Without `as_iterable`, the result is one batch: all of `x`, or the first of `input_fn`.
        As in TF 1.15, an `input_fn` that has no queue runner gives one batch in any case.
        """
        input_fn, feeders = resolve_input(x, None, input_fn, batch_size)
        checkpoint = self._checkpoint(None)
        with self._new_graph() as graph:
            inputs = input_fn()
            model = self._get_predict_ops(inputs[0] if isinstance(inputs, list | tuple) else inputs)
            creator = self._creator(model, checkpoint, "")
        has_runners = bool(graph.get_collection(tf.GraphKeys.QUEUE_RUNNERS))
        is_one_batch = not feeders and not (has_runners and as_iterable)
        fetches = _prediction.select(model.predictions, outputs)
        batches = _prediction.run(graph, creator, feeders, fetches, is_one_batch)
        if not as_iterable:
            return _prediction.concatenate(batches)
        return batches if iterate_batches else (r for b in batches for r in _prediction.rows(b))

    def get_variable_value(self, name: str) -> np.ndarray:
        """A variable's value in the latest checkpoint."""
        return tf.train.load_variable(self._model_dir, name)

    def get_variable_names(self) -> list[str]:
        """The variables in the latest checkpoint."""
        return [name for name, _ in tf.train.list_variables(self._model_dir)]

    def export(self, *args: Any, **kwargs: Any) -> None:
        """Raises NotImplementedError: this wrote a SessionBundle."""
        raise NotImplementedError(
            "Estimator.export wrote a SessionBundle, which today's TensorFlow can neither write "
            "nor read. Use export_savedmodel instead. [no-shim]"
        )

    @abc.abstractmethod
    def _get_train_ops(self, features: Any, labels: Any) -> ModelFnOps: ...

    @abc.abstractmethod
    def _get_eval_ops(self, features: Any, labels: Any, metrics: Any) -> ModelFnOps: ...

    @abc.abstractmethod
    def _get_predict_ops(self, features: Any) -> ModelFnOps: ...

    def _checkpoint(self, given: str | None) -> str:
        if path := given or tf.train.latest_checkpoint(self._model_dir):
            return path
        raise NotFittedError(f"{self._model_dir} has no checkpoint: call fit() first")

    @contextlib.contextmanager
    def _new_graph(self) -> Iterator[tf.Graph]:
        with tf.Graph().as_default() as graph:
            tf.set_random_seed(self._config.tf_random_seed)
            tf.train.create_global_step()
            yield graph

    def _creator(self, model: ModelFnOps, checkpoint: str, master: str) -> Any:
        config = self._config.session_config or tf.ConfigProto(allow_soft_placement=True)
        return tf.train.ChiefSessionCreator(model.scaffold, master, config, None, checkpoint)


class Estimator(BaseEstimator):
    """An estimator whose graphs `model_fn(features, labels)` builds.

    Args:
        model_fn: May also take `mode`, `params`, `config` and `model_dir`. It returns `ModelFnOps`,
            or the predictions, the loss and the train op.
        model_dir: The folder for checkpoints and summaries. The default is a temporary one.
        config: A `RunConfig`.
        params: Passed on to `model_fn`.
        feature_engineering_fn: Maps the features and the labels before `model_fn` gets them.
    """

    def __init__(
        self,
        model_fn: Callable[..., Any] | None = None,
        model_dir: str | None = None,
        config: Any = None,
        params: Any = None,
        feature_engineering_fn: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        super().__init__(model_dir, config)
        self._model_fn: Any = model_fn
        self.params = self._checked_params(params)
        self._feature_engineering_fn = feature_engineering_fn or (lambda *inputs: inputs)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """`params`, as scikit-learn asks for it. There is no inner estimator for `deep` to add."""
        return {"params": self.params}

    def set_params(self, **params: Any) -> Estimator:
        """Replaces what `get_params` gives."""
        if others := sorted(set(params) - {"params"}):
            raise ValueError(f"Only 'params' can be set, not {others}")
        self.params = self._checked_params(params.get("params", self.params))
        return self

    def _checked_params(self, params: Any) -> Any:
        model_fn = self._model_fn
        if model_fn and params is not None and "params" not in argument_names(model_fn):
            raise ValueError(f"There are params, but the model_fn {model_fn} does not take them.")
        return params

    @property
    def model_fn(self) -> Callable[..., ModelFnOps]:
        """The model function with its params bound: it takes features, labels, mode and config."""
        return lambda features, labels, mode, config: self._call_model_fn(
            features, labels, mode, config=config
        )

    def export_savedmodel(
        self,
        export_dir_base: Any,
        serving_input_fn: InputFn,
        default_output_alternative_key: str | None = None,
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        checkpoint_path: str | None = None,
        graph_rewrite_specs: Sequence[GraphRewriteSpec] = _PLAIN_EXPORT,
        strip_default_attrs: bool = False,
    ) -> bytes:
        """Writes a SavedModel into a new folder that is named by the time, and returns that."""
        if [(list(tags), list(steps)) for tags, steps in graph_rewrite_specs] != [(["serve"], [])]:
            raise NotImplementedError("graph_rewrite_specs needs the removed graph transforms.")
        receivers = []

        def receiver_fn() -> Any:
            receivers.append(_export.as_receiver(serving_input_fn()))
            return receivers[-1]

        def model_fn(features: Any, mode: str) -> Any:
            model = self._get_predict_ops(features)
            outputs = _export.outputs(model, receivers[-1], default_output_alternative_key)
            return tf.estimator.EstimatorSpec(
                mode, model.predictions, export_outputs=outputs, scaffold=model.scaffold
            )

        checkpoint = self._checkpoint(checkpoint_path)
        return tf.estimator.Estimator(model_fn, config=self._config).export_savedmodel(
            export_dir_base, receiver_fn, assets_extra, as_text, checkpoint, strip_default_attrs
        )

    def _call_model_fn(
        self, features: Any, labels: Any, mode: str, metrics: Any = None, config: Any = None
    ) -> ModelFnOps:
        features, labels = self._feature_engineering_fn(features, labels)
        settings = {"params": self.params, "config": config or self.config}
        model = call_with_accepted(
            self._model_fn, features, labels, mode=mode, model_dir=self.model_dir, **settings
        )
        if not isinstance(model, ModelFnOps):
            if not isinstance(model, list | tuple) or len(model) != 3:
                raise ValueError(f"model_fn must return ModelFnOps or three values, not {model!r}")
            model = ModelFnOps(mode, *model)
        model.eval_metric_ops.update(
            _evaluation.metric_ops(metrics, features, labels, model.predictions)
        )
        return model._replace(mode=mode)

    def _get_train_ops(self, features: Any, labels: Any) -> ModelFnOps:
        return self._call_model_fn(features, labels, ModeKeys.TRAIN)

    def _get_eval_ops(self, features: Any, labels: Any, metrics: Any) -> ModelFnOps:
        model = self._call_model_fn(features, labels, ModeKeys.EVAL, metrics)
        if "loss" not in model.eval_metric_ops:
            model.eval_metric_ops["loss"] = tf.metrics.mean(model.loss)
        return model

    def _get_predict_ops(self, features: Any) -> ModelFnOps:
        labels = tensor_signature.create_placeholders_from_signatures(self._labels_info)
        return self._call_model_fn(features, labels, ModeKeys.INFER)


class SKCompat:
    """An estimator with scikit-learn's `fit`, `score` and `predict`, on arrays."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self._estimator = estimator

    def fit(
        self,
        x: Any,
        y: Any,
        batch_size: int = 128,
        steps: int | None = None,
        max_steps: int | None = None,
        monitors: Any = None,
    ) -> SKCompat:
        """Trains on shuffled batches."""
        self._estimator.fit(x, y, None, steps, batch_size, monitors, max_steps)
        return self

    def score(
        self,
        x: Any,
        y: Any,
        batch_size: int = 128,
        steps: int | None = None,
        metrics: Any = None,
        name: str | None = None,
    ) -> dict[str, Any]:
        """The results of `evaluate`."""
        return self._estimator.evaluate(x, y, None, None, batch_size, steps, metrics, name)

    def predict(self, x: Any, batch_size: int = 128, outputs: Sequence[str] | None = None) -> Any:
        """All predictions for all rows, as an array or a dictionary of arrays."""
        return BaseEstimator.predict(self._estimator, x, None, batch_size, outputs, False)


def infer_real_valued_columns_from_input_fn(input_fn: InputFn) -> list[Any]:
    """A real-valued column for each of the features that `input_fn` returns."""
    with tf.Graph().as_default():
        return feature_column_ops.infer_real_valued_columns(input_fn()[0])


def infer_real_valued_columns_from_input(x: Any) -> list[Any]:
    """A real-valued column for an array, or one for each in a dictionary."""
    return infer_real_valued_columns_from_input_fn(resolve_input(x, None, None, None)[0])


_NAME = "tensorflow.contrib.learn.python.learn.estimators.estimator"
SHIMS = [Alias(_NAME, __name__, "tf.keras.Model")]
