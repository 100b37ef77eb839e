"""What Estimator calls in `tensorflow.python.distribute.estimator_training`.

That module ran a distribution strategy across several workers, which is gone for good. A strategy
on one machine, and parameter servers without a strategy, never needed it.
"""

from __future__ import annotations

from typing import Any

from tf1compat.shims._core import Alias

from tf1compat._tf import api_modules


def init_run_config(config: Any, tf_config: dict[str, Any]) -> None:
    """Finishes a `RunConfig` that has a distribution strategy, unless it also has a cluster."""
    if cluster := api_modules.remote_cluster(config) or tf_config.get("cluster"):
        raise NotImplementedError(
            f"tf.estimator cannot run a distribution strategy on the cluster {cluster}, because "
            "TensorFlow has removed its multi-worker coordination. Unset TF_CONFIG and "
            "remote_cluster to train on this machine, or use Keras with "
            "tf.distribute.MultiWorkerMirroredStrategy. [multi-worker-estimator]"
        )
    api_modules.configure_for_one_machine(config, tf_config)


def should_run_distribute_coordinator(config: Any) -> bool:
    """Never: `init_run_config` has refused each configuration that would need it."""
    return False


SHIMS = [Alias("tensorflow.python.distribute.estimator_training", __name__, "tf.distribute")]
