"""The tools for moving to TF2, and the loader of users' code.

The entry points are `to_dataset.dataset_of`, `check.compare.compare`, `convert.convert.convert`,
those of `model`, `loader.Script` and `loader.Function`. Only `loader` imports without TensorFlow.
"""
