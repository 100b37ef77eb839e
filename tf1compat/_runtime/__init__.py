"""Serves compiled pipelines to `Session.run`. `hooks.install` is the entry point.

When a runner starts, `session` asks `engine` whether its network runs on tf.data. If it does, the
runner's thread works in `pipeline`: it pulls chunks from a `source`, and puts them in a `queue`.
`Session.run` goes to `run`, which finds the call's dequeue ops with `fetches`, and has `queue_ops`
take their rows from that queue. `state` lists what may happen to a queue, and `fallback` hands one
over to TensorFlow's own.

Locks are taken in this order: a `ServedReader`'s, the Session's, an `Executor`'s, `GraphState`'s.
"""
