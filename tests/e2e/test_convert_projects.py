"""`convert` takes input code as projects have it: in classes, siblings, loops and libraries."""

import functools
import textwrap
from pathlib import Path

import pytest
import tensorflow as tf

from tests.launching import write
from tf1compat._cli import main
from tf1compat._migrate.convert.convert import convert
from tf1compat._migrate.loader import Function
from tf1compat.testing import assert_same_pipeline

pytestmark = pytest.mark.tf2

NUMBER = "tf.train.range_input_producer(7, 1, shuffle=False).dequeue()"


def converted(source, name="inputs"):
    Path("old.py").write_text("import tensorflow as tf\n" + textwrap.dedent(source))
    conversion = convert(Path("old.py"), name)
    Path("new.py").write_bytes(conversion.after.bytes)
    return conversion


def result_of(source, name="inputs"):
    """What the new code returns in this TF2 process."""
    with Function(Path("new.py"), converted(source, name).name).loaded(False) as function:
        return function()


def listed(dataset):
    return [tf.nest.map_structure(lambda t: t.numpy().tolist(), element) for element in dataset]


def same_data(source, name="inputs"):
    """The new code, once it has given the same rows as the old."""
    new = Function(Path("new.py"), converted(source, name).name)
    with Function(Path("old.py"), name).loaded(True) as before, new.loaded(False) as after:
        assert_same_pipeline(before, functools.cache(after), max_rows=60)
    return Path("new.py").read_text()


CLASS = f"""
    class Numbers:
        def __init__(self, scale, train):
            self.dataset, self.spare = "mine", None
            self.x = self.scaled({NUMBER}, scale)
            if train:
                self.steps = 7 // 2
                size = 2
                self.x, self.spare = tf.train.batch([self.x, -self.x], size)
            else:
                self.steps = 7
                self.x = self.x[None]

        def scaled(self, number, scale):
            return number * scale

        def pairs(self):
            return tf.train.batch([self.x], 2)

        def model(self):
            return tf.contrib.layers.flatten(self.x)
"""


def test_a_class_leaves_a_dataset_where_it_left_tensors():
    numbers = result_of(CLASS, "Numbers(10, True)")
    assert (numbers.dataset, numbers.steps, hasattr(numbers, "x")) == ("mine", 3, False)
    assert listed(numbers.tf_dataset)[2:] == [{"x": [40, 50], "spare": [-40, -50]}]


def test_a_method_goes_on_with_the_rows_of_its_object():
    source = CLASS.replace("self.x, self.spare = tf", "self.x = tf").replace(", -self.x", "")
    assert "def model" not in same_data(source, "Numbers(3, False).pairs()")


def test_methods_that_share_tensors_through_attributes_and_a_subclass():
    dataset = result_of(
        f"""
        class Base:
            def __init__(self):
                self.number = {NUMBER}
                self.decode()
                self.batch = tf.train.batch([self.twice], 7)

            def decode(self):
                self.twice = self.number * 2

        class Mine(Base):
            def __init__(self):
                super().__init__()

        def inputs():
            return Mine().batch
        """
    )
    assert listed(dataset) == [[0, 2, 4, 6, 8, 10, 12]]
    assert "super().__init__()" in Path("new.py").read_text()


def test_python2_and_options_under_the_main_guard():
    Path("old.py").write_text(
        textwrap.dedent(
            f"""
            import argparse
            import tensorflow as tf

            def inputs():
                print "size", FLAGS.size
                return tf.train.batch([{NUMBER} + sum(xrange(3))], FLAGS.size)

            if __name__ == "__main__":
                parser = argparse.ArgumentParser()
                parser.add_argument("--size", type=int)
                FLAGS = parser.parse_args()
                tf.app.run()
            """
        )
    )
    Path("new.py").write_bytes(convert(Path("old.py"), "inputs", python2=True).after.bytes)
    with Function(Path("new.py"), "inputs", argv=("--size", "4")).loaded(False) as inputs:
        assert listed(inputs()) == [[3, 4, 5, 6]]


def test_plain_values_follow_the_dataset():
    dataset, count = result_of(
        f"""
        import collections
        Batch = collections.namedtuple("Batch", "x, count, y")

        def pairs():
            number = {NUMBER}
            x, y = tf.train.batch([number, -number], 6)
            return x, 7, y

        def inputs():
            x, count, y = pairs()
            result = Batch(x, count + 1, y=y[0])
            return result
        """
    )
    assert (listed(dataset), count) == ([{"x": [0, 1, 2, 3, 4, 5], "y": 0}], 8)
    assert "namedtuple" not in Path("new.py").read_text()


def test_what_siblings_need_of_tf1_is_copied_in_under_free_names():
    write(
        {
            "lib/__init__.py": "from .ops import *",
            "lib/ops.py": """
                import tensorflow.compat.v1 as v1
                import sizes
                SIZE = 10  # Not the batch's.

                def scale(x):
                    return v1.to_float(x) * SIZE + sizes.SHIFT

                def network(x):
                    return v1.layers.dense(x, 1)
            """,
            "sizes.py": "SHIFT = 1",
        }
    )
    dataset = result_of(
        f"""
        import lib
        SIZE = 4

        def inputs():
            scale = lib.scale({NUMBER})
            return tf.train.batch([scale], SIZE)
        """
    )
    code = Path("new.py").read_text()
    assert listed(dataset) == [[1, 11, 21, 31]]
    assert "ops_SIZE = 10  # Not the batch's.\n" in code
    assert "import sizes\n" in code
    assert "network" not in code
    assert "v1" not in code


def test_a_sibling_that_cannot_be_copied_stays_an_import():
    write({"turns.py": "import tensorflow as tf\ndef turn(x):\n    return tf.contrib.turn(x)\n"})
    conversion = converted(f"import turns\ndef inputs():\n    return turns.turn({NUMBER})")
    assert "import turns\n" in conversion.after.code
    assert conversion.obstacle.startswith("turns.py:3: cannot convert, because TF2 has no")


def test_every_flag_stays_and_numpy_gets_todays_names():
    code = converted(
        f"""
        import numpy as np
        tf.app.flags.DEFINE_string("log_dir", "", "The command line may set it.")

        def inputs():
            table = np.lib.pad(np.ones(1, np.float), tf.app.flags.FLAGS.width)
            return tf.gather(table, {NUMBER})
        """
    ).after.code
    assert 'DEFINE_string("log_dir"' in code
    assert "np.pad(np.ones(1, float), " in code


def test_readers_that_share_a_queue_interleave():
    write({"a.txt": "1\n2\n3\n", "b.txt": "4\n5\n6\n"})
    dataset = result_of(
        """
        class Lines:
            def parse(self, files):
                _, line = tf.TextLineReader().read(files)
                return {"n": tf.string_to_number(line)}

        def inputs(parser):
            files = tf.train.string_input_producer(["a.txt", "b.txt"], 1, shuffle=False)
            return tf.train.batch_join([parser.parse(files) for _ in range(2)], 6, 12)
        """,
        "inputs(Lines())",
    )
    assert listed(dataset) == [{"n": [1, 4, 2, 5, 3, 6]}]


def test_readers_in_a_loop_fill_a_queue_whose_rows_take_different_branches():
    write({"a.txt": "1\n" * 30, "b.txt": "2\n" * 30})
    dataset = result_of(
        """
        def inputs(readers=2):
            files = tf.train.string_input_producer(["a.txt", "b.txt"], 1)
            lines = tf.FIFOQueue(9, [tf.string])
            if readers > 1:
                ops = []
                for _ in range(readers):
                    reader = tf.TextLineReader()
                    _, value = reader.read(files)
                    ops.append(lines.enqueue([value]))
                tf.train.add_queue_runner(tf.train.QueueRunner(lines, ops))
                line = lines.dequeue()
            else:
                reader = tf.TextLineReader()
                _, line = reader.read(files)
            examples = []
            for thread in range(2):
                number = tf.string_to_number(line, tf.int32)
                examples.append([number, tf.constant(thread)])
            return tf.train.batch_join(examples, 60)
        """
    )
    ((numbers, threads),) = listed(dataset)
    assert (sorted(numbers), set(threads)) == ([1] * 30 + [2] * 30, {0, 1})


@pytest.mark.parametrize("sources", ["[[part(n)] for n in (2, 4)]", "[[part(2)], [part(4)]]"])
def test_sources_with_their_own_producers_are_joined(sources):
    dataset = result_of(
        f"""
        def part(size):
            return tf.train.range_input_producer(size, 1, shuffle=False).dequeue() + size * 10

        def inputs():
            return tf.train.batch_join({sources}, 6)
        """
    )
    assert listed(dataset) == [[20, 40, 21, 41, 42, 43]]


@pytest.mark.parametrize(
    "call",
    [
        "tf.train.maybe_batch([n, -n], n > 1, 2)",
        "tf.train.maybe_batch([tf.stack([n, -n])], [n > 3, n < 3], 2, enqueue_many=True)",
        "tf.contrib.training.bucket([n], n % 3, 2, 2, keep_input=n > 0)",
        "tf.contrib.training.bucket_by_sequence_length(n, [tf.range(n)], 3, [3], dynamic_pad=True)",
    ],
)
def test_filters_and_buckets(call):
    same_data(f"def inputs():\n    n = {NUMBER}\n    return {call}")


def test_a_batch_queue_gives_unpadded_examples():
    dataset = result_of(
        f"""
        from object_detection.core import batcher

        def inputs():
            queue = batcher.BatchQueue({{"boxes": tf.range({NUMBER})}}, 3, 9, 1, 2)
            return queue.dequeue()
        """
    )
    assert listed(dataset)[0] == ({"boxes": []}, {"boxes": [0]}, {"boxes": [0, 1]})


def test_a_slim_provider_reads_and_decodes():
    with tf.io.TFRecordWriter("items.rec") as out:
        for n in range(5):
            example = tf.train.Example()
            example.features.feature["n"].int64_list.value.append(n)
            out.write(example.SerializeToString())
    code = same_data(
        """
        slim = tf.contrib.slim

        def describe():
            features = {"n": tf.FixedLenFeature([], tf.int64)}
            items = {"number": slim.tfexample_decoder.Tensor("n")}
            decoder = slim.tfexample_decoder.TFExampleDecoder(features, items)
            return slim.dataset.Dataset("item*.rec", tf.TFRecordReader, decoder, 5, {})

        def inputs(dataset):
            provider = slim.dataset_data_provider.DatasetDataProvider(
                dataset, shuffle=False, num_epochs=1)
            key, number = provider.get(["record_key", "number"])
            return tf.train.batch([tf.reshape(key, []), number], 2)
        """,
        "inputs(describe())",
    )
    assert "import tf_slim as slim\n" in code
    assert "data.decode_items(dataset.decoder, record, " in code
    assert "compat.v1" not in code


def test_a_feeding_method_becomes_a_generator_and_is_checked_with_its_thread(capsys):
    write(
        {
            "fed.py": """
                import tensorflow as tf

                class Feeder:
                    def __init__(self):
                        self.words = tf.placeholder(tf.int32, [None])
                        self.queue = tf.PaddingFIFOQueue(4, [tf.int32], [[None]])
                        self.put = self.queue.enqueue([self.words * 2])

                    def feed(self, sess):
                        for n in range(6):
                            sess.run(self.put, feed_dict={self.words: [n] * n})

                    def batch(self, size):
                        return self.queue.dequeue_many(size)
            """
        }
    )
    assert main(["convert", "fed.py:Feeder.batch", "-a", "2", "-o", "new.py"]) == 0
    assert "each ends after 6 rows" in capsys.readouterr().err
    assert "            yield [n] * n\n" in Path("new.py").read_text()


def test_a_docstring_says_that_its_tensors_come_in_a_dataset():
    source = f"""
        def inputs():
            '''Reads.

            Returns:
              A number, and how many there are.
            '''
            return {NUMBER}, 7
    """
    line = "A tf.data.Dataset whose elements hold the tensors, and then the plain values:"
    assert f"Returns:\n      {line}\n      A number" in converted(source).after.code
