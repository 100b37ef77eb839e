import textwrap

import numpy as np
import pytest
import tensorflow as tf


@pytest.fixture
def write(tmp_path):
    """Saves a checkpoint with these keys and shapes, full of sevens."""

    def write(shapes):
        with tf.Graph().as_default(), tf.Session() as session:
            path, values = str(tmp_path / "old"), [tf.fill(s, 7.0) for s in shapes.values()]
            keys = {"tensor_names": list(shapes), "shape_and_slices": [""] * len(shapes)}
            session.run(tf.raw_ops.SaveV2(prefix=path, tensors=values, **keys))
        return path

    return write


def follow_advice(saver, path):
    """The message of the failed restore, and the variables that the advised Saver loads."""
    with tf.Session() as session:
        with pytest.raises(tf.errors.NotFoundError) as failure:
            saver.restore(session, path)
        message, code = str(failure.value).split("[old-variable-names]")
        names = {"tf": tf}
        exec(textwrap.dedent(code), names)
        names["saver"].restore(session, path)
        variables = tf.global_variables()
        is_set = session.run([tf.is_variable_initialized(v) for v in variables])
        loaded = session.run({v.op.name: v for v, ok in zip(variables, is_set, strict=True) if ok})
    assert all(np.all(value == 7) for value in loaded.values())
    return message, sorted(loaded)


@pytest.mark.parametrize(
    "old",
    [
        "rnn/multi_rnn_cell/cell_0/basic_lstm_cell/{weights,biases}",
        "RNN/MultiRNNCell/Cell0/BasicLSTMCell/Linear/{Matrix,Bias}",
    ],
)
def test_the_advised_saver_loads_an_early_checkpoint(write, old):
    scope, names = old.rstrip("}").split("{")
    kernel, bias = (scope + name for name in names.split(","))
    path = write({kernel: [2, 4], bias: [4], f"{bias}/Adam": [4], "softmax": [1]})
    with tf.variable_scope("rnn/multi_rnn_cell/cell_0/basic_lstm_cell"):
        for name, shape in {"kernel": [2, 4], "bias": [4], "bias/Adam": [4]}.items():
            tf.get_variable(name, shape)
    tf.get_variable("softmax", [1], use_resource=True)

    message, loaded = follow_advice(tf.train.Saver(), path)
    assert f"has {bias!r} in place of" in message
    assert len(loaded) == 4


def test_the_advice_keeps_to_the_savers_variables_and_names_what_is_absent(write):
    path = write({"rnn/gru_cell/gates/weights": [4, 2], "rnn/gru_cell/gates/biases": [3]})
    with tf.variable_scope("rnn/embedding_wrapper/gru_cell/gates"):
        kernel = tf.get_variable("kernel", [4, 2], partitioner=tf.fixed_size_partitioner(2))
        bias = tf.get_variable("bias", [2])
    tf.get_variable("not_saved", [1])

    message, loaded = follow_advice(tf.train.Saver([*kernel, bias], sharded=True), path)
    assert f"except for {bias.op.name!r}" in message
    assert loaded == [part.op.name for part in kernel]


def test_the_advice_covers_the_recurrent_layers_of_keras(write):
    path = write({"gru/kernel": [1, 3], "gru/recurrent_kernel": [1, 3], "gru/bias": [3]})
    tf.keras.layers.GRU(1, name="gru")(tf.zeros([1, 2, 1]))
    message, loaded = follow_advice(tf.train.Saver(), path)
    assert "Keras' recurrent layers" in message
    assert len(loaded) == 3


def test_any_other_missing_key_gets_no_advice(write):
    path = write({"encoder/weights": [1]})
    tf.get_variable("decoder/kernel", [1])
    with tf.Session() as session, pytest.raises(tf.errors.NotFoundError) as failure:
        tf.train.Saver().restore(session, path)
    assert "old-variable-names" not in str(failure.value)
