"""Feeds a detector padded batches through a prefetch queue, as one did on TensorFlow 1.

tf1compat run examples/detection_input.py
"""

import argparse
import io
import os
import random
import tempfile

import tensorflow as tf
from PIL import Image, ImageDraw


def write_scenes(path, count=24):
    """Writes pictures of many sizes, each with one to four white boxes and their corners."""
    rng = random.Random(0)
    with tf.python_io.TFRecordWriter(path) as writer:
        for _ in range(count):
            width, height = rng.randrange(40, 80), rng.randrange(40, 80)
            picture = Image.new("RGB", (width, height))
            example = tf.train.Example()
            for _ in range(rng.randint(1, 4)):
                left, top = rng.randrange(width - 12), rng.randrange(height - 12)
                ImageDraw.Draw(picture).rectangle([left, top, left + 11, top + 11], fill="white")
                corners = [top, left, top + 12, left + 12]
                example.features.feature["boxes"].int64_list.value.extend(corners)
            png = io.BytesIO()
            picture.save(png, "PNG")
            example.features.feature["png"].bytes_list.value.append(png.getvalue())
            writer.write(example.SerializeToString())


def mirror(image, boxes):
    top, left, bottom, right = tf.unstack(boxes, axis=1)
    width = tf.shape(image, out_type=tf.int64)[1]
    return tf.reverse(image, [1]), tf.stack([top, width - right, bottom, width - left], axis=1)


def padded_batches(path, batch_size, num_epochs=1):
    """Dictionaries of pictures and boxes, each padded to the largest in its batch."""
    files = tf.train.string_input_producer([path], num_epochs=num_epochs)
    _, record = tf.TFRecordReader().read(files)

    fields = tf.parse_single_example(
        record, {"png": tf.FixedLenFeature([], tf.string), "boxes": tf.VarLenFeature(tf.int64)}
    )
    image = tf.image.decode_png(fields["png"], channels=3)
    boxes = tf.reshape(fields["boxes"].values, [-1, 4])
    # Half of the scenes are mirrored, together with their boxes.
    image, boxes = tf.cond(
        tf.random_uniform([]) < 0.5, lambda: mirror(image, boxes), lambda: (image, boxes)
    )
    scene = {"image": image, "boxes": boxes, "num_boxes": tf.shape(boxes)[0]}

    batch = tf.train.batch(scene, batch_size, num_threads=2, dynamic_pad=True)
    ready = tf.PaddingFIFOQueue(
        capacity=4,
        dtypes=[tensor.dtype for tensor in batch.values()],
        shapes=[tensor.shape for tensor in batch.values()],
        names=list(batch),
    )
    tf.train.add_queue_runner(tf.train.QueueRunner(ready, [ready.enqueue(batch)]))
    return ready.dequeue()


def inspect(path):
    batch = padded_batches(path, batch_size=4)
    on_target = []
    with tf.train.MonitoredSession() as sess:
        while not sess.should_stop():
            scenes = sess.run(batch)
            images, boxes, counts = scenes["image"], scenes["boxes"], scenes["num_boxes"]
            print(f"images {images.shape}, boxes {boxes.shape}")
            for image, padded, count in zip(images, boxes, counts, strict=True):
                for top, left, bottom, right in padded[:count]:
                    on_target.append(image[top:bottom, left:right].min() == 255)
    print(f"{sum(on_target)} of {len(on_target)} boxes lie on their object")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data-dir", help="where to keep the data (default: a temporary folder)")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.data_dir or scratch
        os.makedirs(folder, exist_ok=True)
        path = os.path.join(folder, "scenes.tfrecord")
        write_scenes(path)
        inspect(path)


if __name__ == "__main__":
    main()
