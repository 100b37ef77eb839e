"""Works on pieces of a TensorFlow graph, and knows nothing of plans or Sessions.

Start with `function.Function`, the ops between some inputs and some outputs. `ops` has the op types
and the graph walks. `splitting` cuts a Function in two, `simplify` simplifies it as a Session did,
and `failures` proves that it cannot raise.
"""
