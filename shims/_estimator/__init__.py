"""`tf.estimator`, from the last release of tensorflow-estimator, which was made for TF 2.15."""
