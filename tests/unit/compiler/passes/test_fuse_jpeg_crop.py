"""A fused crop has the pixels and the errors of a crop of the whole picture, for any file."""

import numpy as np
import pytest
import tensorflow as tf

from tests.files import picture
from tf1compat._compiler import plan
from tf1compat._compiler.passes.fuse_jpeg_crop import _has_one_whole_scan, fuse_jpeg_crop
from tf1compat._graph.function import Function

END, SCAN, FRAME = b"\xff\xd9", b"\xff\xda", b"\xff\xc0"
PLAIN = picture(75, 93)
RESTARTS = picture(75, 93, restart_marker_blocks=2)


def with_sampling(factors):
    """A file that claims other sampling factors for its brightness. Its pixels are arbitrary."""
    contents = picture(75, 93, subsampling=0)
    at = contents.index(FRAME) + 11
    return contents[:at] + bytes([factors]) + contents[at + 1 :]


def with_thumbnail(contents):
    thumbnail = picture(8, 8)
    return b"\xff\xd8\xff\xe5" + (len(thumbnail) + 2).to_bytes(2, "big") + thumbnail + contents[2:]


def with_inserted(extra, contents=PLAIN):
    return contents[:-300] + extra + contents[-300:]


WINDOWED = {
    "plain": PLAIN,
    "4:2:2": picture(75, 93, subsampling=1),
    "4:4:0": with_sampling(0x12),
    "4:1:1": with_sampling(0x41),
    "4:1:0": with_sampling(0x42),
    "3 by 1": with_sampling(0x31),
    "1 by 4": with_sampling(0x14),
    "grey": picture(75, 93, mode="L"),
    "cmyk": picture(75, 93, mode="CMYK"),
    "restarts": RESTARTS,
    "wrong restarts": RESTARTS.replace(b"\xff\xd3", b"\xff\xd6"),
    "thumbnail": with_thumbnail(PLAIN),
    "trailing bytes": PLAIN + b"\0more",
    "early end": PLAIN[:2000] + END,
    "corrupt data": PLAIN[:1500] + b"\xff\0" * 40 + PLAIN[1580:],
}
WHOLE = {
    "unfinished progressive": SCAN.join(picture(75, 93, progressive=True).split(SCAN)[:3]) + END,
    "truncated": PLAIN[:-300],
    "truncated, with a thumbnail": with_thumbnail(PLAIN[:-300]),
    "unknown marker": with_inserted(b"\xff\x07"),
    "second start": with_inserted(b"\xff\xd8"),
    "segment past the end": with_inserted(b"\xff\xe1\x7f\x00"),
    "two files, the first cut": PLAIN[:-300] + PLAIN,
    "png": picture(75, 93, format="PNG"),
    "png with alpha": picture(75, 93, mode="RGBA", format="PNG"),
}


def outcomes(function, calls):
    results = []
    with tf.Session(graph=function.inputs[0].graph) as session:
        for arguments in calls:
            try:
                feeds = dict(zip(function.inputs, arguments, strict=True))
                results.append(session.run(function.outputs[0], feeds).tolist())
            except tf.errors.InvalidArgumentError:
                results.append("error")
    return results


@pytest.mark.parametrize(
    "options", [{}, {"channels": 1}, {"channels": 3, "fancy_upscaling": False}], ids=str
)
def test_a_fused_crop_equals_the_crop_of_the_whole_picture(options):
    def crop(contents, corner, size):
        pixels = tf.image.decode_jpeg(contents, **options)
        return [tf.to_int32(tf.slice(pixels, corner, size)) + tf.reduce_prod(tf.shape(pixels))]

    vector = tf.TensorSpec([3], tf.int32)
    whole = Function.trace(crop, (tf.TensorSpec([], tf.string), vector, vector))
    fused = fuse_jpeg_crop(plan.Map(None, plan.Count(None), whole)).function
    assert "DecodeAndCropJpeg" in fused.kinds
    random = np.random.default_rng(0)
    windows = [
        ([*random.integers(0, 66, 2), 0], [*random.integers(1, 10, 2), -1]) for _ in range(12)
    ]
    windows += [([70, 92, 0], [-1, -1, 1]), ([75, 0, 0], [0, 1, 1]), ([70, 0, 0], [6, 1, 1])]
    windows += [([-1, 0, 0], [2, 2, 1]), ([0, 99, 0], [1, 1, 1]), ([0, 0, 1], [2, 2, 1])]
    files = WINDOWED | WHOLE | {"empty": b"", "one byte": b"\xff"}
    names = [name for name in files for _ in windows]
    calls = [(contents, *window) for contents in files.values() for window in windows]
    results = zip(names, outcomes(whole, calls), outcomes(fused, calls), strict=True)
    assert {name for name, expected, actual in results if expected != actual} == set()


def whole_and_fused(ranges, dtype=tf.int32):
    def crop(contents, first, last):
        return [tf.image.decode_jpeg(contents)[ranges(first, last)]]

    bound = tf.TensorSpec([], dtype)
    whole = Function.trace(crop, (tf.TensorSpec([], tf.string), bound, bound))
    return whole, fuse_jpeg_crop(plan.Map(None, plan.Count(None), whole)).function


@pytest.mark.parametrize(
    ("ranges", "dtype"),
    [
        (lambda a, b: np.s_[a:b, a:b], tf.int32),
        (lambda a, b: np.s_[a:, :b, 1:], tf.int32),
        (lambda a, b: np.s_[:, a:b, :], tf.int32),
        (lambda a, b: np.s_[a:b], tf.int64),
    ],
)
def test_a_crop_by_ranges_is_cut_to_the_picture(ranges, dtype):
    whole, fused = whole_and_fused(ranges, dtype)
    assert "DecodeAndCropJpeg" in fused.kinds
    bounds = [(0, 9), (20, 41), (-30, -7), (70, 999), (80, 99), (9, 3), (0, 0), (-999, dtype.max)]
    files = [PLAIN, WINDOWED["grey"], WHOLE["png with alpha"], WHOLE["truncated"]]
    calls = [(contents, *pair) for contents in files for pair in bounds]
    assert outcomes(fused, calls) == outcomes(whole, calls)


@pytest.mark.parametrize(
    "ranges",
    [
        lambda a, b: np.s_[:, :, a:b],
        lambda a, b: np.s_[..., a:b],
        lambda a, b: np.s_[a:b:2],
        lambda a, b: np.s_[a, :b],
        lambda a, b: np.s_[None, a:b],
    ],
)
def test_other_indexing_decodes_the_whole_picture(ranges):
    assert "DecodeAndCropJpeg" not in whole_and_fused(ranges)[1].kinds


def test_ordinary_files_are_decoded_in_part():
    contents = tf.placeholder(tf.string, [])
    is_windowed = _has_one_whole_scan(contents)
    with tf.Session() as session:
        files = (WINDOWED | WHOLE).items()
        windowed = {name for name, file in files if session.run(is_windowed, {contents: file})}
    assert windowed == set(WINDOWED)
