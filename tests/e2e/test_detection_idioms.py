"""The input queues of detection trainers, written for Python 2, and plain tf.Example parsing."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from tests.launching import COMMAND, output, write


def take(fetches, count):
    with tf.Session() as session:
        session.run(tf.group(tf.global_variables_initializer(), tf.local_variables_initializer()))
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(coord=coordinator, sess=session)
        rows = [session.run(fetches) for _ in range(count)]
        coordinator.request_stop()
        coordinator.join(threads)
    return rows


def prefetch(tensors, queue_type):
    queue = queue_type(
        capacity=4,
        dtypes=[tensor.dtype for tensor in tensors.values()],
        shapes=[tensor.get_shape() for tensor in tensors.values()],
        names=list(tensors.keys()),
    )
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(tensors)]))
    return queue.dequeue()


def test_a_padded_batch_of_dictionaries_passes_a_named_prefetch_queue():
    size = tf.train.range_input_producer(2, shuffle=False).dequeue() + 1
    image = tf.expand_dims(tf.to_float(tf.fill([size, size, 3], 7)), 0)
    boxes = tf.reshape(tf.ones([size * 8]), [-1, 4, 2])
    row = {"image": tf.squeeze(image, axis=0), "shape": tf.shape(image), "boxes": boxes}
    batch = tf.train.batch(row, capacity=4, batch_size=2, num_threads=1, dynamic_pad=True)
    (found,) = take(prefetch(batch, tf.PaddingFIFOQueue), 1)
    assert found["image"][..., 0].tolist() == [[[7, 0], [0, 0]], [[7, 7], [7, 7]]]
    assert found["shape"].tolist() == [[1, 1, 1, 3], [1, 2, 2, 3]]
    assert found["boxes"].sum(axis=(1, 2, 3)).tolist() == [8, 16]


def test_a_stateless_py_func_searches_a_prefetched_lexicon():
    def closest(lexicon, word):
        gaps = np.asarray([abs(len(entry.lower()) - len(word)) for entry in lexicon], dtype=np.int)
        return lexicon[np.argmin(gaps)]

    word = tf.train.string_input_producer(["xx", "xxxxx"], shuffle=False).dequeue()
    row = prefetch({"word": word, "lexicon": tf.constant(["to", "tower"])}, tf.FIFOQueue)
    best = tf.py_func(closest, [row["lexicon"], row["word"]], tf.string, stateful=False)
    assert take(best, 2) == [b"to", b"tower"]


def test_python2_code_reads_clips_by_name_in_a_py_func():
    for clip in range(2):
        Path(f"clips/{clip}").mkdir(parents=True)
        for frame, name in enumerate("ab"):
            Image.new("L", (9, 7), 100 * clip + 10 * frame).save(f"clips/{clip}/{name}.JPEG")
    write(
        {
            "train.py": """
            import os
            import numpy as np
            import tensorflow as tf
            from PIL import Image

            def read_clip(folder, names, boxes, length):
                chosen = range(0, length)
                frames = np.zeros([length, 4, 4, 3], dtype=np.uint8)
                for slot, index in enumerate(chosen):
                    image = Image.open(os.path.join("clips/" + folder, names[index] + ".JPEG"))
                    image = np.array(image.resize(np.int32([4, image.height / 2 + 1])))
                    frames[slot] = np.repeat(np.expand_dims(image, axis=2), repeats=3, axis=2)
                return frames, boxes[chosen, :]

            folder = tf.train.string_input_producer(["0", "1"], shuffle=False).dequeue()
            frames, boxes = tf.py_func(
                read_clip, [folder, ["a", "b"], tf.ones([3, 4]), 2], [tf.uint8, tf.float32])
            frames.set_shape([2, 4, 4, 3])
            boxes.set_shape([2, 4])
            row = {"image": tf.to_float(frames), "boxes": boxes}
            batch = tf.train.batch(row, batch_size=2, dynamic_pad=True)
            queue = tf.FIFOQueue(
                2, [t.dtype for t in batch.values()], [t.get_shape() for t in batch.values()],
                names=batch.keys())
            tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(batch)] * 2))
            with tf.Session() as sess:
                tf.train.start_queue_runners(sess)
                print sess.run(queue.dequeue())["image"][:, :, 0, 0, 0].astype(int).tolist()
            """
        }
    )
    assert output("--python2", "train.py", through=COMMAND) == "[[0, 10], [100, 110]]"


@pytest.mark.parametrize("batched", [False, True])
def test_a_dataset_of_examples_is_left_alone(batched):
    def parse(serialized):
        parser = tf.parse_example if batched else tf.parse_single_example
        parsed = parser(serialized["train"], {"x": tf.FixedLenFeature([], tf.int64)})
        return parsed, tf.convert_to_tensor(parsed["x"]) % 2

    with tf.python_io.TFRecordWriter("rows") as writer:
        for number in range(4):
            example = tf.train.Example()
            example.features.feature["x"].int64_list.value.append(number)
            writer.write(example.SerializeToString())
    dataset = tf.data.Dataset.zip({"train": tf.data.TFRecordDataset("rows")})
    dataset = (dataset.batch(2) if batched else dataset).map(map_func=parse, num_parallel_calls=2)
    rows = take(dataset.make_one_shot_iterator().get_next(), 2 if batched else 4)
    assert np.ravel([features["x"] for features, _ in rows]).tolist() == [0, 1, 2, 3]
    assert np.ravel([labels for _, labels in rows]).tolist() == [0, 1, 0, 1]
