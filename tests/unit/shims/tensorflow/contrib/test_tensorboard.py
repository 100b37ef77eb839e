import tensorflow as tf
from tensorflow.contrib.tensorboard.plugins import projector


def test_the_projector_takes_a_summary_writer(tmp_path):
    config = projector.ProjectorConfig()
    config.embeddings.add().tensor_name = "words"
    with tf.summary.FileWriter(".") as writer:
        projector.visualize_embeddings(writer, config)
    assert "words" in (tmp_path / "projector_config.pbtxt").read_text()
