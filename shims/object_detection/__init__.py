"""The input queues of the TensorFlow Object Detection API, for code that has lost its copy.

    from tf1compat.shims.object_detection import batcher, prefetcher

The name `object_detection` itself is never claimed, so a package of that name is left alone.
"""

from . import batcher, prefetcher

__all__ = ["batcher", "prefetcher"]
