"""`to_layer`, against checkpoints and results from TensorFlow 1.15."""

import functools

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf1compat
from tests.recorded.trained_models import FOLDER, LABELS, MODELS, PICTURES, RATE, convnet, results
from tf1compat._diagnostics import log
from tf1compat._migrate.tf1_graph import tf1_graph

pytestmark = pytest.mark.tf2

close = functools.partial(np.testing.assert_allclose, rtol=1e-5, atol=1e-6)
X = np.arange(6, dtype=np.float32).reshape(3, 2)


@pytest.fixture
def warnings(capsys):
    log.forget_warnings()
    return lambda: [x for x in capsys.readouterr().err.splitlines() if x.startswith("tf1compat:")]


def restored(name):
    model_fn, inputs, _ = MODELS[name]
    argument = keras.Input(batch_shape=inputs.shape, dtype=inputs.dtype)
    return keras.Model(argument, tf1compat.to_layer(model_fn, FOLDER / name)(argument)), inputs


def compiled(model):
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.SGD(RATE), loss)
    return model


def fit(model, inputs, epochs):
    return compiled(model).fit(inputs, LABELS, len(inputs), epochs, verbose=0).history["loss"]


@pytest.mark.parametrize("name", MODELS)
def test_a_checkpoint_gives_the_outputs_and_the_next_steps_of_tf_1_15(name):
    model, inputs = restored(name)
    close(model(inputs), results(name)["logits"])
    close(fit(model, inputs, 3), results(name)["losses"])
    weights = {weight.path: weight for weight in model.weights}
    for path, value in results(name)["trained"].items():
        close(weights[path], value)


def test_the_weights_keep_their_names_and_their_order():
    model, _ = restored("convnet")
    assert [weight.path for weight in model.trainable_weights] == [
        "conv1/weights", "conv1/BatchNorm/beta", "dense/kernel", "dense/bias", "Variable"
    ]  # fmt: skip
    assert len(model.non_trainable_weights) == 2


def test_moving_averages():
    layer = tf1compat.to_layer(convnet, FOLDER / "convnet" / "model.index", moving_averages=True)
    close(layer(PICTURES), results("convnet")["averaged"])


@pytest.mark.parametrize("name", MODELS)
def test_saving_and_exporting(name):
    model, inputs = restored(name)
    model.save_weights("model.weights.h5")
    model.export("exported", input_signature=[tf.TensorSpec(inputs.shape, inputs.dtype)])
    exported = tf.saved_model.load("exported")
    close(exported.serve(inputs), results(name)["logits"])
    fresh = keras.Model(model.input, tf1compat.to_layer(MODELS[name][0])(model.input))
    fresh.load_weights("model.weights.h5")
    close(fresh(inputs), results(name)["logits"])
    with pytest.raises(NotImplementedError, match="save_weights"):
        model.save("model.keras")


def test_a_frozen_layer_keeps_its_statistics_too():
    model, inputs = restored("convnet")
    model.layers[-1].trainable = False
    close(model(inputs, training=True), results("convnet")["logits"])
    close(model(inputs), results("convnet")["logits"])


def test_a_layer_inside_a_subclassed_model_that_fit_builds():
    class Model(keras.Model):
        def __init__(self):
            super().__init__()
            self.body = tf1compat.to_layer(convnet, FOLDER / "convnet")

        def call(self, images, training=False):
            return self.body(images, training=training)

    model = Model()
    close(fit(model, PICTURES, 2), results("convnet")["losses"][:2])
    assert model.weights[0].path == "conv1/weights"


def test_several_arguments_options_and_results():
    def model_fn(left, right, units=1, training=False):
        total = tf.layers.dense(left["x"] + right, units, kernel_initializer=tf.ones_initializer())
        if training:
            total += tf.get_variable("only_in_training", initializer=10.0)
        return total, {"units": units, "kernel": tf.trainable_variables()[0]}

    layer = tf1compat.to_layer(model_fn)
    total, rest = layer({"x": X}, X.astype(np.float64), units=2)
    assert total.numpy().tolist() == [[2, 2], [10, 10], [18, 18]]
    assert rest["units"] == 2 and rest["kernel"].shape == (2, 2)
    assert layer({"x": X[:1]}, X[:1], units=2, training=True)[0].numpy().tolist() == [[12, 12]]
    with pytest.raises(ValueError, match=r"dense/kernel \(2, 3\), which was \(2, 2\)"):
        layer({"x": X}, X, units=3)


def test_a_mode_that_partial_has_set_stays():
    layer = tf1compat.to_layer(functools.partial(convnet, is_training=False), FOLDER / "convnet")
    close(layer(PICTURES, training=True), results("convnet")["logits"])


def test_a_loss_counts_once():
    def model_fn(x, includes):
        tf.add_to_collection("losses", tf.nn.l2_loss(tf.get_variable("w", initializer=2.0)))
        return x + tf.losses.get_total_loss() if includes else x

    for includes, expected in ((False, [2.0]), (True, [])):
        layer = tf1compat.to_layer(model_fn)
        layer(X, includes=includes)
        assert list(map(float, layer.losses)) == expected


def test_a_regulariser_counts_once():
    def model_fn(x, includes=False):
        y = x * tf.get_variable("w", initializer=2.0, regularizer=tf.nn.l2_loss)
        tf.losses.add_loss(tf.reduce_max(x))
        return y + tf.losses.get_total_loss() if includes else y

    layer, x = tf1compat.to_layer(model_fn), keras.Input([2])
    siamese = keras.Model(x, layer(x) + layer(2 * x))
    for _ in range(2):
        siamese(X)
        assert sorted(map(float, siamese.losses)) == [2, 5, 10]
    layer(X, includes=True)
    assert not layer.losses


def test_update_ops_in_a_collection_of_the_models_own():
    def model_fn(x):
        tf.add_to_collection("net_update_ops", tf.Variable(0.0, False).assign_add(1))
        return x

    layer = tf1compat.to_layer(model_fn)
    for training in (True, False, True):
        layer(X, training=training)
    assert layer.get_weights() == [2]


def keras_block():
    layers = tf.keras.layers
    options = {"kernel_regularizer": tf.keras.regularizers.l2(1.0), "kernel_initializer": "ones"}
    return [layers.Dense(1, **options), layers.BatchNormalization(momentum=0.5)]


def as_sequential(x):
    return tf.keras.Sequential(keras_block())(x)


def as_functional(x, training):
    (dense, norm), own = keras_block(), tf.keras.Input([2])
    return tf.keras.Model(own, norm(dense(own)))(x, training=training)


def collected_by_hand(x):
    dense, norm = keras_block()
    y = norm(dense(x))
    tf.losses.add_loss(tf.add_n(dense.losses))
    for update in norm.updates:
        tf.add_to_collection("update_ops", update)
    return y


@pytest.mark.parametrize("model_fn", [as_sequential, as_functional, collected_by_hand])
def test_the_updates_and_regularisers_of_keras_2_count_once(model_fn, warnings):
    layer = tf1compat.to_layer(model_fn)
    for training in (False, True, False):
        layer(X, training=training)
        assert list(map(float, layer.losses)) == [2]
    close(layer.non_trainable_weights[0], [2.5])
    assert not warnings()


def test_a_recurrent_keras_layer_loads_the_names_of_tf1():
    names = ["rnn/kernel", "rnn/recurrent_kernel", "rnn/bias"]
    tf.raw_ops.SaveV2(
        prefix="old",
        tensor_names=names,
        shape_and_slices=[""] * 3,
        tensors=[[[2.0]], [[3.0]], [1.0]],
    )
    layer = tf1compat.to_layer(lambda x: tf.keras.layers.SimpleRNN(1, None, name="rnn")(x), "old")
    close(layer(np.ones([1, 2, 1])), [[12]])


def test_a_layer_of_keras_3_with_weights_is_refused():
    close(tf1compat.to_layer(lambda x: keras.layers.ReLU()(x))(X), X)
    with pytest.raises(NotImplementedError, match="a layer of Keras 3"):
        tf1compat.to_layer(lambda x: keras.layers.Dense(1)(x))(X)


def own_losses(x):
    weight = tf.get_variable("w", initializer=2.0)
    tf.add_to_collection("decay", tf.nn.l2_loss(weight))
    return x * weight


def own_updates(x):
    mean = tf.Variable(0.0, False, name="mean")
    tf.cond(x[0, 0] > 0, lambda: mean.assign_add(1), lambda: 0.0)
    return x - mean


def keras_in_a_cond(x):
    return tf.cond(x[0, 0] > 0, lambda: tf.keras.layers.BatchNormalization()(x), lambda: x)


@pytest.mark.parametrize(
    ("model_fn", "expected"),
    [
        (own_losses, "collection 'decay' takes no part"),
        (own_updates, "the ops that update 'mean' do not run"),
        (keras_in_a_cond, "inside a cond"),
        (lambda x, phase=True: tf.layers.dropout(x, training=phase), "phase=training"),
        (lambda x: tf.layers.dropout(x, training=True), "even in evaluation"),
    ],
)
def test_what_is_left_out_is_said(model_fn, expected, warnings):
    layer = tf1compat.to_layer(model_fn)
    for training in (False, True, True):
        layer(X, training=training)
    assert [expected in line for line in warnings()] == [True]


def test_a_wrapper_lets_a_collection_take_part(warnings):
    def model_fn(x):
        y = own_losses(x)
        tf.losses.add_loss(tf.add_n(tf.get_collection("decay")))
        return y

    layer = tf1compat.to_layer(model_fn)
    layer(X, training=True)
    assert list(map(float, layer.losses)) == [2] and not warnings()


def test_a_saver_and_end_points_are_no_omissions(warnings):
    def model_fn(x):
        y = x * tf.Variable(1.0, False) * tf.Variable(2.0)
        tf.add_to_collection("end_points", y + 1)
        tf.train.Saver()
        return y

    tf1compat.to_layer(model_fn)(X, training=True)
    assert not warnings()


def scale(x, is_training):
    return x * tf.get_variable("w", initializer=2.0, regularizer=tf.nn.l2_loss) + is_training


class Remembers:
    reuse = False

    def __call__(self, x, is_training):
        with tf.variable_scope("net", reuse=self.reuse):
            self.reuse = True
            return scale(x, is_training)


def kept_template(**options):
    with tf.Graph().as_default():
        template = tf.compat.v1.make_template("net", scale, **options)
    return lambda x, training: template(template(x, False) / 2, training)


@pytest.mark.parametrize(
    "make",
    [
        Remembers,
        kept_template,
        lambda: kept_template(create_scope_now_=True),
        lambda: tf.compat.v1.make_template("net", scale),
    ],
)
def test_a_function_that_remembers_its_first_call(make):
    model_fn = make()
    for _ in range(2):
        layer = tf1compat.to_layer(model_fn)
        close(layer(X), 2 * X)
        close(layer(X[:1], training=True), 2 * X[:1] + 1)
        assert [weight.path for weight in layer.weights] == ["net/w"] and len(layer.losses) == 1


def test_layers_and_cells_that_an_object_keeps():
    def make():
        norm = tf.layers.BatchNormalization(momentum=0.5, name="norm")
        return [tf.keras.Sequential(keras_block()), norm, tf.nn.rnn_cell.GRUCell(2)]

    def model_fn(x, training):
        block, norm, cell = kept
        return cell(norm(block(x), training=training), x)[0]

    with tf1_graph(make):
        kept = make()
    layer = tf1compat.to_layer(model_fn)
    for rows in X, X[:2]:
        layer(rows, training=True)
    assert len(layer.weights) == 14 and list(map(float, layer.losses)) == [2]
    close(layer.non_trainable_weights[0], [2.75])


def test_variables_that_were_made_before():
    with tf1_graph(None):
        options = {"initializer": 2.0, "regularizer": tf.nn.l2_loss}
        weight, _ = (tf.get_variable(name, **options) for name in ("w", "unused"))
    layer = tf1compat.to_layer(lambda x: x * weight)
    close(layer(X, training=True), 2 * X)
    assert len(layer.weights) == 1 and list(map(float, layer.losses)) == [2]
    eager = tf.Variable(1.0)
    with pytest.raises(RuntimeError, match="made in eager mode"):
        tf1compat.to_layer(lambda x: x * eager)(X)


def test_float64():
    def model_fn(x):
        start = tf.constant(1 + 1e-12, tf.float64)
        return x * tf.get_variable("w", None, tf.float64, start, regularizer=tf.nn.l2_loss)

    ones = np.ones([1, 2])
    assert tf1compat.to_layer(model_fn)(ones).numpy().tolist() == [[1 + 1e-12] * 2]
    x = keras.Input([2], dtype="float64")
    assert tf1compat.to_layer(lambda x: tf.layers.dense(x, 1))(x).dtype == "float64"
    model = keras.Model(x, tf1compat.to_layer(model_fn)(x))
    model.compile(keras.optimizers.SGD(0.25), "mse")
    close(model.train_on_batch(ones, ones), 0.5)
    close(model.weights[0], 0.75)


def test_a_constraint_holds_in_training():
    def model_fn(x):
        return x * tf.get_variable("w", initializer=2.0, constraint=lambda w: tf.log(w * 0 + 1))

    model = keras.Sequential([keras.Input([2]), tf1compat.to_layer(model_fn)])
    model.compile("sgd", "mse")
    model.train_on_batch(X, X)
    assert model.get_weights() == [0]


@pytest.mark.parametrize(
    "model_fn",
    [
        lambda x, y, is_train=True: x + y * is_train,
        lambda x, is_training, y: x + y * is_training,
        lambda training, x, y: x + y * training,
        lambda x, y, *, phase_train: tf.cond(phase_train, lambda: x + y, lambda: x),
    ],
)
def test_the_mode_reaches_its_parameter(model_fn):
    layer = tf1compat.to_layer(model_fn)
    close(layer(X, X), X)
    close(layer(X, X, training=True), 2 * X)


def hiding(function):
    return lambda *args, **kwargs: function(*args, **kwargs)


class Net:
    @hiding
    @hiding
    def build(self, x, factor=1, is_training=True):
        return x * factor * is_training


@pytest.mark.parametrize(
    "model_fn",
    [
        hiding(lambda x, train=False: x * train),
        Net().build,
        functools.partial(Net().build, factor=1),
    ],
)
def test_the_mode_reaches_a_parameter_behind_decorators(model_fn):
    layer = tf1compat.to_layer(model_fn)
    close(layer(X), 0 * X)
    close(layer(X, training=True), X)


def test_a_mode_that_the_call_sets_stays():
    close(tf1compat.to_layer(lambda x, train: x * train)(X, train=True), X)


def test_an_evaluation_that_reuses_the_variables_of_training():
    def model_fn(x, is_training):
        with tf.variable_scope("net", reuse=not is_training):
            weight = tf.get_variable("w", initializer=2.0)
        tf.losses.add_loss(tf.reduce_max(x))
        return x * weight

    layer = tf1compat.to_layer(model_fn)
    close(layer(X), 2 * X)
    assert len(layer.weights) == len(layer.losses) == 1


def test_a_variable_that_starts_as_a_copy():
    def model_fn(x):
        first = tf.Variable(tf.random_normal([2]))
        return x * (first - tf.Variable(first.initialized_value()))

    assert not np.any(tf1compat.to_layer(model_fn)(X))


def test_contribs_cells_and_the_layers_of_compat_v1():
    v1 = tf.compat.v1
    stock = v1.layers

    def model_fn(x):
        outputs, _ = tf.nn.static_rnn(tf.contrib.rnn.LSTMBlockCell(4), [x], dtype=tf.float32)
        return v1.layers.dense(outputs[0], 5)

    assert tf1compat.to_layer(model_fn)(X).shape == (3, 5)
    assert v1.layers is stock


def test_tf1_layers_are_not_called_deprecated(recwarn):
    tf1compat.to_layer(convnet)(PICTURES)
    assert not [warning for warning in recwarn if "deprecated" in str(warning.message)]


def test_dropout_draws_anew_and_a_seed_repeats_the_first_weights():
    def model_fn(x, is_training):
        return tf.layers.dropout(tf.layers.dense(x, 50), training=is_training)

    layers = []
    for _ in range(2):
        keras.utils.set_random_seed(1)
        layers.append(tf1compat.to_layer(model_fn))
        layers[-1](X)
    tf.random.set_seed(None)
    close(layers[0](X), layers[1](X))
    assert not np.allclose(layers[0](X, training=True), layers[0](X, training=True))


def test_tables_and_py_funcs():
    def model_fn(words):
        ids = tf.contrib.lookup.index_table_from_tensor(["a", "b"]).lookup(words)
        return tf.py_func(lambda numbers: numbers * 2, [ids], tf.int64)

    assert tf1compat.to_layer(model_fn)(tf.constant(["b", "z"])).numpy().tolist() == [2, -2]


def test_an_exported_model_has_its_table():
    def model_fn(words):
        return tf.contrib.lookup.index_table_from_tensor(["a", "b"]).lookup(words)

    words = keras.Input([], dtype="string")
    model = keras.Model(words, tf1compat.to_layer(model_fn)(words))
    model.export("exported")
    assert tf.saved_model.load("exported").serve(["b", "z"]).numpy().tolist() == [1, -1]


def test_a_checkpoint_that_does_not_fit_lists_every_fault():
    def model_fn(x):
        return tf.layers.dense(x, 5) * tf.get_variable("conv1/beta", [4])[0]

    with pytest.raises(ValueError) as raised:
        tf1compat.to_layer(model_fn, FOLDER / "convnet")(X)
    assert "dense/kernel is float32 (144, 5) there, not float32 (2, 5)" in str(raised.value)
    assert "conv1/beta (4,) is missing; it has conv1/BatchNorm/beta" in str(raised.value)


@pytest.mark.parametrize(
    ("model_fn", "argument", "message"),
    [
        (lambda x: x * tf.placeholder(tf.float32, name="keep"), X, r"keep:0 \(Placeholder\)"),
        (lambda x: tf.train.batch([x], 2), X, "makes input of its own"),
        (convnet, keras.Input([6, 6, 2]), "pass batch_size to keras.Input"),
    ],
)
def test_a_function_that_cannot_be_a_layer(model_fn, argument, message):
    with pytest.raises(ValueError, match=message):
        tf1compat.to_layer(model_fn)(argument)


def test_bad_arguments():
    with pytest.raises(FileNotFoundError, match="nowhere"):
        tf1compat.to_layer(convnet, "nowhere")
    with pytest.raises(ValueError, match="needs a checkpoint"):
        tf1compat.to_layer(convnet, moving_averages=True)
    with tf.Graph().as_default(), pytest.raises(RuntimeError, match="eager mode"):
        tf1compat.to_layer(convnet)
