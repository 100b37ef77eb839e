import tensorflow as tf


def test_a_hook_of_early_releases_stops_training(tmp_path):
    def model_fn(features, mode):
        step = tf.train.get_global_step().assign_add(1)
        return tf.estimator.EstimatorSpec(mode, loss=features, train_op=step)

    estimator = tf.estimator.Estimator(model_fn, str(tmp_path))
    hook = tf.contrib.estimator.make_early_stopping_hook(estimator, lambda: True, None, 1)
    estimator.train(lambda: tf.zeros([]), [hook], steps=50)
    assert estimator.get_variable_value("global_step") < 5
