"""The comparisons of images that `skimage.measure` had until 0.18."""

from __future__ import annotations

from typing import Any

import numpy as np
from tf1compat.shims._calls import old_call
from tf1compat.shims._core import Alias, Gone, moved


def compare_ssim(
    X: np.ndarray,
    Y: np.ndarray,
    win_size: int | None = None,
    gradient: bool = False,
    data_range: float | None = None,
    multichannel: bool = False,
    gaussian_weights: bool = False,
    full: bool = False,
    **kwargs: Any,
) -> Any:
    """The structural similarity. The default range is that of `X`'s type, and 2 for floats."""
    from skimage.metrics import structural_similarity
    from skimage.util import dtype_limits

    if data_range is None:
        low, high = dtype_limits(X, clip_negative=False)
        data_range = int(high) - int(low)
    return structural_similarity(
        X.astype(np.float64),
        Y.astype(np.float64),
        win_size=win_size,
        gradient=gradient,
        data_range=data_range,
        channel_axis=-1 if multichannel else None,
        gaussian_weights=gaussian_weights,
        full=full,
        **kwargs,
    )


def compare_psnr(im_true: np.ndarray, im_test: np.ndarray, data_range: float | None = None) -> Any:
    """The peak signal-to-noise ratio, in decibels."""
    from skimage.metrics import peak_signal_noise_ratio

    return peak_signal_noise_ratio(im_true, im_test, data_range=data_range)


def compare_nrmse(im_true: np.ndarray, im_test: np.ndarray, norm_type: str = "Euclidean") -> Any:
    """The root of the mean squared error, divided by a norm of `im_true`."""
    from skimage.metrics import normalized_root_mse

    return normalized_root_mse(im_true, im_test, normalization=norm_type)


def _connectivity(neighbors: int | None) -> dict[str, Any]:
    if neighbors not in (None, 4, 8):
        raise ValueError(f"neighbors must be 4 or 8, not {neighbors!r}")
    return {"connectivity": 1} if neighbors == 4 else {}


_NAME = "skimage.measure"
SHIMS = [
    Alias(f"{_NAME}.compare_nrmse", compare_nrmse, "skimage.metrics.normalized_root_mse"),
    Alias(f"{_NAME}.compare_psnr", compare_psnr, "skimage.metrics.peak_signal_noise_ratio"),
    Alias(f"{_NAME}.compare_ssim", compare_ssim, "skimage.metrics.structural_similarity"),
    Alias(f"{_NAME}.structural_similarity", compare_ssim, "skimage.metrics.structural_similarity"),
    *moved(_NAME, "skimage.metrics", "compare_mse=mean_squared_error"),
    old_call(f"{_NAME}.label", keywords={"neighbors": _connectivity}),
    *(
        Gone(f"{_NAME}.marching_cubes_{name}", f"{_NAME}.marching_cubes")
        for name in ("classic", "lewiner")
    ),
]
