import tensorflow as tf


def test_a_profile_context_traces_a_run_that_only_dequeues(tmp_path):
    number = tf.train.range_input_producer(3, shuffle=False).dequeue()
    context = tf.contrib.tfprof.ProfileContext(str(tmp_path), range(3), dump_steps=[2])
    with tf.train.MonitoredSession() as session, context:
        assert [session.run(number) for _ in range(3)] == [0, 1, 2]
    assert [path.name for path in tmp_path.iterdir()] == ["profile_2"]
