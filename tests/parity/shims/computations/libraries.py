"""NumPy, `scipy.misc`, Pillow and protobuf."""

import io
import os
import random
import tempfile
import zlib

import numpy as np
import tensorflow as tf

from tests.parity.shims.results import outcome


def numpy_names():
    grid = np.array([[3, 1], [2, 4]], np.int)
    return [
        [np.product(grid), np.cumproduct(grid), np.alltrue(grid), np.trapz([1, 3]), np.alen(7)],
        np.reshape(grid, newshape=4, order="F"),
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


def ragged_arrays():
    def layout(make, *args, **kwargs):
        array = outcome(make, *args, **kwargs)
        return array if isinstance(array, str) else [str(array.dtype), array.shape, array]

    def saved(rows):
        file = io.BytesIO()
        np.savez(file, rows=rows)
        return np.load(io.BytesIO(file.getvalue()), allow_pickle=True)["rows"]

    rows = [[1, 2], [3]]
    return [
        [layout(np.array, rows), layout(np.asarray, rows), layout(saved, rows), np.shape(rows)],
        [layout(np.array, rows, ndmin=2), layout(np.array, rows, int), layout(np.array, [1, [2]])],
        layout(np.array, [(np.ones(2), 0), (np.ones(3), 1)]),
        layout(np.array, [np.ones((2, 1)), np.ones((1, 1))]),
        layout(np.array, [np.ones((2, 2)), np.ones((2, 3))]),
    ]


def ragged_rows_in_other_functions():
    rows, pairs = [[1, 2], [3], [4, 5, 6]], [([1, 2], 0), ([3, 4], 1)]
    np.random.seed(1)
    arrays = [
        np.random.permutation(rows),
        np.concatenate([rows, rows[:2]], axis=0),
        np.vstack([rows, rows]),
        np.column_stack([rows, [7, 8, 9]]),
        np.delete(rows, 1, axis=0),
        np.append(rows, rows),
        np.take(rows, [2, 0]),
        np.transpose(pairs),
        np.reshape(pairs, newshape=[-1]),
        np.expand_dims(rows, 0),
        *np.array_split(rows, 2),
    ]
    return [[a.shape, a] for a in arrays], np.size(rows), np.mean([np.ones(1), 2.0])


def old_forms_of_call():
    random.seed(1)
    return [
        [np.stack((np.ones(1) * i for i in range(2)), 1), np.dstack(map(np.ones, [1, 1]))],
        [np.sum(i for i in range(4)), np.percentile([1, 2], 50, interpolation="lower")],
        [random.sample(dict.fromkeys("abcde").keys(), 2), random.sample({1, 2, 3}, k=2)],
        [random.randint(0, 1e3), random.randrange(8.0), outcome(random.sample, 3, 1)],
    ]


def pillow_pictures():
    from PIL import Image
    from scipy import misc

    file = io.BytesIO()
    Image.fromarray(np.array([[-5, 300, 50000, 70000]], np.int32)).save(file, "PNG")
    pictures = [np.array(Image.open(io.BytesIO(file.getvalue())))]
    for options in {}, {"flatten": True}, {"mode": "L"}, {"mode": "RGB"}:
        pictures.append(misc.imread(io.BytesIO(file.getvalue()), **options))
    return [[str(picture.dtype), picture] for picture in pictures]


def booleans_as_integers():
    numbers, config = tf.train.Int64List(value=(x > 1 for x in (2, 1, 3))), tf.ConfigProto()
    numbers.value.append(True)
    numbers.value.extend(iter([5, False]))
    numbers.value.insert(0, np.True_)
    numbers.value[1] = False
    config.intra_op_parallelism_threads = True
    config.device_count["GPU"] = False
    shape = tf.TensorShape([]).as_proto()
    shape.dim.add(size=True)
    messages = [
        numbers,
        config,
        shape,
        tf.train.Feature(int64_list=tf.train.Int64List(value=np.array([True, False]))),
        tf.ConfigProto(device_filters=["a"], allow_soft_placement=True, placement_period=True),
    ]
    refused = [{"value": [True, 1.5]}, {"value": [True, "a"]}, {"value": [None]}]
    return [
        [" ".join(str(message).split()) for message in messages],
        [outcome(tf.train.Int64List, **fields) for fields in refused],
        outcome(tf.train.BytesList, value=[True]),
    ]


COMPUTATIONS = [
    numpy_names,
    scipy_images,
    ragged_arrays,
    ragged_rows_in_other_functions,
    old_forms_of_call,
    pillow_pictures,
    booleans_as_integers,
]
