"""One order on all workers of a cluster, which sharding by position depends on."""

from __future__ import annotations

import json
import os
import zlib

import tensorflow.compat.v2 as tf


def cluster_seed() -> int | None:
    """A seed that comes from the cluster's addresses, or None outside a cluster."""
    resolver = tf.distribute.get_strategy().cluster_resolver
    cluster = resolver.cluster_spec().as_dict() if resolver else None
    cluster = cluster or json.loads(os.environ.get("TF_CONFIG") or "{}").get("cluster")
    return zlib.crc32(json.dumps(cluster, sort_keys=True).encode()) % 2**31 if cluster else None
