import tensorflow as tf


def test_tensorflows_own_deprecations_are_dropped(caplog):
    old = tf.contrib.framework.deprecated(None, "Use tf.data.", warn_once=False)(tf.zeros)
    old([])
    assert caplog.messages == []


def test_a_scripts_own_deprecations_and_other_warnings_stay(caplog):
    @tf.contrib.framework.deprecated(None, "Use new.")
    def old():
        tf.logging.warning("the loss is NaN")

    old()
    assert "Use new." in caplog.messages[0]
    assert caplog.messages[1:] == ["the loss is NaN"]
