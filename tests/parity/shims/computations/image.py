"""`contrib.image`."""

import numpy as np
import tensorflow as tf

from tests.parity.shims.results import evaluate


def image_transforms():
    image = tf.contrib.image
    grey = np.arange(12, dtype=np.float32).reshape(3, 4)
    pair = np.stack([grey, -grey])[..., None]
    results = [
        image.rotate(grey, 0.7),
        image.rotate(pair, [0.3, -1.0], "BILINEAR"),
        image.translate(pair[0], [1, -1]),
        image.transform(grey, [1, 0, 1, 0, 1, 0, 0, 0], output_shape=[2, 2]),
    ]
    return [np.round(result.astype(float), 3) for result in evaluate(results)]


COMPUTATIONS = [image_transforms]
