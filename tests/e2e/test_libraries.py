"""The shims of the libraries around TensorFlow, where a test is too slow for tests/unit."""

import pickle

from tests.launching import COMMAND, output, write


def test_what_is_wrapped_can_be_sent_to_another_process():
    from sklearn import base, manifold, metrics

    assert pickle.loads(pickle.dumps(metrics.f1_score)) is metrics.f1_score
    assert base.clone(pickle.loads(pickle.dumps(manifold.TSNE(n_iter=300)))).max_iter == 300


def test_keras_may_be_the_first_import():
    script = """
        from keras.layers.core import Dense
        import keras, tensorflow as tf
        print(Dense is tf.keras.layers.Dense, keras.backend.get_session().run(tf.constant(3)))
    """
    write({"train.py": script})
    assert output("train.py", through=COMMAND) == "True 3"
