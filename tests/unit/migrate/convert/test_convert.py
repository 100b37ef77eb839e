"""What `convert` cannot rewrite faithfully is refused, with the line and the reason."""

import textwrap
from pathlib import Path

import pytest

from tf1compat._migrate.convert.convert import convert
from tf1compat._migrate.convert.source import Refusal

pytestmark = pytest.mark.tf2

HEAD = "def inputs(flag):\n    q = tf.train.range_input_producer(9)\n    x = q.dequeue()\n"
FED = "p = tf.FIFOQueue(2, tf.int32)\np.enqueue(tf.placeholder(tf.int32, [3]))\nreturn p.dequeue()"
FED_TWICE = """p = tf.PaddingFIFOQueue(2, [tf.int32], shapes=[(None, 1)])
r = tf.FIFOQueue(2, [tf.int32], [()])
p.enqueue(tf.placeholder(tf.int32))
r.enqueue(tf.placeholder(tf.int32))
return p.dequeue_many(2)"""


@pytest.mark.parametrize(
    ("rest", "line", "reason"),
    [
        ("return tf.train.batch([x + q.dequeue()], 2)", 5, "second consumer"),
        ("return tf.train.batch([x, q.size()], 2)", 5, "'q' is used in a way"),
        ("b = tf.train.batch([x], 2)\nreturn b, x", 6, "'x' comes from before a queue"),
        ("b = tf.train.batch([x], 2)\nreturn 9", 6, "returns 9, which is no part"),
        ("return tf.train.batch([x], x)", 5, "'x' comes from before a queue"),
        ("return tf.train.batch_join([[x], [-x]], 2)", 4, "exactly one of the sources"),
        ("return tf.train.batch_join(flag, 2)", 5, "not a list that is written out"),
        ("return tf.train.limit_epochs(x, 2)", 5, "limit_epochs has no translation"),
        ("return flag.parse(q)", 5, "passed to flag.parse, whose code is not known"),
        ("return tf.train.batch([x + tf.placeholder(tf.int32)], 2)", 5, "placeholder"),
        ("return tf.train.batch([x], 2, shared_name='b')", 5, "shared_name"),
        ("return tf.train.batch([x], **flag)", 5, "not all spelled out"),
        ("for _ in flag:\n    x = tf.train.batch([x], 2)\nreturn x", 6, "in a loop"),
        ("if flag:\n    y = tf.train.batch([x], 2)\nreturn x, y", 7, "'x' comes from before"),
        (FED, 6, r"Python feeds 'p'.*from_generator.*TensorSpec\(\[3\], tf.int32\)"),
        (FED_TWICE, 7, r"one of 2 queues.*shapes=\[\(None, 1\)\] \+ \[\(\)\], dynamic_pad=True"),
        ("if flag:\n    return x\nreturn tf.train.batch([x], 2)", 5, "returns early|branches"),
        ("p = tf.FIFOQueue(2, tf.int32)\np.enqueue(x)\nreturn p.dequeue()", 6, "no QueueRunner"),
        ("y = x * flag\nflag = 2\nreturn tf.train.batch([y], flag)", 6, "'flag' changes here"),
        ("y = tf.train.input_producer([1]).dequeue()\nreturn y", 4, "second pipeline"),
        ("return tf.contrib.image.rotate(x, 1)", 5, "TF2 has no tf.contrib.image.rotate"),
        ("return tf.concat(0, [[x], [x]])", 5, "before TF 1.0"),
        ("make = tf.train.batch\nreturn make([x], 2)", 5, "tf.train.batch is used as a value"),
        (
            "b = tf.train.batch([x], 2)\np = tf.contrib.slim.prefetch_queue.prefetch_queue([b])\n"
            "return [p.dequeue() for _ in flag]",
            7,
            "several batches in one step",
        ),
        ("print(x)", 5, "does not end by returning"),
    ],
)
def test_the_rest_is_refused_with_its_line(rest, line, reason):
    source = "import tensorflow as tf\n" + HEAD + textwrap.indent(rest, "    ") + "\n"
    Path("old.py").write_text(source)
    with pytest.raises(Refusal, match=rf"old\.py:{line}: cannot convert, because .*({reason})"):
        convert(Path("old.py"), "inputs")
