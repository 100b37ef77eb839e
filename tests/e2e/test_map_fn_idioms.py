"""`tf.map_fn` as models and exporters of the time used it."""

import functools

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageDraw
from tensorflow.python.saved_model import utils as saved_model_utils

IMAGES = np.random.default_rng(0).random((3, 8, 8, 3), np.float32)


def evaluate(fetches, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


def png(pixels):
    return evaluate(tf.image.encode_png(np.uint8(pixels)))


def test_augmented_images_feed_a_convolution_and_an_old_loss():
    images = tf.map_fn(tf.image.random_flip_left_right, IMAGES)
    images = tf.map_fn(lambda image: tf.image.random_brightness(image, max_delta=9), images)
    images = tf.map_fn(lambda image: tf.image.random_contrast(image, lower=0.5, upper=2), images)
    images = tf.map_fn(tf.image.per_image_standardization, images)
    pooled = tf.nn.max_pool(images, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME")
    features = tf.nn.lrn(pooled, depth_radius=2, bias=1.0, alpha=1e-4, beta=0.75)
    logits = tf.matmul(tf.reshape(features, [-1, 48]), tf.Variable(tf.zeros([48, 3])))
    with tf.name_scope("loss"):
        loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(logits, tf.eye(3)))
    images, loss = evaluate([images, loss])
    np.testing.assert_allclose(images.std(axis=(1, 2, 3)), 1, rtol=1e-4)
    assert loss == pytest.approx(np.log(3))


def test_a_python_sum_over_a_mapped_list_fails_as_on_every_tf1():
    with pytest.raises(ValueError, match="structure"):
        sum(tf.map_fn(tf.nn.l2_loss, [tf.ones([2]), tf.ones([2])]))


def test_colour_and_geometry_augmentation():
    def augment(image):
        image = tf.image.rot90(tf.image.random_flip_up_down(image), k=np.int64(1))
        image = tf.clip_by_value(tf.image.random_saturation(image, lower=0.5, upper=1.5), 0.0, 1.0)
        image = tf.image.central_crop(image, np.clip(0.4, 0.5, 1.0))
        return tf.image.resize_bilinear(tf.expand_dims(image, 0), tf.convert_to_tensor((5, 6)))[0]

    images = evaluate(tf.map_fn(augment, tf.constant(IMAGES * 255) / 255.0))
    assert images.shape == (3, 5, 6, 3)
    assert 0 <= images.min() < images.max() <= 1


def test_transpose_image():
    transposed = evaluate(tf.map_fn(tf.image.transpose_image, IMAGES))
    np.testing.assert_array_equal(transposed, IMAGES.swapaxes(1, 2))


def test_gathered_frames_are_decoded_then_joined_and_split():
    views = [[png([[[1]]]), png([[[2]]])], [png([[[3]]]), png([[[4]]])]]
    indices = tf.concat([tf.expand_dims([1, 0], 1), tf.expand_dims(tf.range(0, 2), 1)], 1)
    frames = tf.map_fn(
        lambda data: tf.to_float(tf.image.decode_png(data)),
        tf.gather_nd(views, indices),
        dtype=tf.float32,
    )
    _, negated = tf.split(tf.concat([frames, -frames], 0), num_or_size_splits=2, axis=0)
    assert evaluate(negated).ravel().tolist() == [-3, -2]


def test_a_list_of_inputs_with_one_output_and_gradients():
    left = tf.constant([[1.0, 2.0], [3.0, 4.0]])
    products = tf.map_fn(
        fn=lambda pair: tf.reduce_sum(pair[0] * pair[1]),
        elems=[left, np.float32([[1, 0], [0, 2]])],
        dtype=np.float32,
        parallel_iterations=32,
        back_prop=True,
    )
    values, (gradient,) = evaluate([products, tf.gradients(products, left)])
    assert (values.tolist(), gradient.tolist()) == ([1, 8], [[1, 0], [0, 2]])


def test_a_tuple_of_outputs_makes_a_serving_signature():
    texts = tf.placeholder(tf.string, shape=(None,))
    outputs = tf.map_fn(
        lambda text: (text, tf.strings.length(text), tf.string_to_number(text)),
        texts,
        dtype=(tf.string, tf.int32, tf.float32),
    )
    assert saved_model_utils.build_tensor_info(outputs[1]).name == outputs[1].name
    assert [v.tolist() for v in evaluate(outputs, {texts: ["1.5"]})] == [[b"1.5"], [3], [1.5]]


@pytest.mark.parametrize("count", [0, 2])
def test_masks_are_decoded_inside_a_cond(count):
    def decode(data):
        mask = tf.squeeze(tf.image.decode_image(data, channels=1), axis=2)
        mask.set_shape([None, None])
        return tf.to_float(tf.greater(mask, 0))

    example = tf.train.Example()
    example.features.feature["masks"].bytes_list.value.extend([png([[[0], [9]]])] * count)
    spec = {"masks": tf.VarLenFeature(tf.string)}
    sparse = tf.parse_single_example(example.SerializeToString(), spec)["masks"]
    assert isinstance(sparse, tf.SparseTensor)
    encoded = tf.sparse_tensor_to_dense(sparse, default_value="")
    masks = tf.cond(
        tf.greater(tf.size(encoded), 0),
        lambda: tf.map_fn(decode, encoded, dtype=tf.float32),
        lambda: tf.zeros(tf.to_int32(tf.stack([0, 1, 2]))),
    )
    assert evaluate(masks).tolist() == [[[0, 1]]] * count


def test_each_row_draws_its_own_number_of_samples():
    def count_draws(row):
        logits, draws = row
        drawn = tf.multinomial(logits[tf.newaxis, ...], draws, 1)
        return tf.reduce_sum(tf.one_hot(tf.reshape(drawn, shape=[1, -1]), depth=2), axis=-2)

    logits = tf.constant([[0.0, -99.0], [-99.0, 0.0]])
    draws = tf.ones_like(logits[..., 0], dtype=tf.int32) * [2, 5]
    counts = tf.map_fn(count_draws, [logits, draws], dtype=tf.float32)
    counts = tf.reshape(tf.transpose(counts, perm=[1, 0, 2]), tf.concat([[2], [2]], 0))
    assert evaluate(counts).tolist() == [[2, 0], [0, 5]]


def test_a_py_func_draws_on_each_image_for_a_summary():
    def mark(pixels, point, colour):
        image = Image.fromarray(pixels)
        ImageDraw.Draw(image).ellipse([tuple(point - 1), tuple(point + 1)], fill=colour)
        return np.array(image)

    red = functools.partial(mark, colour=(255, 0, 0))
    inputs = tf.zeros([2, 8, 8, 3], tf.uint8), tf.constant([[2.0, 2.0], [5.0, 5.0]])
    marked = tf.map_fn(
        lambda row: tf.py_func(red, row, tf.uint8), inputs, dtype=tf.uint8, back_prop=False
    )
    images, summary = evaluate([marked, tf.summary.image("marked", marked, 10)])
    assert images[:, 2, 2, 0].tolist() == [255, 0]
    assert len(tf.Summary.FromString(summary).value) == 2
