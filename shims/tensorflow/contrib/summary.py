"""`tf.contrib.summary`, with which eager code wrote summaries. TensorFlow keeps it privately."""

from tf1compat.shims._core import Alias, Gone, Package

_NAME = "tensorflow.contrib.summary"
_OPS = "tensorflow.python.ops.summary_ops_v2"
_UNCHANGED = """SummaryWriter always_record_summaries audio create_file_writer
    create_summary_file_writer eval_dir flush generic histogram image import_event initialize
    never_record_summaries record_summaries_every_n_global_steps scalar
    summary_writer_initializer_op"""
_NAMES_TODAY = {
    **{name: name for name in _UNCHANGED.split()},
    "all_summary_ops": "all_v2_summary_ops",
    "graph": "graph_v1",
    "should_record_summaries": "_legacy_contrib_should_record_summaries",
}

SHIMS = [
    Package(_NAME, [], "tf.summary"),
    *(Alias(f"{_NAME}.{old}", f"{_OPS}:{new}", "tf.summary") for old, new in _NAMES_TODAY.items()),
    Gone(f"{_NAME}.create_db_writer", "tf.summary.create_file_writer"),
]
