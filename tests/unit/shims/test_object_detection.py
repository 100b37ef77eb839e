import importlib

import pytest
import tensorflow as tf
from tf1compat.shims.object_detection import batcher, prefetcher


def example(count):
    n = tf.train.range_input_producer(count, num_epochs=1, shuffle=False).dequeue()
    return {"n": n, "name": tf.as_string(n), "boxes": tf.fill([n, 2], n)}


def drain(fetches):
    results = []
    with tf.train.MonitoredSession() as session:
        while True:
            results.append(session.run(fetches))
    return results


def plain(rows):
    return [(row["n"], row["name"], row["boxes"].tolist()) for row in rows]


def expected(count):
    return [(n, b"%d" % n, [[n, n]] * n) for n in range(count)]


def test_prefetch_keeps_each_examples_order_and_shape():
    assert plain(drain(prefetcher.prefetch(example(4), capacity=2).dequeue())) == expected(4)


def test_batch_queue_gives_whole_batches_of_unpadded_examples():
    examples = batcher.BatchQueue(example(7), 3, 4, 1, 2).dequeue()
    assert [row["boxes"].shape.as_list() for row in examples] == [[None, 2]] * 3
    assert [plain(batch) for batch in drain(examples)] == [expected(6)[:3], expected(6)[3:]]


@pytest.mark.parametrize(
    "build",
    [lambda row: prefetcher.prefetch(row, 1), lambda row: batcher.BatchQueue(row, 1, 1, 1, 1)],
)
def test_a_tensor_of_unknown_rank_is_named(build):
    with pytest.raises(ValueError, match=r"rank of .*'image'.* set_shape"):
        build({"image": tf.placeholder(tf.float32)})


def test_the_name_object_detection_is_left_to_the_user(tmp_path, monkeypatch):
    assert importlib.util.find_spec("object_detection") is None
    (tmp_path / "object_detection.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert importlib.util.find_spec("object_detection").origin.startswith(str(tmp_path))
