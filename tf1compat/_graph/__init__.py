"""Pieces of a TensorFlow graph: kinds of ops, walks, functions, and cuts through them."""
