"""The names that scikit-image has moved, and the keywords that it has renamed, since 0.15."""

from __future__ import annotations

from typing import Any

from tf1compat.shims._calls import old_call
from tf1compat.shims._core import Alias, Gone, moved


def circle(r: float, c: float, radius: float, shape: Any = None) -> Any:
    """The rows and columns of the pixels in a disk."""
    from skimage.draw import disk

    return disk((r, c), radius, shape=shape)


def channel_axis(multichannel: bool | None) -> dict[str, Any]:
    """Today's keyword for the old `multichannel`."""
    return {"channel_axis": -1 if multichannel else None}


_CHANNELS = {"multichannel": channel_axis}
_WITH_CHANNELS = """metrics.structural_similarity restoration.denoise_bilateral
    restoration.denoise_nl_means restoration.denoise_wavelet restoration.estimate_sigma
    restoration.inpaint_biharmonic segmentation.felzenszwalb transform.pyramid_expand
    transform.pyramid_gaussian transform.pyramid_laplacian transform.pyramid_reduce
    transform.rescale util.montage"""
_WITH_FOOTPRINT = """morphology.binary_closing morphology.binary_dilation
    morphology.binary_erosion morphology.binary_opening morphology.black_tophat morphology.closing
    morphology.dilation morphology.erosion morphology.opening morphology.reconstruction
    morphology.white_tophat"""

SHIMS = [
    *(old_call(f"skimage.{name}", keywords=_CHANNELS) for name in _WITH_CHANNELS.split()),
    *(
        old_call(f"skimage.{name}", keywords={"selem": "footprint"})
        for name in _WITH_FOOTPRINT.split()
    ),
    old_call("skimage.feature.hog", keywords={**_CHANNELS, "visualise": "visualize"}),
    old_call(
        "skimage.filters.median", keywords={"selem": "footprint"}, defaults={"behavior": "rank"}
    ),
    old_call("skimage.filters.gaussian", keywords={**_CHANNELS, "output": "out"}),
    old_call(
        "skimage.restoration.denoise_tv_chambolle",
        keywords={**_CHANNELS, "n_iter_max": "max_num_iter"},
    ),
    old_call(
        "skimage.segmentation.slic",
        keywords={**_CHANNELS, "max_iter": "max_num_iter"},
        defaults={"start_label": 0},
    ),
    old_call("skimage.util.random_noise", keywords={"seed": "rng"}),
    Alias("skimage.draw.circle", circle, "skimage.draw.disk"),
    *moved("skimage.data", "skimage.io", "imread"),
    *moved(
        "skimage.feature", "skimage.feature", "greycomatrix=graycomatrix greycoprops=graycoprops"
    ),
    *moved("skimage.morphology", "skimage.segmentation", "watershed"),
    *moved("skimage.util", "numpy", "pad"),
    Gone("skimage.feature.register_translation", "skimage.registration.phase_cross_correlation"),
    Gone("skimage.filters.threshold_adaptive", "image > skimage.filters.threshold_local(image)"),
]
