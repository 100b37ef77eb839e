"""`tf.contrib.predictor`: a model in a Session of its own, called like a function."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias, Gone, Package

__all__ = ["from_estimator", "from_saved_model"]

_DEFAULT_KEY = tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY


class Predictor:
    """Maps a dictionary of inputs to a dictionary of outputs. A subclass sets the four fields."""

    _graph: tf.Graph
    _session: Any
    _feed_tensors: dict[str, tf.Tensor]
    _fetch_tensors: dict[str, tf.Tensor]

    graph = property(lambda self: self._graph)
    session = property(lambda self: self._session)
    feed_tensors = property(lambda self: self._feed_tensors)
    fetch_tensors = property(lambda self: self._fetch_tensors)

    def __call__(self, input_dict: Mapping[str, Any]) -> dict[str, Any]:
        """The outputs. An input may be left out if its tensor has a default."""
        if unknown := set(input_dict) - set(self.feed_tensors):
            raise ValueError(
                f"the model has no inputs {sorted(unknown)}; it has {sorted(self.feed_tensors)}"
            )
        feeds = {
            self.feed_tensors[k]: value for k, value in input_dict.items() if value is not None
        }
        return self.session.run(self.fetch_tensors, feeds)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(inputs={self.feed_tensors}, outputs={self.fetch_tensors})"


class SavedModelPredictor(Predictor):
    """Runs a SavedModel.

    Its inputs and outputs come from one of `signature_def_key`, `signature_def`, or `input_names`
    with `output_names`. The default is the serving signature. `tags` is separated by commas.
    """

    def __init__(
        self,
        export_dir: Any,
        signature_def_key: str | None = None,
        signature_def: Any = None,
        input_names: Mapping[str, str] | None = None,
        output_names: Mapping[str, str] | None = None,
        tags: str | None = None,
        graph: tf.Graph | None = None,
        config: tf.ConfigProto | None = None,
    ) -> None:
        if (input_names is None) != (output_names is None):
            raise ValueError("give both input_names and output_names, or neither")
        if (
            sum(choice is not None for choice in (signature_def_key, signature_def, input_names))
            > 1
        ):
            raise ValueError("give only one of signature_def_key, signature_def and input_names")
        self._graph = graph or tf.Graph()
        with self._graph.as_default():
            self._session = tf.Session(config=config)
            tag_set = [tag.strip() for tag in (tags or tf.saved_model.SERVING).split(",")]
            meta_graph = tf.saved_model.load(self._session, tag_set, export_dir)
        if input_names is None or output_names is None:
            signature = signature_def or _choose(meta_graph.signature_def, signature_def_key)
            input_names, output_names = _names(signature.inputs), _names(signature.outputs)
        self._feed_tensors = _tensors(self._graph, input_names)
        self._fetch_tensors = _tensors(self._graph, output_names)


class CoreEstimatorPredictor(Predictor):
    """Runs the export output `output_key` of a `tf.estimator.Estimator`, at its last checkpoint."""

    def __init__(
        self,
        estimator: Any,
        serving_input_receiver_fn: Callable[[], Any],
        output_key: str | None = None,
        graph: tf.Graph | None = None,
        config: tf.ConfigProto | None = None,
    ) -> None:
        self._graph = graph or tf.Graph()
        with self._graph.as_default():
            receiver = serving_input_receiver_fn()
            tf.train.get_or_create_global_step()
            mode = tf.estimator.ModeKeys.PREDICT
            spec = estimator.model_fn(receiver.features, None, mode, estimator.config)
            output = _choose(spec.export_outputs, output_key)
            signature = output.as_signature_def(receiver.receiver_tensors)
            creator = tf.train.ChiefSessionCreator(
                config=config, checkpoint_dir=estimator.model_dir
            )
            self._session = tf.train.MonitoredSession(creator)
        self._feed_tensors = _tensors(self._graph, _names(signature.inputs))
        self._fetch_tensors = _tensors(self._graph, _names(signature.outputs))


def from_saved_model(
    export_dir: Any,
    signature_def_key: str | None = None,
    signature_def: Any = None,
    input_names: Mapping[str, str] | None = None,
    output_names: Mapping[str, str] | None = None,
    tags: str | None = None,
    graph: tf.Graph | None = None,
    config: tf.ConfigProto | None = None,
) -> Predictor:
    """A `SavedModelPredictor`."""
    return SavedModelPredictor(
        export_dir, signature_def_key, signature_def, input_names, output_names, tags, graph, config
    )


def from_estimator(
    estimator: Any,
    serving_input_receiver_fn: Callable[[], Any],
    output_key: str | None = None,
    graph: tf.Graph | None = None,
    config: tf.ConfigProto | None = None,
) -> Predictor:
    """A `CoreEstimatorPredictor`."""
    if not isinstance(estimator, tf.estimator.Estimator):
        raise TypeError(f"estimator must be a tf.estimator.Estimator, not {type(estimator)}")
    return CoreEstimatorPredictor(estimator, serving_input_receiver_fn, output_key, graph, config)


def _choose(signatures: Mapping[str, Any], key: str | None) -> Any:
    key = key or _DEFAULT_KEY
    for name in key, f"default_input_alternative:{key}":  # contrib.learn exported the second.
        if name in signatures:
            return signatures[name]
    raise ValueError(f"the model has no signature {key!r}; it has {sorted(signatures)}")


def _names(tensor_infos: Mapping[str, Any]) -> dict[str, str]:
    return {key: info.name for key, info in tensor_infos.items()}


def _tensors(graph: tf.Graph, names: Mapping[str, str]) -> dict[str, tf.Tensor]:
    return {key: graph.get_tensor_by_name(name) for key, name in names.items()}


_NAME = "tensorflow.contrib.predictor"
_TODAY = "the signatures of tf.saved_model.load"
SHIMS = [
    Package(_NAME, [__name__], _TODAY),
    Alias(f"{_NAME}.predictor.Predictor", Predictor, _TODAY),
    Alias(f"{_NAME}.saved_model_predictor.SavedModelPredictor", SavedModelPredictor, _TODAY),
    Alias(
        f"{_NAME}.core_estimator_predictor.CoreEstimatorPredictor", CoreEstimatorPredictor, _TODAY
    ),
    Gone(f"{_NAME}.from_contrib_estimator", "from_saved_model, on the estimator's export,"),
]
