"""The two interfaces that `Experiment` needs of an estimator."""

from __future__ import annotations

import abc
from typing import Any

from tf1compat.shims._core import Alias


class Trainable(abc.ABC):
    """A model that can be trained."""

    @abc.abstractmethod
    def fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int | None = None,
        batch_size: int | None = None,
        monitors: Any = None,
        max_steps: int | None = None,
    ) -> Any:
        """Trains the model, and returns it."""


class Evaluable(abc.ABC):
    """A model that can be evaluated."""

    @property
    @abc.abstractmethod
    def model_dir(self) -> str:
        """The folder of its checkpoints."""

    @abc.abstractmethod
    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        feed_fn: Any = None,
        batch_size: int | None = None,
        steps: int | None = None,
        metrics: Any = None,
        name: str | None = None,
        checkpoint_path: str | None = None,
        hooks: Any = None,
    ) -> dict[str, Any]:
        """Returns the value of each metric."""


SHIMS = [Alias("tensorflow.contrib.learn.python.learn.trainable", __name__, "tf.keras.Model")]
