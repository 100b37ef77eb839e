"""The tools for moving to TF2, and the loader of users' code.

The entry points are `to_dataset.dataset_of`, `check.compare.compare`, `convert.convert.convert`,
`loader.Script` and `loader.Function`. Only `loader` can be imported without TensorFlow.
"""
