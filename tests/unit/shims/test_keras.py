"""Which Keras `import keras` and `tensorflow.python.keras` give, and to whom."""

import importlib
import linecache
import pkgutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tf1compat.shims._keras import choice, keras_2

from tests.launching import write


@pytest.fixture(autouse=True)
def _new_program(monkeypatch, tmp_path):
    monkeypatch.setattr(choice, "_chosen", {})
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in "helper", "models", "models.net", "library":
        sys.modules.pop(name, None)


def run(source, name="train", **names):
    """The globals of a script. It gets a thread, so that this file is no part of its program."""
    write({"train.py": source})
    path = Path("train.py").absolute()
    linecache.checkcache(str(path))
    names["__name__"] = name
    with ThreadPoolExecutor(1) as pool:
        pool.submit(exec, compile(path.read_text(), str(path), "exec"), names).result()
    return names


def version(value):
    return {"tf_keras": 2, "keras": 3}[value.__module__.partition(".")[0]]


@pytest.mark.parametrize("root", ["keras", "tensorflow.python.keras"])
@pytest.mark.parametrize(
    ("old", "today"),
    [
        ("layers:Dense", "layers.Dense"),
        ("layers.core:Flatten", "layers.Flatten"),
        ("layers.normalization:BatchNormalization", "layers.BatchNormalization"),
        ("layers.recurrent:LSTM", "layers.LSTM"),
        ("layers.merge:concatenate", "layers.concatenate"),
        ("engine.topology:Layer", "layers.Layer"),
        ("engine.training:Model", "Model"),
        ("optimizers:Adam", "optimizers.Adam"),
        ("utils.np_utils:to_categorical", "utils.to_categorical"),
        ("backend.tensorflow_backend:set_session", "backend.set_session"),
        ("preprocessing.sequence:pad_sequences", "preprocessing.sequence.pad_sequences"),
        ("applications.vgg16:VGG16", "applications.VGG16"),
        ("_impl.keras.layers:Dense", "layers.Dense"),
    ],
)
def test_an_old_path_gives_the_object_of_tf_keras(root, old, today):
    module, name = f"{root}.{old}".split(":")
    expected = pkgutil.resolve_name(f"tensorflow:keras.{today}")
    names = run(f"import {module}\nfrom {module} import {name} as x\ny = {module}.{name}")
    assert names["x"] is names["y"] is expected


def test_every_path_and_name_in_the_tables_loads():
    for module in filter(None, keras_2._SOURCES):
        assert dir(run(f"import keras.{module} as x")["x"])
    for module, names in keras_2._NAMES.items():
        run(f"from {'.'.join(filter(None, ['keras', module]))} import {', '.join(names)}")


def test_functions_that_tf_keras_has_dropped():
    names = run("import keras.backend as K\nfrom keras.utils import multi_gpu_model")
    for order, today in ("th", "channels_first"), ("tf", "channels_last"):
        names["K"].set_image_dim_ordering(order)
        assert (names["K"].image_dim_ordering(), names["K"].image_data_format()) == (order, today)
    with pytest.raises(NotImplementedError, match="MirroredStrategy"):
        names["multi_gpu_model"](None, gpus=2)


def test_keras_shares_the_scripts_session():
    keras = run("import keras\nfrom keras.layers import *\nDense, K")["keras"]
    with tf.Session() as session:
        keras.backend.set_session(session)
        layer = keras.layers.Dense(1)
        output = layer(tf.ones([1, 2]))
        layer.set_weights([np.full([2, 1], 3), np.ones(1)])
        assert session.run(output).tolist() == [[7]]
    keras.backend.set_session(None)


@pytest.mark.parametrize("library", ["tensorflow.x", "keras.src.x", "tf_slim.x", "keras_hub"])
def test_libraries_keep_the_installed_packages(library):
    source = """
        from keras.layers import Dense
        from tensorflow.python.keras.engine.input_spec import InputSpec
    """
    assert version(run(source)["InputSpec"]) == 2
    names = run(source, library)
    assert version(names["Dense"]) == 3
    assert names["InputSpec"].__module__ == "tensorflow.python.keras.engine.input_spec"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("keras.utils.to_categorical", 2),
        ("open('~/.keras'), __import__('tensorflow.keras')", 2),
        ("keras.layers.Dense(1, name='a', input_shape=[2])", 2),
        ("keras.backend.set_session, open('model.keras')", 2),
        ("keras.ops.matmul", 3),
        ("from keras import random", 3),
        ("import keras.layers as L; L.RMSNormalization", 3),
        ("import keras.src.backend", 3),
        ("import keras_hub", 3),
        ("open('model.keras')", 3),
        ("tf.enable_eager_execution()", 3),
        ("keras.layers.LeakyReLU(negative_slope=0.1)", 3),
    ],
)
def test_any_line_of_the_script_can_show_that_it_means_keras_3(later, expected):
    names = run(f"import keras\nx = keras.layers.Dense\ndef later():\n    {later}")
    assert version(names["x"]) == expected


@pytest.mark.parametrize(("first", "expected"), [("", 3), ("import random", 2), ("random = 1", 2)])
def test_a_name_from_a_star_import_counts_unless_the_file_has_its_own(first, expected):
    assert version(run(f"{first}\nfrom keras import *\nif 0: random.normal")["Model"]) == expected


def test_the_modules_that_the_script_imports_count_and_no_others():
    write({"helper.py": "print 'Python 2'", "other.py": "from keras import ops"})
    assert version(run("from keras import Model\nif 0: import helper")["Model"]) == 2
    choice._chosen.clear()
    write({"models/__init__.py": "from . import net", "models/net.py": "from keras import ops"})
    importlib.invalidate_caches()
    assert version(run("from keras import Model\nimport models")["Model"]) == 3


def test_a_script_that_had_keras_3_before_the_layer_keeps_it():
    early = run("from keras.layers import Dense", "tensorflow")["Dense"]
    assert version(run("from keras import Model", Dense=early)["Model"]) == 3


def test_an_installed_library_for_keras_3_does_not_change_the_scripts_keras(monkeypatch):
    write({"site-packages/library.py": "from keras import Model, ops"})
    monkeypatch.syspath_prepend(Path("site-packages").absolute())
    names = run("import library\nfrom keras import Model")
    assert (version(names["library"].Model), version(names["Model"])) == (3, 2)


def test_a_name_of_keras_3_in_a_later_cell_works_with_a_warning(capsys):
    keras = run("import keras\nkeras.Model")["keras"]
    assert version(run("x = keras.ops.matmul", keras=keras)["x"]) == 3
    assert "keras.ops comes from Keras 3" in capsys.readouterr().err


def test_a_name_can_be_looked_up_in_both_versions_without_choosing():
    names = [("layers", "core", "Dense"), ("ops", "matmul"), ("layers", "Nonsense")]
    assert [choice.exists(name) for name in names] == [True, True, False]
    assert not choice._chosen


def test_a_name_that_neither_has_is_an_error():
    with pytest.raises(AttributeError, match=r"'keras\.layers' has no attribute 'Nonsense'"):
        run("import keras\nkeras.layers.Nonsense")
    with pytest.raises(ModuleNotFoundError, match=r"keras\.nonsense"):
        run("import keras.nonsense")


def test_a_model_takes_the_singular_keywords_of_keras_1():
    class Mine(tf.keras.Model):
        def __init__(self, input):
            super().__init__()
            self.size = input

    x = tf.keras.Input([2])
    y = tf.keras.layers.Dense(3)(x)
    assert tf.keras.Model(input=x, output=y).output_shape == (None, 3)
    assert tf.keras.Model(x, output=[y], name="net").count_params() == 9
    assert Mine(input=4).size == 4


def test_a_sequential_model_predicts_classes():
    model = tf.keras.Sequential([tf.keras.layers.Activation("linear", input_shape=[None])])
    assert model.predict_classes(np.array([[0.1, 0.7], [0.6, 0.2]])).tolist() == [1, 0]
    assert model.predict_classes(np.array([[0.5], [0.6]])).tolist() == [[0], [1]]
    assert model.predict_proba(np.array([[0.25]])).tolist() == [[0.25]]
