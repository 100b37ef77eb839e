"""Writes released_mid_run*.meta. Run it with `tf1compat run` of release f88551d, in this folder."""

import tensorflow as tf

scale = tf.Variable(2.0, name="scale")
number = tf.train.input_producer([1.0, 2.0], shuffle=False).dequeue()
batch = tf.identity(tf.train.batch([number * scale], 2), "rows")
saver = tf.train.Saver()
with tf.Session() as session:
    session.run(scale.initializer)
    tf.train.start_queue_runners(session)
    session.run(batch)
    saver.export_meta_graph("released_mid_run.meta")
    tf.train.export_meta_graph("released_mid_run_no_devices.meta", clear_devices=True)
