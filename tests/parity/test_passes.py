"""Each pass fires where it should, holds back where it must, and changes no result."""

import functools
import threading

import numpy as np
import pytest
import tensorflow as tf

from tests.files import example, picture, write_bytes, write_lines, write_records
from tests.parity.harness import new_path, old_path, on_tf_data, only_pipeline, started
from tests.parity.outcomes import drain
from tests.parity.pipelines import PIPELINES, files, indices, numbers
from tf1compat._compiler import passes
from tf1compat._diagnostics import report


@pytest.fixture(autouse=True)
def _four_cores(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(4), raising=False)


def stages(tree=None):
    """The stages of the only pipeline as "Stage: detail", from its source to its queue."""
    tree = tree or only_pipeline().plan
    upstream = [line for child in tree["inputs"] for line in stages(child)]
    return [*upstream, f"{tree['stage']}: {tree['detail']}"]


def same_on_both_paths(build, steps=None):
    old = old_path(build, steps)
    report.clear()
    assert new_path(build, steps) == old
    return old


@functools.cache
def on_stock_queues(name):
    return old_path(PIPELINES[name][0])


@pytest.mark.parametrize("single", dict.fromkeys(passes.PASSES), ids=lambda run: run.__name__)
@pytest.mark.parametrize("name", ["csv_arithmetic", "padded_features", "slim_provider"])
def test_each_pass_is_right_on_its_own(single, name, monkeypatch):
    monkeypatch.setattr(passes, "PASSES", (single,))
    build, comparable = PIPELINES[name]
    assert comparable(new_path(build)) == comparable(on_stock_queues(name))


def test_the_switch_turns_every_pass_off():
    new_path(PIPELINES["csv_arithmetic"][0], optimize=False)
    assert only_pipeline().passes == ()


# Vectorising

ROW_FUNCTIONS = {
    "elementwise": lambda x, i: tf.maximum(tf.abs(x * 3 - i) // 2, x[0] % 5) + tf.range(4),
    "broadcast up": lambda x, i: (x + tf.zeros([2, 1, 1], tf.int32)) * i,
    "select": lambda x, i: tf.where_v2(x > 7, x, i),
    "clip": lambda x, i: tf.clip_by_value(x, 3, 9),
    "add_n": lambda x, i: tf.add_n([x, x * i, tf.ones_like(x)]),
    "reshape": lambda x, i: tf.squeeze(tf.expand_dims(tf.reshape(x, [-1, 2]), -1), 2) + tf.size(x),
    "transpose": lambda x, i: tf.reverse(tf.transpose(x), [-1]),
    "pad": lambda x, i: tf.pad(
        tf.pad(x, [[1, 0], [0, 2]], constant_values=9), [[1, 1]] * 2, "REFLECT"
    ),
    "reduce": lambda x, i: tf.reduce_sum(x, 0) + tf.reduce_max(x) + tf.reduce_min(x, -1)[0],
    "stack": lambda x, i: tf.stack([*tf.unstack(x, axis=-1), tf.ones([3], tf.int32)], 1),
    "concat": lambda x, i: tf.concat([*tf.split(x, 2, 1)[::-1], tf.zeros([3, 1], tf.int32)], -1),
    "strided": lambda x, i: x[::-1, None, 1:][..., 0] + x[-1, 2],
    "slice": lambda x, i: tf.slice(x, [1, 0], [-1, 2]),
    "own corner": lambda x, i: tf.slice(x, [i % 2, i % 3], [2, 2]),
    "gather": lambda x, i: tf.gather(x, [2, 0], axis=1)[0] + tf.gather([5, 6, 7], i % 3),
    "one_hot": lambda x, i: tf.one_hot(x % 3, 3, axis=1),
    "strings": lambda x, i: tf.string_to_hash_bucket_fast(tf.as_string(x), 11),
    "cast out of range": lambda x, i: tf.cast(tf.to_float(x[0, :3] * 90 - 400), tf.uint8),
    "uint16": lambda x, i: tf.stack([tf.cast(x[0], tf.uint16), tf.ones([4], tf.uint16)]),
    "cond": lambda x, i: tf.cond(i % 2 > 0, lambda: tf.reverse(x, [0]), lambda: x + 1),
}


def batch_of(function):
    index = indices(9)
    row = tf.reshape(tf.range(12), [3, 4]) + index
    return tf.train.batch([function(row, index), index], 4, allow_smaller_final_batch=True)


@pytest.mark.parametrize("name", ROW_FUNCTIONS)
def test_a_vector_rule_gives_each_row_its_own_result(name):
    same_on_both_paths(lambda: batch_of(ROW_FUNCTIONS[name]))
    (only_map,) = [line for line in stages() if line.startswith("Map")]
    assert "vectorised" in only_map


@pytest.mark.parametrize(
    "function",
    [
        lambda x, i: tf.cond(i > 0, lambda: x // i, lambda: x),
        lambda x, i: tf.reduce_mean(tf.exp(tf.to_float(x) / 7)),
        lambda x, i: tf.nn.softmax(tf.to_float(x) / 7) * 2 + 1 - tf.to_float(i),
        lambda x, i: tf.slice(tf.range(50_000), [i], [4]) * 2 + 1 - i,
        lambda x, i: tf.roll(x, 1, 0) * 2 + 1 - i,
        lambda x, i: tf.reshape(tf.range(i + 1), [-1])[-1] * 2 + 1 - i,
    ],
    ids=["branch that could fail", "rounding", "oneDNN", "large table", "no rule", "varying shape"],
)
def test_what_has_no_exact_vector_form_runs_in_a_loop_over_the_chunk(function):
    same_on_both_paths(lambda: batch_of(function))
    assert ["vectorised" in line for line in stages() if line.startswith("Map")] == [True]


@pytest.mark.parametrize("shape", [(2**13, 2), (2**7, 2**7), (2, 2**13)])
def test_sums_of_the_largest_vectorised_rows_keep_their_last_bits(shape):
    def build():
        index = indices(40)
        offset = sum(index % n for n in range(2, 30))  # Enough other work for a loop to pay.
        row = tf.reshape(tf.to_float(tf.range(2**14) % 997 + offset) * 0.37, shape)
        sums = [tf.reduce_mean(row), tf.reduce_sum(row, 0), tf.reduce_sum(row, 1)]
        return tf.train.batch(sums, 8, capacity=64)

    same_on_both_paths(build)
    assert ["vectorised" in line for line in stages() if line.startswith("Map")] == [True]


def test_a_seeded_op_stays_per_row():
    same_on_both_paths(
        lambda: batch_of(lambda x, i: tf.random_uniform([2], seed=1) + tf.to_float(i))
    )
    assert [line for line in stages() if line.startswith("Map") and "vectorised" not in line]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, i: tf.slice(x, [i // 7, 0], [3, 2]),
        lambda x, i: tf.slice(x, [0, i // 3], [3, 3]),
        lambda x, i: tf.gather([1] * 8, i),
        lambda x, i: tf.tuple([x], control_inputs=[tf.Assert(i < 8, [i])])[0],
    ],
    ids=["full axis", "corner", "gather", "assert"],
)
def test_a_vectorised_stage_fails_as_the_rows_would(function):
    old, new = (path(lambda: batch_of(function)) for path in (old_path, new_path))
    assert new["join"] == old["join"] == "InvalidArgumentError"
    assert new["steps"] == old["steps"][: len(new["steps"])]


@pytest.mark.parametrize("bad_row", [None, 70])
def test_ops_without_a_rule_give_the_same_rows_up_to_a_bad_one(bad_row):
    lines = [f"{n / 7},{n % 5},{9 if n == bad_row else n % 2}" for n in range(100)]

    def build():
        line = tf.TextLineReader().read(files([write_lines("a", lines)]))[1]
        x, y, start = tf.decode_csv(line, [[0.0], [0.0], [0]])
        row = tf.stack([tf.log1p(x) / 3, y, x])
        picked = tf.gather_nd(tf.nn.softmax(row), [start])
        return tf.train.batch([row * picked, tf.exp(picked)], 10, capacity=64)

    old = old_path(build)
    report.clear()
    new = new_path(build)
    assert new["join"] == old["join"] == (bad_row and "InvalidArgumentError")
    assert len(new["steps"]) == (7 if bad_row else 10)
    assert new["steps"][: len(old["steps"])] == old["steps"]
    assert ["vectorised" in line for line in stages() if line.startswith("Map")] == [True]


@pytest.mark.parametrize("is_padded", [False, True])
def test_words_are_split_and_looked_up_a_chunk_at_a_time(is_padded):
    def build():
        line = tf.TextLineReader().read(files([write_lines("a", ["a b x", "", "b a b b"] * 9)]))[1]
        words = tf.lookup.KeyValueTensorInitializer(["a", "b"], np.int64([0, 1]))
        ids = tf.lookup.StaticVocabularyTable(words, 3).lookup(tf.string_split([line]).values)
        row = tf.concat([ids[:3], [9]], 0) if is_padded else tf.reduce_sum(ids)
        return tf.train.batch([row], 4, dynamic_pad=is_padded)

    assert same_on_both_paths(build)["steps"]
    assert ["vectorised" in line for line in stages() if line.startswith("Map")] == [True]


def test_a_result_that_only_a_control_edge_needs_is_not_computed():
    def function(x, i):
        return tf.tuple([x], control_inputs=[(x // (8 - i)).op])[0]

    assert same_on_both_paths(lambda: batch_of(function))["join"] is None


def test_a_bad_row_beyond_the_capacity_does_not_stop_a_short_run():
    def build():
        return tf.train.batch(
            [numbers(files([write_lines("a", [*range(300), "x"])]))], 4, capacity=32
        )

    assert same_on_both_paths(build, steps=20)["join"] is None


def test_augmentation_is_vectorised_and_draws_afresh_for_each_row():
    pixels = np.arange(6 * 6 * 3, dtype=np.uint8).reshape(6, 6, 3)

    def build():
        record = tf.FixedLengthRecordReader(108).read(
            files([write_bytes("a", pixels.tobytes())], 400)
        )
        image = tf.to_float(tf.reshape(tf.decode_raw(record[1], tf.uint8), [6, 6, 3]))
        crop = tf.image.random_flip_left_right(tf.random_crop(image, [4, 4, 3]))
        shaded = tf.image.random_contrast(tf.image.random_brightness(crop, 9), 0.5, 1.5)
        return tf.train.batch([crop, shaded, tf.image.per_image_standardization(shaded)], 400)

    crops, shaded, standard = map(np.array, new_path(build)["steps"][0])
    assert ["vectorised" in line for line in stages() if line.startswith("Map")] == [True]
    windows = [pixels[y : y + 4, x : x + 4] for y in range(3) for x in range(3)]
    possible = {view.astype(float).tobytes() for w in windows for view in (w, w[:, ::-1])}
    assert {crop.tobytes() for crop in crops} == possible
    contrast = shaded.std((1, 2))[:, 0] / crops.std((1, 2))[:, 0]
    brightness = (shaded - crops).mean((1, 2, 3))
    assert (contrast.min(), contrast.max()) == pytest.approx((0.5, 1.5), abs=0.05)
    assert (brightness.min(), brightness.max()) == pytest.approx((-9, 9), abs=0.9)
    centred = shaded - shaded.mean((1, 2, 3), keepdims=True)
    np.testing.assert_allclose(standard, centred / shaded.std((1, 2, 3), keepdims=True), atol=1e-4)


@pytest.mark.parametrize("name", ["padded_features", "sparse_features", "joined_readers"])
def test_variable_length_sparse_and_joined_input_is_vectorised(name):
    new_path(PIPELINES[name][0])
    assert all("vectorised" in line for line in stages() if line.startswith("Map"))


def test_work_on_a_whole_array_is_done_once_not_for_each_row():
    def build():
        table = tf.cumsum(tf.constant(np.arange(9000).reshape(3000, 3))) % 7
        paths = tf.string_join(["rows/", tf.as_string(tf.range(5000))])
        return tf.train.batch(tf.train.slice_input_producer([table, paths], 1, seed=1), 1000)

    assert len(same_on_both_paths(build)["steps"]) == 3
    assert "Map: 2 ops, vectorised, 4 threads" in stages()


# Shuffling


def decoded_pictures(size, **shuffle):
    path = write_records(
        "a.rec", [example(png=[picture(20, 20, i, format="PNG")]) for i in range(9)]
    )
    record = tf.TFRecordReader().read(files([path], 3))[1]
    png = tf.parse_single_example(record, {"png": tf.FixedLenFeature([], tf.string)})["png"]
    image = tf.image.resize_images(tf.image.decode_png(png, 3), [size, size])
    return tf.train.shuffle_batch([image], 3, 12, 4, **shuffle)


def position(text):
    return next(index for index, line in enumerate(stages()) if text in line)


def test_rows_are_shuffled_before_work_that_cannot_fail_in_the_same_seeded_order():
    def build():
        return tf.train.shuffle_batch(
            [tf.ones([50_000]) * tf.to_float(indices(9))], 3, 6, 4, seed=1
        )

    unoptimized = new_path(build, optimize=False)
    report.clear()
    assert new_path(build) == unoptimized
    assert position("Shuffle") < position("Map")


@pytest.mark.parametrize("can_fail", [False, True])
def test_fixed_length_records_are_shuffled_first_unless_a_value_can_make_them_fail(can_fail):
    def build():
        record = tf.FixedLengthRecordReader(12).read(files([write_bytes("a", bytes(120))]))[1]
        raw = tf.decode_raw(record, tf.uint8)
        crop = tf.random_crop(tf.to_float(tf.reshape(raw, [3, 4])), [2, 3])
        scale = tf.gather([1.0, 2.0], tf.to_int32(raw[0]) if can_fail else 1)
        return tf.train.shuffle_batch([crop * scale], 2, 8, 4)

    same_on_both_paths(build)
    assert (position("Shuffle") > position("DecodeRaw")) == can_fail


def test_the_shuffle_stays_behind_work_that_may_fail():
    new_path(lambda: decoded_pictures(16))
    assert position("Shuffle") > position("DecodePng")


def test_chunked_shuffling_keeps_every_row_and_the_queues_window():
    def build():
        return tf.train.shuffle_batch([indices(2000)], 10, capacity=200, min_after_dequeue=100)

    order = np.ravel(new_path(build)["steps"])
    assert position("ShuffleChunks")
    assert sorted(order) == list(range(2000))
    earliness = order - np.arange(2000)
    assert 100 <= earliness.max() < 200


@pytest.mark.parametrize(
    ("dtype", "minimum"), [(tf.float32, 20), (tf.string, 20), (tf.uint8, 1500)]
)
def test_a_pool_that_is_changed_in_place_gives_the_seeded_order_of_any_other(dtype, minimum):
    def build():
        numbers = tf.train.range_input_producer(500, 3, shuffle=False).dequeue_many(250)
        wide = tf.tile(numbers[:, None], [1, 3])
        wide = tf.as_string(wide) if dtype == tf.string else tf.cast(wide, dtype)
        options = {"seed": 1, "enqueue_many": True, "allow_smaller_final_batch": True}
        return tf.train.shuffle_batch([numbers, wide], 7, 2 * minimum + 260, minimum, **options)

    unoptimized = new_path(build, optimize=False)
    report.clear()
    assert new_path(build) == unoptimized
    assert sum(len(numbers) for numbers, _ in unoptimized["steps"]) == 1500
    assert position("ShuffleChunks")


# JPEG crops

PICTURES = {
    "4:2:0": picture(75, 93, subsampling=2),
    "4:2:2": picture(75, 93, subsampling=1),
    "4:4:4": picture(64, 64, subsampling=0),
    "progressive": picture(75, 93, progressive=True),
    "grey": picture(75, 93, mode="L"),
    "cmyk": picture(75, 93, mode="CMYK"),
    "exact fit": picture(9, 7),
    "png": picture(30, 30, format="PNG"),
    "trailing bytes": picture(30, 30) + b"\0",
}


def crops(contents, channels, epochs=60):
    name = write_bytes("a.jpg", contents)
    image = tf.image.decode_jpeg(tf.WholeFileReader().read(files([name], epochs))[1], channels)
    return tf.train.batch([tf.random_crop(image, [9, 7, channels or 1], seed=1)], 20)


@pytest.mark.parametrize("channels", [0, 3])
@pytest.mark.parametrize("kind", PICTURES)
def test_a_fused_crop_has_the_same_pixels(kind, channels):
    assert same_on_both_paths(lambda: crops(PICTURES[kind], channels))["steps"]
    assert "fuse_jpeg_crop" in only_pipeline().passes


@pytest.mark.parametrize("contents", [picture(75, 93)[:-2000], picture(5, 5), b"", b"\xff\xd8"])
def test_a_fused_crop_rejects_what_the_whole_decode_rejects(contents):
    assert same_on_both_paths(lambda: crops(contents, 3))["join"] == "InvalidArgumentError"


# Threads, casts and unused values


@pytest.mark.parametrize("prefetched", [False, True])
def test_pixels_are_padded_as_bytes_and_widened_afterwards(prefetched):
    def build():
        names = [write_bytes(f"{i}.png", picture(2 + i, 7 - i, format="PNG")) for i in range(5)]
        image = tf.image.decode_png(tf.WholeFileReader().read(files(names))[1], 3)
        batch = tf.train.batch([tf.to_float(image)], 2, dynamic_pad=True)
        return tf.train.batch([batch], 1, dynamic_pad=True) if prefetched else batch

    same_on_both_paths(build)
    assert "widen_last" in only_pipeline().passes


def test_a_py_func_keeps_its_one_thread_while_decoding_gets_more():
    def build():
        name = write_bytes("a.png", picture(4, 4, format="PNG"))
        image = tf.image.decode_png(tf.WholeFileReader().read(files([name], 6))[1])
        calls = iter(range(99))
        numbered = tf.py_func(lambda x: x.astype(np.int32) + next(calls), [image], tf.int32)
        return tf.train.batch([numbered], 2, shapes=[[4, 4, 3]])

    same_on_both_paths(build)
    assert stages()[position("PyFunc")].endswith(", 1 thread")
    assert stages()[position("DecodePng")].endswith(", 8 threads")


def test_keys_that_only_pass_through_a_queue_are_never_built():
    new_path(PIPELINES["slim_provider"][0])
    assert "drop_unused" in only_pipeline().passes
    assert "keys" not in stages()[position("Read")]


# Reading small files whole


@pytest.mark.parametrize("listing", [list, lambda _: tf.train.match_filenames_once("*.txt")])
@pytest.mark.parametrize(
    "reader", [lambda: tf.TextLineReader(1), lambda: tf.FixedLengthRecordReader(2, 1, 1)]
)
def test_small_files_are_read_whole(reader, listing):
    contents = [b"h\na\r\n\nb", b"h\n", b"h\nc\rd\n"]
    names = [write_bytes(f"{number}.txt", text) for number, text in enumerate(contents)]

    def build():
        return tf.train.batch(list(reader().read(files(listing(names)))), 1)

    old = sorted(old_path(build)["steps"])
    report.clear()
    assert sorted(new_path(build)["steps"]) == old != []
    assert "read_whole" in only_pipeline().passes


@pytest.mark.parametrize(
    ("size", "dtype", "hop"),
    [(2**17, tf.uint8, 0), (2**19 + 4, tf.float32, 0), (2**17, tf.int16, 7)],
)
def test_large_fixed_length_records_are_read_as_bytes(size, dtype, hop):
    contents = np.random.RandomState(0).randint(0, 100, 3 * size + 30, np.uint8).tobytes()
    names = [
        write_bytes("a", contents[: size + 30] if hop else contents),
        write_bytes("b", b"12345"),
    ]

    def build():
        reader = tf.FixedLengthRecordReader(size, header_bytes=3, footer_bytes=2, hop_bytes=hop)
        values = tf.decode_raw(reader.read(files(names * 2))[1], dtype)
        return tf.train.batch([tf.reshape(values, [size // dtype.size])[::999]], 2)

    same_on_both_paths(build)
    assert "read_bytes" in only_pipeline().passes


def test_a_py_func_that_edits_a_large_record_leaves_the_overlapping_one_alone():
    size = 2**19 + 64
    name = write_bytes("a", b"\1" * (size + 3 * 64))

    def add_one(values):
        values += 1
        return values.max()

    def build():
        _, record = tf.FixedLengthRecordReader(size, hop_bytes=64).read(files([name]))
        largest = tf.py_func(add_one, [tf.decode_raw(record, tf.uint8)], tf.uint8)
        return tf.train.batch([largest], 4, shapes=[[]])

    assert same_on_both_paths(build)["steps"] == [[2] * 4]
    assert "read_bytes" in only_pipeline().passes


def test_rows_with_an_empty_tensor_are_shuffled():
    index = indices(600)
    batch = tf.train.shuffle_batch([index, tf.fill([0], index)], 100, 200, 50)
    with on_tf_data():
        steps = drain(batch)["steps"]
    assert sorted(number for numbers, _ in steps for number in numbers) == list(range(600))


@pytest.mark.parametrize("optimize", [False, True])
def test_denormal_floats_are_zero_as_in_tensorflows_threads(optimize):
    def build():
        return tf.train.batch([tf.exp(-85 - tf.to_float(indices(8))) > 0], 8)

    assert new_path(build, optimize=optimize) == old_path(build)


def test_two_py_funcs_of_a_row_run_at_once():
    barrier = threading.Barrier(2, timeout=30)

    def meet(number):
        barrier.wait()
        return number

    def build():
        index = indices(4)
        pair = [tf.py_func(meet, [index + offset], tf.int32) for offset in (0, 1)]
        return tf.train.batch(pair, 4, shapes=[[], []])

    assert new_path(build)["steps"] == [[[0, 1, 2, 3], [1, 2, 3, 4]]]


# Cutting a function in two


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_picture_and_its_box_are_scaled_alike_while_the_scale_changes(use_resource):
    step = tf.Variable(1, use_resource=use_resource)
    scale, one = tf.to_float(step), tf.to_float(indices(999) > -1)
    image = tf.image.resize_images(tf.fill([8, 8, 3], one), [96, 96]) * scale
    batch = tf.train.batch([image[0, 0, 0], (one * scale + 1) * 2 - 2], 4)
    advance = tf.assign_add(step, 1)
    with on_tf_data(), started() as (session, _):
        for _ in range(30):
            pixels, boxes = session.run(batch)
            session.run(advance)
            assert list(pixels * 2) == list(boxes)
