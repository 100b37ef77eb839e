import json
import math
import pickle

import pytest
import tensorflow as tf
from absl import flags
from tf1compat.shims.tensorflow.v0 import flags as shim

FLAGS = tf.app.flags.FLAGS


@pytest.fixture(autouse=True)
def at_exit(monkeypatch):
    functions = []
    monkeypatch.setattr("atexit.register", functions.append)
    monkeypatch.setattr(shim, "_command_line", shim._CommandLine())
    return functions


@pytest.fixture(autouse=True)
def _flags(monkeypatch):
    monkeypatch.setattr("sys.argv", ["train.py", "--steps=5", "--other", "file"])
    before, was_parsed = set(FLAGS), FLAGS.is_parsed()
    FLAGS.unparse_flags()
    tf.app.flags.DEFINE_integer("steps", 3, "")
    tf.app.flags.DEFINE_boolean("resume", False, "")
    yield
    for name in set(FLAGS) - before:
        delattr(FLAGS, name)
    FLAGS.unparse_flags()
    if was_parsed:
        FLAGS.mark_as_parsed()


def test_old_code_reads_plain_values_of_its_own_flags():
    values = dict(FLAGS.__flags)
    assert (values["steps"], values["resume"]) == (5, False)
    assert "logtostderr" not in values
    assert json.loads(json.dumps(FLAGS.__flags)) == values
    assert type(pickle.loads(pickle.dumps(FLAGS.__flags))) is dict


def test_later_code_still_reads_flag_objects():
    assert {name: flag.value for name, flag in FLAGS.__flags.items()}["steps"] == 3


def test_parse_flags_returns_what_it_does_not_know():
    assert not FLAGS.__parsed
    assert FLAGS._parse_flags() == ["--other", "file"]
    assert FLAGS.__dict__["__parsed"]
    assert FLAGS.__dict__["__flags"]["steps"] == vars(FLAGS)["__flags"]["steps"] == 5


def test_a_script_can_set_flags_old_and_new():
    FLAGS.__flags["steps"] = 9
    FLAGS.shape = [2, 3]
    assert (FLAGS.steps, FLAGS.shape, FLAGS.__flags["shape"]) == (9, [2, 3], [2, 3])


@pytest.mark.parametrize(
    ("kind", "default"), [("integer", math.inf), ("integer", 1e-3), ("string", 5), ("bool", "no")]
)
def test_a_default_of_another_type_is_kept(kind, default):
    getattr(tf.flags, f"DEFINE_{kind}")("size", default, "")
    FLAGS._parse_flags()
    assert FLAGS.size == default
    assert FLAGS.find_module_defining_flag("size") == __name__


def test_a_script_can_take_the_name_of_a_librarys_flag_but_not_one_of_its_own():
    flags.DEFINE_string("log_folder", "", "", module_name="absl.logging")
    tf.flags.DEFINE_string("log_folder", "logs", "")
    assert FLAGS.__flags["log_folder"] == FLAGS.log_folder == "logs"
    with pytest.raises(flags.DuplicateFlagError):
        tf.flags.DEFINE_integer("steps", 4, "")


def test_bad_values_are_still_refused():
    with pytest.raises(tf.flags.FlagsError, match="positive"):
        tf.flags.DEFINE_integer("size", 0, "", lower_bound=1)
    with pytest.raises(tf.flags.FlagsError, match="many"):
        FLAGS._parse_flags(["--steps=many"])


def test_a_flag_can_be_read_before_the_others_are_defined(monkeypatch):
    monkeypatch.setattr("sys.argv", ["a.py", "--rate", "0.5", "--steps=5", "--noflip", "--seed=1"])
    assert FLAGS.steps == 5
    FLAGS.steps = 6
    tf.flags.DEFINE_float("rate", 0.1, "")
    tf.flags.DEFINE_boolean("flip", True, "")
    assert (FLAGS.rate, FLAGS.flip, FLAGS.steps) == (0.5, False, 6)
    tf.flags.DEFINE_integer("seed", 0, "")
    FLAGS.seed = 2
    assert FLAGS.seed == 2


def test_a_flag_that_is_never_defined_is_named_at_exit(capsys, at_exit):
    assert FLAGS.steps == 5
    (warn,) = at_exit
    warn()
    assert "no flag for --other" in capsys.readouterr().err
