"""Serves compiled pipelines to `Session.run`.

`hooks` routes calls to a `session`, which finds their `needs` and takes rows from `queues` and
`readers`. Behind each queue is a `stream`, which a `host` fills by running a `program`.
"""
