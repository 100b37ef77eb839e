"""Saves the position of an Estimator's input along with its model."""

from __future__ import annotations

import os
from typing import Any

import tensorflow.compat.v1 as tf

from tf1compat._tf import early_datasets


class CheckpointInputPipelineHook(tf.train.SessionRunHook):
    """Saves each iterator as often as the model, and restores it when training starts again.

    Args:
        estimator: Its `model_dir` gets the files, under the prefix "input".
    """

    def __init__(self, estimator: Any) -> None:
        self._config, self._directory = estimator.config, estimator.model_dir
        self._prefix = "input"
        if self._config.num_worker_replicas > 1:
            self._prefix += f"_{self._config.task_type}_{self._config.task_id}"
        # The model's own list of checkpoints must not learn of these.
        self._list_file = f"checkpoint_{self._prefix}"

    def begin(self) -> None:
        """Adds the ops that save and restore the graph's iterators."""
        self._saver = tf.train.Saver(early_datasets.saveable_iterators(), sharded=True)
        self._global_step = tf.train.get_global_step()
        self._timer = tf.train.SecondOrStepTimer(
            self._config.save_checkpoints_secs, self._config.save_checkpoints_steps
        )
        self._is_restored = False

    def after_create_session(self, session: tf.Session, coord: Any) -> None:
        """Puts the restore off until the first run, since a later hook initializes the iterator."""
        self._is_restored = False

    def before_run(self, run_context: Any) -> None:
        """Restores the iterators before a Session's first step."""
        if not self._is_restored:
            self._is_restored = True
            if path := tf.train.latest_checkpoint(self._directory, self._list_file):
                self._saver.restore(run_context.session, path)
            self._timer.update_last_triggered_step(run_context.session.run(self._global_step))

    def after_run(self, run_context: Any, run_values: Any) -> None:
        """Saves the iterators if that is due."""
        step = run_context.session.run(self._global_step)
        if self._timer.should_trigger_for_step(step):
            self._save(run_context.session, step)

    def end(self, session: tf.Session) -> None:
        """Saves the iterators, unless no step has run since the last time."""
        step = session.run(self._global_step)
        if self._is_restored and step != self._timer.last_triggered_step():
            self._save(session, step)

    def _save(self, session: tf.Session, step: int) -> None:
        self._timer.update_last_triggered_step(step)
        path = os.path.join(self._directory, f"{self._prefix}.ckpt")
        self._saver.save(session, path, step, self._list_file, write_meta_graph=False)
