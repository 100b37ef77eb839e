"""The removed names of NumPy and SciPy."""

import os
import tempfile
import zlib

import numpy as np

from tests.parity.shims.results import outcome


def numpy_names():
    grid = np.array([[3, 1], [2, 4]], np.int)
    return [
        [np.product(grid), np.cumproduct(grid), np.alltrue(grid), np.trapz([1, 3]), np.alen(7)],
        [np.msort(grid), np.in1d(grid, [1, 2]), np.asscalar(grid[:1, 0])],
        [str(a.dtype) for a in (np.asfarray(grid), np.asfarray(grid, "i"), np.cast["f"](grid))],
        [repr(float(x)) for x in (np.NINF, np.Inf, np.NaN, np.NZERO, np.float("1.5"))],
        [list(grid.astype(np.uint8).tostring("F")), list(np.uint8(3).tostring())],
        [
            np.fromstring("ab", np.uint8),
            np.fromstring(b"abc", "B", 2),
            np.fromstring("1 2", sep=" "),
        ],
    ]


def scipy_images():
    from scipy import misc

    def digest(function, *args, **kwargs):
        result = outcome(function, *args, **kwargs)
        if isinstance(result, str):
            return result
        pixels = np.asarray(result)
        return f"{pixels.dtype} {pixels.shape} {zlib.crc32(pixels.tobytes()):x}"

    def saved(array, **options):
        with tempfile.TemporaryDirectory() as folder:
            misc.imsave(os.path.join(folder, "a.png"), array)
            return misc.imread(os.path.join(folder, "a.png"), **options)

    def numbers(*shape):
        return np.arange(np.prod(shape)).reshape(shape) * 37 % 251

    arrays = {
        "grey": numbers(5, 6) / 97 - 1,
        "float32": (numbers(5, 6, 3) / 97).astype(np.float32),
        "uint8": numbers(5, 6, 3).astype(np.uint8),
        "int": numbers(5, 6, 4) * 3,
        "channels first": numbers(3, 5, 6) / 3,
        "three rows": numbers(3, 5, 3) / 3,
        "constant": np.full((5, 6), 7.0),
        "one channel": numbers(5, 6, 1) / 3,
    }
    return {
        name: [
            digest(misc.bytescale, array),
            digest(misc.bytescale, array, cmin=0, cmax=1, high=200, low=10),
            digest(misc.bytescale, array, high=300),
            digest(misc.toimage, array, cmin=0, cmax=2),
            *(digest(misc.toimage, array, mode=mode) for mode in ("F", "P", "L", "RGB")),
            digest(misc.toimage, array, cmin=-1, mode="I"),
            digest(saved, array),
            digest(saved, array, flatten=True),
            digest(saved, array, mode="RGB"),
            *(digest(misc.imresize, array, size) for size in (50, 1.5, (4, 7), [4, 7, 3])),
            digest(misc.imresize, array, np.array([9, 2]), "bicubic"),
            digest(misc.imresize, array, 200, "nearest", "F"),
            digest(misc.imrotate, array, 30),
            digest(misc.imfilter, array, "sharpen"),
        ]
        for name, array in arrays.items()
    }


COMPUTATIONS = [numpy_names, scipy_images]
