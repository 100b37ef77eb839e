"""What TF1 test suites rely on."""

import pytest
import tensorflow as tf


def test_a_local_server_runs_the_job_called_local():
    with tf.device("/job:local"):
        value = tf.constant(1) + 1
    with tf.Session(tf.train.Server.create_local_server().target) as session:
        assert session.run(value) == 2


def test_protos_can_be_compared_with_text():
    case, node = tf.test.TestCase(), tf.NodeDef(name="a", input=["b"])
    case.assertProtoEquals("name: 'a' input: 'b'", node)
    with pytest.raises(AssertionError):
        case.assertProtoEquals("name: 'a' input: 'c'", node)
