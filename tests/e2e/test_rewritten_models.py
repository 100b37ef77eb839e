"""`load_weights` and `assert_same_model`, on Keras rewrites of models from TensorFlow 1.15."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

import tf1compat
from tests.recorded.trained_models import FOLDER, PICTURES, WORDS, convnet, results, rnn
from tf1compat.testing import assert_same_model

pytestmark = pytest.mark.tf2

CONVNET = FOLDER / "convnet"


def rewrite(epsilon=1e-3, momentum=0.9, slope=0.2, l2=0.05, ending=None):
    decay = keras.regularizers.L2(l2)
    return keras.Sequential([
        keras.Input([6, 6, 2]),
        layers.Conv2D(4, 3, padding="same", use_bias=False, kernel_regularizer=decay, name="a"),
        layers.BatchNormalization(momentum=momentum, epsilon=epsilon, scale=False, name="norm"),
        layers.ReLU(),
        layers.Flatten(),
        layers.Dense(5, name="b"),
        layers.LeakyReLU(slope, name="leaky"),
        layers.Dense(3, ending, use_bias=False, name="c"),
    ], name="net")  # fmt: skip


def test_weights_are_found_by_their_shapes():
    model = rewrite()
    sources = tf1compat.load_weights(model, CONVNET)
    assert sources["net/norm/moving_mean"] == "conv1/BatchNorm/moving_mean"
    assert sources["net/c/kernel"] == "Variable" and len(sources) == len(model.weights)
    np.testing.assert_allclose(model(PICTURES), results("convnet")["logits"], atol=1e-5)
    tf1compat.load_weights(model, CONVNET, moving_averages=True)
    np.testing.assert_allclose(model(PICTURES), results("convnet")["averaged"], atol=1e-5)


def test_an_lstm_is_loaded_through_functions():
    def gates(tensor):
        i, j, f, o = np.split(tensor, 4, axis=-1)
        return np.concatenate([i, f + (tensor.ndim == 1), j, o], axis=-1)

    model = keras.Sequential([layers.Embedding(7, 3), layers.LSTM(2), layers.Dense(3)])
    model(WORDS)
    names = {
        "lstm_cell/kernel": lambda old: gates(old["rnn/basic_lstm_cell/kernel"][:3]),
        "lstm_cell/recurrent_kernel": lambda old: gates(old["rnn/basic_lstm_cell/kernel"][3:]),
        "lstm_cell/bias": lambda old: gates(old["rnn/basic_lstm_cell/bias"]),
    }
    tf1compat.load_weights(model, FOLDER / "rnn", names)
    with pytest.raises(AssertionError, match="rows in another order"):
        assert_same_model(rnn, model, WORDS, checkpoint=FOLDER / "rnn")
    names["embeddings"] = lambda old: old["embedding"][[0, 4, 1, 5, 2, 6, 3]]
    tf1compat.load_weights(model, FOLDER / "rnn", names)
    assert_same_model(rnn, model, WORDS, checkpoint=FOLDER / "rnn")
    del names["lstm_cell/bias"]
    with pytest.raises(ValueError, match=r"order their gates differently.*\n.*lstm_cell/bias"):
        tf1compat.load_weights(model, FOLDER / "rnn", names)


def stack(*names):
    return keras.Sequential([keras.Input([2]), *(layers.Dense(2, name=n) for n in names)], name="m")


def checkpoint(*scopes):
    """The values in each scope are its position."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        for number, scope in enumerate(scopes):
            tf.Variable(tf.fill([2, 2], float(number)), name=f"{scope}/weights")
            tf.Variable(tf.fill([2], float(number)), name=f"{scope}/biases")
        session.run(tf.compat.v1.global_variables_initializer())
        return tf.compat.v1.train.Saver().save(session, "./model")


@pytest.mark.parametrize(
    ("layer_names", "scopes", "options", "expected"),
    [
        (["fc2", "fc1"], ["net/fc1", "net/fc2"], {}, [1, 0]),
        (["b_fc", "a_fc"], ["a/fc", "b/fc"], {}, [1, 0]),
        (["dense", "dense_1"], ["dense", "dense_1"], {}, [0, 1]),
        (["x", "y"], ["p", "q"], {"names": {"x": "q"}}, [1, 0]),
        (["x", "y"], ["p", "q"], {"names": {"y/bias": "p/biases"}}, [1, 0]),
        (["fc1", "fc2", "fc3"], ["fc0", "fc1", "fc2"], {"names": {"fc3": "fc0"}}, [1, 2, 0]),
        (["fc1", "fc2", "last"], ["fc0", "fc1", "fc2"], {}, [1, 2, 0]),
        (["x"], ["p", "q"], {"ignore": ["p"]}, [1]),
    ],
)
def test_layers_of_one_shape_are_told_apart(layer_names, scopes, options, expected):
    model = stack(*layer_names)
    tf1compat.load_weights(model, checkpoint(*scopes), **options)
    assert [{*np.ravel(x.kernel), *np.ravel(x.bias)} for x in model.layers] == [
        {n} for n in expected
    ]


@pytest.mark.parametrize(
    ("layer_names", "scopes", "options", "message"),
    [
        (["x", "y"], ["p", "q"], {}, r"ambiguous: m/x/kernel \(2, 2\) may be p/weights, q/weights"),
        (["dense_1", "dense_2"], ["dense", "dense_1"], {}, "ambiguous: m/dense_1/kernel"),
        (["fc1", "fc2"], ["fc0", "fc1"], {}, "ambiguous: m/fc1/kernel"),
        (["unit_1", "unit_2"], ["a/unit", "a/unit_1"], {}, "ambiguous: m/unit_1/kernel"),
        (["p", "y"], ["p"], {}, r"missing: m/y/bias \(2,\)"),
        (["p"], ["p", "q"], {}, r"left over: q/weights \(2, 2\)"),
        (["p"], ["p"], {"names": {"z": "p"}}, "no layer or weight 'z'"),
        (["p"], ["p"], {"names": {"p": "z"}}, "'z'"),
        (
            ["p"],
            ["p"],
            {"names": {"bias": lambda old: old["p/biases"][:1]}},
            r"gives float32 \(1,\)",
        ),
        (["p"], ["p", "q"], {"ignore": ["p"]}, "missing: m/p/kernel"),
        (["p"], ["p", "net/avg"], {}, "left over: net/avg/weights"),
        (["p"], ["p"], {"ignore": ["z"]}, "ignore has 'z'"),
        (["p"], ["p"], {"moving_averages": True}, "ExponentialMovingAverage"),
    ],
)
def test_nothing_is_guessed_and_the_model_stays_unchanged(layer_names, scopes, options, message):
    model = stack(*layer_names)
    before = model.get_weights()
    with pytest.raises(ValueError, match=message):
        tf1compat.load_weights(model, checkpoint(*scopes), **options)
    np.testing.assert_equal(model.get_weights(), before)


def test_a_new_layer_can_be_left_as_it_is():
    sources = tf1compat.load_weights(stack("p", "head"), checkpoint("p"), {"head": None})
    assert sources == {"m/p/kernel": "p/weights", "m/p/bias": "p/biases"}


def test_two_layers_get_one_variable_only_by_the_map():
    def old(x):
        return tf.contrib.slim.fully_connected(x, 2, None, scope="p", reuse=tf.AUTO_REUSE)

    model, path, names = stack("p", "y"), checkpoint("q", "p"), {"p": "p", "y": "p"}
    with pytest.raises(ValueError, match="ambiguous: m/p/kernel"):
        tf1compat.load_weights(model, path, {"y": "p"}, ignore=["q"])
    tf1compat.load_weights(model, path, names, ignore=["q"])
    arguments = (lambda x: old(old(x))), model, np.eye(2)
    assert_same_model(*arguments, checkpoint=path)
    with pytest.raises(AssertionError, match=r"one variable.*\n.*m/p/kernel and m/y/kernel"):
        assert_same_model(*arguments, checkpoint=path, names=names, gradients=True)


def test_the_nearest_entry_of_the_map_counts():
    sources = tf1compat.load_weights(stack("x", "y"), checkpoint("p"), {"x": "p", "m": None})
    assert set(sources) == {"m/x/kernel", "m/x/bias"}
    with pytest.raises(TypeError, match="not to a ndarray"):
        tf1compat.load_weights(stack("p"), ".", {"bias": np.ones(2)})


def test_nested_models_are_told_apart():
    model = keras.Sequential([keras.Sequential([layers.Dense(2, name="fc")], name=n) for n in "ba"])
    model(np.ones([1, 2]))
    tf1compat.load_weights(model, checkpoint("a/fc", "b/fc"))
    assert [weight.max() for weight in model.get_weights()] == [1, 1, 0, 0]


def test_a_frozen_model_needs_the_averages_too():
    model = stack("p")
    model.trainable = False
    with pytest.raises(ValueError, match="ExponentialMovingAverage"):
        tf1compat.load_weights(model, checkpoint("p"), moving_averages=True)


def compare(model):
    options = {"checkpoint": CONVNET, "gradients": True, "training_step": True}
    assert_same_model(convnet, model, PICTURES, **options)


@pytest.mark.parametrize("make", [rewrite, lambda: tf1compat.to_layer(convnet)])
def test_a_true_rewrite_passes_and_is_left_as_it_was(make):
    model = make()
    model(PICTURES)
    tf1compat.load_weights(model, CONVNET)
    before = model.get_weights()
    compare(model)
    np.testing.assert_equal(model.get_weights(), before)


@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        ({"epsilon": 0.1}, ["up to layer 'a', and not at layer 'norm'", "was 0.001, and is 0.1."]),
        ({"slope": 0.3}, ["not at layer 'leaky'", "slope was 0.2, and is 0.3."]),
        ({"ending": "softmax"}, ["Only the new model ends with a softmax."]),
        ({"l2": 0.1}, ["regularisers differs", "Halve"]),
        ({"momentum": 0.99}, ["BatchNorm/moving_mean differs", "was 0.9, and is 0.99."]),
    ],
)
def test_a_usual_mistake_is_named(mistake, expected):
    model = rewrite(**mistake)
    tf1compat.load_weights(model, CONVNET)
    with pytest.raises(AssertionError) as raised:
        compare(model)
    assert all(part in str(raised.value) for part in expected), raised.value


def test_equal_outputs_with_other_gradients():
    new = layers.Lambda(lambda x: x + tf.stop_gradient(x))
    assert_same_model(lambda x: 2 * x, new, PICTURES)
    with pytest.raises(AssertionError, match="gradient for input 0"):
        assert_same_model(lambda x: 2 * x, new, PICTURES, gradients=True)


def test_rounding_makes_no_difference_to_gradients():
    at_the_kink = np.float32([[1, 2]])
    new = layers.Lambda(lambda x: tf.nn.relu(x - 1 + 1e-7))
    assert_same_model(lambda x: tf.nn.relu(x - 1), new, at_the_kink, gradients=True)
    new = layers.Lambda(lambda x: x + 3e-5 * (x - tf.stop_gradient(x)))
    assert_same_model(tf.identity, new, at_the_kink, gradients=True)
    with pytest.raises(AssertionError, match="gradient for input 0"):
        assert_same_model(tf.identity, new, at_the_kink, gradients=True, tolerance=1e-6)


@pytest.mark.parametrize("other", [0, 1e-14], ids=["infinite", "huge"])
def test_one_large_gradient_hides_no_other(other):
    new = layers.Lambda(lambda x: tf.sqrt(x[0]) + 2 * x[1] - tf.stop_gradient(x[1]))
    inputs = [np.float32([[other, 1]]), np.float32([[1, 2]])]
    with pytest.raises(AssertionError, match="gradient for input 1"):
        assert_same_model(lambda x: tf.sqrt(x[0]) + x[1], new, inputs, gradients=True)


def dense(x, constraint=None):
    weights = tf.get_variable("p/weights", [2, 2], constraint=constraint)
    return tf.matmul(x, weights) + tf.get_variable("p/biases", [2])


@pytest.mark.parametrize("names", [{}, {"kernel": lambda old: old["p/weights"], "bias": None}])
def test_a_frozen_layer_has_other_gradients(names):
    model, path = stack("p"), checkpoint("q", "p")
    tf1compat.load_weights(model, path, ignore=["q"])
    model.trainable = False
    with pytest.raises(AssertionError, match="Only the old model trains"):
        assert_same_model(dense, model, np.eye(2), checkpoint=path, names=names, gradients=True)


def test_a_lost_constraint_changes_the_step():
    model, path = stack("p"), checkpoint("q", "p")
    tf1compat.load_weights(model, path, ignore=["q"])
    with pytest.raises(AssertionError, match="Only the old model has a constraint on p/weights"):
        assert_same_model(
            lambda x: dense(x, tf.nn.relu), model, np.eye(2), checkpoint=path, training_step=True
        )


@pytest.mark.parametrize(
    ("function", "inputs"),
    [(tf.tanh, PICTURES[:0]), (tf.tanh, 0 * PICTURES), (tf.argmax, PICTURES)],
    ids=["no rows", "zeros", "no gradient"],
)
def test_a_comparison_of_nothing_is_refused(function, inputs):
    with pytest.raises(ValueError, match="proves nothing"):
        assert_same_model(function, layers.Lambda(function), inputs, gradients=True)


def test_a_regulariser_that_is_made_in_a_loop():
    def old(x):
        return tf.map_fn(lambda row: row * tf.get_variable("p/biases", 2, regularizer=tf.norm), x)

    path = checkpoint("q", "p")
    assert_same_model(old, tf1compat.to_layer(old, path), np.eye(2), checkpoint=path)


def test_the_gradient_of_a_weight_that_a_function_makes_is_compared():
    def old(x, stops):
        bias = tf.get_variable("p/biases", [2])
        return x + (tf.stop_gradient(bias) if stops else bias)[::-1] + 1

    path, model = checkpoint("q", "p"), stack("p")
    model.set_weights([np.eye(2), np.full(2, 2)])

    def check(stops, make):
        options = {"checkpoint": path, "names": {"kernel": None, "bias": make}, "gradients": True}
        assert_same_model(lambda x: old(x, stops), model, np.eye(2), **options)

    check(False, lambda old: old["p/biases"][::-1] + 1)
    with pytest.raises(AssertionError, match="gradient for m/p/bias"):
        check(True, lambda old: old["p/biases"][::-1] + 1)
    with pytest.raises(ValueError, match="more than rearrange"):
        check(False, lambda old: old["p/biases"] * 2)


def test_a_batch_norm_that_updates_in_place():
    def old(x, is_training):
        options = {"updates_collections": None, "scope": "conv1/BatchNorm"}
        return tf.contrib.layers.batch_norm(x, 0.5, is_training=is_training, **options)

    x = np.concatenate([PICTURES, PICTURES], axis=-1)
    model = layers.BatchNormalization(momentum=0.5, scale=False)
    model.build(x.shape)
    tf1compat.load_weights(model, CONVNET, ignore=["conv1/weights", "dense", "Variable"])
    assert_same_model(old, model, x, checkpoint=CONVNET, training_step=True)


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        (
            lambda x: x + np.float32([0, -1e9]),
            lambda x: np.float32([0, -1e9]) - x,
            AssertionError,
            "differs",
        ),
        (
            lambda x: tf.cast(x > 0, tf.int32),
            lambda x: tf.cast(x > 0, x.dtype),
            AssertionError,
            "dtype was int32",
        ),
        (lambda x: x * np.nan, lambda x: x + np.nan, ValueError, "all NaN"),
    ],
)
def test_a_mask_a_dtype_or_nans_hide_no_difference(old, new, error, message):
    with pytest.raises(error, match=message):
        assert_same_model(old, layers.Lambda(new), PICTURES)


@pytest.mark.parametrize("is_cause", [False, True])
def test_resizing_is_blamed_only_if_it_differs(is_cause):
    resize = (tf.image if is_cause else tf.compat.v1.image).resize
    steps = [layers.Lambda(lambda x: resize(x, [9, 9])), layers.ReLU()]
    model = keras.Sequential([keras.Input([6, 6, 2]), *steps])
    with pytest.raises(AssertionError) as raised:
        assert_same_model(lambda x: tf.tanh(tf.image.resize_bilinear(x, [9, 9])), model, PICTURES)
    assert ("pixel corners" in str(raised.value)) == is_cause


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(ValueError, match="pass a checkpoint"):
        assert_same_model(convnet, rewrite(), PICTURES)

    def old(x, training):
        return tf.layers.dropout(x, training=training)

    with pytest.raises(ValueError, match=r"In training, op .* draws random numbers"):
        assert_same_model(old, layers.Dropout(0.5), PICTURES, training_step=True)
