"""Compiles a network of queue runners into datasets. `driver.compile` is the entry point.

`frontend` reads the graph and makes a `plan` of each queue, `passes` make a plan faster, and
`backends` build what their callers run. `analysis`, `shapes` and `records` serve all three.
"""
