"""`tf.contrib.image`, in core TensorFlow's ops."""

from tf1compat.shims._core import Alias, Package

_NAME = "tensorflow.contrib.image"
_OPS = f"{_NAME}.python.ops"
_TRANSFORMS, _MATCHING, _WARPS, _COLORS = (
    f"{__name__}._{file}" for file in ("transforms", "matching", "warps", "colors")
)
_LAYERS = "the image layers of tf.keras.layers"
_RESAMPLING = "keras.ops.image.map_coordinates"
SHIMS = [
    Package(_NAME, [_TRANSFORMS, _MATCHING, _WARPS, _COLORS], _LAYERS),
    Package(f"{_OPS}.image_ops", [_TRANSFORMS, _MATCHING], _LAYERS),
    Package(f"{_OPS}.distort_image_ops", [_COLORS], "tf.image.adjust_hue"),
    *(
        Package(f"{_OPS}.{name}", [_WARPS], _RESAMPLING)
        for name in ("dense_image_warp", "interpolate_spline", "sparse_image_warp")
    ),
    Alias(
        f"{_OPS}.dense_image_warp._interpolate_bilinear",
        f"{_WARPS}:interpolate_bilinear",
        _RESAMPLING,
    ),
]
