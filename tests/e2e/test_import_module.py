"""`import_module`, in a plain TF2 process."""

import builtins
import importlib
import sys
from pathlib import Path

import keras
import pytest
import tensorflow as tf
from absl import flags

import tf1compat
from tests.launching import write

pytestmark = [pytest.mark.tf2, pytest.mark.usefixtures("own_imports")]

COUNT = """
def inputs():
    return tf.train.batch([tf.train.range_input_producer({}, 1, shuffle=False).dequeue()], 2)
"""
FLAGGED = (
    "import tensorflow as tf\n"
    "tf.app.flags.DEFINE_integer('rows', 2, '')\n"
    "FLAGS = tf.app.flags.FLAGS\n"
    "AT_IMPORT = FLAGS.rows\n"
    "tf.app.flags.DEFINE_boolean('flip', True, '')\n"
    "tf.app.flags.DEFINE_string('log_dir', 'logs', '')\n" + COUNT.format("FLAGS.rows")
)


def batches(*call):
    return [batch.tolist() for batch in tf1compat.to_dataset(*call).as_numpy_iterator()]


def test_the_module_has_tf1_and_the_program_keeps_tf2():
    def state():
        behaviour = tf.executing_eagerly(), tf.compat.v1.resource_variables_enabled()
        hooks = builtins.__import__, flags.FlagValues.__setitem__
        return tf, tf.keras.Model, tf.TensorShape([1])[0], behaviour, hooks, [*sys.path, *sys.argv]

    write(
        {
            "job/train.py": "import tensorflow.compat.v1 as tf\n"
            "tf.disable_v2_behavior()\n"
            "from tensorflow import gfile\n"
            "from tensorflow.train import batch\n"
            "from tensorflow.keras import layers\n"
            "from keras.layers.core import Dense\n"
            "import sibling\n"
            "images = tf.placeholder(tf.float32, [4])\n"
            "WIDTH = images.get_shape()[0].value\n"
            "def later():\n"
            "    import late\n"
            "    return late.tf.to_float(3)\n",
            "job/sibling.py": "import tensorflow.contrib.slim as slim, tensorflow as tf\n",
            "job/late.py": "import tensorflow as tf\nSPEC = tf.FixedLenFeature([], tf.int64)\n",
        }
    )
    before = state()
    old = tf1compat.import_module(Path("job/train.py"))
    assert (old.WIDTH, old.later().numpy()) == (4, 3)
    assert old.gfile.Glob("job/l*.py") == ["job/late.py"]
    assert old.batch is old.sibling.tf.train.batch is tf.compat.v1.train.batch
    assert old.Dense is old.layers.Dense is old.tf.keras.layers.Dense is not keras.layers.Dense
    assert state() == before
    assert not hasattr(tf, "contrib")


@pytest.mark.parametrize("name", ["pkg.data.reader", "pkg/data/reader.py"])
def test_a_module_of_a_package_makes_relative_imports(name, monkeypatch):
    write(
        {
            "pkg/__init__.py": "import tensorflow as tf\nSIZE = tf.Dimension(4).value",
            "pkg/data/__init__.py": "",
            "pkg/data/reader.py": "from .. import SIZE, tf\n" + COUNT.format("SIZE"),
        }
    )
    if not name.endswith(".py"):
        monkeypatch.syspath_prepend(Path.cwd())
    old = tf1compat.import_module(name)
    assert old is sys.modules["pkg.data.reader"]
    assert batches(old.inputs) == [[0, 1], [2, 3]]


def test_two_projects_keep_their_own_modules_of_one_name():
    main = "import util\ndef later():\n    import util\n    return util.NAME"
    write(
        {"a/job.py": main, "a/util.py": "NAME = 'a'", "b/job.py": main, "b/util.py": "NAME = 'b'"}
    )
    a, b = map(tf1compat.import_module, ["a/job.py", "b/job.py"])
    assert [a.util.NAME, b.util.NAME, a.later(), b.later()] == ["a", "b", "a", "b"]
    assert sys.modules["util"] is a.util


def test_flags_come_from_the_arguments_and_from_python(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["program.py", "--rows=9", "--unknown"])
    write({"job.py": FLAGGED})
    old = tf1compat.import_module("job.py", ["--rows", "4", "--noflip", "--log_dir=here"])
    assert (old.AT_IMPORT, old.FLAGS.flip, old.FLAGS.log_dir) == (4, False, "here")
    old.FLAGS.rows = 2
    assert batches(old.inputs) == [[0, 1]]
    assert tf1compat.import_module("job.py", ["--rows=6"]) is old
    assert old.FLAGS.rows == 6
    with pytest.raises(flags.UnrecognizedFlagError):
        old.FLAGS.row = 2


def test_two_modules_share_a_flag_only_if_its_value_is_clear():
    write({"job.py": FLAGGED, "same.py": FLAGGED, "other.py": FLAGGED.replace("', 2", "', 8")})
    tf1compat.import_module("job.py")
    assert tf1compat.import_module("same.py").AT_IMPORT == 2
    with pytest.raises(ImportError, match="changes the default of --rows from 2 to 8"):
        tf1compat.import_module("other.py")
    assert tf1compat.import_module("other.py", ["--rows=4"]).AT_IMPORT == 4


@pytest.mark.parametrize(
    ("args", "message"),
    [(["--row=4"], "no option for '--row=4'"), (["--rows=many"], "--rows=many")],
)
def test_a_bad_flag_is_refused_and_the_import_can_be_repeated(args, message):
    write({"job.py": FLAGGED})
    with pytest.raises(ImportError, match=message):
        tf1compat.import_module("job.py", args)
    assert tf1compat.import_module("job.py", ["--rows=4"]).AT_IMPORT == 4


def test_a_failure_leaves_no_module_and_no_flag():
    write({"job.py": "import sibling\n1 / 0", "sibling.py": FLAGGED})
    with pytest.raises(ZeroDivisionError):
        tf1compat.import_module("job.py")
    assert not {"job", "sibling"} & set(sys.modules)
    assert "rows" not in flags.FLAGS
    assert flags.FLAGS.find_module_defining_flag("log_dir") == "absl.logging"
    assert tf.executing_eagerly()


@pytest.mark.parametrize("guard", ["", "if __name__ == '__main__':\n    "])
def test_argparse_gets_the_arguments_and_the_main_program_does_not_run(guard):
    write(
        {
            "job.py": "import argparse, tensorflow as tf\n"
            + COUNT.format("options.rows")
            + "def main():\n    open('trained', 'w'), tf.Session()\n"
            + guard
            + "parser = argparse.ArgumentParser(); parser.add_argument('--rows', type=int, "
            "required=True); options = parser.parse_args(); batch = inputs(); main()\n"
            "LAST = 7\n"
        }
    )
    if not guard:
        with pytest.raises(ImportError, match=r"exit\(2\).*args="):
            tf1compat.import_module("job.py")
    old = tf1compat.import_module("job.py", ["--rows", "2"])
    assert (batches(old.inputs), old.LAST) == ([[0, 1]], 7)
    assert not hasattr(old, "batch")
    assert not Path("trained").exists()
    assert tf1compat.import_module("job.py", ["--rows", "2"]) is old
    with pytest.raises(ImportError, match="was imported before"):
        tf1compat.import_module("job.py", ["--rows", "4"])


def test_a_main_program_in_a_sibling_is_stopped_at_its_runners():
    write(
        {
            "job.py": "import trainer\ntrainer.go()\nopen('trained', 'w')\ndef last(): return 7",
            "trainer.py": "import tensorflow as tf\n" + COUNT.format(2) + "def go():\n"
            "    batch = inputs()\n"
            "    with tf.train.MonitoredSession() as session:\n"
            "        open('trained', 'w')\n",
        }
    )
    assert tf1compat.import_module("job.py").last() == 7
    assert not Path("trained").exists()


def test_a_feeding_loop_in_a_sibling_is_stopped_and_a_constant_is_computed():
    write(
        {
            "job.py": "import trainer\ntrainer.go()\ndef last(): return trainer.SEVEN",
            "trainer.py": """
                import tensorflow as tf
                SEVEN = tf.Session().run(tf.add(3, 4))
                def go():
                    x, weight = tf.placeholder(tf.float32), tf.Variable(1.0)
                    with tf.Session() as session:
                        session.run(weight.assign(x), {x: 2})
                        open('trained', 'w')
            """,
        }
    )
    assert tf1compat.import_module("job.py").last() == 7
    assert not Path("trained").exists()


@pytest.mark.parametrize("delete", ["rmtree", "tf.gfile.DeleteRecursively", "tf.io.gfile.rmtree"])
def test_an_import_deletes_no_checkpoints(delete):
    write(
        {
            "job.py": "import tensorflow as tf\nfrom shutil import rmtree\n"
            f"{delete}('scratch')\n{delete}('logs')\ndef clean(): {delete}('logs')",
            "scratch/notes.txt": "",
            "logs/train/model.ckpt-9.index": "",
        }
    )
    job = tf1compat.import_module("job.py")
    assert (Path("scratch").exists(), Path("logs").exists()) == (False, True)
    job.clean()
    assert not Path("logs").exists()


def test_a_module_that_was_imported_plainly_moves_to_tf1(monkeypatch):
    write({"job.py": "import tensorflow as tf\ndef one(): return tf.to_float(1)"})
    monkeypatch.syspath_prepend(Path.cwd())
    plain = importlib.import_module("job")
    assert tf1compat.import_module("job") is plain
    assert plain.one().numpy() == 1


def test_python_2_is_translated_on_request():
    write(
        {
            "job.py": "import tensorflow as tf\nfrom sizes import *\nprint 'old'\n"
            + COUNT.format("ROWS")
            + "with tf.Session():\n    print 1 / 0\n",
            "sizes.py": "ROWS = 5 / 2",
        }
    )
    with pytest.raises(ImportError, match=r"written in Python 2. Pass python2=True"):
        tf1compat.import_module("job.py")
    assert batches(tf1compat.import_module("job.py", python2=True).inputs) == [[0, 1]]


def test_a_model_uses_the_flags_and_the_tensors_of_its_module():
    write(
        {
            "net.py": FLAGGED + "MEAN = tf.constant([1.0]) * 2\n"
            "weights = {'scale': tf.Variable([3.0], name='scale')}\n"
            "def model(x):\n    return (x - MEAN) * weights['scale'] * FLAGS.rows\n"
        }
    )
    layer = tf1compat.to_layer(tf1compat.import_module("net.py", ["--rows=10"]).model)
    assert layer(tf.constant([[4.0]])).numpy() == 60
    assert [weight.path for weight in layer.trainable_weights] == ["scale"]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (["nowhere"], ModuleNotFoundError),
        (["nowhere.py"], ModuleNotFoundError),
        (["os.py"], ImportError),
        (["job.py", "--rows=4"], TypeError),
        (["job.py", ["--rows", 4]], TypeError),
    ],
)
def test_bad_calls_are_refused(call, error):
    write({"job.py": FLAGGED, "os.py": ""})
    with pytest.raises(error):
        tf1compat.import_module(*call)
