"""Trains a small denoising network from a RandomShuffleQueue, as one did on TensorFlow 1.

tf1compat run examples/denoiser.py
"""

import argparse
import io
import os
import random
import tempfile

import tensorflow as tf
from PIL import Image, ImageDraw

PATCH = 24
NOISE = 0.1


def write_pictures(path, count=64):
    """Writes JPEG pictures of coloured discs to a TFRecord file."""
    rng = random.Random(0)
    with tf.python_io.TFRecordWriter(path) as writer:
        for _ in range(count):
            picture = Image.new("RGB", (64, 48), tuple(rng.choices(range(256), k=3)))
            for _ in range(4):
                x, y = rng.randrange(48), rng.randrange(32)
                colour = tuple(rng.choices(range(256), k=3))
                ImageDraw.Draw(picture).ellipse([x, y, x + 20, y + 20], fill=colour)
            jpeg = io.BytesIO()
            picture.save(jpeg, "JPEG")
            example = tf.train.Example()
            example.features.feature["jpeg"].bytes_list.value.append(jpeg.getvalue())
            writer.write(example.SerializeToString())


def noisy_patches(path, batch_size):
    """Endless batches of (noisy patch, clean patch)."""
    files = tf.train.string_input_producer([path])
    _, record = tf.TFRecordReader().read(files)

    fields = tf.parse_single_example(record, {"jpeg": tf.FixedLenFeature([], tf.string)})
    picture = tf.image.decode_jpeg(fields["jpeg"], channels=3)
    clean = tf.to_float(tf.random_crop(picture, [PATCH, PATCH, 3])) / 255
    noisy = clean + tf.random_normal([PATCH, PATCH, 3], stddev=NOISE)

    pool = tf.RandomShuffleQueue(
        capacity=20 * batch_size,
        min_after_dequeue=10 * batch_size,
        dtypes=[tf.float32, tf.float32],
        shapes=[noisy.shape, clean.shape],
    )
    tf.train.add_queue_runner(tf.train.QueueRunner(pool, [pool.enqueue([noisy, clean])] * 4))
    return pool.dequeue_many(batch_size)


def convolve(images, channels, name):
    kernel = tf.get_variable(name, [3, 3, images.shape[-1].value, channels])
    return tf.nn.conv2d(images, kernel, strides=[1, 1, 1, 1], padding="SAME")


def denoise(noisy):
    hidden = tf.nn.relu(convolve(noisy - 0.5, 16, "hidden"))
    return noisy - convolve(hidden, 3, "noise")


def train(path, steps):
    noisy, clean = noisy_patches(path, batch_size=16)
    loss = tf.losses.mean_squared_error(clean, denoise(noisy))
    update = tf.train.AdamOptimizer(0.01).minimize(loss)

    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coord)
        try:
            print(f"error of the noisy input: {NOISE**2:.4f}")
            for step in range(1, steps + 1):
                error, _ = sess.run([loss, update])
                if step in (1, steps) or step % 50 == 0:
                    print(f"step {step:3d}: error {error:.4f}")
        finally:
            coord.request_stop()
            coord.join(threads)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--data-dir", help="where to keep the data (default: a temporary folder)")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.data_dir or scratch
        os.makedirs(folder, exist_ok=True)
        path = os.path.join(folder, "pictures.tfrecord")
        write_pictures(path)
        train(path, args.steps)


if __name__ == "__main__":
    main()
