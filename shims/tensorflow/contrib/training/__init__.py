"""`tf.contrib.training`: tf-slim's loops, with HParams, bucketing, samplers and saved states."""

from tf1compat.shims._core import Alias, Package

_NAME = "tensorflow.contrib.training"
_LOOPS = "tf_slim.training.training"
_EVALUATION = "tf_slim.training.evaluation"
_HPARAM = f"{__name__}.python.training.hparam"
_BUCKETS = f"{__name__}.python.training.bucket_ops"
_FEEDING_RUNNER = (
    "tensorflow_estimator.python.estimator.inputs.queues.feeding_queue_runner:_FeedingQueueRunner"
)
SHIMS = [
    Package(_NAME, [_LOOPS, _EVALUATION], "tf_slim.training"),
    Alias(f"{_NAME}.HParams", f"{_HPARAM}:HParams", "a dataclass"),
    Alias(f"{_NAME}.parse_values", f"{_HPARAM}:parse_values", "argparse"),
    Alias(f"{_NAME}.bucket", f"{_BUCKETS}:bucket", "Dataset.group_by_window"),
    Alias(
        f"{_NAME}.bucket_by_sequence_length",
        f"{_BUCKETS}:bucket_by_sequence_length",
        "Dataset.bucket_by_sequence_length",
    ),
    Alias(f"{_NAME}.FeedingQueueRunner", _FEEDING_RUNNER, "tf.data.Dataset.from_generator"),
    Alias(f"{_NAME}.python.training.evaluation", _EVALUATION),
    Alias(f"{_NAME}.python.training.training", _LOOPS),
]
