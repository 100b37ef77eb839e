"""`tf.map_fn` as the test suites of the time used it."""

import numpy as np
import tensorflow as tf


class OldSuiteTest(tf.test.TestCase):
    def test_a_sparse_tensor_is_refused(self):
        sparse = tf.SparseTensor(indices=[[1, 1]], values=tf.constant([4]), shape=[2, 2])
        with self.test_session(), self.assertRaises(TypeError):
            tf.map_fn(tf.identity, sparse)

    def test_a_list_of_dtypes_does_not_match_a_tuple(self):
        message = "two structures don't have the same sequence type"
        with self.test_session(), self.assertRaisesRegexp(TypeError, message):  # noqa: UP005
            tf.map_fn(lambda n: (n, n), np.arange(3), dtype=[tf.int64] * 2)

    def test_a_variable_made_in_the_body_can_be_reused(self):
        def scale(number):
            with tf.variable_scope("inner"):
                factor = tf.get_variable("k", [], tf.int32, tf.constant_initializer(3))
            return tf.mul(factor, number)

        with self.test_session() as session, tf.variable_scope("outer") as scope:
            first = tf.map_fn(scale, tf.range(3))
            scope.reuse_variables()
            second = tf.map_fn(scale, first)
            session.run([tf.initialize_all_variables()])
            self.assertEquals(["outer/inner/k:0"], [v.name for v in tf.trainable_variables()])  # noqa: UP005
            self.assertAllEqual([0, 9, 18], second.eval())
