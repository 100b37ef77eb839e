"""What TF1 test suites rely on."""

import pytest
import tensorflow as tf


def test_protos_can_be_compared_with_text():
    case, node = tf.test.TestCase(), tf.NodeDef(name="a", input=["b"])
    case.assertProtoEquals("name: 'a' input: 'b'", node)
    with pytest.raises(AssertionError):
        case.assertProtoEquals("name: 'a' input: 'c'", node)
