"""Serves compiled pipelines to `Session.run`.

`hooks` routes calls to `serving`, which finds their `needs` and lets `stand_ins` take rows from
`queues` and `readers`. Behind each queue is a `stream`, which a `host` fills from a `program`.
"""
