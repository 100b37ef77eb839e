import tensorflow as tf


def test_accuracy_compares_a_list_with_a_tensor_of_any_integer_type():
    accuracy = tf.contrib.eager.metrics.Accuracy()
    update = accuracy([1, 1], tf.argmax([[1, 2], [2, 1]], axis=1))
    with tf.Session() as session:
        session.run(accuracy.init_variables())
        session.run(update)
        assert session.run(accuracy.result()) == 0.5
