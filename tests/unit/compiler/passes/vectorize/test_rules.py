"""Each vector rule gives, bit for bit, what its op gives for each row, extreme values included.

For a longer search over more shapes and dtypes, set TF1COMPAT_ALL_RULE_CASES=1.
"""

import os

import numpy as np
import pytest
import scipy.stats
import tensorflow as tf

from tests.files import example
from tf1compat._compiler.passes.vectorize.rules import RULES
from tf1compat._compiler.passes.vectorize.tracer import ChunkTracer
from tf1compat._graph.function import Function
from tf1compat._graph.splitting import Splitter

raw = tf.raw_ops
LENGTHS = (1, 3, 8, 17, 64)
FLOATS = [0.0, -0.0, 0.0, -0.0, 0.1, 1, -1, 0.5, -0.5, 2.5, 7.3, 255.5, 256, 300, -129, 7e4, 2**31]
FLOATS += [5e9, -1e19, 3e38, 1e-40, -1e-40, 1e-20, 1e-310, np.inf, -np.inf, np.nan]
SHAPES, REALS, INTEGERS = [(3,)], [tf.float32], [tf.int32]
if os.environ.get("TF1COMPAT_ALL_RULE_CASES"):
    SHAPES += [(), (0,), (5, 7)]
    REALS += [tf.float16, tf.bfloat16, tf.float64]
    INTEGERS += [tf.int8, tf.uint8, tf.int64]


def extremes(dtype, shape, seed=0):
    random, shape = np.random.default_rng(seed), (LENGTHS[-1], *shape)
    if dtype.is_integer:
        table = [0, 1, 2, 7, dtype.max, dtype.max // 3, *([-2, -7, dtype.min] if dtype.min else [])]
        return random.choice(table, shape).astype(dtype.as_numpy_dtype)
    with np.errstate(all="ignore"):
        return random.choice(FLOATS, shape).astype(dtype.as_numpy_dtype)


def usual(shape):
    return np.random.default_rng(0).normal(size=(LENGTHS[-1], *shape)).astype(np.float32)


def vectorised(body, columns):
    specs = tuple(tf.TensorSpec(column.shape[1:], tf.as_dtype(column.dtype)) for column in columns)
    row = Function.trace(body, specs)
    tracer = ChunkTracer(row, Splitter(row), aligned=True, pads=True)
    chunk = tracer.trace()
    assert not tracer.per_row_ops
    return row, chunk


def session_for(function):
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return tf.Session(graph=function.inputs[0].graph, config=config)


def run(session, function, arguments):
    feeds = dict(zip(function.inputs, arguments, strict=True))
    return session.run([function.outputs, function.effects], feeds)[0]


def bits(array):
    """Something that is equal only for the same values. All NaNs are one value."""
    array = np.asarray(array)
    return array.shape, repr(array.tolist())


def check(body, *columns, same=lambda rows, chunk: bits(rows) == bits(chunk)):
    """Compares each output for rows and for chunks of several lengths."""
    row, chunk = vectorised(body, columns)
    with session_for(row) as session:
        rows = [run(session, row, arguments) for arguments in zip(*columns, strict=True)]
    with session_for(chunk) as session:
        for length in LENGTHS:
            results = run(session, chunk, [column[:length] for column in columns])
            wrong = [
                tensor.name
                for index, (tensor, result) in enumerate(zip(row.outputs, results, strict=True))
                if not same(np.array([r[index] for r in rows[:length]], result.dtype), result)
            ]
            assert not wrong, f"{wrong} differ in a chunk of {length}"


def binary(names, x, y, scalar):
    pairs = [(x, y), (x, scalar), (tf.zeros([], x.dtype), y)]
    return [getattr(raw, name)(x=a, y=b) for name in names.split() for a, b in pairs]


def arithmetic(x, y, scalar):
    results = binary("Add AddV2 Sub Mul Equal NotEqual Less LessEqual Greater", x, y, scalar)
    less, more = x < y, x >= y
    results += [less & more, less | more, ~less, tf.where_v2(less, x, scalar), tf.add_n([x, y])]
    results += [tf.identity(x), tf.stop_gradient(x), raw.ZerosLike(x=x), raw.OnesLike(x=x)]
    dtypes = [tf.bool, tf.float16, tf.bfloat16, tf.float32, tf.float64, tf.int32, tf.int64]
    return results + [tf.cast(x, dtype) for dtype in dtypes]


def real_arithmetic(x, y, scalar):
    results = binary("Div RealDiv FloorDiv FloorMod SquaredDifference", x, y, scalar)
    results += [tf.is_finite(x), tf.is_inf(x), tf.is_nan(x), raw.Snapshot(input=x)]
    results.append(tf.rint(tf.to_float(x)))
    unary = [tf.abs, tf.ceil, tf.floor, tf.negative, tf.round, tf.square, tf.as_string]
    return results + [function(x) for function in unary] + [tf.minimum(x, 3)]


def odd(x):
    return tf.bitwise.bitwise_and(x, 6) + 1


def integer_arithmetic(x, y, scalar):
    results = binary("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift", x, y, scalar)
    results += [*binary("Maximum Minimum", x, y, scalar), raw.Invert(x=x), tf.reduce_prod(x)]
    results += [raw.Div(x=x, y=odd(y)), x // odd(scalar), x % odd(y)]
    results += [tf.cast(x, dtype) for dtype in (tf.int8, tf.uint8, tf.int16, tf.uint16)]
    return results + [reduce(x) for reduce in (tf.reduce_sum, tf.reduce_mean, tf.reduce_max)]


def zeros_and_denormals(x, y, scalar):
    low, high = tf.zeros([], x.dtype), tf.ones([], x.dtype)
    clipped = raw.ClipByValue(t=x, clip_value_min=low, clip_value_max=high)
    results = [tf.maximum(x, 0), tf.minimum(y, scalar), tf.nn.relu(x), tf.sign(x), clipped]
    results.append(tf.nn.relu6(x))
    return [*results, tf.reduce_max(x), tf.reduce_min(x, list(range(x.shape.rank))[:1])]


def narrow_casts(x, y, scalar):
    return [tf.cast(x, tf.uint8), tf.cast(y, tf.int16), tf.cast(scalar, tf.uint32)]


def rearranging(x, index):
    return [
        tf.squeeze(tf.expand_dims(tf.reshape(x, [3, -1]), -1), -1),
        *(raw.Shape(input=x), raw.Size(input=x), raw.Rank(input=x), tf.ensure_shape(x, x.shape)),
        *(tf.transpose(x), tf.reverse(x, [-2]), x[::-1, None, -5:][..., 1:], x[-1], x[2:1]),
        *(tf.pad(x, [[1, 0], [0, 2]]), tf.pad(x, [[0, 1], [1, 1]], constant_values=np.nan)),
        tf.pad(x, [[2, 1], [0, 0]], "SYMMETRIC"),
        *(tf.stack([x, x], -1), *tf.unstack(x, axis=-2), tf.concat(tf.split(x, 3, -2), -1)),
        *(tf.slice(x, [1, 0], [-1, -1]), tf.slice(tf.ones([3]) * 2, [index % 2], [2])),
        *(tf.gather(x, [2, 0], axis=-2), raw.Gather(params=[5, 6, 7], indices=index % 3)),
        *(tf.one_hot(index, 3), tf.one_hot([index, -1], 3, axis=0)),
        *(tf.reduce_all(x > 0, -1), tf.reduce_any(x > 0, [])),
        tf.cond(index > 1, lambda: tf.reverse(x, [0]), lambda: -x),
        tf.tuple([x], control_inputs=[raw.Assert(condition=index >= index, data=[x])])[0],
    ]


def ordering(x, index):
    return [
        *(tf.cumsum(x), tf.cumsum(x, -1, exclusive=True), tf.cumprod(x, 1, reverse=True)),
        *(*tf.nn.top_k(x, 1), *tf.nn.top_k(x, 2), *tf.nn.top_k(x, 4, sorted=False)),
        *(tf.argmax(x), tf.argmin(x, -1), tf.argmax(tf.reshape(x, [-1])), tf.argmax([index, 1])),
        *(tf.where(x > 0, x, -x), tf.where(x[:, 0] > 0, x, -x), tf.where(index > 1, x, -x)),
        *(tf.tile(x, [2, 1]), tf.fill([2, 3], index), tf.broadcast_to(x[0], [2, 3, 4])),
        *(*tf.split(x, [1, -1], 1), tf.bitcast(x, tf.int16), tf.bitcast(index, tf.uint32)),
        raw.Bucketize(input=x, boundaries=[0, 1, 300]),
        tf.check_numerics(tf.to_float(index), "never"),
    ]


def pictures(pixels, index):
    planes = tf.to_float(tf.transpose(pixels, [1, 2, 0]))
    corner = [index % 3, index % 5, 0]
    crop = tf.slice(planes, corner, [12, 12, 3])
    flipped = tf.cond(index % 2 > 0, lambda: tf.reverse(crop, [1]), lambda: crop)
    resizers = raw.ResizeArea, raw.ResizeBicubic, raw.ResizeBilinear, raw.ResizeNearestNeighbor
    return [
        *(flipped, tf.slice(planes * 0.3, corner, [12, 11, 3]), tf.reverse(planes, [0, 2])),
        tf.slice(pixels, [index % 2, index % 9, 0], [2, 3, 16]),
        *(resize(images=crop[None] * 0.3, size=[5, 17]) for resize in resizers),
        *(raw.AdjustHue(images=crop, delta=0.3), raw.AdjustSaturation(images=crop, scale=1.7)),
    ]


def whole_packets(x):
    unary = "Acos Asin Atan Cos Erf Exp Expm1 Log Log1p Reciprocal Rsqrt Sigmoid Sin Sqrt Tan Tanh"
    return [getattr(raw, name)(x=x) for name in unary.split()]


def strings(line, word):
    return [
        *(tf.strings.lower(line), tf.strings.upper(line), tf.strings.strip(word)),
        *(tf.strings.regex_replace(word, "[0-9]", "#"), tf.strings.regex_full_match(word, "-.*")),
        *(tf.string_join([line, "/", word]), tf.string_join([[line, word], "."])),
        *(tf.reduce_join([line, word], 0), tf.substr(line, 1, 3)),
        tf.decode_base64(tf.encode_base64(line)),
        tf.string_to_hash_bucket_strong(line, 9, [1, 2]),
    ]


def sentences(line):
    words = raw.StringSplit(input=[line], delimiter=" ").values
    ids = tf.string_to_hash_bucket_fast(raw.StringSplitV2(input=[line], sep=",").values, 9)
    marked = tf.concat([["<s>"], words, [line], words[:2]], 0)
    return [marked, marked[1:-2], words[-2:], words[3:1], tf.where(ids > 4, ids, -ids) + ids]


def text(line, word):
    columns = tf.decode_csv(line, [[-1.5], ["none"], [7]], na_value="NA")
    hashes = [tf.string_to_hash_bucket(line, 9), tf.string_to_hash_bucket_fast(line, 9)]
    halves = tf.ensure_shape(tf.decode_raw(word, tf.int16, little_endian=False), [2])
    return [*columns, *hashes, halves, tf.strings.length(line), tf.string_to_number(word)]


def features(record):
    spec = {"x": tf.FixedLenFeature([2], tf.float32, [8, 9]), "ids": tf.VarLenFeature(tf.int64)}
    parsed = tf.parse_single_example(record, spec)
    ids = tf.sparse_tensor_to_dense(parsed["ids"], -1)
    return [parsed["x"], tf.size(ids), tf.shape(ids + 1)]


def rounded(x):
    # Multiplying by a random 1 leaves the values, but allows their last bits to differ.
    x *= tf.to_float(tf.random_uniform([], 1, 2, tf.int32))
    unary = [tf.cos, tf.exp, tf.log, tf.log1p, tf.rsqrt, tf.sigmoid, tf.sin, tf.sqrt, tf.tanh]
    small = tf.where_v2(tf.abs(x) > 1e4, x * np.inf, x)
    contrast = raw.AdjustContrastv2(images=small, contrast_factor=tf.random_uniform([], 2, 2))
    sums = [tf.reduce_sum(small, 0), tf.reduce_mean(small), tf.add_n([x, x, x])]
    return [*(function(x) for function in unary), x**x, x**0.5, contrast, *sums]


def noise(x):
    return [x + draw([]) for draw in (tf.random_uniform, tf.random_normal, tf.truncated_normal)]


def three_columns(dtype, shape):
    return extremes(dtype, shape), extremes(dtype, shape, 1), extremes(dtype, (), 2)


ELEMENTWISE = [
    *((body, dtype) for body in (arithmetic, real_arithmetic) for dtype in REALS),
    *((body, dtype) for body in (zeros_and_denormals, narrow_casts) for dtype in REALS),
    *((body, dtype) for body in (arithmetic, integer_arithmetic) for dtype in INTEGERS),
]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(
    ("body", "dtype"), ELEMENTWISE, ids=[f"{b.__name__}-{d.name}" for b, d in ELEMENTWISE]
)
def test_arithmetic_is_exact_for_extreme_values(body, dtype, shape):
    check(body, *three_columns(dtype, shape))


def test_complex_arithmetic_is_exact():
    x, y = (extremes(tf.float32, (6,), seed).view(np.complex64) for seed in (0, 1))
    check(lambda x, y: [x + y, x * y, x / y, tf.square(x), raw.Sign(x=x)], x, y)


def test_a_cast_is_exact_for_values_at_the_ends_of_its_range():
    values = np.resize(np.float32([-0.99, 0, 127.9, 255, 255.99]), (64, 3))
    check(lambda x: [tf.cast(x, tf.uint8)], values)


@pytest.mark.parametrize("shape", [(3, 4), (3, 0)], ids=str)
def test_rearranging_is_exact(shape):
    check(rearranging, extremes(tf.float32, shape), extremes(tf.int32, ()))


def test_scans_sorts_and_selections_are_exact():
    check(ordering, extremes(tf.float32, (3, 4)), extremes(tf.int32, ()))
    check(ordering, usual((3, 4)), extremes(tf.int32, ()))


def test_crops_flips_and_resizing_are_exact():
    random = np.random.default_rng(0)
    check(pictures, random.integers(0, 256, (64, 3, 14, 16), np.uint8), np.arange(64, dtype="i4"))


@pytest.mark.parametrize("dtype", REALS[:1] + REALS[3:], ids=lambda dtype: dtype.name)
def test_rounded_ops_are_exact_on_rows_that_fill_whole_packets(dtype):
    values = np.concatenate([extremes(dtype, (16,)), usual((32,))], 1)
    check(whole_packets, values.astype(dtype.as_numpy_dtype))


def test_vectors_of_words_are_exact_up_to_their_padding():
    lines = np.resize(np.array([b"a b, c d e", b"", b" , ", b"one", b"x,y z"], object), 17)
    row, chunk = vectorised(sentences, [lines])
    with session_for(row) as session:
        rows = [run(session, row, [line]) for line in lines]
    with session_for(chunk) as session:
        for index, padded in enumerate(run(session, chunk, [lines])):
            vectors = [outputs[index] for outputs in rows]
            width, blank = max(map(len, vectors)), b"" if padded.dtype == object else 0
            assert padded.tolist() == [[*v, *[blank] * (width - len(v))] for v in vectors]


def test_an_assert_in_a_cond_fails_only_for_rows_in_its_branch():
    def body(x):
        def checked():
            with tf.control_dependencies([raw.Assert(condition=x < 5, data=["too large"])]):
                return tf.identity(x)

        return [tf.cond(x < 9, checked, lambda: -x)]

    _, chunk = vectorised(body, [np.float32([0])])
    with session_for(chunk) as session:
        assert run(session, chunk, [[1, 10]])[0].tolist() == [1, -10]
        with pytest.raises(tf.errors.InvalidArgumentError, match="too large"):
            run(session, chunk, [[1, 7]])


def test_parsing_text_is_exact():
    lines = [b'1,"a,""b""",2', b",,", b"nan,NA,NA", b'"-0"," ",-3', b"1e-40,\xff,0"]
    words = [b"-inf", b"1e39", b" 1.5", b"-0.0"]
    columns = [np.resize(np.array(column, object), 64) for column in (lines, words)]
    check(lambda *row: text(*row) + strings(*row), *columns)


def test_missing_and_empty_features_are_parsed_as_for_one_row():
    records = [example(), example(x=[1.0, np.nan]), example(ids=[4, 5]), b"", example(ids=[0])]
    check(features, np.resize(np.array(records, object), 64))


def test_ops_after_random_ones_differ_in_their_last_bits_at_most():
    def is_close(rows, chunk):
        return np.allclose(rows, chunk, rtol=1e-4, atol=1e-4, equal_nan=True)

    check(rounded, extremes(tf.float32, (2, 1, 3)), same=is_close)


def test_each_row_draws_its_own_random_values():
    zeros = np.zeros(17, np.float32)
    _, chunk = vectorised(noise, [zeros])
    with session_for(chunk) as session:
        assert all(len(set(drawn)) > 14 for drawn in run(session, chunk, [zeros]))


def test_many_normal_values_are_independent_and_normal():
    zeros = np.zeros((500, 20, 10), np.float32)
    _, chunk = vectorised(lambda x: [x + tf.random_normal([20, 10])], [zeros])
    assert "RandomStandardNormal" not in chunk.kinds
    with session_for(chunk) as session:
        (drawn,) = run(session, chunk, [zeros])
    assert scipy.stats.kstest(drawn.ravel(), "norm").pvalue > 1e-9
    for values in drawn.reshape(500, -1), drawn.reshape(500, -1) ** 2:
        assert np.abs(np.corrcoef(values.T) - np.eye(200)).max() < 0.45


def test_a_reshape_to_a_length_from_the_row_fails_as_the_row_would():
    columns = np.zeros((3, 12), np.float32), np.int32([3, -1, 5])
    _, chunk = vectorised(lambda x, height: [tf.reshape(x, [height, 4])], columns)
    with session_for(chunk) as session:
        assert run(session, chunk, [column[:2] for column in columns])[0].shape == (2, 3, 4)
        with pytest.raises(tf.errors.InvalidArgumentError, match="Input to reshape"):
            run(session, chunk, columns)


def test_every_rule_is_compared_with_its_op():
    real, integer, string = (tf.TensorSpec([], t) for t in (tf.float32, tf.int32, tf.string))
    bodies = {body: (tf.TensorSpec([], dtype),) * 3 for body, dtype in ELEMENTWISE}
    bodies |= {text: (string, string), features: (string,), noise: (real,)}
    bodies |= {strings: (string, string), sentences: (string,), whole_packets: (real,)}
    bodies[pictures] = tf.TensorSpec([3, 14, 16], tf.uint8), integer
    bodies[rearranging] = bodies[ordering] = tf.TensorSpec([3, 4]), integer
    bodies[rounded] = (tf.TensorSpec([2, 1, 3]),)
    covered = {op.type for item in bodies.items() for op in Function.trace(*item).ops}
    # These need a Session's resources, so tests/parity has them.
    with_resources = {
        "AddSparseToTensorsMap",
        "LookupTableFindV2",
        "LookupTableSizeV2",
        "ResourceGather",
    }
    assert set(RULES) - covered == with_resources


def test_no_rule_is_for_an_op_that_does_not_exist():
    assert [name for name in RULES if not hasattr(tf.raw_ops, name)] == []
