"""`tf.contrib.layers`: tf-slim's layers, and the parts that tf-slim left out."""

from tf1compat.shims._core import Alias, Package, moved

_NAME = "tensorflow.contrib.layers"
SHIMS = [
    Package(_NAME, ["tf_slim.layers"], "tf_slim or tf.keras.layers"),
    Alias(f"{_NAME}.python.layers", "tf_slim.layers"),
    Alias(f"{_NAME}.python.ops.bucketization_op", "tf_slim.layers.bucketization_op"),
    Alias(f"{_NAME}.python.ops.sparse_ops", "tf_slim.layers.sparse_ops"),
    *moved(_NAME, "tensorflow.compat.v1:nn", "safe_embedding_lookup_sparse"),
]
