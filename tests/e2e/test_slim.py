import io

import tensorflow as tf
from PIL import Image
from tensorflow.contrib import framework, metrics, slim
from tensorflow.python import pywrap_tensorflow
from tensorflow.python.framework import graph_util


def test_slim_trains_and_evaluates_from_a_provider():
    file = io.BytesIO()
    Image.new("RGB", (2, 2), "white").save(file, "PNG")
    example = tf.train.Example()
    example.features.feature["image/encoded"].bytes_list.value.append(file.getvalue())
    for key, value in ("ymin", 0), ("xmin", 0.25), ("ymax", 0.5), ("xmax", 1):
        example.features.feature[key].float_list.value.append(value)
    with tf.python_io.TFRecordWriter("one.tfrecord") as writer:
        writer.write(example.SerializeToString())

    def error():
        decode = slim.tfexample_decoder
        keys = {key: tf.VarLenFeature(tf.float32) for key in ("ymin", "xmin", "ymax", "xmax")}
        keys["image/encoded"] = tf.FixedLenFeature([], tf.string)
        keys["image/format"] = tf.FixedLenFeature([], tf.string, "png")
        handlers = {
            "image": decode.Image(shape=[2, 2, 3]),
            "boxes": decode.BoundingBox(),
            "format": decode.ItemHandlerCallback(["image/format"], lambda k: k["image/format"]),
        }
        decoder = decode.TFExampleDecoder(keys, handlers)
        dataset = slim.dataset.Dataset("*.tfrecord", tf.TFRecordReader, decoder, 1, {})
        provider = slim.dataset_data_provider.DatasetDataProvider(dataset)
        image, boxes = provider.get(["image", "boxes"])
        batch = tf.train.batch([tf.to_float(image) / 255, tf.reshape(boxes, [4])], 2)
        pixels, corners = slim.prefetch_queue.prefetch_queue(batch).dequeue()
        guess = slim.fully_connected(slim.flatten(pixels), 4, None)
        return tf.reduce_mean(tf.square(guess - corners))

    step = slim.learning.create_train_op(error(), tf.train.GradientDescentOptimizer(0.1))
    slim.learning.train(step, "run", number_of_steps=20)
    with tf.Graph().as_default():
        values, updates = slim.metrics.aggregate_metric_map({"e": metrics.streaming_mean(error())})
        checkpoint = tf.train.latest_checkpoint("run")
        result = slim.evaluation.evaluate_once(
            "", checkpoint, "eval", eval_op=updates, final_op=values
        )
    assert result["e"] < 1e-6


def test_slim_finds_restores_and_freezes_variables():
    with slim.arg_scope([slim.conv2d], outputs_collections="ends"):
        output = slim.conv2d(tf.ones([1, 4, 4, 1]), 2, 3, biases_initializer=None)
    (weights,) = slim.get_variables_to_restore(exclude=["nothing"])
    assert slim.get_model_variables() == framework.get_variables("Conv") == [weights]
    assert slim.utils.convert_collection_to_dict("ends") == {"Conv": output}
    assert slim.model_analyzer.analyze_vars([weights]) == (18, 72)

    with tf.Session() as session:
        session.run(weights.initializer)
        saved = session.run(weights)
        path = tf.train.Saver().save(session, "./model")
        session.run(weights.initializer)
        slim.assign_from_checkpoint_fn(path, [weights])(session)
        assert (session.run(weights) == saved).all()
        frozen = graph_util.convert_variables_to_constants(
            session, session.graph_def, [output.op.name]
        )
    assert (pywrap_tensorflow.NewCheckpointReader(path).get_tensor("Conv/weights") == saved).all()
    assert "VariableV2" not in {node.op for node in frozen.node}
