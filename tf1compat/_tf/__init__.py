"""Every private TensorFlow name that the layer uses, and every patch that it makes."""
