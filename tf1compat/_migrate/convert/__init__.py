"""Rewrites TF1 input code as tf.data source code. The entry point is `convert.convert`.

1. `project`, `excerpt` and `bundle` make one module of all that the named code needs.
2. `program` converts the named function, and on demand those that it gets rows from. For each:
   - `flatten` gives every queue call a statement of its own, and `prune` removes runners.
   - `pipeline` hands each statement to its rule, in `reading`, `batching`, `queues`, `helpers`,
     `branches`, `loops` or `feeders`. The rules share a `writer.Writer`.
   - `stages` gathers the lines between two queue calls, for `map_function`.
   - `results` ends the function.
3. `modernize` spells TensorFlow's names the TF2 way, and `layout` orders the imports.
"""
