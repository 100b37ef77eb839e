"""Rewrites a TF1 input function as tf.data source code. The entry point is `convert.convert`.

`flatten` gives each queue call a statement of its own, and `prune` removes runners and summaries.
`pipeline` replaces the queue calls with `tf1compat.data`, while `stages` gathers the lines between
them into map functions. `excerpt` adds what the function needs from its module, and `modernize`
spells TensorFlow's names the TF2 way.
"""
