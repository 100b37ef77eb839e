import pytest
import tensorflow as tf

from tf1compat._tf import private


def test_this_tensorflow_has_every_name():
    assert private.missing() == []


@pytest.mark.parametrize(
    ("owner", "name", "ending"),
    [
        (tf.train.QueueRunner, "_run", "QueueRunner._run"),
        (tf.Graph, "_add_function", "Graph._add_function"),
        (tf.train.Coordinator, "__init__", "Coordinator._exc_info_to_raise"),
    ],
)
def test_a_missing_method_or_attribute_is_named(owner, name, ending, monkeypatch):
    monkeypatch.delattr(owner, name)
    (gone,) = private.missing()
    assert gone.startswith("tensorflow.python.")
    assert gone.endswith(ending)
